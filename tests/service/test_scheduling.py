from datetime import timedelta

import pytest

from tests.support.documents import rss
from tests.support.server import Reply, cached
from tray.service.overview import status_lines
from tray.service.sources import Network

HOUR = timedelta(hours=1)
REMOTE = {"name": "remote", "url": "https://feeds.invalid/"}  # the tests' proxy setting stops it


def minutes_to_next_check(rig):
    return (rig.status.next_check - rig.now) / timedelta(minutes=1)


def test_checks_come_every_interval_give_or_take_a_fifth(rig, server):
    rig.configure(server.serve(cached(rss("a"))), interval="100m")
    waits = []
    for _ in range(40):
        waits.append(minutes_to_next_check(rig))
        rig.wait_until_due()
    assert 80 <= min(waits) < 85 and 115 < max(waits) <= 120  # noqa: PT018
    assert len(server.requests) == 41


def test_a_restart_makes_no_request_that_was_not_due(rig, server):
    rig.configure(server.serve(rss("a")))
    rig.now += HOUR
    rig.restart()
    assert len(server.requests) == 1
    rig.now += 7 * HOUR
    rig.restart()
    assert len(server.requests) == 2


@pytest.mark.parametrize(("interval", "cap"), [("10m", 60), ("90m", 90)])
def test_retries_slow_down_to_the_cap_and_only_the_first_is_quick(rig, server, interval, cap):
    rig.configure(server.serve(Reply(503)), interval=interval)
    assert (
        status_lines(rig.overview, rig.now)[1].text
        == "test: server unavailable (503), retrying at 12:01"
    )
    for failure in range(1, 12):
        assert (rig.status.health, len(server.requests)) == ("retrying", 5 + failure)
        assert minutes_to_next_check(rig) == min(failure**2, cap)
        rig.wait_until_due()


def test_a_failed_feed_recovers_unaided(rig, server):
    rig.configure(server.serve(Reply(404), rss("a")), interval="10m")
    assert (rig.status.health, minutes_to_next_check(rig)) == ("failed", 60)
    rig.wait(hours=1)
    assert (rig.status.health, rig.error) == ("ok", None)


def test_gone_halts_until_check_now_or_an_edit(rig, server):
    url = server.serve(Reply(410))
    rig.configure(url)
    rig.wait(days=30)
    assert (rig.status.next_check, len(server.requests)) == (None, 1)
    rig.check()
    rig.configure({"name": "test", "url": url, "notify": False})
    assert len(server.requests) == 3


def test_retry_after_binds_the_whole_host_across_restarts_and_check_now_says_so(rig, server):
    limited = server.serve(Reply(429, headers={"Retry-After": "999999"}), rss("a"))
    rig.configure(limited, {"name": "sibling", "url": server.serve(rss("b"), path="/b")})
    rig.now += 23 * HOUR
    rig.restart()
    rig.check()
    assert len(server.requests) == 1
    assert "test: the server asked us to wait until 12:00" in rig.screen.shown[-1].body
    rig.wait(hours=1)
    assert [feed.health for feed in rig.overview.feeds] == ["ok", "ok"]


@pytest.mark.parametrize(("max_age", "hours"), [(10 * 3600, 10), (10**9, 24)])
def test_max_age_lengthens_the_interval_up_to_a_day(rig, server, max_age, hours):
    rig.configure(server.serve(Reply(200, rss("a"), {"Cache-Control": f"max-age={max_age}"})))
    assert minutes_to_next_check(rig) == hours * 60


def test_a_shorter_interval_takes_effect_at_once(rig, server):
    rig.configure(server.serve(rss("a")))
    rig.configure({"name": "test", "url": server.url(), "interval": "10m"})
    assert minutes_to_next_check(rig) == 12


@pytest.mark.parametrize("days", [30, -3000])
def test_a_clock_jump_brings_one_check_and_no_popup(rig, server, days):
    rig.configure(server.serve(rss("a")))
    rig.wait(days=days)
    rig.wait(minutes=5)
    assert (len(server.requests), rig.popups()) == (2, [])


def test_a_clock_set_back_does_not_stretch_a_hold_or_a_pause(rig, server):
    rig.configure(server.serve(Reply(503, headers={"Retry-After": "3600"}), rss("a")))
    rig.pause(hours=1)
    rig.wait(days=-400)
    assert (len(server.requests), rig.overview.pause.until) == (1, rig.now + HOUR)
    rig.wait(hours=1)
    assert (rig.status.health, rig.overview.pause) == ("ok", None)


@pytest.mark.parametrize(
    ("network", "reason"),
    [(Network(online=False), "offline"), (Network(metered=True), "metered")],
)
def test_remote_feeds_wait_for_the_network_and_local_ones_do_not(
    rig, server, home, network, reason
):
    (home / "feed.xml").write_bytes(rss("a"))
    rig.network = network
    rig.configure(REMOTE, server.serve(rss("a")), {"name": "file", "url": "../../feed.xml"})
    rig.wait(days=3)
    assert [feed.health for feed in rig.overview.feeds] == ["waiting", "ok", "ok"]
    assert (reason in rig.error, rig.popups()) == (True, [])
    rig.service.set_network(Network())
    rig.settle()
    assert rig.store.feeds.get("remote").schedule.failures == 1  # tried, once


def test_waiting_gives_the_icon_nothing_to_redraw(rig):
    rig.network = Network(online=False)
    rig.configure(REMOTE)
    before = rig.overview
    rig.wait(seconds=40)
    assert rig.overview == before


def test_check_now_and_skip_metered_off_do_not_wait(rig):
    rig.network = Network(metered=True)
    rig.configure(REMOTE)
    rig.check()
    rig.configure(REMOTE, skip_metered=False)
    rig.wait(hours=6)
    assert rig.store.feeds.get("remote").schedule.failures == 2


def test_a_change_of_network_retries_only_failing_feeds(rig, server):
    healthy = {"name": "healthy", "url": server.serve(rss("b"), path="/b")}
    rig.configure(server.serve(Reply(404), rss("a")), healthy)
    rig.service.set_network(Network())
    rig.settle()
    assert [request.path for request in server.requests] == ["/feed", "/b", "/feed"]


def test_a_disabled_feed_is_not_checked_and_not_in_the_icon(rig, server):
    rig.configure({"name": "test", "url": server.url(), "enabled": False})
    rig.check()
    assert (server.requests, rig.overview.health, rig.status.next_check) == ([], "ok", None)
