"""The command `check`."""

import io
import sys
from collections.abc import Sequence

import click

from tray.base.files import FileLock
from tray.cli.context import complete_feed_name, json_option, open_keyring, open_profile
from tray.cli.output import (
    EXIT_FAILED,
    EXIT_RETRY,
    feed_json,
    print_json,
    print_table,
    status_json,
)
from tray.cli.status import print_status, status_row
from tray.i18n.language import _
from tray.model.checks import CheckReport
from tray.model.health import FeedStatus
from tray.model.notices import Health
from tray.profile.profile import Profile
from tray.service.overview import OverviewCache
from tray.service.runner import check_and_wait
from tray.service.sources import catch_up
from tray.service.statuses import feed_statuses
from tray.service.storing import forget_old
from tray.store.as_json import Json, timestamp

_LOCK_ATTEMPTS = 1000  # a notifier holds the lock for an instant whenever it looks at it


@click.command(help=_("Check feeds now and store the result. Announcing is the tray's job."))
@click.argument("names", nargs=-1, metavar="[NAME]...", shell_complete=complete_feed_name)
@click.option("--due", is_flag=True, help=_("Only the feeds whose time has come."))
@click.option("--quiet", is_flag=True, help=_("Print only problems."))
@json_option
def check(names: Sequence[str], due: bool, quiet: bool, as_json: bool) -> int:
    profile = open_profile()
    asked = {profile.feed_named(name).name for name in names} or set(profile.feeds)
    wanted = [
        feed.name
        for feed in feed_statuses(profile)
        if feed.name in asked and feed.enabled and (not due or feed.is_due(profile.clock()))
    ]
    reports = _run_checks(profile, wanted, asked=not due, show_progress=not quiet)
    forget_old(profile)
    overview = OverviewCache().overview(profile)
    feeds = [feed for feed in overview.feeds if feed.name in asked]
    checked = [feed for feed in feeds if feed.name in reports]
    unwell = [f for f in checked if f.health is not Health.OK or reports[f.name].retry_after]
    if as_json:
        print_json(status_json(overview, (_checked_json(f, reports.get(f.name)) for f in feeds)))
    elif not quiet:
        print_status(overview, feeds, reports)
    elif unwell:
        print_table([status_row(feed, reports[feed.name]) for feed in unwell])
    if any(feed.health is Health.FAILED for feed in unwell):
        return EXIT_FAILED
    return EXIT_RETRY if unwell else 0


def _run_checks(
    profile: Profile, names: list[str], *, asked: bool, show_progress: bool
) -> dict[str, CheckReport]:
    """Checks the named feeds, and returns their reports by name.

    It holds a lock meanwhile, so a running tray waits and then announces everything as one batch.
    """
    reports: dict[str, CheckReport] = {}
    keyring, claim = open_keyring(), FileLock(profile.paths.checking_lock)
    for _attempt in range(_LOCK_ATTEMPTS):
        if claim.take(shared=True):
            break
    try:
        with click.progressbar(
            length=len(names),
            label=_("Checking"),
            show_pos=True,
            file=sys.stderr if names and show_progress and sys.stderr.isatty() else io.StringIO(),
        ) as progress:

            def finished(report: CheckReport) -> None:
                reports[report.feed] = report
                progress.update(1)

            check_and_wait(profile, keyring, names, finished, asked=asked)
        check_and_wait(profile, keyring, catch_up(profile), local_only=True)
    finally:
        claim.release()
        profile.store.wake_watchers()
    return reports


def _checked_json(feed: FeedStatus, report: CheckReport | None) -> Json:
    report = report or CheckReport(feed.name)
    counts = {"new": report.new, "updated": report.updated}
    return feed_json(feed) | counts | {"held_until": timestamp(report.retry_after)}
