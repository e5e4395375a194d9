"""Prints the status for waybar's custom module. It reads the store, and checks no feed."""

import json
import random
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from html import escape

import click

from tray.base.errors import DamagedStoreError, StoreError
from tray.base.loop import Loop, PlainLoop, catch_stop_signals
from tray.base.text import one_line
from tray.machine.status import DangerLevel
from tray.model.notices import AttentionLevel, Health
from tray.profile.paths import Paths
from tray.profile.profile import wall_clock
from tray.service.file_watch import SETTLE_SECONDS, TICK_SECONDS, FileWatch
from tray.service.live_profile import LiveProfile
from tray.service.machine_status import follow_the_clock
from tray.service.overview import Overview, OverviewCache, notice_words, tooltip_lines
from tray.store.as_json import Json


class OverviewWatcher:
    """Passes the overview to `show` at the first `look`, then at each file change and tick."""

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


def print_for_waybar(*, follow: bool) -> None:
    last_line, stops = "", []

    def show(overview: Overview) -> None:
        nonlocal last_line
        if (line := json.dumps(waybar_json(overview, wall_clock()))) != last_line:
            last_line = line
            click.echo(line)

    with (
        closing(PlainLoop()) as loop,
        closing(OverviewWatcher(Paths.of_user(), loop, show)) as watcher,
    ):
        if follow:
            loop.when_readable(catch_stop_signals(), lambda: stops.append(True))
        watcher.look()
        loop.run_until(lambda: stops or not follow)


def waybar_json(overview: Overview, now: datetime) -> Json:
    """Returns the object for waybar, which reads its text and tooltip as Pango markup."""
    lines = tooltip_lines(overview, now)
    lines += [f"• {notice_words(n)}" for n in overview.newest if n not in overview.incidents]
    state = _state(overview)
    return {
        "text": str(overview.unread),
        "tooltip": "\n".join(escape(one_line(line, 120)) for line in lines),
        "class": state,
        "alt": state,
    }


def _state(overview: Overview) -> str:
    """Returns the bar's CSS class, which is the first of these states that applies."""
    states: dict[str, object] = {
        DangerLevel.EXPLOITED: overview.danger is DangerLevel.EXPLOITED,
        "critical": overview.attention is AttentionLevel.CRITICAL,
        overview.health: overview.health > Health.PENDING,
        "incident": overview.incidents,
        "paused": overview.is_paused,
        "unread": overview.unread,
    }
    calmest = "ok" if overview.danger is DangerLevel.NONE else overview.danger
    return str(next((state for state, holds in states.items() if holds), calmest))
