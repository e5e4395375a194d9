"""Keeps the notices that depend on the installed packages in step with them."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from tray.check.reconcile import Judge, with_relevance
from tray.check.schedule import with_package_problem
from tray.errors import StoreError, UnreadableError
from tray.logs import log_fault
from tray.model import PackageRule, Relevance
from tray.problem import Problem
from tray.profile.profile import Profile
from tray.store.twins import join_twins
from tray.systems import host

_PACKAGES = "packages last judged"


class PackageJudge:
    """Turns an unreadable package database into "can't tell", and remembers why."""

    def __init__(self, root: Path) -> None:
        self.problem: Problem | None = None
        self._root = root

    def __call__(self, rules: Sequence[PackageRule]) -> Relevance | None:
        try:
            return self._judge(rules)
        except UnreadableError as error:
            self.problem = error.problem
            return None

    @cached_property
    def _judge(self) -> Judge:
        return host.rule_judge(self._root)


def judge_feed(profile: Profile, name: str, judge: Judge) -> None:
    intake = profile.store.intake
    intake.set_states(
        (ref, judged)
        for ref, rules, state in intake.conditional(name)
        if (judged := with_relevance(state, judge(rules))) != state
    )


def is_judged(profile: Profile) -> bool:
    """Whether every stored notice has been judged since the packages last changed."""
    return profile.store.memos.get(_PACKAGES) == _stamp(profile.settings.system_root)


def _stamp(root: Path) -> str:
    return f"{root} {host.packages_stamp(root)}"


def judge_if_packages_changed(profile: Profile) -> None:
    """Makes no request, and covers disabled feeds too."""
    store, root = profile.store, profile.settings.system_root
    stamp = _stamp(root)
    if store.memos.get(_PACKAGES) == stamp:
        return
    judge = PackageJudge(root)
    with store.transaction():
        for name in store.intake.feeds_with_conditions():
            judge.problem = None
            try:
                judge_feed(profile, name, judge)
            except StoreError:
                raise
            except Exception as error:  # noqa: BLE001 - this feed's failure, and no other's
                judge.problem = log_fault(name, error)
            if state := store.feeds.get(name):
                store.feeds.save(with_package_problem(state, judge.problem))
        join_twins(store)
        store.memos.set(_PACKAGES, stamp)
