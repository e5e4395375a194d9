"""Two package managers have a package of one name, and each keeps its own."""

import json

import pytest

from tests.support import jars
from tests.support.distros import dsa, tracker_list
from tray.base.errors import UserError
from tray.machine import accepting
from tray.machine.packages import PackageSection
from tray.machine.plan import command_for
from tray.systems import detection


@pytest.fixture(autouse=True)
def _both(rig, debian, server, monkeypatch):
    monkeypatch.setattr(detection, "MANAGERS", [*detection.MANAGERS, jars.find_jars])
    monkeypatch.setattr(detection, "PUBLISHERS", [*detection.PUBLISHERS, jars.find_jar_flaws])
    debian.install("curl", "7-1")
    debian.write("jars.json", json.dumps({"curl": "aaaa"}))
    debian.write("jar-flaws.json", json.dumps([["curl", "zzz"], ["curl", "aa"]]))
    rig.watch(server.serve(tracker_list(dsa("DSA-1-1", {"curl": "8-1"}))))


def rows(rig, section=PackageSection.OPEN):
    return sorted((each.manager, each.name, each.fixed) for each in rig.machine.packages(section))


def accept(rig, name, manager=None):
    accepting.accept(rig.service.profile(), name, "we know", None, manager)


def test_each_has_its_own_row_version_order_and_command(rig):
    assert rows(rig) == [("apt", "curl", "8-1"), ("jar", "curl", "aa")]
    commands = {each.manager: command_for(rig.machine, [each]) for each in rig.packages}
    assert (commands["jar"], commands["apt"].split()[-2:]) == (
        "jar refill curl",
        ["--only-upgrade", "curl"],
    )
    assert rig.usual_command == "sudo apt update; sudo apt upgrade; jar refill curl"
    assert (rig.machine.counts.affected, rig.doubts) == (2, [])


def test_each_is_accepted_by_itself(rig):
    with pytest.raises(UserError, match="choose one with --manager: apt, jar"):
        accept(rig, "curl")
    accept(rig, "curl", "jar")
    assert (rows(rig), rig.unread) == (
        [("apt", "curl", "8-1")],
        ["DSA-1-1: curl - security update"],
    )
    accept(rig, "curl", "apt")
    accepting.unaccept(rig.service.profile(), "curl", "jar")
    assert rows(rig) == [("jar", "curl", "aa")]


def test_a_cve_is_accepted_in_both(rig):
    accept(rig, "CVE-2026-1000")
    assert rig.verdict == "clear"


def test_upgrading_one_leaves_the_other(rig, debian):
    debian.write("jars.json", json.dumps({"curl": "a"}))
    rig.wait(seconds=40)
    assert rows(rig) == [("apt", "curl", "8-1")]


def test_one_that_cannot_be_read_keeps_its_findings_and_does_not_stop_the_other(rig, debian):
    debian.write("jars.json", "")
    debian.install("curl", "8-1")
    rig.wait(seconds=40)
    assert (rows(rig), rig.doubts) == ([("jar", "curl", "aa")], ["packages-damaged"])


def test_one_that_is_removed_takes_its_findings_along(rig, debian):
    (debian.root / "jars.json").unlink()
    rig.wait(seconds=40)
    assert (rows(rig), rig.doubts) == ([("apt", "curl", "8-1")], [])
