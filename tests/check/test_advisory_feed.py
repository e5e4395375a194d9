"""This machine's advisories, from the download to the pop-up."""

import pytest

from tests.support.distros import DebianRoot, UbuntuRoot, dsa, oval, tracker_list, usn
from tests.support.documents import rss
from tests.support.server import Reply, cached
from tray.check.network import Network
from tray.service.machine import machine_of
from tray.sources import advisories

OPENSSL = dsa("DSA-100-1", {"openssl": "3.0.2-1"})


@pytest.fixture
def debian(home):
    root = DebianRoot(home / "root")
    root.install("libssl3", "3.0.1-1", source="openssl")
    return root


def watch(rig, server, body, *feeds):
    rig.configure(*feeds, advisories={"enabled": True, "urls": [server.serve(body, path="/list")]})


def rows(rig):
    packages = machine_of(rig.service.profile()).packages
    return {row.name: (row.fixed, [notice.id for notice in row.advisories]) for row in packages}


def test_one_popup_at_first_then_one_for_each_package_and_a_line_until_the_upgrade(
    rig, server, debian
):
    debian.install("openssl", "3.0.1-1")
    watch(rig, server, tracker_list(OPENSSL))
    assert rig.popups() == ["2 packages have security updates"]
    later = [
        dsa(f"DSA-10{n}-1", {"openssl": f"3.0.{version}-1"}) for n, version in ((1, 10), (2, 9))
    ]
    server.serve(tracker_list(*later, OPENSSL), path="/list")
    rig.check()
    assert rig.popups() == ["openssl needs a security update"]
    assert rows(rig)["libssl3"][0] == "3.0.10-1"
    rig.store.marking.read_all()
    assert (rig.overview.attention, rig.overview.exposed_packages) == ("none", 2)
    debian.install("libssl3", "3.0.10-1", source="openssl")
    debian.remove("openssl")
    rig.wait(seconds=40)
    assert (rig.overview.exposed_packages, rig.popups(), len(server.requests)) == (0, [], 2)


def test_a_package_change_is_judged_offline_and_leaves_a_download_failure_standing(
    rig, server, debian
):
    watch(rig, server, tracker_list(OPENSSL, dsa("DSA-101-1", {"curl": "8-1"})))
    server.serve(Reply(404), path="/list")
    rig.check()
    rig.service.set_network(Network(online=False))
    requests, due = len(server.requests), rig.status.next_check
    debian.install("curl", "7-1")
    rig.wait(seconds=40)
    assert rig.popups()[1:] == ["curl needs a security update"]
    assert (rig.status.health, rig.status.next_check, len(server.requests)) == (
        "failed",
        due,
        requests,
    )


def test_an_upgrade_that_is_under_way_is_judged_once_at_its_end(rig, server, debian):
    watch(rig, server, tracker_list(*(dsa(f"DSA-20{n}-1", {f"p{n}": "2"}) for n in range(6))))
    journal = debian.write("var/lib/dpkg/updates/0001", "")
    for n in range(6):
        debian.install(f"p{n}", "1")
        rig.wait(seconds=40)
    assert rig.popups() == []
    journal.unlink()
    rig.wait(seconds=40)
    assert rig.popups() == ["6 packages have security updates"]


def test_an_unchanged_file_and_unchanged_packages_cost_no_scan(rig, server, debian, monkeypatch):
    watch(rig, server, cached(tracker_list(OPENSSL)))
    monkeypatch.delattr(advisories, "in_child")
    rig.wait(hours=8)
    rig.restart()
    rig.wait(seconds=40)
    assert (rig.status.health, len(server.requests), len(rows(rig))) == ("ok", 2, 1)


@pytest.mark.parametrize("first", ["feed", "advisories", "together"])
def test_an_advisory_that_a_plain_feed_carries_too_is_heard_of_once(rig, server, debian, first):
    watch(rig, server, tracker_list(), server.serve(rss()))
    arrivals = {
        "feed": lambda: server.serve(rss({"title": "DSA-100 openssl - security update"})),
        "advisories": lambda: server.serve(tracker_list(OPENSSL), path="/list"),
    }
    for name in sorted(arrivals, key=lambda name: name != first):
        arrivals[name]()
        rig.check() if first != "together" else None
    rig.check()
    assert (len(rig.popups()), len(rows(rig))) == (1, 1)


def test_a_users_own_feed_keeps_the_name_and_the_source_keeps_its_notices(rig, server, debian):
    watch(rig, server, tracker_list(OPENSSL))
    watch(rig, server, tracker_list(OPENSSL), {"name": "advisories", "url": server.serve(rss())})
    assert [feed.name for feed in rig.overview.feeds] == ["advisories", "system-advisories"]
    assert ([notice.feed for notice in rig.notices()], len(rig.popups())) == (
        ["system-advisories"],
        1,
    )


def test_a_fix_that_needs_ubuntu_pro_does_not_turn_the_icon_red(rig, server, home):
    UbuntuRoot(home / "root").install("foo", "1")
    watch(rig, server, oval(usn("USN-1-1", {"foo": "2"}, severity="Critical", pro=True)))
    machine = machine_of(rig.service.profile())
    assert (rig.overview.attention, machine.fix) == ("unread", None)
    assert machine.packages[0].obstacles == ("needs-pro",)


def test_old_data_and_an_ended_release_are_matched_with_warnings_and_no_popup(rig, server, home):
    DebianRoot(home / "root", SUPPORT_END="2020-01-01")
    watch(rig, server, tracker_list(OPENSSL))
    assert (rig.status.health, rig.popups()) == ("ok", [])
    assert [caution.code for caution in rig.status.cautions] == ["release-ended-on"]
    assert machine_of(rig.service.profile()).doubts == rig.status.cautions
