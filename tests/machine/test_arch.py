"""Arch and its descendants, where the user's mirror is the witness."""

import gzip
import os
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import publishing
from tests.support.apps import BROWSER_ENTRY, mfsa, mozilla_archive
from tests.support.arch import ArchRoot, avg, dated, desc, package_list, tracker
from tests.support.commands import run, run_json
from tests.support.distros import catalog
from tests.support.rig import START
from tests.support.server import Reply
from tray.cli import updating
from tray.machine.status_words import headline
from tray.systems import installation
from tray.systems.installation import Kernel
from tray.systems.pacman import installed

CVE = "CVE-2026-1000"
UPGRADE = "sudo pacman -Syu"
UP_TO_DATE = "Up to date with your mirror"


@pytest.fixture
def arch(home, rig, server):
    return ArchRoot(home / "root", server)


@pytest.fixture
def watch(rig, server):
    def start(*entries, **options):
        fixes = mozilla_archive(mfsa(["Firefox 132"], {"CVE-2026-2000": "high"}))
        options["mozilla_url"] = server.serve(fixes, path="/mozilla")
        rig.watch(server.serve(tracker(*entries), path="/all.json"), advisories=options)

    return start


def lists_asked(server):
    asked = [each.path for each in server.requests if each.path.endswith(".db")]
    server.requests.clear()
    return asked


def days_pass(rig, arch, days):
    """The mirror goes on getting new builds."""
    for _day in range(days):
        publishing.day = rig.now
        arch.offer("busy", f"{rig.now:%Y%m%d}-1")
        rig.wait(days=1)


def test_with_nothing_waiting_it_is_up_to_date_with_the_mirror(rig, arch, watch):
    arch.install("from-aur", "1-1")
    watch()
    assert headline(rig.machine) == UP_TO_DATE
    assert run("affected", "--exit-code").returncode == 0
    assert [each.name for each in rig.machine.not_covered] == ["from-aur"]
    assert not (arch.root / "var/lib/pacman/sync").exists()


def test_a_routine_update_is_calm_for_a_week_and_then_a_concern(rig, arch, watch):
    arch.offer("zsh", "6-1")
    watch()
    assert [each["name"] for each in run_json("affected")["waiting"]] == ["zsh"]
    assert run("affected", "--exit-code").returncode == 1
    assert rig.usual_command == UPGRADE
    days_pass(rig, arch, 6)
    assert (rig.overview.danger, rig.popups(), rig.concerns) == ("none", [], [])
    assert rig.status.cautions == ()
    days_pass(rig, arch, 1)
    assert rig.popups() == ["Updates have been waiting for over a week"]
    assert rig.overview.danger == "unknown"
    arch.install("zsh", "6-1")
    rig.wait(seconds=40)
    assert (rig.verdict, rig.concerns) == ("clear", [])


def test_updates_that_were_neglected_before_the_first_scan_get_no_new_week(rig, arch, watch):
    arch.log_upgrade(START - timedelta(days=90))
    arch.offer("zsh", "6-1", built=START - timedelta(days=60))
    watch()
    assert rig.popups() == ["Updates have been waiting for over a week"]


def test_only_the_trackers_fixed_entries_are_findings(rig, arch, watch, server):
    for name in ("curl", "open", "unaffected"):
        arch.add(name, "1-1")
    arch.offer("curl", "2-1")
    watch(
        avg(2, "curl", "2-1", CVE),
        avg(3, "open", None, CVE, status="Vulnerable"),
        avg(4, "unaffected", "2-1", "CVE-2026-4", status="Not affected"),
        exploited=True,
        exploited_url=server.serve(catalog(CVE), path="/catalog"),
    )
    assert [(each.name, each.fixed) for each in rig.packages] == [("curl", "2-1")]
    assert (rig.fix, rig.overview.danger) == (UPGRADE, "exploited")
    arch.install("curl", "2-1")
    assert run_json("why", CVE)["state"] == "unknown"


def test_a_tracker_that_is_gone_takes_no_all_clear_and_stops_no_check(rig, arch, server):
    rig.watch(server.serve(Reply(410), path="/all.json"))
    days_pass(rig, arch, 5)
    assert rig.verdict == "clear"


