"""Keeps notices that concern particular packages in step with what is installed.

A Bentoo item may name the versions that it concerns. Such an item about security is also an
advisory, and the packages that it matches get findings like any other.
"""

from collections.abc import Iterator, Set
from typing import TYPE_CHECKING

from tray.base.errors import StoreError
from tray.base.files import digest
from tray.base.logs import log_fault
from tray.feeds.results import expiry_problem
from tray.i18n.problem import Problem
from tray.model.notices import Document, DuplicateRole
from tray.model.schedule import after_scan
from tray.profile.aligning import PACKAGES_JUDGED
from tray.profile.profile import Profile
from tray.store.duplicates import join_duplicates
from tray.systems.portage.layout import has_portage, packages_stamp

if TYPE_CHECKING:
    from tray.service.package_judge import PackageJudge


def package_judge(profile: Profile) -> "PackageJudge":
    from tray.service.package_judge import PackageJudge  # which only Bentoo's feed needs

    return PackageJudge(profile)


def names_packages(profile: Profile, feed: str, document: Document | None) -> bool:
    """Whether the feed's new document, or anything that is stored of it, needs a PackageJudge."""
    if document and any(notice.affects is not None for notice in document.notices):
        return True
    store = profile.store
    return feed in store.intake.feeds_with_conditions() or any(store.findings.of_feed(feed))


def overlay_doubts(profile: Profile) -> Iterator[Problem]:
    """Yields the reasons why the verdict on the Bentoo overlay's packages is in doubt.

    The advisories for those packages come from a Bentoo feed.
    """
    if not has_portage(profile.settings.system_root):
        return
    if not is_judged(profile):
        yield Problem("scan-pending")
    for feed, state in profile.states():
        if feed.enabled and state.content.duplicate_role is DuplicateRole.LEADS:
            expired = expiry_problem(state.content.expires, profile.clock())
            yield from (p.about(feed.name) for p in (expired, state.local.scan_problem) if p)


def is_judged(profile: Profile) -> bool:
    """Whether every notice that names packages has been judged since the packages last changed."""
    return (profile.store.values.get(PACKAGES_JUDGED) or "") == _stamp(profile)


def judge_if_exploits_changed(profile: Profile, was_exploited: Set[str]) -> None:
    if was_exploited != profile.store.findings.exploited():
        for name in profile.store.intake.feeds_with_conditions():
            package_judge(profile).judge_feed(name)


def judge_if_packages_changed(profile: Profile) -> None:
    """Judges the notices that name packages again, if the installed packages have changed.

    Makes no network request, and covers disabled feeds too.
    """
    store, stamp = profile.store, _stamp(profile)
    if is_judged(profile):
        return
    with store.transaction():
        for name in store.intake.feeds_with_conditions():
            judge = package_judge(profile)
            try:
                judge.judge_feed(name)
            except StoreError:
                raise
            except Exception as error:  # noqa: BLE001 - this feed's failure, and no other's
                judge.problem = log_fault(name, error)
            if state := store.feeds.get(name):
                store.feeds.save(after_scan(state, judge.failure, profile.clock()))
        join_duplicates(store)
        store.values.set(PACKAGES_JUDGED, stamp)


def _stamp(profile: Profile) -> str:
    root, feeds = profile.settings.system_root, profile.store.intake.feeds_with_conditions()
    return digest(root, packages_stamp(root), feeds) if feeds else ""
