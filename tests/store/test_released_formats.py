"""What a release stored must open, whole, in every later one. Never edit these fixtures."""

from datetime import timedelta

from tests.support.distros import DebianRoot
from tests.support.documents import rss
from tests.support.fixtures import FIXTURES, install_fixture, rehomed
from tests.support.rig import START
from tray.config.reading import load_settings
from tray.problem import Problem
from tray.store.schema import STEPS


def test_every_format_has_a_fixture():
    assert {path.name for path in FIXTURES.iterdir()} == {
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
    assert rig.store.feeds.get("bentoo").serial == 7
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


def test_a_profile_that_0_1_0_ran_with_no_config_still_watches_the_default_feed(rig, home):
    install_fixture(1, rig.paths, home)
    rig.paths.config.unlink()
    rig.restart()  # the tests' proxy setting stops the request
    assert rig.status.url == "https://obentoo.org/notices.json"


def test_format_2_opens_whole_and_repeats_nothing(rig, home):
    install_fixture(2, rig.paths, home)
    DebianRoot(home / "root").install("libssl3", "3.0.1-1", source="openssl")
    rig.restart()
    overview = rig.overview
    assert load_settings(rig.paths.config).warnings == ()
    assert (overview.pause, overview.exposed_packages) == ((START + timedelta(hours=2), True), 1)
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
        "nightly": (False, "hidden-by-rule", False),
    }
    assert rig.store.marking.undo() == ("read", 1)
    rig.wait(hours=8)
    assert rig.popups() == ["v4", "Reminder: v2", "missing is not working"]
