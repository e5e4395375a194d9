"""Machines as people really have them, on which the usual command does nothing."""

import os
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support.apps import install_snap, snapd
from tests.support.commands import run
from tests.support.distros import dsa, tracker_list
from tests.support.rig import START
from tests.support.updaters import SECURITY, enable_timer
from tray.machine.plan import chosen_command
from tray.machine.status_words import headline

OPENSSL = dsa("DSA-2-1", {"openssl": "3.0.2-1"})


@pytest.fixture
def scan(rig, home):
    def case(name):
        shutil.copytree(Path(__file__).with_name("broken") / name, home, dirs_exist_ok=True)
        rig.now = datetime(2027, 1, 1, 12, tzinfo=UTC)
        for stamp in home.glob("root/var/lib/apt/periodic/upgrade-stamp"):
            touch_at(stamp, rig.now)
        for data in home.glob("advisories.*"):
            touch_at(data, rig.now)
        rig.watch(*home.glob("advisories.*"))

    return case


def touch_at(path, when):
    os.utime(path, (when.timestamp(),) * 2)


def pasted(command, path):
    shell = ["/bin/sh", "-c", command]
    return subprocess.run(shell, env={"PATH": str(path)}, capture_output=True, text=True).stdout


def test_a_dead_repository_does_not_stop_the_upgrade(rig, home, scan):
    scan("dead-ppa")
    assert all("UPGRADED" in pasted(each, home / "bin") for each in (rig.fix, rig.usual_command))


def test_with_no_sudo_the_command_uses_what_the_machine_has(rig, home, scan):
    scan("no-sudo")
    assert "AS ROOT" in pasted(rig.fix, home / "root/usr/bin")


def test_an_unmet_dependency_is_repaired_first_and_nothing_is_automatic(rig, scan):
    scan("unmet-dependency")
    assert not any(each.automatic for each in rig.packages)
    assert rig.fix.startswith("sudo apt update; sudo apt --fix-broken install; sudo apt install")
    assert "An update failed, or was left half done" in rig.popups()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("updater-matches-nothing", "can install no security fix"),
        ("no-security-source", "no list of security updates"),
    ],
)
def test_an_updater_that_can_install_nothing_is_told_at_the_first_scan(rig, scan, name, words):
    scan(name)
    assert any(words in popup.body for popup in rig.screen.shown)
    assert any(
        line.startswith("problem") and words in line for line in run("doctor").stdout.split("\n")
    )


def test_a_fix_with_no_security_source_cannot_be_updated_now(rig, scan):
    scan("no-security-source")
    assert ("can be updated now" in headline(rig.machine), rig.fix) == (False, None)
    assert "apt-no-security-source" in rig.doubts


def test_a_security_suite_that_has_no_installed_package_is_still_a_source(rig, debian, server):
    debian.offer("bookworm", {"libssl3": "3.0.1-1"}, Origin="Debian", Date="1 Jan 2026 00:00 GMT")
    debian.offer("bookworm-security", {"dpkg": None}, **SECURITY)
    rig.watch(server.serve(tracker_list()))
    assert rig.verdict == "clear"


def test_a_masked_flatpak_is_held_and_its_command_lifts_the_mask(rig, flatpaks, watch_browsers):
    app = "org.chromium.Chromium"
    flatpaks.install(app, "130")
    flatpaks.publish(app, "131")
    flatpaks.run("remote-ls", "--user", "shop")
    flatpaks.run("mask", "--user", app)
    watch_browsers()
    assert ([each.obstacle for each in rig.findings], rig.fix) == (["held"], None)
    assert f"--remove {app}; " in chosen_command(rig.machine, rig.packages)


@pytest.mark.parametrize(("hold", "is_held"), [("2026-11-01", False), ("2027-01-01", True)])
def test_a_snaps_hold_counts_only_until_it_ends(rig, debian, watch_browsers, hold, is_held):
    install_snap(debian, "firefox", "131.0-1")
    state = {"name": "firefox", "hold": f"{hold}T00:00:00Z"}
    with snapd(debian, [state], {"last": START.isoformat()}):
        watch_browsers()
    assert [(bool(p.automatic), "held" in p.obstacles) for p in rig.packages] == [
        (not is_held, is_held)
    ]


@pytest.mark.parametrize(
    ("files", "is_automatic"),
    [
        ({"etc/mintupdate-automatic-upgrades.conf": "# --only-kernel\n"}, True),
        ({"etc/mintupdate-automatic-upgrades.conf": "--only-kernel\n"}, False),
        ({"etc/mintupdate-automatic-upgrades.conf": "--only-security\n"}, False),
        ({"etc/mintupdate-automatic-upgrades.conf": "--ignore=curl,openssl\n"}, False),
        ({"sys/class/power_supply/AC/online": "1\n"}, True),
        ({"sys/class/power_supply/AC/online": "0\n"}, False),
    ],
)
def test_mints_options_and_its_rule_about_batteries(rig, server, debian, files, is_automatic):
    for name, text in files.items():
        debian.write(name, text)
    debian.write("var/lib/linuxmint/mintupdate-automatic-upgrades-enabled", "")
    enable_timer(debian, "mintupdate-automation-upgrade", START)
    debian.offer("bookworm", {"libssl3": "3.0.2-1"})
    rig.watch(server.serve(tracker_list(OPENSSL)))
    assert [bool(each.automatic) for each in rig.packages] == [is_automatic]


def test_a_phased_update_above_a_fix_is_no_hold_and_lends_no_version(rig, server, debian):
    debian.install("zlib", "1-1")
    debian.offer("bookworm-security", {"libssl3": "3.0.2-1", "zlib": "1-1"}, **SECURITY)
    debian.offer("bookworm-updates", {"libssl3": "3.0.3-1\nPhased-Update-Percentage: 0"})
    rig.watch(server.serve(tracker_list(OPENSSL)))
    assert [(f.package, f.fixed, f.obstacle) for f in rig.findings] == [
        ("libssl3", "3.0.2-1", None)
    ]
    assert "zlib" not in [each.package for each in rig.machine.coverage.waiting]
