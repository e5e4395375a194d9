"""Firefox and Thunderbird that the distribution has not built, against Mozilla's advisories."""

import gzip
from datetime import timedelta

import pytest
import yaml

from tests.support.apps import install_snap, mfsa, mozilla_archive, snapd
from tests.support.distros import (
    Root,
    RpmRoot,
    UbuntuRoot,
    catalog,
    dsa,
    oval,
    tracker_list,
    update,
    updateinfo,
    usn,
)
from tests.support.documents import advisory, fixed_in
from tests.support.rig import START
from tests.support.server import Reply
from tray.machine import accepting
from tray.machine.status_words import coverage_lines, headline
from tray.service.machine import answer_of
from tray.systems.browsers import mozilla_archive as reader

WILD, NEXT, OF_ESR, OF_MAIL = (f"CVE-2026-{n}000" for n in range(1, 5))
LONG_AGO = START - timedelta(days=200)


def archive(*more):
    android = {"impact": "critical", "description": "*This bug only affects Firefox for Android.*"}
    return mozilla_archive(
        mfsa(["Firefox 131.0.2", "Firefox ESR 128.3.1"], {WILD: "critical"}),
        mfsa(["Firefox 132"], {NEXT: "low", "CVE-2026-9001": android}),
        mfsa(["Firefox ESR 128.4"], {OF_ESR: "high"}),
        mfsa(["Thunderbird 128.4", "Thunderbird 132"], {OF_MAIL: "moderate"}),
        mfsa(
            ["Firefox for iOS 140", "Firefox for Android 140", "Focus 140"],
            {"CVE-2026-9002": "high"},
        ),
        mfsa(["Firefox ESR 115.9", "Thunderbird 115.9"], {"CVE-2026-9003": "high"}, LONG_AGO),
        *more,
    )


@pytest.fixture
def ubuntu(rig, home):
    machine = UbuntuRoot(home / "root")
    machine.install("firefox", "1:1snap1-0ubuntu5")
    return machine


@pytest.fixture
def watch(rig, server):
    def start(data=None, advisories=None):
        options = {
            "mozilla_url": server.serve(data or archive(), path="/mozilla"),
            "exploited": True,
        }
        options["exploited_url"] = server.serve(catalog(WILD), path="/kev")
        urls = (
            []
            if advisories == ()
            else [server.serve(advisories or oval(usn("USN-1-1", {"absent": "1"})))]
        )
        rig.watch(*urls, advisories=options)

    return start


def downloads(server):
    return sum(request.path == "/mozilla" for request in server.requests)


def cves(rig):
    return {finding.cve for finding in rig.findings}


@pytest.mark.parametrize(
    ("name", "version", "found", "doubts"),
    [
        ("firefox", "131.0-1", {WILD, NEXT}, []),
        ("firefox", "131.0.2-1", {NEXT}, []),
        ("firefox", "132.0-2", set(), []),
        ("firefox", "128.0.3-1", {WILD, NEXT}, []),
        ("firefox_esr", "128.3.0esr-1", {WILD, OF_ESR}, []),
        ("firefox", "128.4.0esr-1", set(), []),
        ("firefox", "140.0esr-1", set(), []),
        ("firefox", "115.9.0esr-1", set(), ["esr-ended"]),
        ("firefox", "102.1.0esr-1", set(), ["esr-ended"]),
        ("firefox", "133.0b3-1", set(), ["not-a-release"]),
        ("firefox", "134.0a1", set(), ["not-a-release"]),
        ("firefox_beta", "133.0-1", set(), ["not-a-release"]),
        ("firefox", "", set(), ["not-a-release"]),
        ("thunderbird", "128.3.3-1", {OF_MAIL}, []),
        ("thunderbird", "128.4.0esr-1", set(), []),
        ("thunderbird", "131.0-1", {OF_MAIL}, []),
        ("thunderbird", "115.18.0-1", set(), ["esr-ended"]),
    ],
)
def test_each_build_is_judged_by_its_own_line(rig, ubuntu, watch, name, version, found, doubts):
    install_snap(ubuntu, name, version)
    watch()
    assert (cves(rig), rig.doubts) == (found, doubts)


