"""Downloading, keeping and judging again, on a Debian system."""

import fcntl
import gzip
import lzma
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from tests.support.checks import Checks
from tests.support.distros import DebianRoot, Root, dsa, stanza, tracker_list
from tests.support.server import Reply, cached
from tray.model import Exposure, Extent
from tray.sources import advisories
from tray.sources.advisories import AdvisorySource
from tray.sources.source import FailureKind

OPENSSL = dsa("DSA-100-1", {"openssl": "3.0.2-1"}, cves=["CVE-2026-1111", "CVE-2026-2222"])
CURL = dsa("DSA-101-1", {"curl": "8.1-1"})
LIST = tracker_list(OPENSSL, CURL)


@pytest.fixture
def debian(home):
    made = DebianRoot(home / "root")
    made.install("libssl3", "3.0.1-1", source="openssl")
    return made


@pytest.fixture
def checks(debian, server, home):
    return Checks(AdvisorySource(debian.root, [server.serve(cached(LIST))], home / "kept"))


def forbid_scans(monkeypatch):
    monkeypatch.setattr(advisories, "in_child", lambda *_, **__: pytest.fail("scanned"))


def test_the_document_holds_only_what_hits(checks):
    result = checks.read()
    (notice,) = result.document.notices
    assert (result.document.extent, result.document.trusted_ids) == (Extent.WHOLE, True)
    assert (notice.guid, notice.type, notice.severity) == ("DSA-100-1", "security", "warning")
    assert notice.url == "https://security-tracker.debian.org/tracker/DSA-100-1"
    assert notice.cves == ("CVE-2026-1111", "CVE-2026-2222")
    assert str(notice.published.date()) == "2026-05-04"
    assert notice.relevance.exposures == (
        Exposure("libssl3", "3.0.1-1", "3.0.2-1", "openssl", "libssl3"),
    )
    assert str(notice.relevance.reason) == "libssl3 3.0.1-1 is installed, fixed in 3.0.2-1"
    coverage = result.coverage
    assert (coverage.system, coverage.packages_read, coverage.doubts) == ("Debian 12", 2, ())


def test_nothing_changed_costs_no_scan_and_renews_the_age(checks, server, monkeypatch):
    first = checks.read()
    forbid_scans(monkeypatch)
    checks.now += timedelta(days=1)
    result = checks.read()
    assert (result.document, result.failure, result.body_hash) == (None, None, first.body_hash)
    assert result.coverage.data_from == checks.now
    assert server.requests[-1].headers["If-None-Match"] == '"v1"'
    server.serve(LIST)  # the same content, from a server with no validators
    assert checks.read().document is None


def test_a_package_change_is_judged_offline_and_an_ending_is_told_once(checks, debian, server):
    checks.read()
    before = checks.source.stamp()
    debian.install("libssl3", "3.0.2-1", source="openssl")
    debian.install("curl", "8.0-1")
    assert checks.source.stamp() != before
    checks.read(local_only=True, store=False)  # a crash before the store took it
    assert checks.hits(local_only=True) == {"DSA-101-1"}
    assert not checks.notices["DSA-100-1"].relevance.applies
    debian.remove("curl")
    assert checks.exposures(local_only=True) == {"DSA-101-1": []}
    assert len(server.requests) == 1


def test_an_advisory_that_drops_out_stays_until_it_is_fixed(checks, debian, server):
    checks.read()
    first = checks.notices["DSA-100-1"]
    server.serve(tracker_list(CURL))
    assert checks.read().document.notices == (first,)
    debian.install("libssl3", "3.0.2-1", source="openssl")
    assert checks.hits() == set()


@pytest.mark.parametrize("correction", ["3.0.1-1", "<not-affected>"])
def test_the_publishers_correction_ends_a_notice(checks, server, correction):
    checks.read()
    server.serve(tracker_list(dsa("DSA-100-1", {"openssl": correction})))
    assert checks.exposures() == {"DSA-100-1": []}


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply(200, b""), "holds no advisories"),
        (Reply(200, b"<html>Sign in</html>"), "not a list"),
        (Reply(200, CURL.encode()), "much shorter"),
        (Reply(200, lzma.compress(LIST)[:-20]), "cut short"),
        (Reply(503), "503"),
    ],
)
def test_a_bad_download_changes_nothing_and_the_kept_copy_still_judges(
    checks, debian, server, home, reply, words
):
    first, kept = checks.read(), sorted(os.listdir(home / "kept"))
    server.serve(reply)
    checks.now += timedelta(days=1)
    result = checks.read()
    assert words in str(result.failure.problem)
    assert (result.document, result.coverage) == (None, first.coverage)
    assert sorted(os.listdir(home / "kept")) == kept
    debian.install("curl", "8.0-1")
    assert checks.read().failure
    assert checks.notices.keys() == {"DSA-100-1", "DSA-101-1"}


def test_with_no_data_there_is_no_all_clear(checks, server):
    assert checks.read(local_only=True).failure.problem.code == "advisories-none-yet"
    assert not server.requests
    server.serve(b"<html>")
    result = checks.read()
    assert (bool(result.failure), result.document, result.coverage) == (True, None, None)


def test_one_list_of_two_is_matched_with_a_doubt(debian, server, home):
    urls = [server.serve(LIST), server.url("/missing")]
    result = Checks(AdvisorySource(debian.root, urls, home / "kept")).read()
    assert "/missing" in str(result.failure.problem)
    assert [doubt.code for doubt in result.coverage.doubts] == ["advisories-incomplete"]
    assert len(result.document.notices) == 1


