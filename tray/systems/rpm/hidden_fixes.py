"""Decides which ordinary updates may hide a security fix. Pure.

Fedora lists only each package's latest update, so a bugfix takes the place of a security update.
An update is trusted only if we have watched its package without a break since it was up to date.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from tray.model.findings import Obstacle, Waiting
from tray.systems.interface import Exposure, ScanSummary
from tray.systems.rpm.versions import compare

LONGEST_GAP = timedelta(days=7)


def waiting_updates(
    updates: Iterable[Exposure],
    scan: ScanSummary,
    lists_from: datetime | None,
    command: str,
) -> Iterator[Waiting]:
    """`lists_from` dates today's cache."""
    earlier = scan.earlier
    before = {each.package: each for each in earlier.waiting} if earlier else {}
    since = earlier.lists_from if earlier else None
    # With no new cache, an update can only appear because an old package was installed.
    was_watched = bool(since and lists_from and timedelta() < lists_from - since <= LONGEST_GAP)
    with_findings = {finding.package for finding in scan.findings}
    for name, update in sorted(_latest(updates).items()):
        version, known = update.fixed or "", before.get(name)
        if known and known.version == version:
            suspect = known.suspect
        else:
            still_lacks = known and known.suspect and compare(update.installed, known.version) < 0
            suspect = bool(still_lacks) or not was_watched
        installs = "" if update.obstacle else command
        yield Waiting(
            update.manager, name, update.source, version, installs, name in with_findings, suspect
        )


def _latest(updates: Iterable[Exposure]) -> dict[str, Exposure]:
    """An update of several packages goes on listing a build that a later one has replaced."""
    latest: dict[str, Exposure] = {}
    for update in (each for each in updates if each.obstacle is not Obstacle.NEEDS_RESTART):
        other = latest.setdefault(update.package, update)
        if compare(update.fixed or "", other.fixed or "") > 0:
            latest[update.package] = update
    return latest
