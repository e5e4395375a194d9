"""Browsers whose makers publish no data, and real Flatpaks."""

import os
import shutil
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from tests.support.apps import (
    CHROME,
    Flatpaks,
    install_snap,
    mfsa,
    mozilla_archive,
    offer_rpm_browser,
    snapd,
)
from tests.support.distros import RpmRoot, dsa, tracker_list
from tests.support.rig import START
from tests.support.updaters import turn_on_unattended_upgrades
from tray.machine import accepting
from tray.machine.status_words import coverage_lines

GOOGLE = {"Origin": "Google LLC"}


@pytest.fixture
def watch(rig, server, debian):
    debian.offer("bookworm", {"libssl3": "3.0.1-1"})
    archive = server.serve(
        mozilla_archive(mfsa(["Firefox 132"], {"CVE-2026-2000": "high"})), path="/m"
    )
    return lambda *advisories: rig.watch(
        server.serve(tracker_list(dsa("DSA-9-1", {"x": "1"}), *advisories)),
        advisories={"mozilla_url": archive},
    )


def test_a_browsers_waiting_update_is_a_finding_and_another_programs_is_not(rig, debian, watch):
    turn_on_unattended_upgrades(debian, START)
    for name in (CHROME, "code"):
        debian.install(name, "130.0-1")
    debian.offer("stable", {CHROME: "130.0-1", "code": "131.0-1", "dpkg": None}, **GOOGLE)
    watch()
    assert rig.verdict == "clear"
    debian.offer("stable", {CHROME: "131.0-1", "code": "131.0-1", "dpkg": None}, **GOOGLE)
    rig.wait(seconds=40)
    assert [(f.package, f.fixed, f.cve, f.advisory) for f in rig.findings] == [
        (CHROME, "131.0-1", "", "")
    ]
    assert (rig.popups(), rig.fix.split()[-1]) == (
        ["Google Chrome (deb) needs a security update"],
        CHROME,
    )
    debian.install(CHROME, "131.0-1")
    rig.wait(seconds=40)
    assert (rig.verdict, rig.popups()) == ("clear", ["Flaws were fixed in 1 package"])
    assert any("Google Chrome (deb)" in line for line in coverage_lines(rig.machine))


def test_an_update_that_leaves_the_lists_has_not_been_installed(rig, debian, watch):
    debian.install(CHROME, "130.0-1")
    debian.offer("stable", {CHROME: "131.0-1", "dpkg": None}, **GOOGLE)
    watch()
    debian.offer("stable", {"dpkg": None}, **GOOGLE)
    rig.wait(seconds=40)
    assert (rig.store.history.newest_first(), rig.doubts) == ([], ["browser-no-repository"])


def test_a_browser_whose_repository_is_gone_is_told_once(rig, debian, watch):
    debian.install(CHROME, "130.0-1")
    watch()
    rig.restart()
    assert (rig.verdict, rig.popups()) == (
        ["browser-no-repository"],
        ["1 package gets no more security fixes"],
    )


def test_a_browser_with_no_lists_or_a_silent_repository_cannot_be_checked(rig, debian, watch):
    debian.install(CHROME, "130.0-1")
    debian.offer(
        "stable", {CHROME: "130.0-1", "dpkg": None}, Date="Thu, 01 Jan 2026 00:00:00 UTC", **GOOGLE
    )
    watch()
    assert rig.verdict == ["update-unknown"]
    shutil.rmtree(debian.root / "var/lib/apt/lists")
    rig.wait(seconds=40)
    assert rig.verdict == ["update-unknown"]


def test_debians_chromium_stays_with_debian(rig, debian, watch):
    debian.install("chromium", "130.0-1~deb12u1")
    debian.offer("bookworm-security", {"chromium": "130.0-1~deb12u1"})
    watch()
    assert rig.verdict == "clear"


@pytest.mark.parametrize(
    ("enabled", "offered", "verdict"),
    [
        (1, "131", "affected"),
        (1, "130", "clear"),
        (1, None, ["update-unknown"]),
        (0, "131", ["browser-no-repository"]),
    ],
)
def test_a_vendors_rpm_repository(rig, home, enabled, offered, verdict):
    fedora = RpmRoot(home / "root")
    offer_rpm_browser(fedora, offered, enabled)
    rig.watch()
    assert rig.verdict == verdict


def test_a_chromium_snap_is_a_finding_while_its_refresh_waits_for_it_to_close(rig, debian, watch):
    install_snap(debian, "chromium", "130.0")
    with snapd(
        debian, [{"name": "chromium", "refresh-inhibit": {"proceed-time": "2026-12-15T00:00:00Z"}}]
    ):
        watch()
    assert [(each.title, each.obstacles) for each in rig.packages] == [
        ("Chromium (Snap)", ("app-open",))
    ]


@pytest.mark.parametrize(
    ("state", "refresh"),
    [({"refresh-failures": {"failure-count": 3}}, {}), ({}, {"hold": "forever"})],
)
def test_a_chromium_snap_that_is_not_refreshed_cannot_be_checked(
    rig, debian, watch, state, refresh
):
    install_snap(debian, "chromium", "130.0")
    with snapd(debian, [{"name": "chromium", **state}], refresh):
        watch()
    assert rig.verdict == ["update-unknown"]


