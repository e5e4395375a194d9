from datetime import timedelta

import pytest

from tests.support.rig import START as NOW
from tray.feeds.results import gap_warnings, pace_of, with_dates
from tray.i18n.problem import Problem
from tray.model import schedule
from tray.model.checks import Failure, FailureKind, Schedule
from tray.model.notices import Health
from tray.model.schedule import CheckIntervals
from tray.store.records import FeedState, HttpState, PublishingRate

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
INTERVAL = 10 * HOUR


def state(**fields):
    groups = {"schedule": Schedule, "http": HttpState, "history": PublishingRate}
    parts = {
        name: group(**{key: value for key, value in fields.items() if key in group._fields})
        for name, group in groups.items()
    }
    return FeedState("a", "https://a.example/", **parts)


@pytest.mark.parametrize(
    ("fields", "due"),
    [
        ({}, NOW),
        ({"halted": True}, None),
        ({"last_attempt": NOW, "next_check": NOW + HOUR}, NOW + HOUR),
        ({"last_attempt": NOW, "next_check": NOW + 9 * DAY}, NOW + 12 * HOUR),
        ({"last_attempt": NOW, "next_check": NOW + 9 * DAY, "max_age": 10**9}, NOW + DAY),
        ({"last_attempt": NOW, "next_check": NOW + 9 * DAY, "failures": 1}, NOW + INTERVAL),
        ({"last_attempt": NOW + DAY, "next_check": NOW + 2 * DAY}, NOW),
        ({"next_check": NOW + HOUR}, NOW),
    ],
)
def test_when_a_feed_is_due(fields, due):
    assert schedule.due_at(state(**fields).schedule, pace_of(state(**fields), INTERVAL), NOW) == due


@pytest.mark.parametrize(
    ("fields", "draw", "wait"),
    [
        ({}, 0, 8 * HOUR),
        ({}, 1, 12 * HOUR),
        ({"max_age": 15 * 3600}, 1, 15 * HOUR),
        ({"halvings": 1, "max_age": 15 * 3600}, 0.5, 5 * HOUR),
        ({"halvings": 9}, 0.5, 5 * MINUTE),
    ],
)
def test_the_wait_after_a_success(fields, draw, wait):
    failing = state(failures=3, halted=True, alerted=True, problem=Problem("offline"), **fields)
    after = schedule.after_success(failing, pace_of(failing, INTERVAL), NOW, draw)
    times = {"last_attempt": NOW, "last_success": NOW, "next_check": NOW + wait}
    assert after == Schedule(Health.OK, **times)


@pytest.mark.parametrize(
    ("fields", "kind", "health", "wait", "in_trouble"),
    [
        ({}, FailureKind.RETRYABLE, "retrying", MINUTE, False),
        ({"failures": 2}, FailureKind.RETRYABLE, "retrying", 9 * MINUTE, False),
        ({"failures": 99, "fatal_streak": 1}, FailureKind.RETRYABLE, "retrying", INTERVAL, False),
        ({}, FailureKind.FATAL, "failed", INTERVAL, False),
        ({"failures": 1, "fatal_streak": 1}, FailureKind.FATAL, "failed", INTERVAL, True),
        ({}, FailureKind.GONE, "failed", INTERVAL, True),
        ({}, FailureKind.NO_SECRET, "waiting", 5 * MINUTE, False),
    ],
)
def test_what_a_failure_leads_to(fields, kind, health, wait, in_trouble):
    failure = Failure(kind, Problem("offline"))
    after = schedule.after_failure(
        Schedule(**fields), failure, CheckIntervals.around(INTERVAL), NOW
    )
    assert (after.health, after.next_check - NOW) == (health, wait)
    assert (schedule.is_in_trouble(state(**after._asdict())), after.halted) == (
        in_trouble,
        kind is FailureKind.GONE,
    )


@pytest.mark.parametrize(
    ("days_ago", "is_stale"),
    [
        ([15, 16, 17, 18, 19], True),
        ([13, 14, 15, 16, 17], False),
        ([80, 110, 140, 170, 200], False),
        ([91, 121, 151, 181, 211], True),
        ([100, 101, 102, 103, 160], False),
        ([900, 901, 902, 903], False),
    ],
)
def test_a_silence_is_measured_against_the_feeds_own_history(days_ago, is_stale):
    known = with_dates(PublishingRate(), [NOW - days * DAY for days in days_ago])
    assert bool(gap_warnings(known, NOW)) is is_stale
