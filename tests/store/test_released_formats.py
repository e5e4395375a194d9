"""What a release stored must open, whole, in every later one. Never edit these fixtures."""

import json
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from tests.support.commands import run_json
from tests.support.distros import DebianRoot, dsa, tracker_list
from tests.support.documents import advisory, fixed_in, rss
from tests.support.fixtures import FIXTURES, install_fixture, rehomed
from tests.support.rig import START
from tests.support.updaters import SECURITY, turn_on_unattended_upgrades
from tray.config.reading import load_settings
from tray.i18n.problem import Problem
from tray.store.schema import STEPS

BENTOO = "https://obentoo.org/notices.json"


def test_every_format_has_a_fixture():
    assert {path.name for path in FIXTURES.iterdir()} >= {
        f"format-{n + 1}" for n in range(len(STEPS))
    }


def test_format_1_opens_whole_and_repeats_nothing(rig, home):
    install_fixture(1, rig.paths, home)
    rig.portage.install("dev-libs/foo-1")
    rig.portage.news("2026-08-02-twin")
    rig.portage.list_unread("2026-08-02-twin")
    rig.restart()

    def notices():
        return {n.title: (n.read, n.applies) for n in rig.notices(inapplicable_too=True)}

    stored = {
        **dict.fromkeys(("flaw", "2026-08-02-twin", "Held outage"), (False, True)),
        **dict.fromkeys(("history", "Old outage"), (True, True)),
        **dict.fromkeys(("dropped", "Outage drill"), (False, False)),
        "elsewhere": (True, False),
    }
    assert load_settings(rig.paths.config).warnings == ()
    assert notices() == stored
    assert [feed.health for feed in rig.overview.feeds] == ["ok", "ok", "failed", "waiting", "ok"]
    assert rig.overview.pause.until == START + timedelta(hours=5)
    assert rig.store.deadlines.retry_afters(START) == {"busy.invalid": START + timedelta(hours=2)}
    assert rig.store.feeds.get("bentoo").content.serial == 7
    (drill,) = rig.notices(inapplicable_too=True, search="drill")
    assert drill.reason == Problem("excluded", word="drill")
    assert str(rig.overview.feeds[2].problem) == "no such file"

    for name in ("bentoo.json", "status.xml"):  # so that they are parsed and recognised afresh
        rig.paths.config.with_name(name).write_text(rehomed(1, name, home) + "\n")
    rig.wait(hours=6)
    assert (notices(), rig.popups()) == (stored, ["Held outage", "missing is not working"])


def test_what_0_1_0_read_otherwise_is_neither_new_nor_updated(rig, home):
    install_fixture(1, rig.paths, home)
    status = rig.paths.config.with_name("status.xml")
    reread = status.read_text().replace("Old outage", "Old outage, read right")
    fresh = rss({"title": "Fresh outage"}).decode().split("\n")[1]
    status.write_text(reread.replace("<item>", f"{fresh}<item>", 1))
    rig.now += timedelta(hours=6)
    rig.restart()
    announced = [notice.title for popup in rig.screen.shown for notice in popup.notices]
    assert [title for title in announced if "outage" in title] == ["Fresh outage", "Held outage"]


def with_implied_feed(rig, home, config):
    """The tests' proxy setting stops the request to the real site."""
    install_fixture(1, rig.paths, home)
    with closing(sqlite3.connect(rig.paths.state)) as store, store:
        store.execute("UPDATE feeds SET url = ? WHERE name = 'bentoo'", (BENTOO,))
    rig.paths.config.unlink() if config is None else rig.paths.config.write_text(config)


@pytest.mark.parametrize("config", [None, "", "# mine\nmute = []\n"])
def test_a_profile_that_watched_bentoo_without_naming_it_keeps_it_once(rig, home, config):
    with_implied_feed(rig, home, config)
    rig.restart()
    assert (rig.status.url, len(rig.notices(feeds=("bentoo",))) > 0) == (BENTOO, True)
    assert rig.paths.config.read_text().startswith(config or "[[feed]]")
    rig.paths.config.write_text("mute = []\n")
    rig.restart()
    assert rig.overview.feeds == ()


def test_a_broken_config_gets_its_implied_feed_once_it_is_mended(rig, home):
    with_implied_feed(rig, home, "mute = [")
    rig.restart()
    assert rig.paths.config.read_text() == "mute = ["
    rig.paths.config.write_text("mute = []")
    rig.wait(seconds=40)
    assert (rig.status.url, rig.overview.problems) == (BENTOO, ())


def test_a_config_that_names_its_feeds_gains_none(rig, home):
    with_implied_feed(rig, home, "FEED = []\n")
    rig.restart()
    assert (rig.paths.config.read_text(), rig.overview.feeds) == ("FEED = []\n", ())


def test_format_2_opens_whole_and_repeats_nothing(rig, home):
    install_fixture(2, rig.paths, home)
    DebianRoot(home / "root").install("libssl3", "3.0.1-1", source="openssl")
    rig.restart()
    overview = rig.overview
    assert load_settings(rig.paths.config).warnings == ()
    assert (overview.pause, overview.machine.counts.binaries) == (
        (START + timedelta(hours=2), True),
        1,
    )
    assert [(incident.source, incident.title) for incident in overview.incidents] == [
        ("Example", "Outage")
    ]
    assert overview.feeds[2].problem.code == "file-not-found"
    releases = rig.notices(feeds=("releases",), inapplicable_too=True)
    assert {
        n.id: (n.read, n.reason and n.reason.code, bool(n.snoozed_until)) for n in releases
    } == {
        **dict.fromkeys(("v1", "v3"), (True, None, False)),
        "v2": (False, None, True),
        "v4": (False, None, False),
        "v2.0.0-rc.1": (False, "prerelease", False),
        "nightly": (False, "prerelease", False),
    }
    assert rig.store.marking.undo() == ("read", 1)
    rig.wait(hours=8)
    assert rig.popups() == ["v4", "Reminder: v2", "missing is not working"]