@pytest.mark.parametrize(
    ("name", "offered", "obstacle"),
    [
        ("curl", "130.0-1", "not-on-mirror"),
        ("curl", "131.0-1", "not-on-mirror"),
        ("firefox", "130.0-1", "not-on-mirror"),
        ("firefox", "131.0-1", "not-on-mirror"),
        ("firefox", "132.0-1", None),
        ("firefox-bin", None, "foreign"),
    ],
)
def test_a_fix_that_the_mirror_lacks_says_so(rig, arch, watch, name, offered, obstacle):
    arch.install(name, "130.0-1")
    arch.offer(name if offered else "other", offered or "1-1")
    watch(avg(2, "curl", "132.0-1", CVE))
    assert [each["obstacle"] for each in run_json("affected")["packages"]] == [obstacle]
    assert rig.usual_command == (None if offered in ("130.0-1", None) else UPGRADE)


def test_a_fix_is_told_again_when_it_reaches_the_mirror(rig, arch, watch):
    arch.add("firefox", "131.0-1")
    watch()
    rig.popups()
    arch.offer("firefox", "132.0-1")
    rig.check()
    assert rig.popups() == ["Firefox (pacman) needs a security update"]


def test_a_browser_from_the_aur_is_unchecked_and_one_with_a_waiting_build_is_a_finding(
    rig, arch, watch
):
    arch.install("fork", "1-1", files={"usr/share/applications/f.desktop": BROWSER_ENTRY})
    arch.install("chromium", "1-1")
    arch.offer("chromium", "2-1")
    watch()
    assert [each.package for each in rig.findings] == ["chromium"]
    assert [each.package for each in rig.machine.unchecked] == ["fork"]


@pytest.mark.parametrize("setting", ["IgnorePkg = other cu*", "IgnoreGroup = frozen"])
def test_what_pacman_ignores_is_held(rig, arch, watch, setting):
    arch.configure(setting)
    arch.install("curl", "1-1")
    arch.offer("curl", "2-1", groups="base frozen")
    watch(avg(2, "curl", "2-1", CVE))
    assert (rig.packages[0].obstacles, rig.usual_command) == (("held",), None)


def test_the_mirror_is_asked_conditionally_and_every_few_hours(rig, arch, watch, server, scans):
    watch()
    assert len(lists_asked(server)) == 2
    scans.clear()
    for _hour in range(24):
        rig.wait(hours=1)
    assert all(r.headers["If-Modified-Since"] for r in server.requests if r.path.endswith(".db"))
    assert 2 <= len(lists_asked(server)) <= 2 * 8
    assert scans == []


@pytest.mark.parametrize("reply", [Reply(503), Reply(404), b"<html>For sale</html>", b""])
def test_the_next_mirror_is_tried_when_one_fails(rig, arch, watch, server, reply):
    for name in ("core", "extra"):
        server.serve(reply, path=f"/bad/{name}/any/{name}.db")
    arch.use_mirrors("http://mirror.invalid", "file:///cache", server.url("/bad"), server.url(""))
    watch()
    assert (rig.verdict, rig.status.health) == ("clear", "ok")


def test_only_http_mirrors_are_a_doubt_with_its_cure(rig, arch, watch):
    arch.use_mirrors("http://mirror.invalid")
    watch()
    assert set(rig.doubts) == {"mirror-not-https"}
    assert "add a Server line with https://" in rig.screen.shown[0].body


def test_a_third_partys_http_repository_leaves_the_all_clear(rig, arch, watch):
    arch.configure(more="[maker]\nServer = http://maker.invalid\n")
    arch.write("var/lib/pacman/sync/maker.db", package_list({"tool": ("1-1", desc("tool", "1-1"))}))
    arch.install("tool", "1-1")
    watch()
    assert rig.verdict == "clear"
    assert [(e.name, e.origin) for e in rig.machine.not_covered] == [("tool", "maker")]


def test_a_repository_that_was_added_is_fetched_at_once(rig, arch, watch):
    watch()
    arch.offered["multilib"] = {}
    arch.offer("lib32-a", "1-1", "multilib")
    arch.configure()
    rig.wait(seconds=40)
    rig.wait(seconds=40)
    assert rig.verdict == "clear"


