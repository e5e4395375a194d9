"""Follows up an upgrade: announces what it fixed, and tracks what still runs the old code."""

import os
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from tray.base.codec import UNDECODABLE, decode, encode
from tray.base.loop import Loop
from tray.i18n.problem import Problem
from tray.machine.old_code import find_old_code
from tray.model.restarts import PendingRestarts
from tray.profile.profile import Profile
from tray.store.machine.packages import FixedPackage
from tray.store.memos import ABOUT_MACHINE, Message
from tray.store.store import Store

SLOWLY = timedelta(minutes=10)
UPGRADE = f"{ABOUT_MACHINE}upgrade"  # the message, whose lines are made when it is shown
_OLD_CODE = "old code"
_REBOOT_FLAGS = ("run/reboot-required", "var/run/reboot-required", "run/reboot-needed")


def last_seen(store: Store) -> PendingRestarts:
    try:
        return decode(store.values.get(_OLD_CODE) or "[]", PendingRestarts)
    except UNDECODABLE:  # the next search for old code replaces the stored value
        return PendingRestarts()


def look_now(profile: Profile) -> None:
    if fixed := profile.store.fixed_packages.all():
        record_look(profile, fixed, find_old_code(profile.settings.system_root, fixed))


def record_look(profile: Profile, fixed: Sequence[FixedPackage], found: PendingRestarts) -> None:
    store = profile.store
    with store.transaction():
        if store.fixed_packages.all() != fixed:  # this result is outdated; a new search is due
            return
        in_use = {package for each in found.old_code for package in each.packages}
        store.values.set(_OLD_CODE, encode(found))
        _tell(store, fixed, found)
        store.fixed_packages.delete(f for f in fixed if f.package not in in_use)
        store.fixed_packages.save(
            f._replace(told=True) for f in fixed if f.package in in_use and not f.told
        )


def _tell(store: Store, fixed: Sequence[FixedPackage], found: PendingRestarts) -> None:
    """Queues the message that says which packages were fixed, or that the restarts are done.

    One message stands for all that has happened since the last was shown. A fix for a flaw that the
    user never heard of is not announced. If it needs a restart, that is a concern.
    """
    waiting = next((m for m in store.outbox.undelivered() if m.name == UPGRADE), None)
    news = (each for each in fixed if not (each.told or each.is_quiet))
    if names := {Problem("other", text=each.source) for each in news if each.source}:
        lines = tuple(sorted(names.union(waiting.lines if waiting else ()), key=str))
        store.outbox.tell(Message(UPGRADE, Problem("packages-fixed", count=len(lines)), lines))
    elif not (waiting or found.old_code or all(each.is_quiet for each in fixed)):
        # While a restart remains, the notification says that in place of this title.
        store.outbox.tell(Message(UPGRADE, Problem("restarts-done")))


def asks_for_reboot(root: Path) -> bool:
    return any(os.path.exists(root / flag) for flag in _REBOOT_FLAGS)


class RestartWatch:
    """Decides when to search for processes that run old code, since that reads much of /proc.

    `change` runs a function that updates the profile.
    """

    def __init__(self, loop: Loop, change: Callable[[Callable[[Profile], None]], None]) -> None:
        self._loop = loop
        self._change = change
        self._is_looking = False
        self._looked_at: datetime | None = None

    def look_if_due(self, profile: Profile, *, asked: bool = False) -> None:
        fixed, now = profile.store.fixed_packages.all(), profile.clock()
        if self._is_looking or not fixed:
            return
        is_old = not self._looked_at or abs(now - self._looked_at) >= SLOWLY
        if asked or is_old or not all(each.told for each in fixed) or _has_one_ended(profile):
            self._is_looking, self._looked_at = True, now
            look = partial(find_old_code, profile.settings.system_root, fixed)
            self._loop.in_background(look, partial(self._seen, fixed))

    def _seen(self, fixed: list[FixedPackage], found: PendingRestarts) -> None:
        self._is_looking = False
        self._change(partial(record_look, fixed=fixed, found=found))


def _has_one_ended(profile: Profile) -> bool:
    """Whether a program that ran old code has ended, and not just one of its many processes."""
    return not all(
        any(os.path.exists(f"/proc/{pid}") for pid in program.pids)
        for program in last_seen(profile.store).old_code
    )
