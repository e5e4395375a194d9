import threading

import pytest

from tests.support.documents import rss
from tests.support.server import Reply, cached
from tray.feeds import sources as reading
from tray.service.runner import MAX_HOSTS, check_and_wait


def watch(rig, server, *replies, **keys):
    rig.configure({"name": "test", "url": server.serve(*replies), **keys})
    for _ in replies[1:]:
        rig.check()


def incident(text):
    return rss({"guid": "1", "title": "Outage", "description": text})


def test_the_first_check_is_quiet_even_for_a_feed_typed_as_security(rig, server):
    watch(rig, server, rss("a"), rss("b", "a"), type="security", severity="critical")
    assert rig.popups() == ["b"]
    assert {(n.type, n.severity) for n in rig.notices()} == {("security", "critical")}


def test_no_content_does_not_use_up_the_quiet_first_check(rig, server):
    watch(rig, server, Reply(204), rss("a"), Reply(204))
    assert (rig.popups(), rig.status.health, len(rig.notices())) == ([], "ok", 1)


@pytest.mark.parametrize("gap", [rss(), b"<html>Oops</html>", Reply(500)])
def test_a_feed_that_comes_back_repeats_nothing_however_long_the_gap(rig, server, gap):
    watch(rig, server, rss("a", "b"), gap)
    rig.wait(days=100)
    rig.popups()
    server.serve(rss("a", "b"))
    rig.check()
    assert (rig.popups(), rig.unread) == ([], [])


def test_an_unread_notice_outlives_the_window_and_a_read_one_does_for_90_days(rig, server):
    watch(rig, server, rss("read"), rss("unread"), rss("kept"))
    rig.store.marking.read([rig.notices()[0]])
    rig.wait(days=89)
    assert len(rig.notices()) == 3
    rig.wait(days=2)
    rig.wait(days=1)
    assert [notice.title for notice in rig.notices()] == ["kept", "unread"]


def test_a_clock_that_is_a_year_ahead_for_a_while_forgets_nothing(rig, server):
    watch(rig, server, rss("read"), rss("kept"))
    rig.wait(days=365)
    rig.wait(days=-365)
    assert len(rig.notices()) == 2


def test_a_change_of_words_replaces_the_notification_and_one_of_markup_does_nothing(rig, server):
    bodies = [
        rss(),
        incident("<p>We are on it</p>"),
        incident("<ul><li>We <b>are</b>on  it</li></ul>"),
    ]
    watch(rig, server, *bodies, incident("Resolved"), announce_updates=True)
    assert rig.popups() == ["Outage", "Updated: Outage"]
    assert rig.screen.open == {1: "Updated: Outage"}


def test_without_announce_updates_an_edit_is_stored_silently(rig, server):
    watch(rig, server, incident("Down"), incident("Resolved"))
    assert (rig.popups(), rig.unread, rig.notices()[0].summary) == ([], [], "Resolved")


def test_include_and_exclude_words_in_any_case(rig, server):
    titles = ["ACTIONS down", "Pages down", "Actions Maintenance", "Actions maintenances"]
    entries = [{"title": title} for title in titles] + [{"title": "x", "description": "actions"}]
    watch(rig, server, rss(), rss(*entries), include=["Actions"], exclude=["maintenance"])
    assert rig.popups() == ["ACTIONS down", "Actions maintenances", "x"]
    rig.configure({"name": "test", "url": server.url(), "exclude": ["actions"]})
    assert rig.popups() == rig.unread == ["Pages down"]


def test_a_feed_with_notify_off_only_lists(rig, server):
    watch(rig, server, rss(), rss("a"), notify=False)
    assert (rig.popups(), rig.unread) == ([], ["a"])


def test_raising_a_feeds_severity_announces_nothing_again(rig, server):
    watch(rig, server, rss(), rss("a"))
    watch(rig, server, rss("a", title="Changed"), rss("a"), severity="critical")
    assert (rig.popups(), rig.overview.attention) == (["a"], "critical")


def test_a_future_date_does_not_pin_a_notice_to_the_top(rig, server):
    future = {"title": "future", "pubDate": "1 Jan 2099"}
    watch(rig, server, rss(future))
    server.serve(rss("later", future))
    rig.wait(days=1)
    assert [notice.title for notice in rig.notices()] == ["later", "future"]


def test_an_oversized_feed_says_how_to_raise_the_limit_and_recovers_on_the_edit(rig, server):
    watch(rig, server, rss(*map(str, range(50))), max_size="1KiB")
    assert "1 KiB; raise the feed's max_size" in rig.error
    rig.configure({"name": "test", "url": server.url(), "max_size": "1MiB"})
    assert rig.status.health == "ok"


def test_an_identical_body_is_not_parsed_again(rig, server, monkeypatch):
    watch(rig, server, rss("a"))
    monkeypatch.delattr(reading, "parse_feed")
    rig.check()
    assert (rig.status.health, len(server.requests)) == ("ok", 2)


def test_a_move_is_remembered_once_it_parses_and_forgotten_when_it_fails(rig, server):
    server.serve(b"<html>", cached(rss("a")), Reply(304), Reply(410), path="/new")
    watch(rig, server, *[Reply(301, headers={"Location": "/new"})] * 2, rss("a"))
    rig.check()
    assert [r.path for r in server.requests] == ["/feed", "/new"] * 2 + ["/new", "/new", "/feed"]
    assert (rig.status.health, rig.status.url) == ("ok", server.url())
    assert "/new" not in rig.paths.config.read_text()


def test_a_feed_renamed_or_dropped_by_hand_keeps_its_notices(rig, server):
    watch(rig, server, rss(), rss("a"))
    rig.configure()
    assert rig.unread == []
    rig.configure({"name": "renamed", "url": server.url()})
    assert (rig.unread, rig.popups(), len(server.requests)) == (["a"], ["a"], 2)


def test_a_result_for_a_feed_edited_meanwhile_is_dropped(rig, server):
    watch(rig, server, rss())
    server.serve(rss("stale"))
    rig.service.check_now()
    rig.configure(server.serve(rss("fresh"), path="/other"))
    rig.wait()
    assert rig.unread == ["fresh"]


def test_hosts_are_checked_at_once_up_to_a_bound_and_each_on_one_connection(rig, new_server):
    servers = [new_server() for _ in range(MAX_HOSTS + 2)]
    feeds = [
        {"name": f"{n}{path}", "url": server.serve(rss("a"), path=path)}
        for n, server in enumerate(servers)
        for path in ("/a", "/b")
    ]
    rig.configure()
    rig.settle = lambda: None
    rig.configure(*feeds)
    assert len(rig.pending) == MAX_HOSTS
    del rig.settle
    rig.settle()
    for server in servers:
        assert [request.path for request in server.requests] == ["/a", "/b"]
        assert len({request.client_port for request in server.requests}) == 1


def test_a_stalled_host_delays_no_other(rig, server, new_server):
    quick, released, order = new_server(), threading.Event(), []
    rig.configure(server.serve(rss()), {"name": "quick", "url": quick.serve(rss())})
    server.serve(lambda handler: released.wait(20) and Reply(200, rss())(handler))
    profile = rig.service.profile()

    def finished(report):
        order.append(report.feed)
        released.set()

    check_and_wait(profile, None, profile.feeds, finished)
    assert order == ["quick", "test"]
