"""Firmware, as a stand-in for fwupd tells of it on a real bus."""

from datetime import timedelta

import pytest

from tests.support.commands import run, run_json
from tests.support.distros import dsa, tracker_list
from tests.support.firmware import (
    BLOCKED,
    ENCRYPTION,
    LISTED,
    NEEDS_POWER,
    NEEDS_REBOOT,
    UPDATABLE,
    Fwupd,
)
from tests.support.rig import START
from tray.machine.plan import plan_for
from tray.machine.status_words import coverage_lines, headline

CVE = "CVE-2026-1000"
RELEASES = ("1.4",), ("1.3", CVE, "LEN-1")


@pytest.fixture
def fwupd(debian):
    with Fwupd(debian) as running:
        yield running


@pytest.fixture
def watch(rig, server):
    return lambda *advisories: rig.watch(server.serve(tracker_list(*advisories)))


def test_only_a_release_that_names_an_issue_is_a_finding(rig, fwupd, watch):
    device = fwupd.connect("Webcam", "1.2", *RELEASES)
    fwupd.connect("Dock", "1", ("2",))
    fwupd.connect("Unknown disk", "1", flags=UPDATABLE)
    watch()
    (found,) = run_json("affected")["packages"]
    assert (found["name"], found["manager"], found["cves"]) == ("Webcam", "fwupd", [CVE])
    assert (found["fixed"], found["remedy"]) == ("1.4", f"fwupdmgr update {device}")
    assert [each.name for each in rig.machine.not_covered] == ["Unknown disk"]
    assert rig.popups() == ["1 package needs security updates"]


def test_it_is_never_part_of_updating_everything(rig, debian, fwupd, watch):
    fwupd.connect("Webcam", "1.2", *RELEASES)
    watch(dsa("DSA-2-1", {"openssl": "3.0.2-1"}))
    assert "fwupdmgr" not in str([plan_for(rig.machine, ()), rig.fix, rig.usual_command])
    _steps, (choice,) = plan_for(rig.machine, ["Webcam"])
    assert [step.arguments[:2] for step in choice.steps] == [("fwupdmgr", "update")]


def test_what_the_update_needs_is_said_also_while_it_is_blocked(rig, fwupd, watch):
    flags = BLOCKED | LISTED | NEEDS_POWER | NEEDS_REBOOT | ENCRYPTION
    fwupd.connect("System", "1.2", *RELEASES, flags=flags, UpdateError="Too little space")
    watch()
    listed = " ".join(run("affected").stdout.split())
    before_running = plan_for(rig.machine, ["System"])[1][0].problem.words
    for words in ("mains power", "needs a restart", "recovery key", "Too little space"):
        assert words in listed
        assert words in before_running


@pytest.mark.parametrize("fetched", [None, START - timedelta(days=31)])
def test_old_metadata_makes_firmware_not_covered_and_leaves_the_all_clear(
    rig, fwupd, watch, fetched
):
    fwupd.connect("Webcam", "1.2")
    fwupd.refresh(fetched)
    watch()
    assert (rig.verdict, len(rig.machine.not_covered)) == ("clear", 1)
    assert "Run: fwupdmgr refresh" in " ".join(coverage_lines(rig.machine))
    fwupd.refresh(rig.now)
    rig.wait(seconds=40)
    assert (rig.verdict, len(rig.machine.not_covered)) == ("clear", 0)


def test_it_is_asked_once_a_day_however_often_the_packages_change(rig, debian, fwupd, watch):
    fwupd.connect("Webcam", "1.2")
    watch()
    for hour in range(40):
        debian.install("tool", str(hour))
        fwupd.refresh(rig.now)
        rig.wait(hours=1)
    assert fwupd.calls.count("GetDevices") == 2


@pytest.mark.parametrize("method", ["SetFeatureFlags", "GetRemotes", "GetDevices", "GetUpgrades"])
def test_a_daemon_that_does_not_answer_ends_no_finding(rig, fwupd, watch, method):
    fwupd.connect("Webcam", "1.2", *RELEASES)
    watch()
    fwupd.failing.add(method)
    rig.wait(days=2)
    assert (rig.verdict, run_json("history")) == ("affected", [])
    assert "did not answer" in " ".join(coverage_lines(rig.machine))


def test_a_daemon_that_never_answers_leaves_the_all_clear(rig, fwupd, watch):
    fwupd.failing.add("GetDevices")
    watch()
    assert rig.verdict == "clear"


def test_an_update_that_waits_for_the_next_boot_is_not_yet_a_fix(rig, fwupd, watch):
    fwupd.connect("Webcam", "1.2", *RELEASES)
    watch()
    fwupd.install("Webcam", "1.2", UpdateState=4)
    rig.wait(seconds=40)
    assert headline(rig.machine).startswith("Restart to install")
    assert run_json("history") == []


def test_unplugging_is_no_fix_and_a_release_that_is_taken_back_ends_it(rig, fwupd, watch):
    fwupd.connect("Dock", "1.2", *RELEASES)
    watch()
    fwupd.devices.clear()
    rig.wait(days=2)
    assert "not connected" in " ".join(run("affected").stdout.split())
    fwupd.connect("Dock", "1.2")
    rig.wait(days=2)
    assert (rig.verdict, run_json("history")) == ("clear", [])


def test_an_acceptance_ends_the_reminders(rig, fwupd, watch):
    fwupd.connect("UEFI dbx", "1.2", *RELEASES)
    watch()
    assert run("accept", "UEFI dbx", "--reason", "It has no room").returncode == 0
    rig.popups()
    for _day in range(9):
        rig.wait(days=1)
    assert (rig.popups(), rig.verdict) == ([], "clear")


def test_a_device_at_another_port_is_the_same_device(rig, fwupd, watch):
    fwupd.connect("Dock", "1.2", *RELEASES)
    watch()
    fwupd.install("Dock", "1.4", DeviceId="a" * 40)
    fwupd.releases["a" * 40] = []
    rig.wait(seconds=40)
    assert [(each["name"], each["outcome"]) for each in run_json("history")] == [("Dock", "fixed")]
    assert rig.verdict == "clear"


def test_an_older_firmware_is_no_fix(rig, fwupd, watch):
    fwupd.connect("Dock", "1.2", *RELEASES)
    watch()
    fwupd.install("Dock", "1.1")
    assert run_json("history") == []


def test_a_check_asks_a_daemon_again_that_did_not_answer(rig, fwupd, watch):
    fwupd.connect("Webcam", "1.2", *RELEASES)
    fwupd.failing.add("GetDevices")
    watch()
    fwupd.failing.clear()
    rig.check()
    assert rig.verdict == "affected"
