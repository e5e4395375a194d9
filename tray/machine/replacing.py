"""Decides whether a download that reads well may replace the copy that we keep. Pure."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from tray.problem import Problem

CURRENT_FOR = timedelta(days=7)  # since the publisher last confirmed a file
FRESH_FOR = timedelta(days=30)  # since its newest entry
_SHORTEST_SHARE = 0.75  # of its entries, below which a file with no end mark counts as cut
_MOST_RETRACTED = 100


class Contents(NamedTuple):
    """As in a Survey."""

    entries: int
    newest: datetime | None
    kinds: tuple[str, ...]
    is_undated: bool = False


class CopyFile(NamedTuple):
    path: Path
    digest: str
    contents: Contents | None


class Choice(NamedTuple):
    """Between what an address has just sent and what is kept of it."""

    arrival: CopyFile | None
    kept: CopyFile | None
    refused_since: datetime | None


def refusals(
    arrivals: Mapping[str, Contents],
    kept: Mapping[str, Contents],
    refused_since: Mapping[str, datetime],
    now: datetime,
    *,
    has_end_mark: bool,
) -> Iterator[tuple[str, Problem]]:
    """All are by origin. A refusal ends once the kept copy is too old to be any better."""
    kinds = {kind for contents in {**kept, **arrivals}.values() for kind in contents.kinds}
    for origin in arrivals.keys() & kept.keys():
        new, own = arrivals[origin], kept[origin]
        # Two addresses may have swapped their files.
        old = next((each for each in (own, *kept.values()) if each.kinds == new.kinds), own)
        if old.newest and new.newest and now - FRESH_FOR <= old.newest > new.newest:
            yield origin, Problem("advisories-rolled-back", day=new.newest.date().isoformat())
        elif abs(now - refused_since.get(origin, now)) >= CURRENT_FOR:
            continue
        elif not kinds.issuperset(own.kinds):
            yield origin, Problem("advisories-other-list")
        elif new.entries < _fewest_entries(old, has_end_mark=has_end_mark):
            yield origin, Problem("advisories-shrank")


def _fewest_entries(old: Contents, *, has_end_mark: bool) -> float:
    if old.is_undated:  # only its length can show a rollback
        return old.entries - _MOST_RETRACTED
    return 0 if has_end_mark else old.entries * _SHORTEST_SHARE
