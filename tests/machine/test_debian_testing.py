"""Debian testing and unstable, where apt is the witness and the per-release file adds reasons."""

import pytest

from tests.support.commands import run, run_json
from tests.support.distros import DebianRoot, DebianTestingRoot, per_release_file
from tray.machine.status_words import headline
from tray.systems.detection import publishers

CVE = "CVE-2026-1000"
TESTING = {"Origin": "Debian", "Codename": "forky"}
UNSTABLE = {"Origin": "Debian", "Codename": "sid"}


@pytest.fixture
def debian(home, rig):
    made = DebianTestingRoot(home / "root")
    made.install("vim", "1-1")
    return made


@pytest.fixture
def watch(rig, server):
    return lambda source="absent": rig.watch(server.serve(per_release_file({CVE: (source, "2-1")})))


@pytest.mark.parametrize(("suite", "release"), [("testing", TESTING), ("unstable", UNSTABLE)])
def test_each_has_its_own_file_and_is_up_to_date_with_its_mirror(
    rig, debian, watch, suite, release
):
    debian.offer(suite, {"vim": "1-1"}, **release)
    (download,) = publishers(debian.root)[0].data()
    assert download.url.endswith(f"/release/1/{release['Codename']}")
    watch()
    assert (rig.machine.system, rig.verdict) == (f"Debian {suite}", "clear")
    assert headline(rig.machine) == "Up to date with your mirror"
    rig.wait(days=4)
    assert rig.verdict == ["apt-lists-old"]


def test_a_routine_update_is_calm(rig, debian, watch):
    debian.offer("testing", {"vim": "1-2"}, **TESTING)
    watch()
    assert run("affected", "--exit-code").returncode == 1
    assert [each["name"] for each in run_json("affected")["waiting"]] == ["vim"]
    assert (rig.overview.danger, rig.popups()) == ("none", [])


@pytest.mark.parametrize("has_unstable_too", [False, True])
def test_a_fix_counts_on_testing_only_once_it_is_there(rig, debian, watch, has_unstable_too):
    debian.offer("testing", {"vim": "1-1"}, **TESTING)
    if has_unstable_too:
        debian.offer("unstable", {"vim": "2-1"}, **UNSTABLE)
        pin = "Package: *\nPin: release a=unstable\nPin-Priority: 50\n"
        debian.write("etc/apt/preferences", pin)
    watch("vim")
    assert (rig.packages, rig.usual_command, rig.machine.waiting) == ([], None, [])
    assert run_json("why", CVE)["state"] == "unfixed"
    debian.offer("testing", {"vim": "2-1"}, **TESTING)
    rig.wait(seconds=40)
    assert headline(rig.machine).endswith("1 can be updated now")


def test_on_unstable_a_fix_counts_before_the_lists_have_it(rig, debian, watch):
    debian.offer("unstable", {"vim": "1-1"}, **UNSTABLE)
    watch("vim")
    assert [(each.fixed, each.obstacles) for each in rig.packages] == [("2-1", ("not-offered",))]


def test_with_no_lists_there_is_no_witness(rig, debian, watch):
    watch()
    assert rig.verdict == ["rolling-no-lists"]


def test_a_package_from_unstable_that_a_pin_keeps_old_is_held(rig, debian, watch):
    debian.offer("testing", {}, **TESTING)
    debian.offer("unstable", {"vim": "2-1"}, **UNSTABLE)
    debian.write("etc/apt/preferences", "Package: *\nPin: release a=unstable\nPin-Priority: 50\n")
    watch("vim")
    assert [each.obstacles for each in rig.packages] == [("held",)]


def test_unstable_is_known_while_it_has_the_next_releases_version(rig, home, watch):
    DebianRoot(home / "root", "14", "forky").offer("unstable", {}, **UNSTABLE)
    watch()
    assert (rig.machine.system, rig.verdict) == ("Debian unstable", "clear")


def test_a_quiet_security_suite_does_not_age_the_lists(rig, debian, watch):
    debian.offer("testing", {"vim": "1-1"}, **TESTING)
    debian.offer("testing-security", {}, Origin="Debian", Date="Tue, 24 Nov 2026 10:00:00 UTC")
    watch()
    assert rig.verdict == "clear"