def test_an_old_snap_is_exploited_until_it_is_refreshed(rig, ubuntu, watch):
    install_snap(ubuntu, "firefox", "131.0-1")
    watch()
    (package,) = rig.packages
    assert (package.title, package.manager, package.fixed, rig.fix) == (
        "Firefox (Snap)",
        "snap",
        "132",
        "sudo snap refresh firefox",
    )
    assert {each.cve: each.rating for each in rig.findings} == {WILD: "critical", NEXT: "low"}
    assert (rig.overview.danger, rig.popups()) == (
        "exploited",
        ["1 package needs security updates, 1 exploited"],
    )
    install_snap(ubuntu, "firefox", "132.0-1", "2")
    rig.wait(seconds=40)
    assert (rig.verdict, rig.screen.shown[-1].body.split("\n")[0]) == (
        "clear",
        "Fixed: Firefox (Snap).",
    )
    assert "Checked against Mozilla's advisories: Firefox (Snap)." in coverage_lines(rig.machine)
    assert [(fix.manager, fix.old, fix.new) for fix in rig.store.history.newest_first()] == [
        ("snap", "131.0-1", "132.0-1")
    ]
    answers = (answer_of(rig.service.profile(), name) for name in (WILD, "mfsa2026-01", OF_MAIL))
    assert [answer.stance for answer in answers] == ["fixed", "fixed", "not-installed"]


def test_a_snap_is_quiet_unless_the_open_program_holds_its_refresh_up(rig, ubuntu, watch):
    install_snap(ubuntu, "firefox", "131.0.2-1")
    state = {"name": "firefox"}
    with snapd(ubuntu, [state], {"last": START.isoformat()}) as asked:
        watch()
        assert (rig.verdict, rig.popups(), rig.overview.danger) == ("affected", [], "none")
        state["refresh-inhibit"] = {"proceed-time": "2026-12-15T00:00:00Z"}
        ubuntu.write("var/lib/snapd/state.json", "")
        rig.wait(seconds=40)
    assert rig.popups() == ["Close Firefox (Snap) to let its security update through"]
    assert set(asked) == {"/v2/snaps", "/v2/system-info"}


@pytest.mark.parametrize(
    ("state", "refresh"),
    [
        ({"hold": "2315-01-01T00:00:00Z"}, {}),
        ({"refresh-failures": {"failure-count": 3}}, {}),
        ({}, {"hold": "forever"}),
        ({}, {"last": "2026-01-01T00:00:00+01:00"}),
    ],
)
def test_a_snap_that_snapd_does_not_refresh_is_not_left_to_it(rig, ubuntu, watch, state, refresh):
    install_snap(ubuntu, "firefox", "131.0.2-1")
    with snapd(ubuntu, [{"name": "firefox", **state}], refresh):
        watch()
    assert (rig.packages[0].automatic, rig.overview.danger, bool(rig.popups())) == (
        None,
        "vulnerable",
        True,
    )


def test_the_archive_is_fetched_only_for_such_a_program_and_once_a_day(rig, server, ubuntu, watch):
    install_snap(ubuntu, "core22", "20240101")
    watch()
    assert (rig.verdict, downloads(server)) == ("clear", 0)
    install_snap(ubuntu, "firefox", "131.0-1")
    rig.wait(seconds=40)
    rig.wait(seconds=40)
    assert (WILD in cves(rig), downloads(server)) == (True, 1)
    rig.check()
    rig.wait(hours=12)
    assert downloads(server) == 1
    rig.wait(hours=13)
    assert downloads(server) == 2


def test_an_unchanged_archive_is_not_parsed_again_unless_its_extract_is_damaged(
    rig, ubuntu, watch, monkeypatch
):
    install_snap(ubuntu, "firefox", "131.0-1")
    watch()
    parsed, load = [], yaml.load
    monkeypatch.setattr(yaml, "load", lambda *arguments: parsed.append(1) or load(*arguments))
    install_snap(ubuntu, "firefox", "131.0.2-1", "2")
    rig.wait(seconds=40)
    assert (cves(rig), parsed) == ({NEXT}, [])
    (extract,) = rig.paths.copies_of("advisories").glob("*.extract")
    extract.write_bytes(extract.read_bytes()[:-1] + b"?")
    install_snap(ubuntu, "firefox", "131.0-1", "3")
    rig.wait(seconds=40)
    assert (cves(rig), bool(parsed)) == ({WILD, NEXT}, True)


BAD = {
    "missing": Reply(404),
    "a page": b"<html>Sign in</html>",
    "cut": lambda: archive()[:-9],
    "empty": mozilla_archive,
    "huge": lambda: gzip.compress(gzip.decompress(archive()) + bytes(reader.MAX_ARCHIVE), 1),
    "with a huge advisory": lambda: archive("#" * (reader.MAX_ADVISORY + 1)),
}


