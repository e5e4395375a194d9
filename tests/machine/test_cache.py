"""Downloading the data, and keeping what is good."""

import gzip
import lzma
import os
from datetime import timedelta

import pytest

from tests.support.commands import run
from tests.support.distros import Root, UbuntuRoot, dsa, oval, tracker_file, tracker_list, usn
from tests.support.rig import START
from tests.support.server import Reply, cached

OPENSSL = dsa("DSA-100-1", {"openssl": "3.0.2-1"})
CURL = dsa("DSA-101-1", {"curl": "8.1-1"})
LIST = tracker_list(OPENSSL, CURL, day=START)
DAY = timedelta(days=1)


def copies(rig):
    return sorted(rig.paths.copies_of("advisories").glob("copy-*"))


def test_nothing_changed_costs_no_scan_and_renews_the_age(rig, debian, server, scans):
    rig.watch(server.serve(cached(LIST)))
    rig.wait(days=1)
    assert rig.overview.machine.data_from == rig.now
    assert server.requests[-1].headers["If-None-Match"] == '"v1"'
    server.serve(LIST)  # the same content, from a server with no validators
    rig.check()
    rig.restart()
    assert (len(scans), rig.status.health, rig.hits) == (1, "ok", {"DSA-100-1"})


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply(200, b""), "holds no advisories"),
        (Reply(200, b"<html>Sign in</html>"), "not a list"),
        (Reply(200, tracker_list(CURL, day=START, others=2)), "much shorter"),
        (Reply(200, lzma.compress(LIST)[:-20]), "cut short"),
        (Reply(200, tracker_list(day=START - DAY)), "rollback"),
        (Reply(200, tracker_list(day=START, series="DLA")), "another list"),
        (Reply(503), "503"),
        (Reply(404), "404"),
    ],
)
def test_a_bad_download_changes_nothing_and_the_kept_copy_still_judges(
    rig, debian, server, reply, words
):
    rig.watch(server.serve(LIST, reply))
    kept = copies(rig)
    rig.wait(days=1)
    assert words in rig.error
    assert (kept[0] in copies(rig), rig.overview.machine.data_from, rig.doubts) == (True, START, [])
    debian.install("curl", "8.0-1")
    rig.wait(seconds=40)
    assert (rig.hits, words in rig.error) == ({"DSA-100-1", "DSA-101-1"}, True)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (oval(), "holds no advisories"),
        (oval(usn("USN-1-1", {"a": "2"})).replace(b"dpkginfo", b"other"), "not a list"),
    ],
    ids=["empty", "no test that we know"],
)
def test_a_whole_file_that_says_nothing_is_refused(rig, server, home, data, words):
    UbuntuRoot(home / "root")
    rig.watch(server.serve(data))
    assert (words in rig.error, rig.verdict[0]) == (True, "advisories-missing")


@pytest.mark.parametrize("when", ["at the first check", "later"])
def test_two_lists_that_swap_for_one_check_are_both_taken_back(rig, debian, server, when):
    def publish(first, second):
        return server.serve(first, path="/dsa"), server.serve(second, path="/dla")

    dla = tracker_list(series="DLA", others=5)
    rig.watch(*(publish(LIST, dla) if when == "later" else publish(dla, LIST)))
    publish(dla, LIST)
    rig.check()
    publish(LIST, tracker_list(dsa("DLA-7-1", {"dpkg": "9"}), series="DLA", others=5))
    rig.check()
    assert (rig.error, rig.hits, rig.doubts) == (None, {"DSA-100-1", "DLA-7-1"}, [])
    assert len(rig.popups()) == 2


def test_a_list_that_stays_short_is_taken_once_the_kept_copy_is_too_old(rig, debian, server):
    rig.watch(server.serve(LIST, tracker_list(dsa("DSA-7-1", {"dpkg": "9"}), others=5)))
    rig.wait(days=1)
    rig.wait(days=6)
    assert ("much shorter" in rig.error, rig.hits) == (True, {"DSA-100-1"})
    rig.wait(days=1)
    assert (rig.error, rig.hits) == (None, {"DSA-100-1", "DSA-7-1"})


def test_a_rollback_is_taken_only_when_it_can_earn_no_all_clear(rig, debian, server):
    debian.remove("libssl3")
    rig.watch(server.serve(LIST, tracker_list(day=START - DAY)))
    rig.wait(days=29)
    assert ("rollback" in rig.error, rig.verdict) == (True, ["advisories-old"])
    rig.wait(days=2)
    assert (rig.error, rig.verdict) == (None, ["advisories-stale"])


def test_removing_the_advisories_removes_the_copies(rig, debian, server):
    rig.watch(server.serve(LIST))
    assert run("remove", "advisories").returncode == 0
    assert not rig.paths.copies_of("advisories").exists()


def test_a_good_download_that_waits_is_not_lost_to_a_bad_one(rig, debian, server, dpkg_at_work):
    rig.watch(server.serve(tracker_list(), LIST, b"junk"))
    with dpkg_at_work():
        rig.check()
        rig.check()
    rig.check()
    assert (rig.hits, "not a list" in rig.error) == ({"DSA-100-1"}, True)


