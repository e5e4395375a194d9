import resource
import signal
from contextlib import contextmanager

from tests.support.documents import rss
from tests.support.server import Reply


@contextmanager
def full_disk():
    """No file can be written beyond its first byte."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_full_disk_is_said_once_floods_nobody_and_is_recovered_from(rig, server):
    rig.configure(server.serve(rss(), rss("a")))
    with full_disk():
        for _ in range(50):
            rig.wait(hours=1)
        overview = rig.overview
    assert (overview.health, len(server.requests)) == ("failed", 2)
    assert "the disk is full" in overview.problems[0].words
    assert rig.popups() == ["notice-tray can't keep track of notices"]
    rig.wait(seconds=40)
    assert (rig.overview.health, rig.popups()) == ("ok", ["a"])


def test_an_announcement_that_cannot_be_recorded_is_not_repeated(rig, server):
    rig.configure(server.serve(rss(), rss("a", "b")))
    rig.service.check_now()
    rig.run_pending()
    with full_disk():
        for _ in range(20):
            rig.wait(seconds=40)
    rig.wait(seconds=40)
    rig.restart()
    assert rig.popups() == ["a", "notice-tray can't keep track of notices", "b"]


def test_a_retry_after_that_cannot_be_stored_still_holds(rig, server):
    rig.configure(server.serve(rss(), Reply(429, headers={"Retry-After": "3600"})))
    with full_disk():
        rig.check()
    rig.wait(minutes=30)
    rig.check()
    assert len(server.requests) == 2
