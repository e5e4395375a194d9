"""When a feed is checked next, and what a check's result does to its health. Pure."""

from dataclasses import replace
from datetime import datetime, timedelta

from tray.fetch import RetryPolicy
from tray.i18n.problem import Problem
from tray.model.notices import Genre, Health
from tray.sources.source import Failure, FailureKind
from tray.store.records import FeedState, Local, Schedule

JITTER = 0.2
_SCANS_BEFORE_ALERT = 5
DAY = timedelta(days=1)
_HOUR = timedelta(hours=1)
_CLOCK_SLACK = timedelta(minutes=1)
_SECRET_PROBE = timedelta(minutes=5)
_SHORTEST_AFTER_GAP = timedelta(minutes=5)


def due_at(state: FeedState, interval: timedelta, now: datetime) -> datetime | None:
    """None while halted. No stored time can put a check off for longer than its usual wait."""
    schedule = state.schedule
    if schedule.halted:
        return None
    if not schedule.next_check or (schedule.last_attempt or now) > now + _CLOCK_SLACK:
        return now
    if not schedule.last_attempt:
        return min(schedule.next_check, now)
    longest = _cap(state, interval) if schedule.failures else _healthy_wait(state, interval, draw=1)
    return min(schedule.next_check, schedule.last_attempt + longest)


def after_success(state: FeedState, interval: timedelta, now: datetime, draw: float) -> FeedState:
    """`draw` is a random number from 0 to 1, which spreads the checks of many users."""
    schedule = Schedule(
        Health.OK,
        alerted=state.schedule.alerted and bool(state.local.scan_problem),
        last_attempt=now,
        last_success=now,
        next_check=now + _healthy_wait(state, interval, draw),
    )
    return replace(state, schedule=schedule, http=state.http._replace(https_guessed=False))


def after_failure(
    state: FeedState, failure: Failure, interval: timedelta, now: datetime
) -> Schedule:
    """A check that came before its time, as one by hand does, never puts the next one off."""
    last, wait = state.schedule, _cap(state, interval)
    tried = last._replace(
        problem=failure.problem, last_attempt=now, halted=False, needs_secret=False
    )
    if failure.kind is FailureKind.NO_SECRET:
        probe = now + _SECRET_PROBE
        return tried._replace(health=Health.WAITING, needs_secret=True, next_check=probe)
    planned = last.next_check if last.next_check and last.next_check > now else None
    tried = tried._replace(
        failures=last.failures + 1,
        early_failures=last.early_failures + bool(planned and last.failures),
        failing_for=_failing_for(last, now),
    )
    if failure.kind is FailureKind.RETRYABLE:
        wait = _backoff(tried.failures - tried.early_failures, wait)
        tried = tried._replace(health=Health.RETRYING, fatal_streak=0)
    else:
        tried = tried._replace(
            health=Health.FAILED,
            fatal_streak=last.fatal_streak + 1,
            halted=failure.kind is FailureKind.GONE,
        )
    return tried._replace(next_check=min(now + wait, planned or now + wait))


def while_waiting(last: Schedule, reason: Problem, now: datetime) -> Schedule:
    """The feed stays due. A known fatal failure is still the more useful thing to show."""
    due = last._replace(next_check=last.next_check or now)
    if last.health is Health.FAILED:
        return due
    return due._replace(health=Health.WAITING, problem=reason)


def after_scan(state: FeedState, failure: Failure | None, now: datetime) -> FeedState:
    """A scan needs no server, so one that fails is repeated whatever the network does."""
    local = Local(state.local.stamp, evidence=state.local.evidence)
    if failure:
        failures = state.local.scan_failures + 1
        local = local._replace(
            scan_problem=failure.problem,
            scan_health=Health.RETRYING if failure.kind is FailureKind.RETRYABLE else Health.FAILED,
            scan_failures=failures,
            rescan_at=now + _backoff(failures, _HOUR),
        )
    alerted = state.schedule.alerted and bool(failure or state.schedule.failures)
    return replace(state, local=local, schedule=state.schedule._replace(alerted=alerted))


def is_rescan_due(local: Local, now: datetime) -> bool:
    """Also if the clock has been set back since."""
    return bool(local.rescan_at and not now < local.rescan_at <= now + _HOUR)


def is_in_trouble(state: FeedState) -> bool:
    """Whether the failure has lasted long enough to deserve a notification."""
    return (
        state.schedule.fatal_streak >= 2
        or state.schedule.halted  # it will never get its second failure
        or state.schedule.failing_for >= DAY.total_seconds()
        or state.local.scan_health is Health.FAILED
        or state.local.scan_failures >= _SCANS_BEFORE_ALERT
    )


def expiry_problem(expires: datetime | None, now: datetime) -> Problem | None:
    if expires is None or expires > now:
        return None
    return Problem("feed-expired", day=expires.date().isoformat())


def _healthy_wait(state: FeedState, interval: timedelta, draw: float) -> timedelta:
    """A server's max-age lengthens it, unless waiting that long has cost us entries."""
    # A status page is only ever checked early, so that its interval is a promise.
    spread = 1 - JITTER + JITTER * draw * (1 if state.content.genre is Genre.STATUS else 2)
    if state.history.halvings:
        return max(interval / (1 << state.history.halvings), _SHORTEST_AFTER_GAP) * spread
    return max(
        interval * spread, timedelta(seconds=min(state.http.max_age or 0, DAY.total_seconds()))
    )


def _failing_for(last: Schedule, now: datetime) -> float:
    if not (last.failures and last.last_attempt):
        return 0
    waited = min(now, last.next_check or last.last_attempt) - last.last_attempt
    return last.failing_for + max(waited.total_seconds(), 0)


def _backoff(failures: int, longest: timedelta) -> timedelta:
    policy = RetryPolicy(period=60, max_delay=longest.total_seconds())
    return timedelta(seconds=policy.delay(failures))


def _cap(state: FeedState, interval: timedelta) -> timedelta:
    """The longest wait after a failure. A status page that is down may be the outage itself."""
    return interval if state.content.genre is Genre.STATUS else max(interval, _HOUR)
