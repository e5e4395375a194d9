"""Signs that a feed which answers well is still not giving us everything. Pure."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from tray.i18n.problem import Problem
from tray.store.records import History

HISTORY = 100  # entries
_FEWEST_DATES = 5
_SHORTEST_SILENCE = timedelta(days=14)
_GAP_SHOWN = timedelta(days=7)
_HALVING_LASTS = timedelta(days=30)
_MOST_HALVINGS = 4


def after_gap(history: History, now: datetime) -> History:
    """Each gap halves the interval."""
    return history._replace(gap_at=now, halvings=min(history.halvings + 1, _MOST_HALVINGS))


def without_old_gap(history: History, now: datetime) -> History:
    is_over = history.gap_at and abs(now - history.gap_at) > _HALVING_LASTS
    return history._replace(gap_at=None, halvings=0) if is_over else history


def has_recent_gap(history: History, now: datetime) -> bool:
    return bool(history.gap_at and now - history.gap_at < _GAP_SHOWN)


def with_dates(history: History, dates: Sequence[datetime]) -> History:
    """`dates` are newest first. A silence is unusual at three times the longest among them."""
    if len(dates) < _FEWEST_DATES:
        return history._replace(newest_at=None, stale_after=None)
    longest = max(newer - older for newer, older in pairwise(dates))
    silence = max(3 * longest, _SHORTEST_SILENCE)
    return history._replace(newest_at=dates[0], stale_after=dates[0] + silence)


def gap_warnings(history: History, checked: datetime | None) -> list[Problem]:
    warnings = []
    if checked and history.gap_at and has_recent_gap(history, checked):
        warnings.append(Problem("gap", day=history.gap_at.date().isoformat()))
    if checked and history.newest_at and history.stale_after and checked > history.stale_after:
        warnings.append(Problem("stale", day=history.newest_at.date().isoformat()))
    return warnings