def test_a_main_repository_that_is_off_is_a_doubt(rig, arch, watch):
    del arch.offered["extra"]
    arch.configure()
    watch()
    assert rig.doubts == ["pacman-repository-off"]


def _whole():
    return package_list({name: ("1-1", desc(name, "1-1")) for name in ("a", "b", "zsh")})


@pytest.mark.parametrize(
    "body",
    [
        b"<html>Sign in</html>",
        b"",
        _whole()[:-9],
        gzip.compress(gzip.decompress(_whole())[:1024]),
        package_list({}),
        package_list({"a": ("1-1", "no package")}),
    ],
    ids=["portal", "empty", "cut", "cut inside", "no packages", "another archive"],
)
def test_a_bad_list_gives_no_all_clear_and_replaces_nothing(rig, arch, watch, body):
    arch.install("chromium", "1-1")
    arch.offer("chromium", "2-1")
    watch()
    arch.publish("extra", body)
    rig.check()
    assert [each.package for each in rig.findings] == ["chromium"]
    arch.install("chromium", "2-1")
    rig.wait(seconds=40)
    assert rig.verdict == ["mirror-refused"]
    arch.publish("extra")
    rig.check()
    assert rig.verdict == "clear"


def test_a_mirror_that_lags_behind_what_it_gave_before_hides_nothing(rig, arch, watch, server):
    old = package_list(arch.offered["extra"])
    arch.offer("zsh", "6-1")
    watch()
    arch.publish("extra", Reply(200, old, {"Last-Modified": "Mon, 30 Nov 2026 00:00:00 GMT"}))
    rig.check()
    assert rig.verdict == ["routine-waiting"]
    for name in ("core", "extra"):  # as when Manjaro's user moves to the stable branch
        body = old if name == "extra" else package_list(arch.offered[name])
        server.serve(dated(body, START - timedelta(days=1)), path=f"/stable/{name}/any/{name}.db")
    arch.use_mirrors(server.url("/stable"))
    rig.check()
    assert rig.verdict == "clear"


def test_a_mirror_that_cannot_be_reached_proves_nothing_after_three_days(rig, arch, watch):
    watch()
    arch.publish("core", Reply(503))
    rig.wait(days=2)
    assert rig.verdict == "clear"
    rig.wait(days=2)
    assert rig.verdict == ["mirror-unreached"]


@pytest.mark.parametrize(("system", "days"), [("arch", 14), ("manjaro", 45)])
def test_a_mirror_that_has_stopped_moving_is_a_concern(rig, home, server, watch, system, days):
    ArchRoot(home / "root", server, ID=system)
    watch()
    rig.wait(days=days - 1)
    assert rig.verdict == "clear"
    rig.wait(days=2)
    assert rig.concerns == ["doubt mirror-stopped pacman"]


def test_a_partial_upgrade_is_told_at_once_and_ends_with_the_upgrade(rig, arch, watch):
    arch.refresh()
    arch.log_upgrade(START)
    arch.offer("zsh", "6-1")
    watch()
    assert rig.concerns == []
    arch.refresh()
    arch.log(START, "[PACMAN] synchronizing package lists", "[ALPM] transaction completed")
    rig.wait(seconds=40)
    assert rig.popups() == ["An update failed, or was left half done"]
    assert rig.usual_command == UPGRADE
    arch.install("zsh", "6-1")
    rig.wait(seconds=40)
    assert rig.verdict == "clear"


@pytest.mark.parametrize(
    ("running", "hours", "verdict"),
    [
        ("6.2-arch1", 1, "clear"),
        ("6.1-arch1", 1, ["restart-computer"]),
        ("own", -1, ["unjudged-kernel"]),
    ],
)
def test_a_running_kernel_that_no_package_has_is_no_all_clear(
    rig, arch, watch, monkeypatch, running, hours, verdict
):
    """`hours` is from the boot to the kernel's installation."""
    monkeypatch.setattr(installation, "running_kernel", lambda _root: Kernel(running))
    monkeypatch.setattr(installed, "boot_time", lambda: START - timedelta(hours=hours))
    files = {"usr/lib/modules/6.2-arch1/vmlinuz": ""}
    arch.add("linux", "6.2-1", "core", files=files, installdate=int(START.timestamp()))
    arch.write(f"usr/lib/modules/{running}/vmlinuz", "kept by a hook")
    watch()
    assert rig.verdict == verdict
    assert rig.machine.restarts.needs_reboot == (verdict == ["restart-computer"])


