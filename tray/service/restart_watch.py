"""Decides when to look for programs that run old code, since that reads much of /proc."""

import os
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

from tray.base.loop import Loop
from tray.machine.restarts import Look, Program, last_seen, old_programs, record_look
from tray.profile.profile import Profile
from tray.store.machine.fixed_packages import FixedPackage

SLOWLY = timedelta(minutes=10)


class RestartWatch:
    """`change` runs an action on the profile, and shows what came of it."""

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
            look = partial(old_programs, profile.settings.system_root, fixed)
            self._loop.in_background(look, partial(self._seen, fixed))

    def _seen(self, fixed: list[FixedPackage], programs: tuple[Program, ...]) -> None:
        self._is_looking = False
        self._change(partial(record_look, look=Look(fixed, programs)))


def _has_one_ended(profile: Profile) -> bool:
    """A program, and not just one of a browser's many processes."""
    return not all(
        any(os.path.exists(f"/proc/{pid}") for pid in program.pids)
        for program in last_seen(profile.store)
    )
