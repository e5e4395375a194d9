from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.documents import json_feed
from tray.base.text import one_line
from tray.formats.dates import parse_date
from tray.formats.html import html_to_text
from tray.formats.parse import parse_feed


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<h1>A</h1>\n<p>b\n c<br/>d</p>", "A\n\nb c\nd"),
        ("<ul><li>a</li>\n<li><p>b</p></li></ul>", "• a\n• b"),
        ("<pre>a\n  b</pre>c", "a\n  b\n\nc"),
        ("<table><tr><td>a</td><td>b</td></tr><tr><td>c</td></tr></table>", "a b\nc"),
        ("a<script>x<y</script><style>p{}</style><!-- <p> -->b", "ab"),
        ('<a title="x > y" href=z>link</a> &amp; &copy; ?a&copy=1', "link & © ?a&copy=1"),
        ("<p>Vec<T> <1.2 <me@example.org></p>", "Vec<T> <1.2 <me@example.org>"),
        ("<p>XSS through <script> tags", "XSS through <script> tags"),
        ("<p>a <!-- b", "a <!-- b"),
        ("plain\n  text\n\nsecond", "plain text\n\nsecond"),
    ],
)
def test_html_becomes_readable_text(html, text):
    assert html_to_text(html) == text


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-12-05T14:30:00Z",
        "2026-12-05t16:30:00.123+02:00",
        "2026-12-05 14:30",
        "2026/12/05 14:30:00 UTC",
        "20261205T143000Z",
        "Sat, 05 Dec 2026 09:30:00 EST",
        "sat, 5 december 26 15:30 +01:00",
        "Sa, 05 Dec 2026 15:30:00 +0100 (CET)",
        "December 5th, 2026 at 2:30 PM",
        "5.12.2026 15:30 CET",
        "Sat, 05 Dec 2026 14:30:00 GMT",
        "Sat, 05 Dec 2026 09:00:00 -0530",
        "Sun, 06 Dec 2026 00:30:00 AEST",
        "Sun, 06 Dec 2026 00:00:00 ACST",
        "Sat Dec  5 14:30:00 2026",
        "Sat Dec 5 15:30:00 CET 2026",
        "Sat Dec 05 2026 15:30:00 GMT+0100 (Central European Standard Time)",
        "Saturday the 5th of December 2026 at 14:30",
    ],
)
def test_date_spellings(spelling):
    assert parse_date(spelling) == datetime(2026, 12, 5, 14, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "unclear", ["05/12/2026", "soon", "2026-13-01", "0001-01-01T00:00:00Z", "5 Dec 2026 10:00 IST"]
)
def test_an_unclear_date_is_not_guessed(unclear):
    assert parse_date(unclear) is None


@given(st.lists(st.sampled_from(["a ", "b" * 60, "c" * 97, "\n", "\n\n", " ", "\t"]), min_size=6))
def test_a_summary_is_the_text_on_one_line(pieces):
    text = "".join(["x", *pieces])
    (notice,) = parse_feed(json_feed({"content_text": text}), "https://x.example/").notices
    assert notice.summary == one_line(text)
