"""The command `status`. A bar may run it every few seconds, so it loads as little as it can."""

from collections.abc import Mapping, Sequence

import click

from tray.cli.context import json_option, open_profile
from tray.cli.output import (
    feed_json,
    print_json,
    print_table,
    say,
    status_json,
)
from tray.i18n.language import _, number
from tray.i18n.problem import Problem
from tray.machine.status import DangerLevel
from tray.machine.status_words import verdict_words
from tray.model.checks import CheckReport
from tray.model.health import FeedStatus, health_detail
from tray.model.labels import lower_case_label, until_time
from tray.model.notices import Health
from tray.profile.profile import wall_clock
from tray.service.overview import Overview, OverviewCache, pause_words, unread_words


@click.command(help=_("Show each feed's health. Makes no request."))
@click.option("--waybar", is_flag=True, help=_("Print one line of JSON for waybar."))
@click.option("--follow", is_flag=True, help=_("With --waybar, print another at each change."))
@json_option
def status(waybar: bool, follow: bool, as_json: bool) -> None:
    if follow and not waybar:
        raise click.UsageError(_("--follow goes with --waybar"))
    if waybar:
        from tray.cli.waybar import print_for_waybar

        print_for_waybar(follow=follow)
        return
    overview = OverviewCache().overview(open_profile())
    if as_json:
        print_json(status_json(overview, map(feed_json, overview.feeds)))
    else:
        print_status(overview, overview.feeds, {})


def status_row(feed: FeedStatus, report: CheckReport | None) -> tuple[str, str, str]:
    now = wall_clock()
    if report and report.retry_after:
        refusal = Problem("host-on-hold", until=until_time(report.retry_after, now))
        words = _("not checked: {problem}").format(problem=refusal.words)
    elif report and feed.health is Health.OK:
        words = _("{new} new, {updated} updated").format(
            new=number(report.new), updated=number(report.updated)
        )
    else:
        words = health_detail(feed, now)
    name = f"{feed.label} ({feed.name})" if feed.kind.lists_advisories else feed.name
    return name, lower_case_label(feed.health), words


def print_status(
    overview: Overview, feeds: Sequence[FeedStatus], reports: Mapping[str, CheckReport]
) -> None:
    rows = []
    for feed in feeds:
        rows.append(status_row(feed, reports.get(feed.name)))
        warnings = feed.cautions if feed.kind.lists_advisories else feed.warnings
        rows += [("", "", warning.words) for warning in warnings]
    print_table(rows or [(_("No feeds are being watched. Add one with `notice-tray add`."),)])
    exposed = None if overview.danger is DangerLevel.NONE else verdict_words(overview.machine)
    unread = (
        unread_words(overview.unread_news) if overview.unread_news or not overview.unread else None
    )
    parts = (unread, exposed, pause_words(overview, wall_clock()))
    say("; ".join(filter(None, parts)))
