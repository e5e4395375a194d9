import time
from datetime import datetime

import pytest

from tray.announce.quiet import quiet_until
from tray.config.kinds import QUIET_HOURS


@pytest.mark.parametrize(
    ("hours", "now", "until"),
    [
        ("22:00-07:00", "2026-12-01T21:59+01:00", None),
        ("22:00-07:00", "2026-12-01T22:00+01:00", "2026-12-02T07:00+01:00"),
        ("22:00-07:00", "2026-12-02T06:59+01:00", "2026-12-02T07:00+01:00"),
        ("22:00-07:00", "2026-12-02T07:00+01:00", None),
        ("12:00-13:30", "2026-12-02T13:00+01:00", "2026-12-02T13:30+01:00"),
        ("12:00-13:30", "2026-12-02T23:00+01:00", None),
        (" 10 PM – 7am", "2026-12-01T23:00+01:00", "2026-12-02T07:00+01:00"),
        ("22-24:00", "2026-12-01T23:00+01:00", "2026-12-02T00:00+01:00"),
        # The nights on which the clocks go forward, and back.
        ("22:00-07:00", "2026-03-28T23:00+01:00", "2026-03-29T07:00+02:00"),
        ("22:00-07:00", "2026-10-24T23:00+02:00", "2026-10-25T07:00+01:00"),
        ("22:00-02:30", "2026-03-28T23:00+01:00", "2026-03-29T03:00+02:00"),
        ("22:00-02:30", "2026-10-25T02:10+02:00", "2026-10-25T02:30+02:00"),
        ("22:00-02:30", "2026-10-25T02:10+01:00", "2026-10-25T02:30+01:00"),
    ],
)
def test_quiet_hours_go_by_the_clock_on_the_wall(monkeypatch, hours, now, until):
    monkeypatch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
    time.tzset()
    found = quiet_until(QUIET_HOURS.read(hours), datetime.fromisoformat(now))
    assert found == (until and datetime.fromisoformat(until))
