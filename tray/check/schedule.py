"""When a feed is checked next, and what a check's result does to its health. Pure."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import Enum, auto

from tray.fetch import RetryPolicy
from tray.model import Health
from tray.store.records import FeedState

JITTER = 0.2
DAY = timedelta(days=1)
_HOUR = timedelta(hours=1)
_CLOCK_SLACK = timedelta(minutes=1)
_SECRET_PROBE = timedelta(minutes=5)


class FailureKind(Enum):
    RETRYABLE = auto()
    FATAL = auto()
    GONE = auto()
    NO_SECRET = auto()


@dataclass(frozen=True)
class Failure:
    kind: FailureKind
    reason: str


def due_at(state: FeedState, interval: timedelta, now: datetime) -> datetime | None:
    """None while halted. No stored time can put a check off for longer than its usual wait."""
    if state.halted:
        return None
    if not state.next_check or (state.last_attempt or now) > now + _CLOCK_SLACK:
        return now
    if not state.last_attempt:
        return min(state.next_check, now)
    longest = _cap(interval) if state.failures else max(interval * (1 + JITTER), _cache_time(state))
    return min(state.next_check, state.last_attempt + longest)


def after_success(state: FeedState, interval: timedelta, now: datetime, luck: float) -> FeedState:
    """`luck` is a random number from 0 to 1."""
    wait = max(interval * (1 - JITTER + 2 * JITTER * luck), _cache_time(state))
    return replace(
        _without_failure(state),
        health=Health.OK,
        last_attempt=now,
        last_success=now,
        next_check=now + wait,
    )


def after_failure(
    state: FeedState, failure: Failure, interval: timedelta, now: datetime
) -> FeedState:
    tried = replace(state, error=failure.reason, last_attempt=now, halted=False, needs_secret=False)
    if failure.kind is FailureKind.NO_SECRET:
        return replace(
            tried, health=Health.WAITING, needs_secret=True, next_check=now + _SECRET_PROBE
        )
    tried = replace(tried, failures=state.failures + 1, failing_for=_failing_for(state, now))
    if failure.kind is FailureKind.RETRYABLE:
        backoff = RetryPolicy(period=60, max_delay=_cap(interval).total_seconds())
        wait = timedelta(seconds=backoff.delay(tried.failures))
        return replace(tried, health=Health.RETRYING, fatal_streak=0, next_check=now + wait)
    return replace(
        tried,
        health=Health.FAILED,
        fatal_streak=state.fatal_streak + 1,
        halted=failure.kind is FailureKind.GONE,
        next_check=now + _cap(interval),
    )


def while_waiting(state: FeedState, reason: str, now: datetime) -> FeedState:
    """The feed stays due. A known fatal failure is still the more useful thing to show."""
    due = replace(state, next_check=state.next_check or now)
    return (
        due if state.health is Health.FAILED else replace(due, health=Health.WAITING, error=reason)
    )


def _without_failure(state: FeedState) -> FeedState:
    return replace(
        state,
        error=None,
        failures=0,
        fatal_streak=0,
        failing_for=0,
        halted=False,
        needs_secret=False,
        alerted=state.alerted and bool(state.package_error),
    )


def after_edit(state: FeedState, url: str) -> FeedState:
    """Any edit may be the cure for a failure. A new URL also voids what the old one told us."""
    if url != state.url:
        return FeedState(state.name, url, title=state.title, established=state.established)
    if state.health is Health.OK:
        return state
    return replace(state, halted=False, next_check=None)


def is_in_trouble(state: FeedState) -> bool:
    """Whether the failure has lasted long enough to deserve a notification."""
    return bool(
        state.fatal_streak >= 2
        or state.halted  # it will never get its second failure
        or state.failing_for >= DAY.total_seconds()
        or state.package_error
    )


def expiry_problem(expires: datetime | None, now: datetime) -> str | None:
    if expires is None or expires > now:
        return None
    return f"the feed expired on {expires:%Y-%m-%d}"


def _failing_for(state: FeedState, now: datetime) -> float:
    if not (state.failures and state.last_attempt):
        return 0
    waited = min(now, state.next_check or state.last_attempt) - state.last_attempt
    return state.failing_for + max(waited.total_seconds(), 0)


def _cap(interval: timedelta) -> timedelta:
    return max(interval, _HOUR)


def _cache_time(state: FeedState) -> timedelta:
    return timedelta(seconds=min(state.max_age or 0, DAY.total_seconds()))
