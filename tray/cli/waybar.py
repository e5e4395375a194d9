"""The status as waybar's custom module wants it."""

import json
from contextlib import closing
from datetime import datetime
from html import escape

import click

from tray.base.loop import PlainLoop, catch_stop_signals
from tray.base.text import one_line
from tray.machine.status import Danger
from tray.model.notices import Attention, Health
from tray.profile.paths import Paths
from tray.profile.profile import wall_clock
from tray.service.overview import Overview, notice_words, tooltip_lines
from tray.service.overview_watcher import OverviewWatcher
from tray.store.as_json import Json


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
    """waybar reads the text and the tooltip as Pango markup."""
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
    """The first that holds."""
    states: dict[str, object] = {
        Danger.EXPLOITED: overview.danger is Danger.EXPLOITED,
        "critical": overview.attention is Attention.CRITICAL,
        overview.health: overview.health > Health.PENDING,
        "incident": overview.incidents,
        "paused": overview.is_paused,
        "unread": overview.unread,
    }
    calmest = "ok" if overview.danger is Danger.NONE else overview.danger
    return str(next((state for state, holds in states.items() if holds), calmest))
