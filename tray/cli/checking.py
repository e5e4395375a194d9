"""check and status."""

import sys
from collections.abc import Mapping, Sequence

import click

from tray.check.runner import check_and_wait
from tray.check.status import (
    FeedStatus,
    Overview,
    due_feeds,
    health_words,
    overview_of,
    until_words,
)
from tray.check.storing import CheckReport, forget_old, judge_afresh
from tray.cli.context import complete_feed_name, json_option, open_profile
from tray.cli.output import (
    EXIT_FAILED,
    EXIT_RETRY,
    Json,
    feed_json,
    print_json,
    print_table,
    say,
    status_json,
    timestamp,
)
from tray.desktop.keyring import secret_of
from tray.model import Health
from tray.profile.profile import wall_clock
from tray.sources.web import Reader
from tray.text import counted


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...", shell_complete=complete_feed_name)
@click.option("--due", is_flag=True, help="Only the feeds whose time has come.")
@json_option
def check(names: Sequence[str], due: bool, as_json: bool) -> int:
    """Check feeds now and store the result. Announcing is the tray's job."""
    profile = open_profile()
    asked = {profile.feed_named(name).name for name in names} or set(profile.feeds)
    enabled = {name for name in asked if profile.feeds[name].enabled}
    wanted = enabled & due_feeds(profile) if due else enabled
    reports: dict[str, CheckReport] = {}
    with click.progressbar(
        length=len(wanted),
        label="Checking",
        show_pos=True,
        file=sys.stderr,
        hidden=not (wanted and sys.stderr.isatty()),
    ) as progress:

        def finished(report: CheckReport) -> None:
            reports[report.feed] = report
            progress.update(1)

        pairs = [pair for pair in profile.states() if pair[0].name in wanted]
        check_and_wait(profile, Reader(secret_of), pairs, finished)
    if any(report.held_until for report in reports.values()):
        judge_afresh(profile)
    forget_old(profile)
    overview = overview_of(profile)
    feeds = [feed for feed in overview.feeds if feed.name in asked]
    if as_json:
        print_json(status_json(overview, (_checked_json(f, reports.get(f.name)) for f in feeds)))
    else:
        _print_status(overview, feeds, reports)
    healths = {feed.health for feed in feeds if feed.name in reports}
    if Health.FAILED in healths:
        return EXIT_FAILED
    is_unfinished = healths - {Health.OK} or any(r.held_until for r in reports.values())
    return EXIT_RETRY if is_unfinished else 0


def _checked_json(feed: FeedStatus, report: CheckReport | None) -> Json:
    report = report or CheckReport(feed.name)
    counts = {"new": report.new, "updated": report.updated}
    return feed_json(feed) | counts | {"held_until": timestamp(report.held_until)}


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show each feed's health. Makes no request."""
    overview = overview_of(open_profile())
    if as_json:
        print_json(status_json(overview, map(feed_json, overview.feeds)))
    else:
        _print_status(overview, overview.feeds, {})


def _print_status(
    overview: Overview, feeds: Sequence[FeedStatus], reports: Mapping[str, CheckReport]
) -> None:
    now, rows = wall_clock(), []
    for feed in feeds:
        words = health_words(feed, now).removeprefix(f"{feed.health}").lstrip(",: ")
        report = reports.get(feed.name)
        if report and report.held_until:
            words = (
                f"not checked: the server asked us to wait {until_words(report.held_until, now)}"
            )
        elif report and feed.health is Health.OK:
            words = f"{report.new} new, {report.updated} updated"
        rows.append((feed.name, feed.health, words))
    print_table(rows or [("No feeds are being watched. Add one with `notice-tray add`.",)])
    paused = f"; paused {until_words(overview.paused_until, now)}" if overview.paused_until else ""
    say(counted(overview.unread, "unread notice") + paused)