def test_a_server_that_asks_for_rest_gets_no_second_request(rig, debian, server):
    rig.watch(server.serve(Reply(429, headers={"Retry-After": "600"})), server.url("/other"))
    assert (rig.status.next_check - rig.now, len(server.requests)) == (timedelta(minutes=10), 1)


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_a_local_file_is_watched_and_is_as_old_as_its_last_change(rig, debian, scheme):
    path = debian.write("list.gz", gzip.compress(tracker_list(CURL)))
    os.utime(path, (86400, 86400))
    rig.watch(f"{scheme}{path}")
    assert (rig.overview.machine.data_from.year, rig.verdict) == (1970, ["advisories-old"])
    debian.write("list.gz", LIST)
    assert "scan-pending" in rig.verdict
    rig.wait(seconds=40)
    assert (rig.hits, rig.doubts) == ({"DSA-100-1"}, [])
    path.unlink()
    rig.wait(seconds=40)
    assert (rig.hits, "no such file" in rig.error) == ({"DSA-100-1"}, True)


def test_a_secret_in_an_address_is_neither_kept_nor_shown(rig, debian, server):
    rig.watch(server.serve(LIST, Reply(500), path="/list?token=hunter2"))
    rig.wait(days=31)
    assert "hunter2" not in f"{rig.error} {rig.overview.machine.verdict}"
    assert not any(
        b"hunter2" in path.read_bytes() for path in rig.paths.copies_of("advisories").iterdir()
    )


@pytest.mark.parametrize("pattern", ["index.json", "copy-*"])
def test_a_damaged_folder_is_no_all_clear_and_heals(rig, debian, server, pattern):
    debian.remove("libssl3")
    rig.watch(server.serve(cached(LIST)))
    next(rig.paths.copies_of("advisories").glob(pattern)).write_bytes(tracker_list())
    debian.install("curl", "8.0-1")
    rig.wait(seconds=40)
    assert rig.verdict == ["advisories-missing"]
    rig.check()
    assert (rig.error, rig.doubts, rig.hits) == (None, [], {"DSA-101-1"})


def test_a_folder_that_cannot_be_made_is_named(rig, debian, server):
    rig.paths.copies_of("advisories").parent.mkdir(parents=True)
    rig.paths.copies_of("advisories").write_text("")
    rig.watch(server.serve(LIST))
    assert rig.status.problem.code == "advisories-not-kept"


def test_an_unsupported_system_fails_in_one_sentence_and_asks_nobody(rig, home, server):
    Root(home / "root", ID="alpine", NAME="Alpine Linux")
    rig.watch(server.serve(LIST))
    assert rig.error == "Alpine Linux has no security advisories that notice-tray can use"
    assert (rig.status.health, server.requests) == ("failed", [])


def test_a_corrected_date_is_no_rollback(rig, debian, server):
    misdated = dsa("DSA-99-1", {"absent": "1"}, day=f"{START + DAY:%d %b %Y}")
    corrected = dsa("DSA-99-1", {"absent": "1"}, day=f"{START:%d %b %Y}")
    rig.watch(server.serve(tracker_list(misdated), tracker_list(OPENSSL, corrected)))
    rig.check()
    assert (rig.error, rig.hits) == (None, {"DSA-100-1"})


def test_a_clock_that_was_fast_at_the_last_download_makes_no_rollback(rig, debian, server):
    row = ("openssl", "CVE-2026-1000", "S ?F", "3.0.2-1", "")
    rig.watch(server.serve(tracker_file(others=9), tracker_file(row, others=9)))
    rig.now -= timedelta(hours=2)
    rig.check()
    assert (rig.error, rig.verdict) == (None, "affected")


def test_a_list_that_comes_back_without_its_newest_advisory_does_not_lose_it(rig, debian, server):
    rig.watch(server.serve(tracker_list(CURL), tracker_list()))
    rig.check()
    debian.install("curl", "8.0-1")
    rig.wait(seconds=40)
    assert (rig.hits, "rollback" in rig.error) == ({"DSA-101-1"}, True)


@pytest.mark.parametrize(
    "refused",
    [
        tracker_list(CURL, day=START, others=2),
        tracker_list(CURL, day=START - 9 * DAY, others=29),
        gzip.compress(tracker_list(CURL, day=START, others=9000))[:-20],
    ],
    ids=["short", "rolled back", "cut"],
)
def test_a_refused_file_with_a_hit_leaves_no_all_clear_now_or_later(rig, debian, server, refused):
    rig.watch(server.serve(tracker_list(), refused, Reply(503)))
    rig.check()
    assert rig.verdict == "clear"
    debian.install("curl", "8.0-1")
    rig.wait(seconds=40)
    assert rig.verdict == ["refused-file-hits"]
    server.serve(tracker_list(dsa("DSA-7-1", {"absent": "1"})))
    rig.check()
    assert (rig.verdict, len(copies(rig))) == ("clear", 1)
