"""Whether a fix installs by itself, and that a pop-up then means that the user is needed."""

from datetime import timedelta

import pytest

from tests.support import publishing
from tests.support.apps import offer_rpm_browser
from tests.support.commands import run_json
from tests.support.distros import (
    DebianRoot,
    RpmRoot,
    UbuntuRoot,
    dsa,
    oval,
    tracker_list,
    update,
    updateinfo,
    usn,
)
from tests.support.fortnight import NAMES
from tests.support.programs import install_library, program_using
from tests.support.rig import START, write_config
from tests.support.updaters import (
    DAILY,
    DEBIANS_ORIGINS,
    SECURITY,
    enable_timer,
    ran,
    touch,
    turn_on_unattended_upgrades,
)
from tray.machine import accepting, telling, updates
from tray.machine.packages import PackageSection
from tray.machine.status_words import automatic_words, headline
from tray.model.findings import AutoUpdaterState

EXPLOITED = "Update sudo now: attackers are known to use this flaw"
STALLED = "Automatic updates have stopped working"


def test_a_fortnight_with_automatic_updates(days, rig):
    days.start()
    for name in NAMES[:5]:
        days.advise(name)
        assert (rig.verdict, rig.overview.danger, rig.overview.unread) == ("affected", "none", 0)
        assert (days.night(name), rig.verdict) == ([], "clear")
    days.advise("sudo", exploited=True)
    assert (rig.popups(), rig.overview.danger) == ([EXPLOITED], "exploited")
    rig.store.marking.read_all()
    assert [days.night() for _ in range(3)] == [[EXPLOITED]] * 3
    assert days.night("sudo") == ["Flaws were fixed in 1 package"]
    assert [days.night(runs=False) for _ in range(10)] == [[]] * 7 + [[STALLED], [], []]
    assert len(rig.store.history.newest_first()) == 6


def test_a_fix_that_is_still_missing_after_three_days_is_told_and_then_each_week(days, rig):
    days.start()
    days.advise("a1")
    (source,) = rig.machine.sources(PackageSection.OPEN)
    assert (
        automatic_words(rig.machine, source, rig.now + timedelta(days=1))
        == "Installs by itself; automatic updates last ran yesterday"
    )
    told = {day: titles for day in range(1, 19) if (titles := days.night())}
    again = ["a1 still needs a security update"]
    assert told == {3: ["a1 needs a security update"], 10: again, 17: again}
    assert rig.overview.danger == "vulnerable"


@pytest.mark.parametrize(("tried", "is_told"), [("1-1", True), ("0-1", False)])
def test_an_update_that_dpkg_rolled_back_is_told_at_once(days, rig, tried, is_told):
    days.start()
    days.advise("a1")
    days.debian.write(
        "var/log/apt/history.log",
        f"\nStart-Date: 2026-01-01  06:00:00\nUpgrade: a1:amd64 ({tried}, 2-1)\n"
        "Error: Sub-process /usr/bin/dpkg returned an error code (1)\n",
    )
    rig.wait(seconds=40)
    assert any("attempt to update a1 failed" in each.body for each in rig.screen.shown) is is_told
    assert ("by itself" not in headline(rig.machine)) is is_told


def test_a_fix_that_gets_stuck_is_told_at_once(days, rig):
    days.start()
    days.advise("a1")
    days.debian.install("a1", "1-1", status="hold ok installed")
    rig.wait(seconds=40)
    (popup,) = rig.screen.shown
    assert (popup.title, "Run: sudo apt-mark unhold a1" in popup.body) == (
        "a1 needs a security update",
        True,
    )


def test_an_advisory_is_told_if_the_updater_covers_only_one_of_its_packages(days, rig):
    days.debian.write("var/lib/unattended-upgrades/kept-back", "a2")
    days.start()
    days.advisories.append(dsa("DSA-2-1", {"a1": "2-1", "a2": "2-1"}))
    days.publish()
    rig.check()
    assert len(rig.popups()) == 1


def test_a_package_is_automatic_only_if_the_updater_covers_all_its_fixes(days, rig):
    days.offered = {"a1": "2-1"}
    days.debian.offer("bookworm-updates", {"a1": "3-1"}, Origin="Debian", Label="Other")
    days.advisories += [dsa(f"DSA-{n}-1", {"a1": f"{n}-1"}) for n in (2, 3)]
    days.start()
    assert [each.automatic for each in rig.packages] == [None]


