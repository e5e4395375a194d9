"""Makes one notice of an incident, however many entries and ids its page gives it. Pure."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from tray.formats.fingerprints import Fingerprint
from tray.model.notices import WHILE_LISTED, IncidentState, Notice
from tray.store.intake import KnownEntry

_NEVER = datetime.min.replace(tzinfo=UTC)
_ABANDONED_AFTER = timedelta(days=30)
_OLD_AFTER = timedelta(days=7)


def latest_updates(notices: Sequence[Notice], now: datetime) -> list[Notice]:
    """Leaves out the entries that a later update of the same incident has replaced."""
    threads, superseded = defaultdict[str, list[int]](list), set[int]()
    for position, notice in enumerate(notices):
        if notice.incident and notice.incident.key:
            threads[notice.incident.key].append(position)
    for positions in threads.values():
        # Among equal dates the end comes last. Otherwise feeds list the newest first.
        positions.sort(key=lambda n: (_date(notices[n]), _is_resolved(notices[n]), -n))
        for earlier, later in pairwise(positions):
            if not _is_resolved(notices[earlier]) or _is_resolved(notices[later]):
                superseded.add(earlier)
    return [_unless_abandoned(n, now) for at, n in enumerate(notices) if at not in superseded]


def paired_by_incident(
    entries: Sequence[tuple[Notice, Fingerprint]],
    known: Sequence[KnownEntry],
    pairs: dict[int, int],
) -> dict[int, int]:
    """Returns `pairs`, the matches of entries to stored entries, corrected for a status page.

    An update is paired with its incident, and an outage that returns counts as new.
    """
    pairs = {
        entry: stored
        for entry, stored in pairs.items()
        if not (_has_ended(known[stored]) and entries[entry][1] != known[stored].fingerprint)
    }
    taken = set(pairs.values())
    waiting = {
        stored.incident_key: index
        for index, stored in sorted(
            enumerate(known), key=lambda each: each[1].incident is IncidentState.OPEN
        )
        if stored.incident_key and stored.listed and index not in taken
    }
    unpaired = [(_date(notice), n) for n, (notice, _) in enumerate(entries) if n not in pairs]
    for _when, entry in sorted(unpaired):
        incident = entries[entry][0].incident
        if incident and (index := waiting.get(incident.key or "")) is not None:
            is_new = (
                known[index].incident is IncidentState.RESOLVED
                and incident.state is IncidentState.OPEN
            )
            if not is_new:
                pairs[entry] = waiting.pop(incident.key or "")
    return pairs


def ends_by_leaving(stored: KnownEntry) -> bool:
    is_open = stored.incident is IncidentState.OPEN
    return is_open and (stored.incident_key or "").startswith(WHILE_LISTED)


def unless_dug_up(notice: Notice, stored: KnownEntry, is_reworded: bool, now: datetime) -> Notice:
    """Returns the notice, without its incident if it is an old entry that only now reads as open.

    An unchanged old entry that was stored with no state is not an ongoing incident.
    """
    is_dug_up = notice.state is IncidentState.OPEN and not (stored.incident or is_reworded)
    return (
        replace(notice, incident=None)
        if is_dug_up and _is_older(notice, _OLD_AFTER, now)
        else notice
    )


def _unless_abandoned(notice: Notice, now: datetime) -> Notice:
    """Returns the notice, without its incident if that is unresolved and has long had no update.

    Where each update is an entry of its own, the closing entry may never come.
    """
    key = notice.incident.key if notice.incident else None
    is_awaited = key and key != notice.guid and not key.startswith(WHILE_LISTED)
    if is_awaited and not _is_resolved(notice) and _is_older(notice, _ABANDONED_AFTER, now):
        return replace(notice, incident=None)
    return notice


def _has_ended(stored: KnownEntry) -> bool:
    return not stored.listed and (stored.incident_key or "").startswith(WHILE_LISTED)


def _is_resolved(notice: Notice) -> bool:
    return notice.state is IncidentState.RESOLVED


def _date(notice: Notice) -> datetime:
    return notice.updated or notice.published or _NEVER


def _is_older(notice: Notice, age: timedelta, now: datetime) -> bool:
    return _NEVER < _date(notice) < now - age