def reasons(rig):
    return {
        gap.title: (gap.problem.code, gap.problem.arguments.get("why"))
        for gap in rig.machine.unchecked
    }


def test_a_flatpak_at_its_end_is_named_once_with_the_reason_and_can_be_accepted(
    rig, flatpaks, watch
):
    for branch in ("old", "unused"):
        flatpaks.publish_runtime(branch, end="Too old, by far")
    flatpaks.run("install", "--user", "--noninteractive", "shop", "org.example.Platform//unused")
    flatpaks.install("org.example.Notes", "1", runtime="old")
    flatpaks.install("org.example.Paint", "1", runtime="old", end="Renamed – für immer")
    for name in ("Late", "Fine"):
        flatpaks.install(f"org.example.{name}", "1")
    flatpaks.publish("org.example.Late", "1", end="Abandoned")
    flatpaks.publish("org.example.Fine", "2")
    watch()
    assert reasons(rig) == {
        "Notes (Flatpak)": ("runtime-ended", "Too old, by far"),
        "Paint (Flatpak)": ("flatpak-ended", "Renamed – für immer"),
        "Late (Flatpak)": ("flatpak-ended", "Abandoned"),
    }
    assert (rig.findings, rig.popups()) == ([], ["3 packages get no more security fixes"])
    for name in ("Notes", "Paint", "Late"):
        accepting.accept(rig.service.profile(), f"org.example.{name}", "Offline only", None)
    assert rig.verdict == "clear"


def test_a_users_flatpak_may_run_on_an_ended_runtime_of_the_system(
    rig, home, debian, flatpaks, watch
):
    flatpaks.publish_runtime("old", end="Too old")
    flatpaks.run("install", "--user", "--noninteractive", "shop", "org.example.Platform//old")
    users = Flatpaks(debian.root / "home/user/.local/share/flatpak", home)
    users.publish("org.example.Notes", "1", runtime="old")
    users.run("install", "--user", "--noninteractive", "--no-deps", "shop", "org.example.Notes")
    watch()
    assert reasons(rig) == {"Notes (Flatpak)": ("runtime-ended", "Too old")}


def test_a_flatpak_browser_whose_remote_is_disabled_gets_no_updates(rig, flatpaks, watch):
    flatpaks.install("com.brave.Browser", "1.70")
    flatpaks.run("remote-modify", "--user", "--disable", "shop")
    watch()
    assert rig.verdict == ["browser-no-repository"]


def test_a_users_flatpak_joins_the_one_list_and_the_one_command(rig, home, desktop, debian, watch):
    flatpaks = Flatpaks(debian.root / "home/user/.local/share/flatpak", home)
    flatpaks.install("org.mozilla.firefox", "131.0")
    watch(dsa("DSA-1-1", {"openssl": "4"}))
    assert [(p.manager, p.name) for p in rig.packages] == [
        ("flatpak", "org.mozilla.firefox"),
        ("apt", "libssl3"),
    ]
    assert (
        rig.usual_command == "sudo apt update; sudo apt upgrade; flatpak update org.mozilla.firefox"
    )
    flatpaks.install("org.mozilla.firefox", "132.0")
    rig.wait(seconds=40)
    assert [each.name for each in rig.packages] == ["libssl3"]


@contextmanager
def serving(folder):
    """Gives its address, and the paths that it was asked for."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_arguments):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", asked
        server.shutdown()


def test_a_flatpak_browser_is_judged_by_the_cache_with_no_request(
    rig, home, desktop, debian, watch
):
    flatpaks = Flatpaks(debian.root / "home/user/.local/share/flatpak", home)
    flatpaks.install("com.brave.Browser", "1.70")

    def refresh(at):
        flatpaks.run("remote-ls", "--user")
        os.utime(flatpaks.folder / "repo/tmp/cache/summaries/shop.idx", (at.timestamp(),) * 2)
        asked.clear()
        rig.wait(seconds=40)

    with serving(flatpaks.repository) as (url, asked):
        flatpaks.run("remote-modify", "--user", f"--url={url}", "shop")
        asked.clear()
        watch()
        assert (rig.verdict, asked) == (["update-unknown"], [])
        refresh(START)
        assert (rig.verdict, asked) == ("clear", [])
        refresh(START - timedelta(days=21))
        assert rig.verdict == ["update-unknown"]
        flatpaks.publish("com.brave.Browser", "1.70")
        refresh(START)
        assert ([each.title for each in rig.packages], asked) == (["Brave (Flatpak)"], [])
        for summary in flatpaks.folder.glob("repo/tmp/cache/summaries/*.sub"):
            summary.unlink()
        rig.wait(seconds=40)
        assert (rig.verdict, rig.doubts, asked) == ("affected", ["update-unknown"], [])


def test_a_flatpak_that_cannot_be_read_is_a_doubt_and_keeps_its_findings(rig, flatpaks, watch):
    flatpaks.install("org.mozilla.firefox", "131.0")
    watch()
    next(flatpaks.folder.glob("app/*/*/*/active/deploy")).unlink()
    (flatpaks.folder / ".changed").touch()
    rig.wait(seconds=40)
    assert (rig.verdict, rig.doubts) == ("affected", ["flatpak-damaged"])
