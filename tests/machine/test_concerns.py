"""Each concern is told when its time has come, again at its own pace, and no more once it ends."""

import re
from datetime import timedelta

import pytest

from tests.support import publishing
from tests.support.commands import run_json
from tests.support.distros import DebianRoot, dsa, tracker_list
from tests.support.programs import install_library, program_using
from tests.support.rig import START
from tests.support.updaters import DEBIANS_ORIGINS, SECURITY
from tray.machine import installed, source, telling
from tray.machine.concerns import concerns_of
from tray.machine.status_words import basis_words, headline
from tray.model.concerns import ConcernKind

STUCK = "The package manager is stuck"
UNFINISHED = "An update failed, or was left half done"
UNSURE = "Can't tell whether this machine is safe"
STOPPED = "Automatic updates have stopped working"


def told_on(days, count, **options):
    """Gives the number of each day with a notification, and its titles."""
    return {day: titles for day in range(1, count + 1) if (titles := days.night(**options))}


def test_a_lock_that_is_held_for_an_hour_is_told_daily_until_it_ends(days, rig, dpkg_at_work):
    days.start()
    with dpkg_at_work():
        rig.wait(minutes=1)
        rig.wait(minutes=59)
        assert (rig.concerns, rig.popups(), rig.overview.danger) == ([], [], "none")
        rig.wait(minutes=1)
        assert (rig.popups(), rig.overview.danger) == ([STUCK], "unknown")
        rig.wait(hours=23)
        assert rig.popups() == []
        rig.wait(hours=1)
        assert rig.popups() == [STUCK]
    rig.wait(minutes=1)
    assert (rig.concerns, rig.screen.open, told_on(days, 2)) == ([], {}, {})


def test_ending_a_stuck_dpkg_is_followed_by_its_repair(days, rig, debian, dpkg_at_work):
    days.start()
    debian.install("a2", "2-1", status="install ok half-configured")
    rig.wait(minutes=1)
    with dpkg_at_work():
        rig.wait(minutes=1)
        rig.wait(hours=1)
        (stuck,) = (each for each in concerns_of(rig.machine) if each.kind is ConcernKind.BUSY)
        assert re.fullmatch(r"sudo kill \d+; sudo dpkg --configure -a", stuck.cure.command)


def test_a_half_configured_package_is_told_at_once_and_weekly(days, rig, debian):
    days.start()
    days.advise("a1")
    debian.install("a1", "2-1")
    rig.wait(minutes=1)
    debian.install("a2", "2-1", status="install ok half-configured")
    rig.wait(minutes=1)
    assert rig.popups() == [UNFINISHED]
    assert "last fixes installed" not in basis_words(rig.machine, rig.now)
    (concern,) = run_json("affected")["concerns"][:1]
    assert (concern["kind"], concern["command"]) == (
        "unfinished-update",
        "sudo dpkg --configure -a",
    )
    assert told_on(days, 8) == {7: [UNFINISHED]}


def test_a_doubt_is_told_after_three_days_and_then_monthly(days, rig, debian):
    (debian.root / "usr/bin/unattended-upgrade").unlink()
    days.start()
    assert told_on(days, 49, runs=False) == {17: [UNSURE], 47: [UNSURE]}
    assert (told_on(days, 2), rig.concerns) == ({}, [])


def test_a_doubt_that_nothing_cures_is_told_once_at_the_first_scan(days, rig, debian):
    debian.install("tool", "2-1~bpo12+1")
    days.start()
    assert (rig.popups(), told_on(days, 32)) == ([UNSURE], {})


def test_a_second_end_of_life_is_told_after_the_first_was_cured(rig, flatpaks, watch_browsers):
    watch_browsers()
    told = []
    for version, end in enumerate(("Gone", None, "Gone again")):
        flatpaks.install("org.example.Notes", version, end=end)
        rig.wait(minutes=1)
        told.append(len(rig.popups()))
    assert told == [1, 0, 1]


