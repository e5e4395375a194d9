import random
import re
import zlib

import pytest

from tests.support.debian_tracker import Tracker
from tests.support.distros import DebianRoot, stanza, tracker_file
from tray.base.errors import UnreadableError
from tray.systems.dpkg import tracker_file as reader

CVE = "CVE-2026-1000"
WHOLE = tracker_file(("foo", CVE, "SH?F", "3.0-1", "2.0-1+deb12u2"), others=3)


@pytest.fixture
def debian(home):
    made = DebianRoot(home / "root")
    made.install("libfoo1", "2.0-1+deb12u1", source="foo")
    return made


@pytest.mark.parametrize(
    ("flags", "unstable", "others", "fixed"),
    [
        ("S ?F", "3.0-1", "1.0-1+deb11u9 2.0-1+deb12u10 2.0-1+deb12u2", ["2.0-1+deb12u2"]),
        ("S ?F", "3.0-1", "2.0-1+deb12u1", []),
        ("S ?F", "3.0-1", "2.0-1~deb12u1", []),  # the machine is newer than the data
        ("S ?F", "3.0-1", "2.0-1", []),
        ("S ? ", "3.0-1", "1.0-1 1.0-1+deb11u9 2.0-1~bpo11+1", [None]),
        ("S ? ", "", "", [None]),
        ("S ? ", "2.0-1", "", []),
        ("S ?F", "2.0-2", "", ["2.0-2"]),
        ("SLRF", "", "2.1-1", ["2.1-1"]),
        ("S ? ", "undetermined", "", [None]),
        ("S ?F", "3.0-1", "undetermined", [None]),
        ("  ?F", "3.0-1", "2.0-1+deb12u2", ["2.0-1+deb12u2"]),
        ("S ?F", "3.0-1", "0 2.0-0.1 2.0-1+deb12u2", ["2.0-1+deb12u2"]),
        ("S ? ", "3.0-1", "2.0-0.1", [None]),
        ("S ?F", "3.0-1", "2.0-1+deb12u1~deb11u1 2.0-2", ["2.0-2"]),
        ("S ?F", "3.0-1", "2.5-1+deb13u1 2.5-1+deb13u1~deb12u1", ["2.5-1+deb13u1~deb12u1"]),
        ("S ?F", "", "2.5-1+deb13u1", [None]),
    ],
)
def test_what_a_row_means_for_the_installed_version(debian, rows, flags, unstable, others, fixed):
    found = rows(debian, tracker_file(("foo", CVE, flags, unstable, others)))
    assert [row.fixed for row in found] == fixed


def test_binary_rows_temporary_ids_and_urgencies_are_read(debian, scan):
    data = tracker_file(
        ("libfoo1", "TEMP-0000000-A1B2C3", "BH?F", "2.1-1", ""), ("foo", CVE, "B ?F", "2.1-1", "")
    )
    (notice,) = scan(debian, data).values()
    assert (notice.guid, notice.severity, notice.cves) == ("update:foo", "critical", ())
    assert [finding.cve for finding in scan.findings] == ["TEMP-0000000-A1B2C3"]


def test_it_reads_the_same_unpacked_saved_on_windows_or_in_small_pieces(debian, scan, monkeypatch):
    clean, plain = scan(debian, WHOLE), zlib.decompress(WHOLE)
    assert list(clean) == ["update:foo"]
    assert scan(debian, b"\xef\xbb\xbf" + plain.replace(b"\n", b"\r\n") + b"\r\n") == clean
    for size in range(12, 90):
        monkeypatch.setattr(reader, "_PIECE", size)
        assert scan(debian, plain) == clean


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"VERSION 1", b"VERSION 2"),
        (b"CVE-2026-", b"<html>"),
        (b"\n\nabsent,absent libabsent1\n", b"\n"),
    ],
)
def test_anything_else_is_refused(debian, scan, old, new):
    with pytest.raises(UnreadableError):
        scan(debian, zlib.compress(zlib.decompress(WHOLE).replace(old, new)))


def test_a_cut_file_is_refused_wherever_it_is_cut(debian, scan):
    for length in range(len(WHOLE)):
        with pytest.raises(UnreadableError):
            scan(debian, WHOLE[:length])


def test_an_endless_line_is_refused(debian, scan):
    with pytest.raises(UnreadableError, match="limit of 1 MiB"):
        scan(debian, zlib.compress(b"VERSION 1\n" + b"a" * 2**22))


def test_a_version_that_cannot_be_ordered_is_counted(debian, scan):
    scan(debian, tracker_file(("foo", CVE, "S ?F", "what?", "")))
    assert scan.unreadable == {CVE}


@pytest.mark.parametrize(
    ("old", "new", "unreadable"),
    [
        (b"foo,0,", b"foo,4,", {"foo"}),
        (b"foo,0,", b"foo,", {"foo"}),
        (b"CVE-2026-1000,,", b"???", {"foo"}),
        (b"foo,0,", b"other,x,\n,,\nother\nfoo,0,", set()),
        (b"absent,absent", b"absent", set()),
        (b"SH?F", b"SX!F", set()),
    ],
)
def test_an_odd_row_costs_that_row_and_counts_only_for_an_installed_package(
    debian, scan, old, new, unreadable
):
    debian.install("bar", "1-1")
    plain = zlib.decompress(WHOLE).replace(b"\nfoo,0,", b"\nbar,1,S ?F,2-1,\nfoo,0,")
    notices = scan(debian, plain.replace(old, new))
    assert (scan.unreadable, "update:bar" in notices) == (unreadable, True)
    assert ("update:foo" in notices) is not bool(unreadable)


@pytest.mark.parametrize(("offered", "fixed"), [("2.0-1+deb12u1", []), ("2.0-3", ["2.0-3"])])
def test_apts_lists_settle_whose_unmarked_version_it_is(debian, scan, offered, fixed):
    debian.offer("bookworm", {"libfoo1": offered})
    scan(debian, tracker_file(("foo", CVE, "S ?F", "3.0-1", "2.0-1 2.0-3")))
    assert [finding.fixed for finding in scan.findings] == fixed


def test_a_kernel_between_two_listed_versions_of_its_series_is_fixed(debian, scan):
    debian.install("linux-image-6.1.0-9-amd64", "6.1.135-1", source="linux-signed-amd64")
    scan(debian, tracker_file(("linux", CVE, "S ?F", "6.12.9-1", "5.10.9-1 6.1.129-1 6.1.140-1")))
    assert scan.findings == []


@pytest.mark.parametrize("seed", range(12))
def test_whatever_debians_generator_writes_no_missing_fix_reads_as_fixed(debian, scan, seed):
    tracker = Tracker(random.Random(seed))
    installed = tracker.installed_in("bookworm")
    for source, version in installed.items():
        debian.packages[source] = stanza(source, version)
    debian.save()
    scan(debian, tracker.file_for("bookworm"))
    found = {(f.source, f.cve): f.fixed for f in scan.findings}
    truth = tracker.flaws_of(installed, "bookworm")
    assert (scan.unreadable, len(truth) > 10) == (set(), True)
    assert {flaw: found.get(flaw) for flaw, fixed in truth.items() if fixed} == {
        flaw: fixed for flaw, fixed in truth.items() if fixed
    }
    assert not [fixed for fixed in found.values() if re.search("deb1[13]u.$", fixed or "")]
    # Only a release that was never affected can't be told from one with a fix still to install.
    false_alarms = {flaw for flaw, fixed in found.items() if fixed} - truth.keys()
    assert all(tracker.notes[flaw]["bookworm"].fixed == "0" for flaw in false_alarms)
