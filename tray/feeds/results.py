"""What a check of a feed does to its state, and the signs that entries have been missed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Self

from tray.fetch import Validators
from tray.i18n.problem import Problem
from tray.model.checks import CheckResult, Failure, FailureKind
from tray.model.notices import Document, FeedGenre
from tray.model.schedule import DAY, CheckIntervals
from tray.store.records import DocumentFacts, FeedState, PublishingRate

HISTORY = 100  # entries
_FEWEST_DATES = 5
_SHORTEST_SILENCE = timedelta(days=14)
_GAP_SHOWN = timedelta(days=7)
_HALVING_LASTS = timedelta(days=30)
_MOST_HALVINGS = 4


def after_gap(history: PublishingRate, now: datetime) -> PublishingRate:
    """Records a gap, where entries may have been missed. Each gap halves the check interval."""
    return history._replace(gap_at=now, halvings=min(history.halvings + 1, _MOST_HALVINGS))


def without_old_gap(history: PublishingRate, now: datetime) -> PublishingRate:
    is_over = history.gap_at and abs(now - history.gap_at) > _HALVING_LASTS
    return history._replace(gap_at=None, halvings=0) if is_over else history


def has_recent_gap(history: PublishingRate, now: datetime) -> bool:
    return bool(history.gap_at and now - history.gap_at < _GAP_SHOWN)


def with_dates(history: PublishingRate, dates: Sequence[datetime]) -> PublishingRate:
    """Records the date of the newest entry, and when the feed will count as stale.

    `dates` are newest first. A silence is unusual at three times the longest one among them.
    """
    if len(dates) < _FEWEST_DATES:
        return history._replace(newest_at=None, stale_after=None)
    longest = max(newer - older for newer, older in pairwise(dates))
    silence = max(3 * longest, _SHORTEST_SILENCE)
    return history._replace(newest_at=dates[0], stale_after=dates[0] + silence)


def gap_warnings(history: PublishingRate, checked: datetime | None) -> list[Problem]:
    warnings = []
    if checked and history.gap_at and has_recent_gap(history, checked):
        warnings.append(Problem("gap", day=history.gap_at.date().isoformat()))
    if checked and history.newest_at and history.stale_after and checked > history.stale_after:
        warnings.append(Problem("stale", day=history.newest_at.date().isoformat()))
    return warnings


_SHORTEST_AFTER_GAP = timedelta(minutes=5)


@dataclass(frozen=True)
class FeedResult(CheckResult):
    """The outcome of checking a feed.

    With no `document`, the notices have not changed. `body_hash` identifies what the document was
    made from, and is kept in the feed's state.
    """

    document: Document | None = None
    body_hash: str | None = None
    saw_body: bool = False  # the server sent all of it, and not only word that it is unchanged
    size: int = 0  # of that body, in bytes
    validators: Validators | None = None
    max_age: int | None = None
    moved_to: str | None = None

    @classmethod
    def of(cls, result: CheckResult) -> Self:
        """Converts a plain CheckResult, which may hold only a failure, to a FeedResult."""
        return cls(**vars(result))


def pace_of(state: FeedState, interval: timedelta) -> CheckIntervals:
    """Returns how long to wait between checks of this feed.

    A server's max-age lengthens the wait, unless entries have lately been missed.
    """
    usual, halvings = CheckIntervals.around(interval), state.history.halvings
    pace = (
        CheckIntervals.around(max(interval / 2**halvings, _SHORTEST_AFTER_GAP))
        if halvings
        else usual
    )
    asked = timedelta(seconds=0 if halvings else min(state.http.max_age or 0, DAY.total_seconds()))
    if (
        state.content.genre is FeedGenre.STATUS
    ):  # a status page that is down may be the outage itself
        return CheckIntervals(
            max(pace.shortest, asked), max(min(pace.longest, interval), asked), interval
        )
    return CheckIntervals(max(pace.shortest, asked), max(pace.longest, asked), usual.after_failure)


def expiry_problem(expires: datetime | None, now: datetime) -> Problem | None:
    if expires is None or expires > now:
        return None
    return Problem("feed-expired", day=expires.date().isoformat())


def after_answer(state: FeedState, result: FeedResult, now: datetime) -> FeedState:
    """Notes what the answer means for the next request."""
    http = state.http._replace(moved_to=result.moved_to)
    if result.failure:
        return replace(state, http=http)
    http, stored = http._replace(max_age=result.max_age, https_guessed=False), state.content
    # Validators must describe the stored body, which another process may have just replaced.
    if result.validators and stored.body_hash and result.body_hash == stored.body_hash:
        http = http._replace(
            etag=result.validators.etag,
            last_modified=result.validators.last_modified,
            body_seen_at=now if result.saw_body else http.body_seen_at,
        )
    return replace(state, http=http, history=without_old_gap(state.history, now))


def unless_rolled_back(last: DocumentFacts, result: FeedResult) -> FeedResult:
    """Returns the result, or a failure if the document's serial has fallen or disappeared.

    The failure has no `moved_to`: a feed must not move to an address that served such a document.
    """
    document = result.document
    if document is None or last.serial is None:
        return result
    if document.serial is None:
        return FeedResult(Failure(FailureKind.FATAL, Problem("serial-lost")))
    if document.serial < last.serial:
        problem = Problem("serial-lower", serial=document.serial, accepted=last.serial)
        return FeedResult(Failure(FailureKind.FATAL, problem))
    return result
