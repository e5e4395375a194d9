"""The package manager has to agree with every all-clear."""

from datetime import timedelta
from email.utils import format_datetime

import pytest

from tests.support import publishing
from tests.support.distros import (
    RpmRoot,
    UbuntuRoot,
    dsa,
    oval,
    tracker_list,
    update,
    updateinfo,
    usn,
)
from tests.support.rig import START
from tray.base.errors import UserError
from tray.machine import accepting
from tray.machine.packages import PackageSection

DAY = timedelta(days=1)


def words(rig):
    return " ".join(map(str, rig.overview.machine.verdict.doubts))


def accept(rig, name):
    accepting.accept(rig.service.profile(), name, "we know", None)


@pytest.mark.parametrize(
    ("suite", "release", "verdict"),
    [
        ("bookworm", {}, ["upgrades-waiting"]),
        ("bookworm-updates", {"Origin": "Debian"}, ["upgrades-waiting"]),
        ("oldstable", {"Codename": "bookworm"}, ["upgrades-waiting"]),
        ("bookworm-backports", {"NotAutomatic": "yes"}, "clear"),
        ("bookworm-proposed-updates", {}, "clear"),
        ("trixie", {}, "clear"),
    ],
)
def test_only_debians_own_suites_for_this_release_rule_an_all_clear_out(
    rig, debian, server, suite, release, verdict
):
    debian.offer("bookworm-security", {"libssl3": "3.0.1-1"})
    debian.offer(suite, {"libssl3": "3.0.2-1"}, **release)
    rig.watch(server.serve(tracker_list()))
    assert (rig.verdict, rig.packages, rig.notices()) == (verdict, [], [])
    assert len(rig.popups()) == (verdict != "clear")


def test_a_vendors_suite_that_is_named_after_the_release_is_not_debians(rig, debian, server):
    debian.offer("bookworm-security", {})
    debian.offer("bookworm", {"libssl3": "3.0.2-1", "dpkg": None}, Origin="Docker")
    rig.watch(server.serve(tracker_list()))
    assert rig.verdict == "clear"


def test_ubuntus_ordinary_updates_are_no_doubt(rig, home, server):
    ubuntu = UbuntuRoot(home / "root")
    ubuntu.install("foo", "1-1")
    ubuntu.offer("noble-updates", {"foo": "1-2"}, Codename="noble", Origin="Ubuntu")
    rig.watch(server.serve(oval(usn("USN-1-1", {"absent": "1"}))))
    assert rig.verdict == "clear"


def test_only_an_upgrade_that_is_held_can_be_accepted_and_only_that_version(rig, debian, server):
    debian.offer("bookworm", {"libssl3": "3.0.2-1"})
    rig.watch(server.serve(tracker_list()))
    with pytest.raises(UserError, match="only if you hold it back"):
        accept(rig, "openssl")
    debian.install("libssl3", "3.0.1-1", source="openssl", status="hold ok installed")
    rig.wait(seconds=40)
    assert rig.verdict == ["upgrades-held"]
    accept(rig, "openssl")
    assert (rig.verdict, len(rig.machine.sources(PackageSection.ACCEPTED))) == ("clear", 1)
    debian.offer("bookworm", {"libssl3": "3.0.3-1"})
    rig.wait(seconds=40)
    assert rig.verdict == ["upgrades-held"]


@pytest.mark.parametrize("offered", ["3.0.2-1", "3.0.3-1"])
def test_a_listed_package_is_not_named_twice_and_can_be_accepted(rig, debian, server, offered):
    debian.offer("bookworm", {"libssl3": offered})
    rig.watch(server.serve(tracker_list(dsa("DSA-1-1", {"openssl": "3.0.2-1"}))))
    assert (rig.verdict, rig.doubts) == ("affected", [])
    accept(rig, "openssl")
    assert rig.verdict == "clear"


def test_lists_age_with_the_clock_and_the_cure_is_named(rig, debian, server):
    debian.offer("bookworm", {}, Date=format_datetime(START - 150 * DAY))
    debian.offer("bookworm-security", {}, Date=format_datetime(START - 13 * DAY))
    rig.watch(server.serve(tracker_list()))
    assert rig.verdict == "clear"
    rig.wait(days=1, minutes=1)
    assert (rig.verdict, words(rig).endswith("sudo apt upgrade")) == (["apt-lists-old"], True)


