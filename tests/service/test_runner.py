import pytest

from tests.support.documents import below, bentoo, item, rss
from tests.support.server import Reply
from tray.service.package_judge import PackageJudge
from tray.service.runner import MAX_HOSTS
from tray.service.sources import Network


def test_hosts_that_never_answer_stop_holding_the_others_up(rig, new_server):
    servers = [new_server() for _ in range(2 * MAX_HOSTS + 1)]
    rig.configure(*({"name": str(n), "url": s.serve(rss())} for n, s in enumerate(servers)))
    rig.service.check_now()
    for started in (MAX_HOSTS, 2 * MAX_HOSTS, len(servers)):
        assert len(rig.pending) == started  # none of them is run, so none has answered
        rig.loop.advance(1)


def test_a_429_with_no_retry_after_holds_the_hosts_other_feeds_but_cannot_starve_them(rig, server):
    sibling = {"name": "sibling", "url": server.serve(rss(), path="/b")}
    rig.configure(server.serve(Reply(429)), sibling)
    rig.wait(seconds=30)
    assert [request.path for request in server.requests] == ["/feed"]
    rig.wait(seconds=30)
    assert [request.path for request in server.requests] == ["/feed", "/b", "/feed"]


@pytest.mark.parametrize(("reply", "requests"), [(Reply(404), 3), (rss(), 2)])
def test_a_change_of_network_during_a_check_that_fails_brings_another(rig, server, reply, requests):
    rig.configure(server.serve(rss(), reply, rss()))
    rig.service.check_now()
    rig.service.set_network(Network())
    rig.settle()
    assert (rig.status.health, len(server.requests)) == ("ok", requests)


def test_a_fault_that_repeats_costs_that_feed_alone_and_is_shown(rig, server, monkeypatch):
    def faulty(judge, name):
        return 1 / 0 if name == "test" else judge_feed(judge, name)

    other = {"name": "other", "url": server.serve(rss(), rss("b"), path="/other")}
    rig.configure(server.serve(bentoo(item("a", affects=below("2")))), other)
    judge_feed = PackageJudge.judge_feed
    monkeypatch.setattr(PackageJudge, "judge_feed", faulty)
    rig.portage.install("dev-libs/foo-1")
    rig.wait(seconds=40)
    rig.check()
    rig.expected_faults = 2
    assert (rig.status.problem.code, rig.overview.checking) == ("fault", frozenset())
    assert rig.popups() == ["test is not working", "b"]


def test_a_feed_that_is_being_checked_is_not_started_again(rig, server):
    rig.configure(server.serve(rss("one")))
    before = len(server.requests)
    for _ in range(3):
        rig.service.runner.request(["test"])
    rig.settle()
    assert len(server.requests) == before + 1


def test_check_now_during_a_check_brings_one_more(rig, server):
    rig.configure(server.serve(rss()))
    rig.service.check_now()
    rig.service.check_now()
    rig.service.check_now()
    rig.settle()
    assert len(server.requests) == 3