def test_a_debian_profile_of_0_2_0_answers_before_any_check_and_keeps_what_dropped_out(rig, home):
    install_fixture(2, rig.paths, home)
    debian = DebianRoot(home / "root")
    debian.write("var/lib/dpkg/status", "")  # so that no scan can answer in its place
    answer = run_json("affected")
    assert [(row["name"], row["fixed"], row["cves"]) for row in answer["packages"]] == [
        ("libssl3", "3.0.2-1", ["CVE-2026-1000"])
    ]
    assert (answer["known"], answer["fix"].split()[-1]) == (False, "libssl3")
    debian.install("libssl3", "3.0.1-1", source="openssl")
    rig.paths.config.with_name("list").write_bytes(tracker_list(dsa("DSA-7-1", {"other": "1"})))
    rig.restart()
    assert [(n.ref, n.id) for n in rig.notices(feeds=("advisories",))] == [(3, "DSA-100-1")]
    assert (rig.doubts, rig.hits, rig.popups()) == ([], {"DSA-100-1"}, [])


def test_a_gentoo_profile_of_0_2_0_keeps_its_refs_marks_and_snoozes(rig, home):
    def notices():
        found = rig.notices(inapplicable_too=True)
        return {n.id: (n.ref, n.applies, n.read, bool(n.snoozed_until)) for n in found}

    install_fixture("2-gentoo", rig.paths, home)
    for number, name in enumerate(("foo", "bar", "baz", "absent"), 1):
        rig.portage.install(f"dev-libs/{name.replace('absent', 'other')}-1")
        xml = advisory(fixed_in("2"), f"dev-libs/{name}", "high" if number == 1 else "normal")
        rig.portage.advise(f"202605-0{number}", xml)
    rig.restart()
    rig.check()
    assert notices() == {
        "flaw": (1, True, False, False),
        "202605-01": (5, True, False, False),
        "202605-02": (4, True, True, False),
        "202605-03": (3, True, False, True),
        "202605-04": (2, False, True, False),
    }
    assert (len(rig.hits), rig.doubts, rig.popups()) == (4, [], [])
    rig.portage.install("dev-libs/absent-1")
    rig.wait(seconds=40)
    assert rig.popups() == ["dev-libs/absent needs a security update"]
    assert notices()["202605-04"] == (2, True, False, False)


def test_format_3_opens_whole_and_repeats_nothing(rig, home):
    install_fixture(3, rig.paths, home)
    debian = DebianRoot(home / "root")
    debian.install("libssl3", "3.0.1-1", source="openssl")
    debian.install("curl", "7-1", status="hold ok installed")
    rig.restart()
    assert load_settings(rig.paths.config).warnings == ()
    assert [(f.package, f.obstacle) for f in rig.findings] == [("curl", "held"), ("libssl3", None)]
    assert {n.id: n.read for n in rig.notices()} == {"DSA-100-1": False, "DSA-101-1": True}
    assert (rig.doubts, rig.popups()) == ([], [])
    assert [(each.name, bool(each.threat.exploited_since)) for each in rig.packages] == [
        ("libssl3", True)
    ]
    assert [(a.name, a.until) for a in rig.store.acceptances.all()] == [
        ("curl", START + timedelta(days=30))
    ]


@pytest.mark.parametrize(("kernel", "is_accepted"), [("6.11.2-xanmod1", True), ("6.1-tkg1", False)])
def test_an_acceptance_of_0_3_0_holds_for_the_kernel_that_it_named(rig, home, kernel, is_accepted):
    install_fixture(3, rig.paths, home)
    name = f"linux-image-{kernel}"
    DebianRoot(home / "root").install(name, kernel, source="linux-upstream")
    unjudged = [[name, "linux", Problem("unjudged-kernel", package=name).to_json()]]
    with closing(sqlite3.connect(rig.paths.state)) as store, store:
        store.execute(
            "UPDATE feeds SET evidence = json_set(evidence, '$.unjudged', json(?))",
            (json.dumps(unjudged),),
        )
        store.execute(
            "INSERT INTO acceptances VALUES ('linux-image-6.10.1-xanmod1', 'ours', 1.0, NULL, ?)",
            (json.dumps([["linux", "not judged", False, False]]),),
        )
    rig.restart()
    assert rig.verdict == ("clear" if is_accepted else ["unjudged-kernel"])


@pytest.mark.parametrize("number", [4, 5])
def test_formats_4_and_5_open_whole_and_repeat_nothing(rig, home, number):
    install_fixture(number, rig.paths, home)
    debian = DebianRoot(home / "root")
    debian.install("libssl3", "3.0.1-1", source="openssl")
    debian.install("curl", "7-1", status="hold ok installed")
    debian.install("zip", "1-1")
    turn_on_unattended_upgrades(debian, START)
    debian.offer("bookworm-security", {"zip": "2-1", "libssl3": "3.0.2-1"}, **SECURITY)
    rig.restart()
    assert (rig.doubts, rig.popups(), rig.unread) == (
        [],
        [],
        ["DSA-100-1: openssl - security update"],
    )
    assert [(each.name, each.since) for each in rig.packages] == [
        ("libssl3", START),
        ("zip", START),
    ]
    assert [(a.name, a.manager) for a in rig.store.acceptances.all()] == [("curl", "apt")]
    assert [(fix.package, fix.new) for fix in rig.store.history.newest_first()] == [("tar", "2-1")]
    rig.wait(days=3)
    assert "zip needs a security update" in rig.popups()