def test_a_server_that_asks_for_rest_gets_no_second_request(debian, server, home):
    urls = [server.serve(Reply(429, headers={"Retry-After": "600"})), server.url("/other")]
    result = Checks(AdvisorySource(debian.root, urls, home / "kept")).read()
    assert (result.retry_after.duration, len(server.requests)) == (timedelta(minutes=10), 1)


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_a_local_file_is_watched_and_is_as_old_as_its_last_change(debian, home, scheme):
    path = debian.write("list.gz", gzip.compress(tracker_list(CURL)))
    os.utime(path, (86400, 86400))
    checks = Checks(AdvisorySource(debian.root, [f"{scheme}{path}"], home / "kept"))
    assert checks.read().coverage.data_from.year == 1970
    before = checks.source.stamp()
    debian.write("list.gz", LIST)
    assert checks.source.stamp() != before
    assert checks.hits(local_only=True) == {"DSA-100-1"}
    assert checks.source.address(checks.state) is None


def test_a_secret_in_an_address_is_neither_kept_nor_shown(debian, server, home):
    url = server.serve(LIST, Reply(500), path="/list?token=hunter2")
    checks = Checks(AdvisorySource(debian.root, [url], home / "kept"))
    checks.read()
    assert "hunter2" not in str(checks.read().failure.problem)
    assert not any(b"hunter2" in path.read_bytes() for path in (home / "kept").iterdir())


def test_nothing_is_judged_while_dpkg_holds_its_lock(checks, debian, server):
    checks.read()
    with debian.write("var/lib/dpkg/lock-frontend", "").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        debian.remove("libssl3")
        server.serve(tracker_list(OPENSSL, dsa("DSA-102-1", {"dpkg": "2"})))
        result = checks.read()
        assert (checks.source.stamp(), result.document, result.failure) == (None, None, None)
        debian.install("libssl3", "3.0.1-1", source="openssl")
    assert checks.source.stamp()
    assert checks.hits(local_only=True) == {"DSA-100-1", "DSA-102-1"}


def test_a_scan_that_overlaps_a_change_is_dropped(checks, debian, monkeypatch):
    checks.read()
    debian.remove("libssl3")
    in_child = advisories.in_child

    def overlapping(*args, **kwargs):
        found = in_child(*args, **kwargs)
        debian.install("libssl3", "3.0.1-2", source="openssl")
        return found

    monkeypatch.setattr(advisories, "in_child", overlapping)
    assert checks.read().document is None


def test_an_abandoned_upgrade_keeps_its_notices_and_is_a_doubt(checks, debian):
    checks.read()
    half = {"status": "install reinstreq half-installed"}
    entries = stanza("libssl3", "3.0.1-1", source="openssl", **half) + stanza("curl", "8", **half)
    journal = debian.write("var/lib/dpkg/updates/0000", entries)
    assert checks.source.stamp() is None
    os.utime(journal, (0, 0))
    assert [doubt.code for doubt in checks.read().coverage.doubts] == ["dpkg-interrupted"]
    assert checks.hits() == {"DSA-100-1"}


@pytest.mark.parametrize("status", ["", "Package: libssl3\nSta"])
def test_a_broken_database_withdraws_nothing_and_recovers(checks, debian, status):
    checks.read()
    debian.write("var/lib/dpkg/status", status)
    result = checks.read()
    assert result.document is None
    assert result.coverage.doubts == (result.failure.problem,)
    debian.save()
    assert checks.read().coverage.doubts == ()


@pytest.mark.parametrize("pattern", ["index.json", "findings.json", "copy-*"])
def test_a_damaged_folder_heals(checks, debian, home, pattern):
    checks.read()
    next((home / "kept").glob(pattern)).write_text("[1")
    debian.install("curl", "8.0-1")
    checks.read()
    result = checks.read()
    assert (result.failure, result.coverage.doubts) == (None, ())
    assert checks.hits() == {"DSA-100-1", "DSA-101-1"}


def test_a_folder_that_cannot_be_made_is_named(checks, home):
    (home / "kept").write_text("")
    assert checks.read().failure.problem.code == "advisories-not-kept"


def test_two_readers_can_share_the_folder(checks):
    with ThreadPoolExecutor() as pool:
        one, other = pool.map(lambda _: Checks(checks.source).read(), range(2))
    assert one.document == other.document
    assert len(one.document.notices) == 1


def test_an_unsupported_system_fails_in_one_sentence_and_asks_nobody(home, server):
    Root(home, ID="arch", NAME="Arch Linux")
    checks = Checks(AdvisorySource(home, [server.serve(LIST)], home / "kept"))
    failure = checks.read().failure
    assert str(failure.problem) == "Arch Linux has no security advisories that notice-tray can use"
    assert (failure.kind, server.requests) == (FailureKind.FATAL, [])


def test_the_tray_loads_no_parser_decompressor_or_version_library(debian, home):
    script = """if True:
        import pathlib, sys
        from tests.support.checks import Checks
        from tray.sources import advisories, portage
        from tray.systems import host
        root, url, folder = map(pathlib.Path, sys.argv[1:])
        checks = Checks(advisories.AdvisorySource(root, [str(url)], folder))
        assert checks.hits() and checks.source.stamp() and host.fix_command(root, ["libssl3"])
        print(*sys.modules)"""
    arguments = [debian.root, debian.write("list.xz", lzma.compress(LIST)), home / "kept"]
    loaded = subprocess.check_output([sys.executable, "-c", script, *arguments], text=True).split()
    assert not {"univers", "pyexpat", "backports.zstd", "tray.systems.scanner"} & set(loaded)
