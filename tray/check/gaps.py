"""Signs that a feed which answers well is still not giving us everything. Pure."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise

from tray.problem import Problem
from tray.store.records import FeedState

HISTORY = 100  # entries
_FEWEST_DATES = 5
_SHORTEST_SILENCE = timedelta(days=14)
_GAP_SHOWN = timedelta(days=7)
_HASTE_LASTS = timedelta(days=30)
_MOST_HASTE = 4


def after_gap(state: FeedState, now: datetime) -> FeedState:
    """Each gap halves the interval."""
    return replace(state, gap_at=now, haste=min(state.haste + 1, _MOST_HASTE))


def without_old_gap(state: FeedState, now: datetime) -> FeedState:
    is_over = state.gap_at and abs(now - state.gap_at) > _HASTE_LASTS
    return replace(state, gap_at=None, haste=0) if is_over else state


def has_recent_gap(state: FeedState, now: datetime) -> bool:
    return bool(state.gap_at and now - state.gap_at < _GAP_SHOWN)


def with_history(state: FeedState, dates: Sequence[datetime]) -> FeedState:
    """`dates` are newest first. A silence is unusual at three times the longest among them."""
    if len(dates) < _FEWEST_DATES:
        return replace(state, newest_at=None, stale_after=None)
    longest = max(newer - older for newer, older in pairwise(dates))
    silence = max(3 * longest, _SHORTEST_SILENCE)
    return replace(state, newest_at=dates[0], stale_after=dates[0] + silence)


def gap_warnings(state: FeedState) -> list[Problem]:
    checked, warnings = state.last_success, []
    if checked and state.gap_at and has_recent_gap(state, checked):
        warnings.append(Problem("gap", day=state.gap_at.date().isoformat()))
    if checked and state.newest_at and state.stale_after and checked > state.stale_after:
        warnings.append(Problem("stale", day=state.newest_at.date().isoformat()))
    return warnings