def test_announce_all_tells_of_both_ends(days, rig):
    days.start(advisories={"announce": "all"})
    days.advise("a1")
    assert (rig.popups(), rig.overview.danger) == (["a1 needs a security update"], "vulnerable")
    assert days.night("a1") == ["Flaws were fixed in 1 package"]


def test_a_quiet_fix_speaks_if_a_restart_remains_and_again_a_week_later(days, rig):
    days.start()
    for name in ("a1", "a2"):
        days.advise(name)
    days.debian.write("run/reboot-required", "")
    restart = ["Restart the computer to finish the update"]
    assert [days.night("a1"), days.night("a2")] == [restart, []]
    assert headline(rig.machine) == restart[0]
    assert [titles for _ in range(7) if (titles := days.night())] == [restart]


def test_a_quiet_fix_names_a_program_that_runs_the_old_code(days, rig):
    library = install_library(days.debian, "libssl3", "3.0.1-1", "openssl")
    days.start()
    days.advise("openssl", "3.0.2-1")
    with program_using(library):
        install_library(days.debian, "libssl3", "3.0.2-1", "openssl")
        assert days.night() == ["Restart browser: it still runs the old code"]
    assert days.night() == []


@pytest.mark.parametrize("then", ["silent", "hide"])
def test_no_rule_stops_an_exploited_flaw_and_a_silenced_fix_is_not_told(days, rig, then):
    days.start(rule=[{"then": then}], advisories={"announce": "all"})
    days.advise("a1")
    assert [titles for _ in range(8) if (titles := days.night())] == []
    assert days.night("a1") == []
    days.advise("sudo", exploited=True)
    assert [rig.popups(), days.night()] == [[EXPLOITED]] * 2


def test_a_clock_that_was_far_ahead_holds_no_reminder_back(days, rig):
    days.start()
    days.advise("sudo", exploited=True)
    rig.wait(days=365)
    rig.now -= timedelta(days=365)
    rig.popups()
    assert EXPLOITED in days.night()


def test_reminders_come_together_and_end_with_an_acceptance(days, rig):
    days.start(advisories={"announce": "all"})
    days.advise("a1")
    days.advise("sudo", exploited=True)
    rig.popups()
    assert [len(days.night()) for _ in range(6)] == [1] * 6
    rig.wait(days=1)
    (popup,) = rig.screen.shown
    assert (popup.title, popup.body.splitlines()[-1]) == (
        EXPLOITED,
        "a1 still needs a security update.",
    )
    assert (
        list(rig.screen.open.values()).count(EXPLOITED) == 2
    )  # the first notice, and one reminder
    for name in ("a1", "sudo"):
        accepting.accept(rig.service.profile(), name, "Known", None)
    rig.popups()
    assert [titles for _ in range(8) if (titles := days.night())] == []


@pytest.mark.parametrize(("total", "during"), [(False, [EXPLOITED]), (True, [])])
def test_a_reminder_obeys_a_pause_as_the_first_notice_did(days, rig, total, during):
    days.start(advisories={"announce": "all"})
    days.advise("a1")
    for _ in range(6):
        days.night()
    days.advise("sudo", exploited=True)
    rig.popups()
    rig.pause(total=total, hours=25)
    rig.wait(days=1)
    assert not any("a1" in popup.body for popup in rig.screen.shown)
    assert rig.popups() == during
    rig.wait(hours=2)
    assert ["a1 still needs" in popup.title + popup.body for popup in rig.screen.shown] == [True]


def test_remind_me_tomorrow(days, rig):
    days.start(advisories={"announce": "all"})
    days.advise("a1")
    rig.popups()
    telling.remind_tomorrow(rig.service.profile())
    assert [days.night(), days.night()] == [["a1 still needs a security update"], []]


def test_after_a_holiday_this_machines_updater_gets_a_day_to_catch_up(days, rig, monkeypatch):
    monkeypatch.setattr(updates, "is_this_machine", lambda _root: True)
    days.start()
    rig.wait(days=10)
    assert (rig.popups(), days.night()) == ([], [])
    rig.wait(days=10)
    assert (rig.popups(), days.night(runs=False)) == ([], [STALLED])


