"""Decides whether a download that reads well may replace the copy that we keep. Pure."""

from collections.abc import Callable, Iterator, Mapping, Set
from datetime import datetime, timedelta
from typing import NamedTuple

from tray.i18n.problem import Problem
from tray.systems.interface import CLOCK_SLACK, DataFileStats

CURRENT_FOR = timedelta(days=7)  # since the publisher last confirmed a file
FRESH_FOR = timedelta(days=30)  # since its newest entry
_SHORTEST_SHARE = 0.75  # of its entries, below which a file with no end mark counts as cut
_MOST_RETRACTED = 100


class DataFileSummary(NamedTuple):
    """What is remembered of a file's DataFileStats."""

    entries: int
    newest: datetime | None
    kinds: tuple[str, ...]
    is_undated: bool = False
    has_end_mark: bool = True
    is_daily: bool = False

    @classmethod
    def of(cls, stats: DataFileStats) -> "DataFileSummary":
        kinds = tuple(sorted(stats.kinds))
        return cls(stats.entries, stats.newest, kinds, **stats.format._asdict())


def refusals(
    arrivals: Mapping[str, DataFileSummary],
    kept: Mapping[str, DataFileSummary],
    refused_since: Mapping[str, datetime],
    ids_of: Callable[[str, str], tuple[Set[str], Set[str]]],
    now: datetime,
) -> Iterator[tuple[str, Problem]]:
    """Yields the origin of each new download that must not replace its kept copy, and why.

    The mappings are keyed by origin. A refusal ends once the kept copy is too old to be any better.
    `ids_of` gives the advisory ids of a new download and of a kept copy, which costs reading the
    latter.
    """
    kinds = {kind for contents in {**kept, **arrivals}.values() for kind in contents.kinds}
    for origin in arrivals.keys() & kept.keys():
        new, own = arrivals[origin], kept[origin]
        # Two addresses may have swapped their files.
        same_list = next((each for each in (origin, *kept) if kept[each].kinds == new.kinds), None)
        old = kept[same_list or origin]
        is_patient = abs(now - refused_since.get(origin, now)) < CURRENT_FOR
        if is_patient and not kinds.issuperset(own.kinds):
            yield origin, Problem("advisories-other-list")
        elif is_patient and new.entries < _fewest_entries(old, has_end_mark=new.has_end_mark):
            yield origin, Problem("advisories-shrank")
        elif same_list and not new.is_undated and old.newest and new.newest:
            is_suspect = now - FRESH_FOR <= old.newest >= new.newest
            if is_suspect and _is_rollback(old.newest - new.newest, *ids_of(origin, same_list)):
                yield origin, Problem("advisories-rolled-back", day=new.newest.date().isoformat())


def _is_rollback(older_by: timedelta, new: Set[str], old: Set[str]) -> bool:
    """Whether a download is an earlier edition of the kept copy, by its ids and its date.

    A date alone proves little: a clock may have been fast, or a misdated entry corrected.
    """
    has_lost, has_gained = bool(old - new), bool(new - old)
    if has_gained:
        return has_lost and older_by > timedelta()
    return has_lost or older_by > CLOCK_SLACK


def _fewest_entries(old: DataFileSummary, *, has_end_mark: bool) -> float:
    if old.is_undated:  # only its length can show a rollback
        return old.entries - _MOST_RETRACTED
    return 0 if has_end_mark else old.entries * _SHORTEST_SHARE