def test_a_lock_that_was_left_behind_is_a_doubt_with_a_step_that_asks(rig, arch, watch):
    os.utime(arch.write("var/lib/pacman/db.lck", ""), (0, 0))
    watch()
    (concern,) = run_json("affected")["concerns"]
    assert concern["command"] == f"sudo rm {arch.root}/var/lib/pacman/db.lck"


@pytest.mark.parametrize(
    "fields",
    [
        {"ID": "artix", "repositories": ("system", "world")},
        {"ID": "garuda"},
        {"ID": "cachyos", "ID_LIKE": "arch"},
        {"ID": "endeavouros", "ID_LIKE": "arch"},
    ],
)
def test_the_descendants_are_known(rig, home, watch, fields):
    ArchRoot(home / "root", **fields)
    watch()
    assert headline(rig.machine) == UP_TO_DATE


def test_steamos_is_never_told_to_run_pacman(rig, home, watch):
    ArchRoot(home / "root", ID="steamos", ID_LIKE="arch").offer("zsh", "6-1")
    watch()
    assert "system-unsupported" in rig.doubts
    assert "pacman" not in run("affected").stdout


def test_lists_that_pacman_fetched_after_ours_count_at_once(rig, arch, watch):
    arch.add("chromium", "1-1")
    watch()
    arch.offer("chromium", "2-1", built=START + timedelta(hours=1))
    arch.refresh()
    assert run("affected", "--exit-code").returncode == 3
    assert "partial-upgrade" in rig.doubts


def test_update_asks_the_mirror_first(rig, arch, watch, monkeypatch):
    watch()
    arch.offer("zsh", "6-1")
    monkeypatch.setattr(updating, "is_this_machine", lambda _root: True)
    monkeypatch.setattr(updating, "show_news", lambda *_arguments, **_options: False)
    assert run("update").returncode == 1


def test_an_upgrade_from_a_mirror_that_lags_says_to_choose_another(rig, arch, watch):
    arch.refresh()
    arch.offer("zsh", "6-1")
    watch()
    arch.log(datetime.now(UTC) + timedelta(minutes=1), "[PACMAN] synchronizing package lists")
    os.utime(arch.root / "var/lib/pacman")
    rig.wait(seconds=40)
    assert "mirror-behind" in rig.doubts


def test_a_kernel_that_has_left_the_repositories_is_unchecked(rig, arch, watch):
    arch.install("linux69", "6.9-1", files={"usr/lib/modules/6.9-1/vmlinuz": ""})
    watch()
    assert rig.verdict == ["kernel-from-elsewhere"]


def test_a_folder_of_the_users_own_builds_is_no_witness_for_a_browser(rig, arch, watch):
    listed = {"google-chrome": ("1-1", desc("google-chrome", "1-1"))}
    arch.write("home/builds/custom.db", package_list(listed))
    arch.configure(more="[custom]\nServer = file:///home/builds\n")
    arch.install("google-chrome", "1-1")
    watch()
    assert rig.verdict == ["update-unknown"]


def test_a_newer_browser_that_an_earlier_repository_hides_is_a_finding(rig, home, watch):
    arch = ArchRoot(home / "root", repositories=("cachyos-extra-v3", "core", "extra"))
    arch.add("chromium", "140-1.1", "cachyos-extra-v3")
    arch.offer("chromium", "140-2")
    watch()
    assert rig.verdict == "clear"
    arch.offer("chromium", "144-1")
    rig.wait(seconds=40)
    assert [each.obstacles for each in rig.packages] == [("outranked",)]


def test_an_accepted_hold_covers_later_routine_updates_and_no_finding(rig, arch, watch, server):
    arch.configure("IgnorePkg = zsh")
    arch.offer("zsh", "6-1")
    watch()
    run("accept", "zsh", "--reason", "Mine")
    arch.offer("zsh", "7-1")
    rig.check()
    assert rig.verdict == "clear"
    server.serve(tracker(avg(2, "zsh", "7-1", CVE)), path="/all.json")
    rig.check()
    assert rig.verdict == "affected"
