"""Advisories from the cache of dnf or zypper."""

import fcntl
import os

import pytest

from tests.support.checks import Checks
from tests.support.distros import RpmRoot, update, updateinfo
from tray.sources.advisories import AdvisorySource
from tray.systems import host

CURL = update("FEDORA-2026-1", {"curl": "8.1-1"})


@pytest.fixture
def fedora(home):
    made = RpmRoot(home / "root")
    made.install({"curl": "8.0-1", "bash": "5-1"})
    return made


@pytest.fixture
def checks(fedora, home):
    return Checks(AdvisorySource(fedora.root, [], home / "kept"))


@pytest.mark.parametrize("folder", ["var/cache/dnf", "var/cache/libdnf5", "var/cache/zypp/raw"])
def test_each_cache_is_read_and_reading_changes_no_stamp(fedora, checks, folder):
    fedora.cache(updateinfo(CURL), folder=folder)
    before = checks.source.stamp()
    assert checks.hits() == {"FEDORA-2026-1"}
    assert (checks.source.stamp(), checks.source.address(checks.state)) == (before, None)
    assert checks.read().document is None


def test_an_empty_cache_is_no_all_clear(fedora, checks):
    assert checks.read().failure.problem.code == "advisories-not-cached"
    fedora.cache(updateinfo())
    result = checks.read()
    assert (result.failure.problem.code, result.document) == ("advisories-not-cached", None)


def test_a_cleaned_cache_is_a_doubt_and_its_notices_end_with_the_upgrade(fedora, checks):
    fedora.cache(updateinfo(CURL))
    checks.read()
    fedora.clean_cache()
    result = checks.read()
    assert (result.failure, result.coverage.doubts[0].code) == (None, "advisories-not-cached")
    assert checks.hits() == {"FEDORA-2026-1"}
    fedora.install({"curl": "8.1-1"})
    assert checks.exposures() == {"FEDORA-2026-1": []}


def test_a_cut_file_fails_for_as_long_as_it_is_cut_and_changes_no_notice(fedora, checks):
    fedora.cache(updateinfo(CURL))
    checks.read()
    fedora.cache(updateinfo(update("FEDORA-2026-2", {"bash": "6-1"}), CURL)[:-30])
    for _ in range(2):
        assert "cut short" in str(checks.read().failure.problem)
    assert checks.hits() == {"FEDORA-2026-1"}


def test_the_stalest_repository_in_use_gives_the_age_and_a_disabled_one_is_left_out(fedora, checks):
    fedora.write("etc/yum.repos.d/a.repo", "[updates]\n[extra]\n[testing]\r\nEnabled = 0\r\n")
    os.utime(fedora.cache(updateinfo(CURL)), (86400, 86400))
    os.utime(fedora.cache(updateinfo(), "removed"), (0, 0))
    fedora.cache(updateinfo(), "extra")
    fedora.cache(updateinfo(update("FEDORA-2026-2", {"bash": "6-1"})), "testing")
    result = checks.read()
    assert (result.failure, checks.hits()) == (None, {"FEDORA-2026-1"})
    (doubt,) = host.doubts(result.coverage, checks.now)
    assert str(doubt) == "the advisories were last known to be current on 1970-01-02"


def test_there_is_no_stamp_during_a_transaction(fedora, checks):
    with (fedora.database / ".rpm.lock").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        assert checks.source.stamp() is None
    assert checks.source.stamp()


def test_a_damaged_database_or_a_missing_rpm_is_a_failure(fedora, checks, monkeypatch):
    fedora.cache(updateinfo(CURL))
    fedora.write("usr/lib/sysimage/rpm/rpmdb.sqlite", "junk" * 999)
    assert checks.read().failure.problem.code == "packages-unreadable"
    monkeypatch.setenv("PATH", str(fedora.root))
    assert checks.read().failure.problem.code == "rpm-missing"
