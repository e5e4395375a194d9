"""The ways that a feed which answers well can still cost us entries."""

from datetime import timedelta

import pytest

from tests.support.documents import rss
from tests.support.server import Reply, cached
from tray.feeds.results import FeedResult
from tray.fetch import Validators
from tray.service.storing import StartedCheck, store_result

MODIFIED = "Tue, 01 Sep 2026 10:00:00 GMT"


def codes(rig):
    return [warning.code for warning in rig.status.warnings]


def test_a_gap_is_told_once_and_quickens_the_checks_for_a_month(rig, server):
    rig.configure(server.serve(rss("a", "b"), rss("c", "d"), rss("e", "f")), interval="8h")
    for most_hours in (4.8, 2.4):
        rig.wait_until_due()
        assert (codes(rig), rig.status.health) == (["gap"], "ok")
        assert rig.status.next_check - rig.now <= timedelta(hours=most_hours)
    assert rig.popups() == ["c", "d", "test may have had entries that you missed", "e", "f"]
    rig.wait(days=31)
    assert (codes(rig), rig.status.next_check - rig.now > timedelta(hours=6)) == ([], True)


def test_another_address_is_no_gap(rig, server):
    rig.configure(server.serve(rss("a", "b")))
    rig.configure(server.serve(rss("c", "d"), path="/other"))
    assert codes(rig) == []


def test_a_feed_that_has_gone_silent_is_noted_with_no_popup_until_it_speaks(rig, server):
    daily = [{"title": str(day), "pubDate": f"2026-11-{day}"} for day in range(30, 24, -1)]
    rig.configure(server.serve(cached(rss(*daily))))
    assert codes(rig) == []
    rig.wait(days=20)
    assert (codes(rig), rig.status.health, rig.popups()) == (["stale"], "ok", [])
    server.serve(rss("back", *daily))
    rig.check()
    assert codes(rig) == []


@pytest.mark.parametrize(
    ("header", "value", "condition"),
    [("ETag", '"frozen"', "If-None-Match"), ("Last-Modified", MODIFIED, "If-Modified-Since")],
)
def test_a_frozen_validator_is_found_out_within_a_day_and_then_not_sent(
    rig, server, header, value, condition
):
    entries = ["a"]

    def frozen(handler):
        (Reply(304) if handler.headers[condition] else Reply(200, rss(*entries), {header: value}))(
            handler
        )

    rig.configure(server.serve(frozen))
    entries.insert(0, "b")
    rig.wait(hours=8)
    assert rig.popups() == []
    rig.wait(hours=16)
    entries.insert(0, "c")
    rig.wait(hours=8)
    assert rig.popups() == ["b", "c"]


def test_an_honest_validator_is_still_sent_after_a_request_without_it(rig, server):
    rig.configure(server.serve(cached(rss("a"))))
    server.serve(cached(rss("b", "a"), '"v2"'))
    for hours in (24, 8, 24, 8):
        rig.wait(hours=hours)
    assert [request.headers["If-None-Match"] for request in server.requests[1:]] == [
        None,
        '"v2"',
    ] * 2


def test_validators_are_never_kept_for_another_body(rig, server):
    rig.configure(server.serve(cached(rss("a"))))
    profile = rig.service.profile()
    began = StartedCheck(rig.store.feeds.get("test"))
    server.serve(cached(rss("b", "a"), '"v2"'))
    rig.check()  # as a command would, while the check that began first is still on its way
    late_304 = FeedResult(body_hash=began.state.content.body_hash, validators=Validators('"v1"'))
    store_result(profile, began, late_304)
    assert rig.store.feeds.get("test").http.etag == '"v2"'


def test_session_ids_and_an_entry_that_returns_long_after_bring_nothing_new(rig, server):
    def page(session, *numbers):
        link = "https://x.example/read?id={}&PHPSESSID={}&utm_source={}".format
        return rss(*({"title": str(n), "link": link(n, session * 32, session)} for n in numbers))

    rig.configure(server.serve(page("a", 2, 1), page("b", 3, 2), page("c", 3, 2, 1)))
    rig.check()
    rig.check()
    assert rig.popups() == ["3"]


def test_a_feed_over_a_mebibyte_is_read_like_any_other(rig, server):
    long = {"guid": "a", "title": "a", "description": "word " * 300_000}
    rig.configure({"name": "test", "url": server.serve(rss(), rss(long)), "max_size": "2MiB"})
    rig.check()
    server.serve(b"<html>" + b" " * 2**20)
    rig.check()
    assert (rig.popups(), rig.status.problem.code) == (["a"], "web-page")


def test_warnings_that_are_not_kept_are_counted(rig, server, portage):
    undated = ({"title": str(n), "pubDate": f"01/02/{1950 + n}"} for n in range(70))
    portage.install("dev-libs/foo-1")
    for n in range(70):
        portage.advise(f"202605-{n}", "unreadable")
    rig.configure(server.serve(rss(*undated)))
    glsa = rig.store.machine_sources.get("glsa").evidence
    for *kept, last in (rig.store.feeds.get("test").content.warnings, glsa.warnings):
        assert (last.code, len(kept) + last.arguments["count"]) == ("more-warnings", 70)
