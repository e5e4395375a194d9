import os
from datetime import UTC, datetime

import pytest

from tests.support.server import Reply, raw
from tray.fetch import ALWAYS_RETRY, CancelToken, RetryableError, RetryPolicy, fetch
from tray.fetch.timing import retry_after_seconds, seconds_fresh


class Waits(CancelToken):
    """Notes each wait instead of taking it."""

    def __init__(self):
        super().__init__()
        self.milliseconds = []

    def sleep(self, seconds):
        self.milliseconds.append(round(seconds * 1000))


def test_waits_grow_with_the_square_and_stop_after_five(server):
    waits = Waits()
    with pytest.raises(RetryableError) as caught:
        fetch(server.serve(Reply(503)), cancel=waits)
    assert waits.milliseconds == [50, 200, 450, 800, 1250]
    assert caught.value.attempts == len(server.requests) == len(caught.value.responses) == 6


def test_every_part_of_the_policy_is_a_parameter(server):
    waits = Waits()
    with pytest.raises(RetryableError):
        fetch(server.serve(Reply(500)), cancel=waits, retry=RetryPolicy(0.1, 3, 1, 4))
    assert waits.milliseconds == [100, 800, 1000, 1000]


def test_always_retry_outlasts_the_default_limit(server):
    url = server.serve(*[Reply(502)] * 8, raw(b""), b"at last")
    assert fetch(url, cancel=Waits(), retry=ALWAYS_RETRY).attempts == 10


def test_a_short_retry_after_is_waited_out(server):
    waits = Waits()
    fetched = fetch(server.serve(Reply(429, headers={"Retry-After": "5"}), b"x"), cancel=waits)
    assert (waits.milliseconds, fetched.attempts) == ([5000], 2)


@pytest.mark.parametrize(
    ("reply", "timeout", "seconds"),
    [
        (Reply(503, headers={"Retry-After": "6"}), 30, 6),
        (Reply(429), 30, 0),
        (Reply(503, headers={"Retry-After": "5"}), 4, 5),
    ],
)
def test_a_wait_that_is_not_quick_goes_to_the_caller(server, reply, timeout, seconds):
    with pytest.raises(RetryableError) as caught:
        fetch(server.serve(reply), timeout=timeout, cancel=Waits())
    assert (caught.value.attempts, caught.value.retry_after) == (1, seconds)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        (" 120 ", 120),
        ("Fri, 25 Dec 2026 10:02:00 GMT", 120),
        ("Friday, 25-Dec-26 10:02:00 GMT", 120),
        ("Fri Dec 25 10:02:00 2026", 120),
        ("Fri, 25 Dec 2026 09:00:00 GMT", 0),
        ("9" * 5000, 1e12),
        *[(junk, 0) for junk in (None, "", "soon", "-5", "nan", "²")],
    ],
)
def test_retry_after_spellings(header, seconds):
    headers = {} if header is None else {"Retry-After": header}
    assert retry_after_seconds(headers, datetime(2026, 12, 25, 10, tzinfo=UTC)) == seconds


def test_a_file_with_an_io_error_is_retried():
    with pytest.raises(RetryableError) as caught:
        fetch("/proc/self/mem", cancel=Waits())  # reading its first page gives EIO
    assert caught.value.attempts == 6


def test_a_pipe_is_read_but_never_retried(tmp_path):
    reader, writer = os.pipe()
    os.write(writer, b"piped")
    os.close(writer)
    assert fetch(f"/dev/fd/{reader}").body == b"piped"
    os.close(reader)

    os.mkfifo(tmp_path / "silent")
    with pytest.raises(RetryableError, match="timed out") as caught:
        fetch(tmp_path / "silent", timeout=0.1, retry=ALWAYS_RETRY)
    assert caught.value.attempts == 1


@pytest.mark.parametrize("year", [2001, 2099])
def test_a_retry_after_date_is_measured_on_the_servers_clock(server, year):
    headers = {"Date": f"1 Jan {year} 10:00:00 GMT", "Retry-After": f"1 Jan {year} 10:02:00 GMT"}
    with pytest.raises(RetryableError) as caught:
        fetch(server.serve(Reply(503, headers=headers)), cancel=Waits())
    assert caught.value.retry_after == 120


@pytest.mark.parametrize(
    ("control", "age", "seconds"),
    [
        ('public, MAX-AGE="600"', "", 600),
        ("max-age=600", "590", 10),
        ("max-age=600", "590, 3", 10),
        ("max-age=600", "700", 0),
        ("max-age=600", "-5", 600),
        ("max-age=600, No-Cache", "", 0),
        ("no-store,max-age=600", "", 0),
        ('no-cache="Set-Cookie, no-store", max-age=600', "", 600),
        ("s-maxage=600", "5", None),
        ("max-age=soon", "", None),
    ],
)
def test_what_is_left_of_max_age(control, age, seconds):
    assert seconds_fresh({"Cache-Control": control, "Age": age}) == seconds
