"""What is read out of titles and texts: CVE ids, incidents, versions and advisory ids."""

from xml.sax.saxutils import escape

import pytest

from tests.support.documents import rss
from tray.formats.parse import parse_feed
from tray.formats.titles import advisory_key, is_prerelease, short_title

URL = "https://site.example/feed"


def notice_of(**fields):
    return parse_feed(rss(fields), URL).notices[0]


def test_cves_come_once_each_in_upper_case():
    text = "<p>CVE-2026-1234, CVE‑2025‑1234567.</p> Not CVE-2026-12 or XCVE-2026-9999."
    notice = notice_of(title="Fix (cve-2026-1234)", description=text)
    assert notice.cves == ("CVE-2026-1234", "CVE-2025-1234567")


def test_every_cve_is_kept():
    text = " ".join(f"CVE-2026-{n}" for n in range(10_000, 12_000))
    assert len(notice_of(description=text).cves) == 2000


def updates(*labels, gap=""):
    return gap.join(
        f"<p>{gap}<small>Jul <var> 9</var>, <var>06:01</var> UTC</small><br>{gap}"
        f"<strong>{label}</strong> - The fault is not Resolved - yet.{gap}</p>"
        for label in labels
    )


@pytest.mark.parametrize(
    ("html", "state"),
    [
        *((updates(label), "open") for label in ("Investigating", "Identified", "Monitoring")),
        (updates("In progress", "Scheduled"), "open"),
        (updates("Verifying", "In progress"), "open"),
        (updates("Update", "Update", "Investigating", gap=" "), "open"),
        (updates("Investigating", "Resolved"), "open"),
        (updates("Resolved", "Investigating"), "resolved"),
        (updates("Update", "Resolved"), "resolved"),
        (updates("Completed", "In progress"), "resolved"),
        (updates("Update", "Scheduled"), "scheduled"),
        ("<p><b>THIS IS A SCHEDULED EVENT Jul 10</b></p>" + updates("Scheduled"), "scheduled"),
        (updates("Resolved").replace("UTC", "GMT+02:00"), "resolved"),
        ("<p><strong>Resolved</strong> - a crash at start.</p>", None),
        ("<p>Our status page said:</p>" + updates("Investigating"), None),
    ],
)
def test_the_newest_update_gives_an_incidents_state(html, state):
    atom = f'<feed><entry><content type="html">{escape(html)}</content></entry></feed>'
    assert parse_feed(atom.encode(), URL).notices[0].state == state
    assert notice_of(description=html).state == state


@pytest.mark.parametrize(
    "title",
    [
        *("v2.0.0-rc.1", "3.14.0a2", "6.19-rc3: mainline", "go1.26rc1", "Tool 2.0 RC1", "v5-beta"),
        *("Python 3.14.0 beta 2 is here", "1.0.0.dev3", "App 4.2 Beta", "v1.2.0 (pre-release)"),
        *("Beta v1.2.9", "alpha 1.0", "Beta", "Nightly build", "Foo nightly-2026-12-01"),
    ],
)
def test_prereleases(title):
    assert is_prerelease(title)


@pytest.mark.parametrize("title", ["DB 18 Beta 1 Released!", "DB 19rc1", "OS 44 Beta is here"])
def test_a_prerelease_needs_no_dot_in_its_version(title):
    assert is_prerelease(title)


@pytest.mark.parametrize(
    "title",
    [
        *("v3.1.0 Beta feedback fixes", "OpenSSL 1.1.1a", "2.0.0, the same as 2.0.0-rc.2"),
        *("1.2.3-1", "1.4-devtools fix", "2.1-prefix", "1.0.post1", ""),
        *("Beta testers, thank you: 2.0", "Nightly backups are quicker", "Alphabet 1.0"),
        *("Our 10 beta testers", "DB 18 Released!", "17.5 is out, and so is 18 Beta 1"),
    ],
)
def test_releases(title):
    assert not is_prerelease(title)


@pytest.mark.parametrize(
    ("title", "short"),
    [
        ("Release notes from ripgrep", "ripgrep"),
        ("Tags from linux", "linux"),
        ("GitHub Status - Incident History", "GitHub Status"),
        ("PyPI recent updates for requests", "requests"),
        ("Arch Linux: Recent news updates", "Arch Linux"),
        ("Example | RSS Feed", "Example"),
        ("Ubuntu security notices", "Ubuntu security notices"),
        ("RSS", "RSS"),
        ("", ""),
    ],
)
def test_a_feeds_title_loses_its_hosts_boilerplate(title, short):
    assert short_title(title) == short


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("DSA-5432 foo - security update", "DSA-5432-1"),
        ("DSA-5432-1", "DSA-5432-1"),
        ("DSA-5432-2 foo - regression update", "DSA-5432-2"),
        ("[SECURITY] [DLA 4001-1] foo security update", "DLA-4001-1"),
        ("USN-7845-1: Squid vulnerability", "USN-7845-1"),
        ("GLSA 202605-01: Foo: overflow", "GLSA-202605-01"),
        ("glsa-202605-01", "GLSA-202605-01"),
        ("202605-01", "GLSA-202605-01"),
        ("About DSA-5432-1", None),
        ("DSA-5432-1x", None),
        ("2026-05-01-news", None),
    ],
)
def test_an_advisory_has_one_key_however_it_is_spelt(text, key):
    assert advisory_key(text) == key