@pytest.mark.parametrize(
    ("suites", "doubt"),
    [
        ({"bookworm": 45}, "apt-no-security-source"),
        ({"bookworm": 0, "bookworm-security": 45}, "apt-lists-old"),
        ({"bookworm-updates": 45, "bookworm-security": 0}, "apt-lists-old"),
        ({"bookworm-security": -30}, "advisories-age-unknown"),
    ],
)
def test_one_fresh_list_does_not_vouch_for_the_others(rig, debian, server, suites, doubt):
    for suite, days in suites.items():
        date = format_datetime(START - days * DAY)
        debian.offer(
            suite,
            {"libssl3": "3.0.1-1"},
            Origin="Debian",
            Date=date,
            **{"Valid-Until": date} if "updates" in suite else {},
        )
    rig.watch(server.serve(tracker_list()))
    assert rig.verdict == [doubt]


def test_another_roots_settings_never_run_its_programs(rig, debian, server, home):
    program = debian.write("run-me", f"#!/bin/sh\ntouch {home}/ran\n")
    program.chmod(0o755)
    hooks = ("APT::Install::Pre-Invoke::", "AptCli::Hooks::Upgrade::", "Dir::Bin::dpkg")
    debian.write("etc/apt/apt.conf", "".join(f'{hook} "{program}";\n' for hook in hooks))
    debian.offer("bookworm", {"libssl3": "3.0.2-1"})
    rig.watch(server.serve(tracker_list()))
    assert (rig.verdict, (home / "ran").exists()) == (["upgrades-waiting"], False)


class Fedora:
    def __init__(self, rig, home, monkeypatch):
        self.rig, self.root, self._patch = rig, RpmRoot(home / "root"), monkeypatch
        self.root.install({"zlib": "1-1"})

    def refresh(self, version=None, *, days=0):
        self.rig.now += days * DAY
        self._patch.setattr(publishing, "day", self.rig.now)
        updates = [update("FEDORA-2026-2", {"zlib": version}, type="bugfix")] if version else []
        self.root.cache(updateinfo(update("FEDORA-2026-1", {"absent": "1-1"}), *updates))
        self.rig.watch()
        self.rig.wait(seconds=40)
        return self.rig.verdict


@pytest.fixture
def fedora(rig, home, monkeypatch):
    return Fedora(rig, home, monkeypatch)


def test_a_bugfix_that_waits_at_the_first_scan_is_a_doubt_until_it_is_installed(fedora):
    assert fedora.refresh("1-2") == fedora.refresh("1-3", days=1) == ["upgrades-waiting"]
    fedora.root.install({"zlib": "1-3"})
    assert fedora.refresh("1-4", days=1) == "clear"


@pytest.mark.parametrize(("days", "verdict"), [(6, "clear"), (8, ["upgrades-waiting"])])
def test_a_bugfix_is_trusted_only_if_the_caches_had_no_gap(fedora, days, verdict):
    assert fedora.refresh() == "clear"
    assert fedora.refresh("1-2", days=days) == verdict


def test_a_bugfix_that_was_trusted_stays_so_over_a_gap(fedora):
    fedora.refresh()
    assert fedora.refresh("1-2", days=1) == fedora.refresh("1-2", days=20) == "clear"


@pytest.fixture
def alma(rig, home):
    made = RpmRoot(home / "root", ID="almalinux", VERSION_ID="9.6")
    made.install({"openssl-libs": "3-1"})
    bugfix = update("ALBA-2026:1", {"openssl-libs": "3-2"}, type="bugfix")
    for name in ("appstream", "baseos"):
        made.cache(updateinfo(update("ALSA-2026:1", {"absent": "1-1"}), bugfix), name)
    return made


@pytest.mark.parametrize(
    ("repositories", "verdict"),
    [
        ("[baseos]\n[appstream]", "clear"),
        ("[baseos]\nenabled=0\n[appstream]", ["repository-missing"]),
        ("[baseos]\n[appstream]\nenabled=0", ["repository-missing"]),
        ("[corp-base]\n[appstream]", ["repository-missing"]),
        ("[corp]\nbaseurl=https://m.example/9/BaseOS/os\n[appstream]", ["errata-not-cached"]),
    ],
)
def test_red_hats_family_needs_both_halves_and_no_bugfix(rig, alma, repositories, verdict):
    alma.write("etc/yum.repos.d/a.repo", repositories)
    rig.watch()
    assert rig.verdict == verdict


def test_two_builds_of_one_package_are_a_doubt_but_two_kernels_are_not(rig, alma):
    for version in ("5-1", "5-2"):
        alma.install({"kernel-core": version}, beside=True)
    rig.watch()
    assert rig.verdict == "clear"
    alma.install({"openssl-libs": "3-2"}, beside=True)
    rig.wait(seconds=40)
    assert words(rig).endswith("openssl-libs installed; run: sudo dnf remove --duplicates")
