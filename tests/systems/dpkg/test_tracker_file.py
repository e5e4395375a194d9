import zlib

import pytest

from tests.support.distros import DebianRoot, tracker_file
from tray.errors import UnreadableError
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
        (b"SH?F", b"SX?F"),
        (b"foo,0,", b"foo,4,"),
        (b"foo,0,", b"foo,"),
        (b"CVE-2026-1000,,", b"<html>"),
        (b"absent,absent", b"absent"),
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
