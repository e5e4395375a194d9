"""Follows the overview for a front end that neither checks nor announces."""

import random
from collections.abc import Callable
from dataclasses import replace

from tray.base.errors import DamagedStoreError, StoreError
from tray.base.loop import Loop
from tray.profile.paths import Paths
from tray.profile.profile import wall_clock
from tray.service.file_watch import FileWatch
from tray.service.live_profile import LiveProfile
from tray.service.machine import follow_the_clock
from tray.service.overview import Overview, OverviewCache
from tray.service.scheduler import SETTLE_SECONDS, TICK_SECONDS


class OverviewWatcher:
    """After the first `look`, it looks again at each change and each tick."""

    def __init__(self, paths: Paths, loop: Loop, show: Callable[[Overview], object]) -> None:
        self._show = show
        self._live = LiveProfile(paths, wall_clock, random.random)
        self._overviews = OverviewCache()
        self._next_look = loop.timer(self.look)
        self._files = FileWatch(loop, paths, self._look_soon)

    def look(self) -> None:
        self._next_look.start(TICK_SECONDS)
        try:
            profile = self._live.profile()
            self._files.renew()
            self._live.reload()
            follow_the_clock(profile)
            overview = self._overviews.overview(profile)
        except StoreError as error:
            self._live.close(to_repair=isinstance(error, DamagedStoreError))
            overview = Overview(problems=(error.problem,))
        config_problems = (self._live.config_problem,) if self._live.config_problem else ()
        self._show(replace(overview, problems=config_problems + overview.problems))

    def close(self) -> None:
        self._files.close()
        self._live.close()

    def _look_soon(self) -> None:
        self._next_look.start(min(SETTLE_SECONDS, self._next_look.remaining or 0))
