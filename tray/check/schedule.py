"""When a feed is checked next, and what a check's result does to its health. Pure."""

from dataclasses import replace
from datetime import datetime, timedelta

from tray.fetch import RetryPolicy
from tray.model import Health
from tray.problem import Problem
from tray.sources.source import Failure, FailureKind
from tray.store.records import FeedState

JITTER = 0.2
DAY = timedelta(days=1)
_HOUR = timedelta(hours=1)
_CLOCK_SLACK = timedelta(minutes=1)
_SECRET_PROBE = timedelta(minutes=5)
_SHORTEST_IN_HASTE = timedelta(minutes=5)


def due_at(state: FeedState, interval: timedelta, now: datetime) -> datetime | None:
    """None while halted. No stored time can put a check off for longer than its usual wait."""
    if state.halted:
        return None
    if not state.next_check or (state.last_attempt or now) > now + _CLOCK_SLACK:
        return now
    if not state.last_attempt:
        return min(state.next_check, now)
    longest = _cap(interval) if state.failures else _healthy_wait(state, interval, draw=1)
    return min(state.next_check, state.last_attempt + longest)


def after_success(state: FeedState, interval: timedelta, now: datetime, draw: float) -> FeedState:
    """`draw` is a random number from 0 to 1, which spreads the checks of many users."""
    return replace(
        state,
        health=Health.OK,
        problem=None,
        failures=0,
        fatal_streak=0,
        failing_for=0,
        halted=False,
        needs_secret=False,
        https_guessed=False,
        alerted=state.alerted and bool(state.package_problem),
        last_attempt=now,
        last_success=now,
        next_check=now + _healthy_wait(state, interval, draw),
    )


def after_failure(
    state: FeedState, failure: Failure, interval: timedelta, now: datetime
) -> FeedState:
    tried = replace(
        state, problem=failure.problem, last_attempt=now, halted=False, needs_secret=False
    )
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


def while_waiting(state: FeedState, reason: Problem, now: datetime) -> FeedState:
    """The feed stays due. A known fatal failure is still the more useful thing to show."""
    due = replace(state, next_check=state.next_check or now)
    if state.health is Health.FAILED:
        return due
    return replace(due, health=Health.WAITING, problem=reason)


def with_package_problem(state: FeedState, problem: Problem | None) -> FeedState:
    alerted = state.alerted and bool(problem or state.failures)
    return replace(state, package_problem=problem, alerted=alerted)


def is_in_trouble(state: FeedState) -> bool:
    """Whether the failure has lasted long enough to deserve a notification."""
    return bool(
        state.fatal_streak >= 2
        or state.halted  # it will never get its second failure
        or state.failing_for >= DAY.total_seconds()
        or state.package_problem
    )


def expiry_problem(expires: datetime | None, now: datetime) -> Problem | None:
    if expires is None or expires > now:
        return None
    return Problem("feed-expired", day=expires.date().isoformat())


def _healthy_wait(state: FeedState, interval: timedelta, draw: float) -> timedelta:
    """A server's max-age lengthens it, unless waiting that long has cost us entries."""
    spread = 1 - JITTER + 2 * JITTER * draw
    if state.haste:
        return max(interval / (1 << state.haste), _SHORTEST_IN_HASTE) * spread
    return max(interval * spread, timedelta(seconds=min(state.max_age or 0, DAY.total_seconds())))


def _failing_for(state: FeedState, now: datetime) -> float:
    if not (state.failures and state.last_attempt):
        return 0
    waited = min(now, state.next_check or state.last_attempt) - state.last_attempt
    return state.failing_for + max(waited.total_seconds(), 0)


def _cap(interval: timedelta) -> timedelta:
    return max(interval, _HOUR)