@pytest.mark.parametrize("bad", BAD.values(), ids=BAD)
def test_with_no_good_archive_the_program_cannot_be_checked(rig, ubuntu, watch, bad):
    install_snap(ubuntu, "firefox", "132.0-1")
    watch(bad() if callable(bad) and not isinstance(bad, Reply) else bad)
    assert (rig.verdict, rig.status.health != "ok") == (["mozilla-missing"], True)
    assert headline(rig.machine) == "Up to date, but 1 package can't be checked"


WITH_ALIAS = "a: &a [Firefox 1]\nfixed_in: *a\nadvisories: {}"


@pytest.mark.parametrize(
    "text", ["[" * 100_000, WITH_ALIAS, "!!python/object/apply:os.getpid []", "fixed_in: 3"]
)
def test_an_advisory_that_cannot_be_read_is_a_doubt_and_costs_no_other(rig, ubuntu, watch, text):
    install_snap(ubuntu, "firefox", "131.0.2-1")
    watch(archive(text))
    assert (cves(rig), rig.doubts) == ({NEXT}, ["advisories-skipped"])


def test_an_archive_whose_newest_entry_grows_old_gives_no_all_clear(rig, ubuntu, watch):
    install_snap(ubuntu, "firefox", "132.0-1")
    watch(mozilla_archive(mfsa(["Firefox 132"], {NEXT: "low"}, START - timedelta(days=59))))
    assert rig.verdict == "clear"
    rig.wait(days=2)
    assert rig.verdict == ["mozilla-old"]


def test_an_archive_that_has_not_been_reached_for_a_week_gives_no_all_clear(
    rig, server, ubuntu, watch
):
    install_snap(ubuntu, "firefox", "132.0-1")
    watch()
    server.serve(Reply(503), path="/mozilla")
    rig.wait(days=8)
    assert rig.verdict == ["advisories-old"]


@pytest.mark.parametrize(
    ("version", "found"),
    [("128.3.1esr-1~deb12u1", {"CVE-2026-5000"}), ("128.3.1esr~build1", {OF_ESR})],
)
def test_debians_build_stays_with_debian_and_mozillas_with_mozilla(
    rig, server, debian, watch, version, found
):
    debian.install("firefox-esr", version)
    watch(
        advisories=tracker_list(
            dsa("DSA-1-1", {"firefox-esr": "128.4.0esr-1~deb12u1"}, cves=["CVE-2026-5000"])
        )
    )
    assert (cves(rig), downloads(server)) == (found, found == {OF_ESR})


def test_mozillas_own_deb_gets_no_updates_once_its_repository_is_gone(rig, debian, watch):
    debian.install("firefox", "132.0~build1")
    debian.offer("bookworm", {"libssl3": "3.0.1-1"})
    watch(advisories=tracker_list())
    assert rig.verdict == ["browser-no-repository"]


@pytest.mark.parametrize(("vendor", "found"), [("Mozilla", {NEXT}), ("Fedora Project", set())])
def test_mozillas_rpm_is_matched_and_fedoras_is_not(rig, home, watch, vendor, found):
    fedora = RpmRoot(home / "root")
    fedora.install({"firefox": "131.0.2-1"}, vendor=vendor)
    fedora.cache(updateinfo(update("FEDORA-2026-1", {"absent": "2-1"})))
    watch(advisories=())
    assert cves(rig) == found


def test_it_is_on_for_gentoo_too(rig, server):
    rig.portage.install("dev-libs/foo-3")
    rig.portage.advise("202601-01", advisory(fixed_in("2")))
    install_snap(Root(rig.portage.root, ID="gentoo"), "firefox", "131.0.2-1")
    rig.configure(advisories={"mozilla_url": server.serve(archive())})
    assert cves(rig) == {NEXT}


def test_a_beta_can_be_accepted(rig, ubuntu, watch):
    install_snap(ubuntu, "firefox", "133.0b3-1")
    watch()
    accepting.accept(rig.service.profile(), "firefox", "It refreshes daily", None)
    assert rig.verdict == "clear"


@pytest.mark.parametrize(
    ("limit", "counts"),
    [
        ("Windows operating systems", False),
        ("Firefox on macOS", False),
        ("Firefox on Windows and Linux", True),
        ("private browsing windows", True),
        ("pages that have the focus", True),
        ("non-Windows systems", True),
        ("systems other than Android", True),
    ],
)
def test_a_flaw_is_left_out_only_if_it_is_confined_to_other_systems(
    rig, ubuntu, watch, limit, counts
):
    flaw = {"impact": "high", "description": f"This bug only affects {limit}."}
    install_snap(ubuntu, "firefox", "131.0-1")
    watch(mozilla_archive(mfsa(["Firefox 132"], {NEXT: flaw})))
    assert cves(rig) == ({NEXT} if counts else set())