def test_an_updater_that_runs_on_stale_lists_is_told_and_not_relied_on(days, rig):
    days.start()
    rig.now += timedelta(days=8)
    ran(days.debian, rig.now)
    days.advise("a1")
    assert sorted(rig.popups()) == [STALLED, "a1 needs a security update"]
    assert [each.code for each in rig.machine.stalls.values()] == ["updater-lists-old"]


ANY_ORIGIN = 'Unattended-Upgrade::Origins-Pattern {"o=*";};'


def _blacklisted(pattern):
    return {"etc/apt/apt.conf.d/60": f'Unattended-Upgrade::Package-Blacklist {{ "{pattern}"; }};'}


@pytest.mark.parametrize(
    ("files", "is_automatic"),
    [
        ({}, True),
        (_blacklisted("libss"), False),
        (_blacklisted("libssl$"), True),
        (_blacklisted("lib("), False),
        ({"var/lib/unattended-upgrades/kept-back": "curl libssl3"}, False),
        ({"etc/apt/apt.conf.d/60": 'APT::Periodic::Enable "0";'}, False),
        ({"etc/apt/apt.conf.d/20auto-upgrades": DAILY.replace('Lists "1', 'Lists "0')}, False),
        ({"etc/apt/apt.conf.d/20auto-upgrades": DAILY.replace('"1"', '"always"')}, True),
        (
            {
                "etc/apt/apt.conf.d/50unattended-upgrades": DEBIANS_ORIGINS.replace(
                    "-Security", "-X"
                )
            },
            False,
        ),
        (
            {"etc/apt/apt.conf.d/50unattended-upgrades": ANY_ORIGIN},
            True,
        ),
        ({"usr/bin/unattended-upgrade": None}, False),
        ({"etc/systemd/system/timers.target.wants/apt-daily-upgrade.timer": None}, False),
    ],
)
@pytest.mark.parametrize("is_offered", [True, False])
def test_unattended_upgrades_is_read_as_it_reads_itself(days, rig, files, is_automatic, is_offered):
    for name, content in files.items():
        days.debian.write(name, content) if content else (days.debian.root / name).unlink()
    days.offered = {"libssl3": "3.0.2-1"} if is_offered else {}
    days.advisories.append(dsa("DSA-2-1", {"openssl": "3.0.2-1"}))
    days.start()
    assert [bool(each.automatic) for each in rig.packages] == [is_automatic]
    assert bool(rig.popups()) != is_automatic


def test_a_masked_service_is_off(days, rig):
    (days.debian.root / "etc/systemd/system/apt-daily-upgrade.service").symlink_to("/dev/null")
    days.start()
    assert rig.machine.updater.is_on is False


@pytest.mark.parametrize(
    ("suite", "is_automatic"), [("noble-security", True), ("noble-updates", False)]
)
def test_ubuntus_defaults_cover_its_security_suite_and_not_its_updates(
    rig, home, server, suite, is_automatic
):
    ubuntu = UbuntuRoot(home / "root")
    ubuntu.install("curl", "1")
    allowed = 'Unattended-Upgrade::Allowed-Origins { "${distro_id}:${distro_codename}-security"; };'
    turn_on_unattended_upgrades(ubuntu, START, allowed)
    ubuntu.offer(suite, {"curl": "2"}, Origin="Ubuntu", Codename="noble")
    rig.watch(server.serve(oval(usn("USN-1-1", {"curl": "2"}))))
    assert [bool(each.automatic) for each in rig.packages] == [is_automatic]


@pytest.mark.parametrize(("blacklist", "is_automatic"), [("", True), ("# mine\nopenss*\n", False)])
def test_mints_automation(rig, server, debian, blacklist, is_automatic):
    debian.write("var/lib/linuxmint/mintupdate-automatic-upgrades-enabled", "")
    debian.write("etc/mintupdate.blacklist", blacklist)
    enable_timer(debian, "mintupdate-automation-upgrade", START)
    debian.offer("bookworm", {"libssl3": "3.0.2-1"})
    rig.watch(server.serve(tracker_list(dsa("DSA-2-1", {"openssl": "3.0.2-1"}))))
    assert [bool(each.automatic) for each in rig.packages] == [is_automatic]


APPLIES = "[commands]\napply_updates = yes\n"
PREPARED = {
    "var/lib/PackageKit/prepared-update": "[update]\nprepared_ids=x;1-1;noarch;u,curl;2-1;x86_64;u"
}


