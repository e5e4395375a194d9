"""When a source is checked next, and what a check's result does to its health. Pure."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple, TypeVar

from tray.fetch import RetryPolicy
from tray.i18n.problem import Problem
from tray.model.checks import CheckState, Failure, FailureKind, LocalReadState, Schedule
from tray.model.notices import Health

State = TypeVar("State", bound=CheckState)
JITTER = 0.2
_SCANS_BEFORE_ALERT = 5
_STATUS_CHECKS_BEFORE_ALERT = 3  # a status page often goes down along with its service
DAY = timedelta(days=1)
_HOUR = timedelta(hours=1)
_CLOCK_SLACK = timedelta(minutes=1)
_SECRET_PROBE = timedelta(minutes=5)


class CheckIntervals(NamedTuple):
    """The range of the wait after a success, and the longest wait after a failure."""

    shortest: timedelta
    longest: timedelta
    after_failure: timedelta

    @classmethod
    def around(cls, interval: timedelta) -> "CheckIntervals":
        return cls(interval * (1 - JITTER), interval * (1 + JITTER), max(interval, _HOUR))


def due_at(schedule: Schedule, pace: CheckIntervals, now: datetime) -> datetime | None:
    """Returns when the source's next check is due, or None while its checks are halted.

    No stored time can put a check off for longer than its usual wait.
    """
    if schedule.halted:
        return None
    if not schedule.next_check or (schedule.last_attempt or now) > now + _CLOCK_SLACK:
        return now
    if not schedule.last_attempt:
        return min(schedule.next_check, now)
    longest = pace.after_failure if schedule.failures else pace.longest
    return min(schedule.next_check, schedule.last_attempt + longest)


def made_due(state: State) -> State:
    return replace(state, schedule=state.schedule._replace(next_check=None))


def after_success(state: CheckState, pace: CheckIntervals, now: datetime, draw: float) -> Schedule:
    """Returns the schedule after a successful check.

    `draw` is a random number from 0 to 1, which spreads out the checks of many users.
    """
    return Schedule(
        Health.OK,
        alerted=state.schedule.alerted and bool(state.local.scan_problem),
        last_attempt=now,
        last_success=now,
        next_check=now + pace.shortest + (pace.longest - pace.shortest) * draw,
    )


def after_failure(
    last: Schedule, failure: Failure, pace: CheckIntervals, now: datetime
) -> Schedule:
    """Returns the schedule after a failed check.

    A check that ran early, such as a manual one, never postpones the next one.
    """
    wait = pace.after_failure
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
    """Returns the schedule of a feed whose check has to wait for `reason`. The feed stays due.

    A known fatal failure is kept, since it is more useful to show than the reason.
    """
    due = last._replace(next_check=last.next_check or now)
    if last.health is Health.FAILED:
        return due
    return due._replace(health=Health.WAITING, problem=reason)


def after_scan(state: State, failure: Failure | None, now: datetime) -> State:
    """Returns the state after a scan of this machine, with a rescan planned if the scan failed.

    A scan needs no server, so it is repeated whatever the state of the network.
    """
    local = LocalReadState(state.local.stamp)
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


def is_rescan_due(local: LocalReadState, now: datetime) -> bool:
    """Whether a failed scan is due to be repeated, as it also is if the clock was set far back."""
    return bool(local.rescan_at and not now < local.rescan_at <= now + _HOUR)


def is_in_trouble(state: CheckState) -> bool:
    """Whether the failure has lasted long enough to deserve a notification."""
    return (
        state.schedule.fatal_streak >= 2
        or state.schedule.halted  # a halted source is not tried again, so it can't fail twice
        or state.schedule.failing_for >= DAY.total_seconds()
        or (state.is_status_page and state.schedule.failures >= _STATUS_CHECKS_BEFORE_ALERT)
        or state.local.scan_health is Health.FAILED
        or state.local.scan_failures >= _SCANS_BEFORE_ALERT
    )


def _failing_for(last: Schedule, now: datetime) -> float:
    if not (last.failures and last.last_attempt):
        return 0
    waited = min(now, last.next_check or last.last_attempt) - last.last_attempt
    return last.failing_for + max(waited.total_seconds(), 0)


def _backoff(failures: int, longest: timedelta) -> timedelta:
    policy = RetryPolicy(period=60, max_delay=longest.total_seconds())
    return timedelta(seconds=policy.delay(failures))
