"""Advisories from the cache of dnf or zypper."""

import fcntl
import os

import pytest

from tests.support.distros import RpmRoot, update, updateinfo
from tests.support.rig import START

CURL = update("FEDORA-2026-1", {"curl": "8.1-1"})


def cache(machine, folder, *updates, hours_ago=0):
    path = machine.write(f"var/cache/{folder}/repodata/updateinfo.xml", updateinfo(*updates))
    os.utime(path, (START.timestamp() - hours_ago * 3600,) * 2)


@pytest.fixture
def fedora(home, rig):
    made = RpmRoot(home / "root")
    made.install({"curl": "8.0-1", "bash": "5-1"})
    return made


@pytest.mark.parametrize(
    "folder",
    [
        "dnf/updates-0123456789abcdef",
        "libdnf5/updates-0123456789abcdef",
        "dnf5daemon-server/updates-0123456789abcdef",
        "PackageKit/43/metadata/updates-43-x86_64",
        "rpm-ostree/repomd/updates-43-x86_64",
        "zypp/raw/updates",
    ],
)
def test_each_cache_is_read_and_reading_changes_no_stamp(rig, fedora, scans, folder):
    cache(fedora, folder, CURL)
    rig.watch()
    rig.check()
    assert (rig.hits, rig.doubts, len(scans)) == ({"FEDORA-2026-1"}, [], 1)


def test_the_freshest_cache_that_is_for_this_release_counts(rig, fedora):
    def advisory(number, release):
        return update(f"FEDORA-2026-{number}", {"curl": f"9-1.fc{release}"})

    cache(fedora, "dnf/updates-000000000000000a", advisory(1, 43), hours_ago=9)
    cache(fedora, "PackageKit/43/metadata/updates-43-x86_64", advisory(2, 43), hours_ago=5)
    cache(fedora, "PackageKit/44/metadata/updates-44-x86_64", advisory(3, 43))
    cache(fedora, "dnf/updates-000000000000000b", advisory(4, 44))
    rig.watch()
    assert (rig.hits, rig.doubts) == ({"FEDORA-2026-2"}, [])


def test_the_last_releases_cache_vouches_for_nothing_and_leaves_nothing_behind(rig, fedora):
    cache(fedora, "dnf/updates-000000000000000a", update("FEDORA-2026-1", {"curl": "9-1.fc43"}))
    rig.watch()
    RpmRoot(fedora.root, VERSION_ID="44")
    rig.wait(seconds=40)
    assert (rig.verdict, rig.notices()) == (["errata-other-release"], [])


@pytest.mark.parametrize(
    ("repositories", "doubts"),
    [
        (["baseos", "appstream", "epel"], []),
        (["baseos", "epel"], ["errata-not-cached"]),
        (["epel"], ["errata-not-cached"] * 2),
    ],
)
def test_only_the_distributions_own_errata_vouch_for_it(rig, fedora, repositories, doubts):
    rocky = RpmRoot(fedora.root, ID="rocky", VERSION_ID="9.7")
    rocky.write("etc/yum.repos.d/a.repo", "[baseos]\n[appstream]\n[extras]\n[epel]\n")
    for name in repositories:
        rocky.cache(updateinfo(update("RLSA-2026:1", {"absent": "1-1"})), name)
    rig.watch()
    assert rig.doubts == doubts


def test_a_repository_that_is_disabled_takes_its_findings_along(rig, fedora):
    fedora.write("etc/yum.repos.d/a.repo", "[updates]\n[updates-testing]\n")
    fedora.cache(updateinfo(update("FEDORA-2026-2", {"absent": "1-1"})))
    fedora.cache(updateinfo(CURL), "updates-testing")
    rig.watch()
    assert rig.verdict == "affected"
    fedora.write("etc/dnf/repos.override.d/a.repo", "[*-testing]\nenabled=0\n")
    rig.wait(seconds=40)
    assert rig.verdict == "clear"


def test_an_empty_cache_is_no_all_clear(rig, fedora):
    rig.watch()
    assert (rig.status.problem.code, rig.verdict) == ("advisories-not-cached", [rig.doubts[0]])
    fedora.cache(updateinfo())
    rig.check()
    assert rig.verdict != "clear"


def test_a_cleaned_cache_is_a_doubt_and_its_findings_end_with_the_upgrade(rig, fedora):
    fedora.cache(updateinfo(CURL))
    rig.watch()
    fedora.clean_cache()
    rig.wait(seconds=40)
    assert (rig.doubts, rig.hits) == (["advisories-not-cached"], {"FEDORA-2026-1"})
    fedora.install({"curl": "8.1-1"})
    rig.wait(seconds=40)
    assert rig.verdict == ["advisories-not-cached"]


def test_a_cut_file_fails_for_as_long_as_it_is_cut_and_changes_no_finding(rig, fedora):
    fedora.cache(updateinfo(CURL))
    rig.watch()
    fedora.cache(updateinfo(update("FEDORA-2026-2", {"bash": "6-1"}), CURL)[:-30])
    for _ in range(2):
        rig.check()
        assert ("cut short" in rig.error, rig.hits) == (True, {"FEDORA-2026-1"})
        assert rig.doubts


def test_the_stalest_repository_in_use_gives_the_age_and_a_disabled_one_is_left_out(rig, fedora):
    fedora.write("etc/yum.repos.d/a.repo", "[updates]\n[testing]\r\nEnabled = 0\r\n")
    os.utime(fedora.cache(updateinfo(CURL)), (86400, 86400))
    os.utime(fedora.cache(updateinfo(), "removed"), (0, 0))
    fedora.cache(updateinfo(update("FEDORA-2026-2", {"bash": "6-1"})), "testing")
    rig.watch()
    assert (rig.error, rig.hits, rig.doubts) == (None, {"FEDORA-2026-1"}, ["advisories-old"])
    assert "1970-01-02" in str(rig.status.cautions[0])


def test_nothing_is_judged_during_a_transaction(rig, fedora):
    fedora.cache(updateinfo(CURL))
    with (fedora.database / ".rpm.lock").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        rig.watch()
        assert rig.verdict == ["packages-busy"]
    rig.wait(seconds=40)
    assert rig.verdict == "affected"


def test_a_damaged_database_is_a_failure(rig, fedora):
    fedora.cache(updateinfo(CURL))
    fedora.write("usr/lib/sysimage/rpm/rpmdb.sqlite", "junk" * 999)
    rig.watch()
    assert (rig.status.health, rig.verdict) == ("failed", ["packages-unreadable"])


def test_after_one_failure_rpm_is_asked_again_and_the_command_needs_no_rpm(
    rig, fedora, monkeypatch
):
    fedora.cache(updateinfo(CURL))
    path = os.environ["PATH"]
    monkeypatch.setenv("PATH", str(fedora.root))
    rig.watch()
    assert rig.verdict == ["rpm-missing"]
    monkeypatch.setenv("PATH", path)
    rig.wait(minutes=1)
    monkeypatch.setenv("PATH", str(fedora.root))
    assert (rig.fix, rig.error) == (
        "sudo dnf upgrade --refresh --setopt=skip_if_unavailable=1 curl",
        None,
    )