@pytest.mark.parametrize(
    ("timer", "files", "automatic"),
    [
        ("dnf-automatic", {}, None),
        ("dnf-automatic", {"etc/dnf/automatic.conf": APPLIES}, "scheduled"),
        ("dnf-automatic-install", {}, "scheduled"),
        ("dnf-automatic-download", {"etc/dnf/automatic.conf": APPLIES}, None),
        ("dnf5-automatic", {"etc/dnf/dnf5-plugins/automatic.conf": APPLIES}, "scheduled"),
        (
            "dnf5-automatic",
            {
                "etc/dnf/dnf5-plugins/automatic.conf": APPLIES,
                "etc/dnf/automatic.conf": APPLIES.replace("yes", "no"),
            },
            None,
        ),
        ("dnf-automatic-install", {"etc/dnf/automatic.conf": "[base]\nexclude=cur*\n"}, None),
        ("other", PREPARED, None),
        ("other", PREPARED | {"system-update": ""}, "at-restart"),
    ],
)
def test_dnf_automatic_and_packagekit(rig, home, timer, files, automatic):
    fedora = RpmRoot(home / "root")
    fedora.install({"curl": "1-1"})
    fedora.cache(updateinfo(update("FEDORA-2026-1", {"curl": "2-1"})))
    enable_timer(fedora, timer, START)
    for name, content in files.items():
        fedora.write(name, content)
    rig.watch()
    assert [each.automatic for each in rig.packages] == [automatic]


@pytest.mark.parametrize(
    ("upgrade_type", "automatic"), [("default", "scheduled"), ("security", None)]
)
def test_dnf_automatic_takes_a_vendors_update_only_if_it_takes_all(
    rig, home, upgrade_type, automatic
):
    fedora = RpmRoot(home / "root")
    offer_rpm_browser(fedora, "131")
    enable_timer(fedora, "dnf-automatic-install", START)
    fedora.write("etc/dnf/automatic.conf", f"[commands]\nupgrade_type = {upgrade_type}\n")
    rig.watch()
    assert [each.automatic for each in rig.packages] == [automatic]


def test_the_commands_say_what_the_updater_does(home, paths, server):
    debian = DebianRoot(home / "root")
    debian.install("curl", "1-1")
    turn_on_unattended_upgrades(debian, publishing.day)
    debian.offer("bookworm-security", {"curl": "2-1"}, **SECURITY)
    listed = server.serve(tracker_list(dsa("DSA-2-1", {"curl": "2-1"})))
    write_config(paths, advisories={"enabled": True, "urls": [listed]})
    run_json("check")
    answer = run_json("affected", "--exit-code", code=3)
    assert [answer["packages"][0]["automatic"], *map(bool, answer["updates"].values())] == [
        True
    ] * 4
    touch(debian, "var/lib/apt/periodic/upgrade-stamp", publishing.day - timedelta(days=9))
    assert run_json("affected")["packages"][0]["automatic"] is False
    (line,) = (each for each in run_json("doctor", code=1) if each["name"] == "automatic updates")
    assert (line["level"], "last ran on" in line["detail"]) == ("problem", True)


def test_an_exploited_flaw_that_the_catalog_does_not_describe_is_named_by_its_cve(days, rig):
    days.start()
    days.advise("sudo", exploited=True)
    assert rig.screen.shown[0].body.startswith("sudo: CVE-2026-1101\n")


@pytest.mark.parametrize(("days_ago", "is_stalled"), [(19, False), (21, True)])
def test_an_updater_that_runs_rarely_has_stopped_only_after_two_periods(days_ago, is_stalled):
    updater = AutoUpdaterState("apt", True, START - timedelta(days=days_ago), days=10)
    assert bool(updates.stall_of(updater, START)) == is_stalled


def test_an_updater_that_recovers_during_a_pause_is_not_told_as_stopped(days, rig):
    days.start()
    rig.pause(days=10)
    assert [titles for _ in range(9) if (titles := days.night(runs=False))] == []
    assert rig.machine.stalls
    assert [days.night(), days.night()] == [[], []]


def test_remind_me_tomorrow_is_forgotten_once_the_fix_is_installed(days, rig):
    days.start(advisories={"announce": "all"})
    days.advise("a1")
    telling.remind_tomorrow(rig.service.profile())
    days.debian.install("a1", "2-1")
    rig.wait(seconds=40)
    days.advise("a2")
    rig.popups()
    assert days.night() == []
