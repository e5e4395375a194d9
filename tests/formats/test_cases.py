"""The files in cases/, each of which stands for a kind of slip that publishers make."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from tray.formats.fingerprints import StoredFingerprint, fingerprint_of
from tray.formats.identity import match
from tray.formats.opml import Outline, read_opml
from tray.formats.parse import parse_feed

CASES = Path(__file__).parent / "cases"


def read(name):
    return parse_feed((CASES / name).read_bytes(), "https://site.example/feed")


@pytest.mark.parametrize(
    ("name", "field", "values"),
    [
        ("one-bad-byte.rss", "title", ["Update — “urgent” for € users", "Second"]),
        ("one-bad-byte.rss", "text", ["", "Cut in the middle of a lette\ufffd"]),
        ("spaced-declaration.rss", "title", ["Обновление"]),
        ("nested-titles.rss", "title", ["Kernel update", "Mirror outage"]),
        ("nested-titles.rss", "text", ["Reboot soon.", ""]),
        ("media-caption.rss", "text", ["Upgrade to 2.4.1."]),
        ("terminal-colours.rss", "title", ["Build passed"]),
        ("dates.rss", "published", [datetime(2026, 7, 14, 12, tzinfo=UTC)] * 4),
        ("links.atom", "text", ["", "", "", "", "A chart."]),
        (
            "links.atom",
            "url",
            [
                f"https://example.org/{end}"
                for end in ("a/one", "feed/two", "three", "four", "five")
            ],
        ),
    ],
)
def test_a_field_is_read_as_its_publisher_meant(name, field, values):
    document = read(name)
    assert [getattr(notice, field) for notice in document.notices] == values
    assert not document.warnings


def test_a_scripts_warning_before_the_feed_is_skipped_and_reported():
    document = read("warning-before-xml.rss")
    assert [notice.title for notice in document.notices] == ["Still a feed"]
    assert [warning.code for warning in document.warnings] == ["text-before-feed"]


@pytest.mark.parametrize("pair", ["session-ids", "guid-scheme"])
def test_noise_in_addresses_makes_nothing_new(pair):
    before, after = (list(map(fingerprint_of, read(f"{pair}-{n}.rss").notices)) for n in (1, 2))
    assert match(after, [StoredFingerprint(m, True) for m in before]) == {
        n: n for n in range(len(after))
    }


def test_opml_addresses_come_as_written_and_a_commented_one_is_left_out():
    assert read_opml((CASES / "http-addresses.opml").read_bytes()) == [
        Outline("Old address", "http://127.0.0.1/a.xml", "Work"),
        Outline("Feed scheme", "feed://127.0.0.1/b.xml", "Work"),
    ]
