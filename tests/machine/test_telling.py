"""Each change on this machine is told once."""

import pytest

from tests.support.distros import UbuntuRoot, dsa, oval, tracker_list, usn
from tests.support.documents import advisory, fixed_in, rss
from tests.support.server import Reply
from tray.service.sources import Network

OPENSSL = dsa("DSA-100-1", {"openssl": "3.0.2-1"})
FIXED = "Flaws were fixed in 1 package"
NEEDED = "openssl needs a security update"


def watch(rig, server, body, *feeds):
    rig.watch(server.serve(body, path="/list"), feeds=feeds)


def rows(rig):
    ids = {
        row.name: {f.advisory for f in rig.findings if f.package == row.name}
        for row in rig.packages
    }
    return {row.name: (row.fixed, sorted(ids[row.name], reverse=True)) for row in rig.packages}


def test_one_popup_at_first_then_one_for_each_package_and_a_line_until_the_upgrade(
    rig, server, debian
):
    debian.install("openssl", "3.0.1-1")
    watch(rig, server, tracker_list(OPENSSL))
    assert rig.popups() == ["1 package needs security updates"]
    later = [
        dsa(f"DSA-10{n}-1", {"openssl": f"3.0.{version}-1"}) for n, version in ((1, 10), (2, 9))
    ]
    server.serve(tracker_list(*later, OPENSSL), path="/list")
    rig.check()
    assert rig.popups() == ["openssl needs a security update"]
    assert rows(rig)["libssl3"][0] == "3.0.10-1"
    rig.store.marking.read_all()
    assert (rig.overview.attention, rig.overview.machine.counts.binaries) == ("none", 2)
    debian.install("libssl3", "3.0.10-1", source="openssl")
    debian.remove("openssl")
    rig.wait(seconds=40)
    assert (rig.overview.machine.counts.binaries, rig.popups(), len(server.requests)) == (
        0,
        [FIXED],
        2,
    )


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
    assert rig.popups() == ["6 packages need security updates"]


@pytest.mark.parametrize("how", ["downgrade", "reinstall", "beside one that stayed vulnerable"])
def test_a_package_that_becomes_vulnerable_again_is_announced_again(rig, server, debian, how):
    if how.startswith("beside"):
        debian.install("openssl", "3.0.1-1")
    watch(rig, server, tracker_list(OPENSSL))
    (ref,) = (notice.ref for notice in rig.notices())
    rig.store.marking.read_all()
    debian.install("libssl3", "3.0.2-1", source="openssl")
    if how == "reinstall":
        debian.remove("libssl3")
    rig.wait(seconds=40)
    debian.install("libssl3", "3.0.1-1", source="openssl")
    for _ in range(2):
        rig.wait(seconds=40)
        rig.restart()
    fixed = ["Flaws were fixed in 1 package"] if how == "downgrade" else []
    assert rig.popups()[1:] == [*fixed, NEEDED]
    assert ([n.ref for n in rig.notices(unread_only=True)]) == [ref]


def test_an_upgrade_that_is_still_vulnerable_is_no_news(rig, server, debian):
    watch(rig, server, tracker_list(OPENSSL))
    debian.install("libssl3", "3.0.1-2", source="openssl")
    rig.wait(seconds=40)
    assert (len(rig.popups()), "3.0.1-2" in str(rig.notices()[0].reason)) == (1, True)


def test_a_fix_for_a_flaw_that_had_none_is_announced(rig, server, debian):
    watch(rig, server, tracker_list(dsa("DSA-100-1", {"openssl": "<unfixed>"})))
    rig.store.marking.read_all()
    server.serve(tracker_list(OPENSSL), path="/list")
    rig.check()
    rig.check()
    assert (rig.popups()[1:], rig.notices()[0].cause) == ([NEEDED], "fixable")


def test_on_gentoo_too_a_downgrade_is_announced_again(rig, portage):
    portage.install("dev-libs/foo-1")
    portage.advise("202605-01", advisory(fixed_in("2")))
    rig.configure()
    for old, new in ("12", "21"):
        portage.uninstall(f"dev-libs/foo-{old}")
        portage.install(f"dev-libs/foo-{new}")
        rig.wait(seconds=40)
    assert rig.popups()[1:] == [FIXED, "dev-libs/foo needs a security update"]


@pytest.mark.parametrize(
    ("keys", "options", "days", "is_told"),
    [
        ({}, {}, 0, False),
        ({"notify": False}, {}, 0, True),
        ({}, {"mute": ["news"]}, 0, True),
        ({"severity": "warning"}, {}, 0, True),
        ({}, {}, 8, True),
    ],
    ids=["shown", "notify = false", "muted", "only as a warning", "long ago"],
)
def test_only_a_popup_that_was_shown_counts_as_having_told(
    rig, server, home, keys, options, days, is_told
):
    UbuntuRoot(home / "root").install("foo", "1")
    feed = {"name": "usn", "url": server.serve(rss()), "severity": "critical"} | keys
    url = server.serve(oval(usn("USN-9-1", {"absent": "1"})), path="/list")
    rig.watch(url, feeds=[feed], **options)
    server.serve(rss({"title": "USN-1-1: foo vulnerability"}))
    rig.check()
    rig.wait(days=days)
    server.serve(oval(usn("USN-1-1", {"foo": "2"}, severity="High")), path="/list")
    rig.check()
    assert ("foo needs a security update" in rig.popups()) is is_told


@pytest.mark.parametrize("first", ["feed", "advisories", "together"])
def test_an_advisory_that_a_plain_feed_carries_too_is_heard_of_once(rig, server, debian, first):
    feed = {"name": "dsa", "url": server.serve(rss()), "severity": "warning"}
    watch(rig, server, tracker_list(), feed)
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
    assert (rig.overview.attention, rig.fix) == ("unread", None)
    assert rig.packages[0].obstacles == ("needs-pro",)
