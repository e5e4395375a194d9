"""An all-clear is earned: each thing that it rests on takes it away when it is missing."""

import json
import resource
import shutil
import signal
from datetime import timedelta

import pytest

from tests.support import publishing
from tests.support.commands import run, run_installed, run_json
from tests.support.distros import DebianRoot, Root, dsa, tracker_list
from tests.support.documents import advisory, bentoo, fixed_in
from tests.support.rig import START, write_config
from tests.support.server import Reply
from tray.base import child
from tray.service.sources import Network

OPENSSL = dsa("DSA-100-1", {"openssl": "3.0.2-1"})


@pytest.fixture
def clear(rig, debian, server):
    rig.watch(server.serve(tracker_list()))
    assert rig.verdict == "clear"
    return rig


def test_an_advisory_that_comes_while_apt_waits_at_a_prompt_is_told(clear, server, dpkg_at_work):
    with dpkg_at_work():
        clear.check()
        assert clear.verdict == "clear"
        server.serve(tracker_list(OPENSSL))
        clear.check()
        assert clear.popups() == ["openssl needs a security update"]


def test_a_package_change_takes_it_away_before_any_scan(clear, debian):
    debian.install("foo", "1")
    assert clear.verdict == ["scan-pending"]


@pytest.mark.parametrize(("room", "lost"), [(2**16, "the download"), (2**18, "the findings")])
def test_what_cannot_be_kept_on_a_nearly_full_disk_is_not_known(home, paths, server, room, lost):
    def nearly_full():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    DebianRoot(home / "root").install("foo", "1")
    write_config(paths, advisories={"enabled": True, "urls": [server.serve(tracker_list())]})
    assert (run("check").returncode, run("affected", "--exit-code").returncode) == (0, 0)
    cves = [f"CVE-2026-{n}" for n in range(1000, 1900)]
    many = tracker_list(*(dsa(f"DSA-{n}-1", {"foo": "2"}, cves=cves) for n in range(10)))
    assert (len(many) > room) is (lost == "the download")
    server.serve(many)
    assert run_installed("check", preexec_fn=nearly_full).returncode != 0
    answer = run_installed("affected", "--exit-code", "--json", preexec_fn=nearly_full)
    assert (answer.returncode, json.loads(answer.stdout)["known"]) == (1, False)
    server.serve(Reply(404))
    run("check")
    assert run("affected", "--exit-code").returncode == (1 if lost == "the download" else 3)
    server.serve(many)
    run("check")
    assert run_json("affected")["known"]


def test_a_system_that_is_no_longer_supported_is_not_known_at_once(clear, debian):
    Root(debian.root, ID="kali", NAME="Kali GNU/Linux", VERSION_CODENAME="kali-rolling")
    assert clear.verdict == ["system-unsupported"]
    clear.wait(seconds=40)
    assert clear.status.health == "failed"


def test_a_root_that_vanishes_is_not_known_at_once_and_clear_when_it_is_back(clear, debian, home):
    debian.root.rename(home / "away")
    assert clear.verdict == ["system-unknown"]
    clear.wait(seconds=40)
    (home / "away").rename(debian.root)
    clear.wait(seconds=40)
    assert (clear.verdict, clear.status.health) == ("clear", "ok")


@pytest.mark.parametrize(("days", "doubts"), [(30, []), (31, ["advisories-stale"])])
def test_data_is_dated_by_its_content_and_is_still_matched(rig, debian, server, days, doubts):
    day = (START - timedelta(days=days)).replace(hour=0)
    mistyped = dsa("DSA-7-1", {"absent": "1"}, day="04 May 2062")
    rig.now = START.replace(hour=0)
    rig.watch(server.serve(tracker_list(mistyped, OPENSSL, day=day)))
    assert (rig.doubts, rig.hits) == (doubts, {"DSA-100-1"})
    assert rig.overview.machine.data_from == (day if doubts else rig.now)


def test_one_stale_list_is_not_made_good_by_a_fresh_one(rig, debian, server):
    old = tracker_list(day=START - timedelta(days=900))
    rig.watch(server.serve(old), server.serve(tracker_list(series="DLA"), path="/dla"))
    assert rig.verdict == ["advisories-stale"]


def test_a_failing_download_leaves_it_known_for_a_week(clear, server):
    server.serve(Reply(404))
    clear.wait(days=7)
    assert (clear.status.health, clear.verdict) == ("failed", "clear")
    clear.wait(days=1)
    assert clear.verdict == ["advisories-old"]


def test_a_clock_that_is_far_behind_is_a_doubt(clear):
    clear.now -= timedelta(days=400)
    assert clear.verdict == ["advisories-age-unknown"]


def test_one_list_of_two_is_matched_with_a_doubt(rig, debian, server):
    rig.watch(server.serve(tracker_list(OPENSSL)), server.url("/missing"))
    assert (rig.hits, rig.doubts[0]) == ({"DSA-100-1"}, "advisories-missing")


def test_lists_that_never_name_the_release_are_a_doubt(rig, server, home):
    DebianRoot(home / "root", "13", "trixie")
    rig.watch(server.serve(tracker_list()))
    assert rig.verdict == ["release-not-covered"]


@pytest.mark.real_child
@pytest.mark.parametrize("online", [True, False])
def test_a_scan_that_is_killed_is_tried_again_with_the_backoff(
    clear, debian, server, scans, monkeypatch, online
):
    clear.service.set_network(Network(online=online))
    debian.install("absent1", "0.1")
    with monkeypatch.context() as patch:
        patch.setattr(child, "_START", "import os; os.kill(os.getpid(), 9)")
        waits = []
        for _ in range(3):
            clear.wait(seconds=waits[-1].total_seconds() if waits else 40)
            waits.append(clear.status.next_check - clear.now)
            clear.wait(seconds=0)
        assert [wait.total_seconds() for wait in waits] == [60, 240, 540]
        assert (clear.verdict, clear.status.health, len(scans)) == (["child-failed"], "retrying", 3)
    clear.wait(minutes=9)
    assert (clear.verdict, clear.status.health, len(server.requests)) == ("affected", "ok", 1)


def test_an_ended_release_is_matched_with_a_warning_and_told(rig, server, home):
    DebianRoot(home / "root", SUPPORT_END="2020-01-01")
    rig.watch(server.serve(tracker_list(OPENSSL)))
    assert (rig.status.health, rig.verdict) == ("ok", ["release-ended-on"])
    assert rig.popups() == ["This system needs a newer release"]
    assert rig.status.cautions == rig.overview.machine.verdict.doubts


def test_on_gentoo_it_needs_packages_a_recent_sync_and_an_unexpired_overlay(rig, portage, server):
    portage.advise("202605-01", advisory(fixed_in("2")))
    portage.uninstall("sys-apps/portage-3")
    rig.configure(server.serve(bentoo(expires="2026-12-04T00:00:00Z")))
    assert rig.verdict == ["packages-none"]
    portage.install("dev-libs/bar-2", repository="bentoo")
    rig.wait(seconds=40)
    assert rig.verdict == ["no-package-covered"]
    portage.install("dev-libs/foo-2", repository="gentoo")
    rig.wait(seconds=40)
    assert (rig.verdict, rig.overview.machine.data_from.date()) == ("clear", publishing.day.date())
    rig.wait(days=8)
    assert rig.verdict == ["about", "advisories-old"]
    shutil.rmtree(portage.root / "var/db/repos")
    assert "gentoo-tree-missing" in rig.verdict