def test_the_end_of_the_release_is_told_ahead_and_changes_no_verdict(rig, server, home):
    end = START + timedelta(days=92)
    DebianRoot(home / "root", SUPPORT_END=end.date().isoformat())
    rig.watch(server.serve(tracker_list()))
    told = {}
    for day in range(1, 101):
        publishing.day = rig.now + timedelta(days=1)
        server.serve(tracker_list())
        rig.wait(days=1)
        told |= {day: rig.verdict} if rig.popups() else {}
    assert told == {2: "clear", 62: "clear", 93: ["release-ended-on"], 100: ["release-ended-on"]}


@pytest.mark.parametrize("is_in_security_suite", [True, False])
def test_a_restart_is_told_if_the_fix_came_before_its_advisory(
    rig, server, debian, is_in_security_suite
):
    library = install_library(debian, "libssl3", "3.0.1-1", "openssl")
    rig.watch(server.serve(tracker_list()))
    with program_using(library):
        install_library(debian, "libssl3", "3.0.2-1", "openssl")
        if is_in_security_suite:
            debian.offer("bookworm-security", {"libssl3": "3.0.2-1"}, **SECURITY)
        rig.wait(minutes=1)
        server.serve(tracker_list(dsa("DSA-2-1", {"openssl": "3.0.2-1"})))
        rig.check()
        assert rig.popups() == ["Restart browser: it still runs the old code"]
        assert rig.verdict == ["restart-programs"]


def test_a_timer_that_was_turned_off_is_told_after_three_days(days, rig, debian):
    days.start()
    (debian.root / "etc/systemd/system/timers.target.wants/apt-daily-upgrade.timer").unlink()
    assert told_on(days, 6) == {4: [STOPPED]}


def test_an_overdue_fix_no_longer_says_that_it_installs_by_itself(days, rig):
    days.start()
    days.advise("a1")
    assert headline(rig.machine).endswith("1 installs by itself")
    told_on(days, 3)
    assert headline(rig.machine).endswith("1 can be updated now")


def test_a_weekly_run_of_the_updater_is_not_waited_for(days, rig, debian):
    weekly = DEBIANS_ORIGINS + 'Unattended-Upgrade::Update-Days {"Sun";};'
    debian.write("etc/apt/apt.conf.d/50unattended-upgrades", weekly)
    days.start()
    days.advise("a1")
    assert rig.popups() == ["a1 needs a security update"]


@pytest.mark.parametrize(("is_exploited", "first_day"), [(False, 3), (True, 0)])
def test_the_desktops_own_notifier_gets_three_days(
    days, rig, debian, monkeypatch, is_exploited, first_day
):
    (debian.root / "usr/bin/unattended-upgrade").unlink()
    monkeypatch.setattr(source, "in_child", lambda _cancel, work, *arguments: work(*arguments))
    monkeypatch.setattr(installed, "has_desktop_notifier", lambda _root: True)
    days.start()
    days.offered["a1"] = "2-1"
    days.publish()
    days.advise("a1", exploited=is_exploited)
    assert (rig.overview.danger != "none", "by itself" in headline(rig.machine)) == (True, False)
    assert (0 if rig.popups() else min(told_on(days, 4))) == first_day


def test_a_staged_update_makes_the_restart_the_headline(days, rig, debian):
    days.start()
    days.advise("a1")
    debian.write("var/lib/PackageKit/prepared-update", "[update]\nprepared_ids=a1;2-1;amd64;s\n")
    debian.write("system-update", "")
    rig.wait(minutes=1)
    assert headline(rig.machine) == "Restart to install the security update of 1 package"


def test_tomorrow_brings_back_a_concern_that_is_told_only_once(days, rig, debian):
    debian.install("tool", "2-1~bpo12+1")
    days.start()
    telling.remind_tomorrow(rig.service.profile(), [e.key for e in rig.screen.shown[0].concerns])
    assert (rig.popups(), told_on(days, 3)) == ([UNSURE], {1: [UNSURE]})


def test_a_part_that_cannot_be_read_is_told_once_and_not_also_as_a_failing_feed(
    rig, server, debian
):
    debian.offer("bookworm", {"libssl3": "3.0.1-1"}, Origin="Debian")
    next(debian.root.glob("var/lib/apt/lists/*Packages")).write_text("Package: dpkg\n")
    rig.watch(server.serve(tracker_list()))
    for _hour in range(6):
        rig.wait(hours=1)
    assert rig.popups() == ["Can't tell whether this machine is safe"]
