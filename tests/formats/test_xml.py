"""The mappings of RSS, RDF and Atom, and XML that is not well-formed."""

from contextlib import suppress

import feedparser
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.documents import rss
from tray.base.errors import UnreadableError
from tray.formats.parse import parse_feed

URL = "https://site.example/feed"
DC = "http://purl.org/dc/elements/1.1/"


def in_rss(inner):
    return f"<rss><channel><item>{inner}</item><item><title>Last</title></item></channel></rss>"


def in_atom(inner):
    return f"<feed><entry>{inner}</entry><entry><title>Last</title></entry></feed>"


def first_of_two(text):
    first, last = parse_feed(text.encode(), URL).notices
    assert last.title == "Last"
    return first


@pytest.mark.parametrize(
    ("text", "title"),
    [
        (in_rss("<title>A &lt;b>bold&lt;/b> move</title>"), "A bold move"),
        (in_rss("<title>Q&amp;amp;A</title>"), "Q&A"),
        (in_rss("<title>&lt;script>1&lt;/script> runs</title>"), "<script>1</script> runs"),
        (in_rss("<title>It&#146;s &#27;[1mout&#x1b;[0m</title>"), "It’s out"),
        (in_rss("<TITLE>Loud</TITLE>"), "Loud"),
        (in_rss("<title> </title><dc:title>Undeclared</dc:title>"), "Undeclared"),
        (in_rss(f'<d:title xmlns:d="{DC}">Renamed</d:title>'), "Renamed"),
        (in_rss("<media:title>Photo</media:title><title>Own</title>"), "Own"),
        (in_atom("<title>&lt;b>text&lt;/b></title>"), "<b>text</b>"),
        (in_atom('<title type="html">&lt;b>html&lt;/b></title>'), "html"),
        (in_atom('<title type="xhtml"><div>a <i>&lt;b></i></div></title>'), "a <b>"),
        (in_atom('<title mode="base64">T2xk</title>'), "Old"),
        (in_atom("<source><title>Origin</title></source><title>Own</title>"), "Own"),
        (in_atom("<title>Own</title>").replace("<", "<a:").replace("<a:/", "</a:"), "Own"),
    ],
)
def test_titles(text, title):
    assert first_of_two(text).title == title


@pytest.mark.parametrize(
    ("inner", "text"),
    [
        ("<description>a</description><content:encoded>b</content:encoded>", "b"),
        ("<media:group><media:description>Video</media:description></media:group>", "Video"),
        ("<description>a <b>b</b> &lt;i>c&lt;/i></description>", "a b c"),
        ("<description><ul><li>a<li>b</ul>c</description>", "• a\n• b\n\nc"),
        ("<description><a href=x?a&b download>a</A><IMG SRC=y></description>", "a"),
        ("<description><b><i>a</b></i> b</p></description>", "a b"),
        ("<description>Vec<T> by <me@example.org></description>", "Vec<T> by <me@example.org>"),
        ("<description>the <item> element</description>", "the <item> element"),
        ("<description>a ]]> b</description>", "a ]]> b"),
        ("<description><![CDATA[<p>a</p>]]><br>b</description>", "a\n\nb"),
        ("<description>a<!-- b -- c --></description>", "a"),
        ("<category>open<description>a</description>", "a"),
        ("<description>" + "a<br>" * 300 + "</description>", "\n".join("a" * 300)),
    ],
)
def test_text_is_read_and_costs_no_other_field(inner, text):
    notice = first_of_two(in_rss(f"{inner}<title>T</title><link>/t</link>"))
    assert (notice.text, notice.title, notice.url) == (text, "T", "https://site.example/t")


@pytest.mark.parametrize("missing", ["</item>", "</title>", "</guid>", "</link>", "</channel>"])
def test_a_missing_closing_tag_changes_nothing_but_warns(missing):
    document = parse_feed(rss("a", "b").replace(missing.encode(), b""), URL)
    assert document.notices == parse_feed(rss("a", "b"), URL).notices
    assert [warning.code for warning in document.warnings] == ["xml-read-leniently"]


def test_entries_that_are_never_closed_do_not_count_as_nesting():
    body = rss(*map(str, range(300))).replace(b"</item>", b"")
    assert len(parse_feed(body, URL).notices) == 300


def test_entries_that_a_slip_hides_are_an_error_and_not_a_miss():
    body = rss("a", "b", "c").replace(b">a</title>", b"><![CDATA[</title>")
    with pytest.raises(UnreadableError, match="only 2 of 3 entries"):
        parse_feed(body.replace(b"/b</link>", b"]]></link>"), URL)


@pytest.mark.parametrize(
    "text",
    [
        "<html><body><textarea><?xml version='1.0'?><rss><channel/></rss>",
        "<error><feed>unknown</feed></error>",
    ],
)
def test_a_document_that_only_quotes_a_feed_is_not_one(text):
    with pytest.raises(UnreadableError, match="not a feed"):
        parse_feed(text.encode(), URL)


WORDS = st.text("abcé日 <>'\"", min_size=1).map(lambda text: " ".join(f"x{text}x".split()))


@given(st.lists(st.tuples(WORDS, WORDS, st.integers(0)), max_size=4))
def test_a_plain_feed_reads_as_feedparser_reads_it(entries):
    body = rss(*({"guid": g, "title": t, "link": f"{URL}?a&n={n}"} for g, t, n in entries))
    theirs = feedparser.parse(body, sanitize_html=False).entries
    ours = parse_feed(body, URL).notices
    assert [(n.guid, n.title, n.url) for n in ours] == [(e.id, e.title, e.link) for e in theirs]


SLIPS = st.sampled_from(
    [
        *("<", ">", "&", "&x;", "&#0;", "]]>", "<br>", "<p>", "</p>", "<a href=x>", "<1>", "<é>"),
        *("<b a='1' a='2'>", '<b a="<">', "<b a=\"'>", "<title>", "<link>", "<item>", "</b c>"),
        *("<?php ?>", "<?xml?>", "<!DOCTYPE html>", "<x:y>", "\x1b", "<![CDATA[<]]>", "<!---->"),
    ]
)


@settings(max_examples=300)
@given(st.lists(SLIPS, max_size=6))
def test_no_slip_in_one_text_costs_an_entry(slips):
    body = in_rss(f"<guid>1</guid><title>T</title><description>{' '.join(slips)}</description>")
    notice = first_of_two(body)
    assert (notice.guid, notice.title) == ("1", "T")


@settings(max_examples=300)
@given(st.randoms(use_true_random=False))
def test_shuffled_and_dropped_tags_give_a_document_or_a_clean_error(random):
    pieces = rss("a", {"description": "<p>b</p>", "pubDate": "1 May 2026"}).split(b"<")
    for _ in range(random.randint(1, 5)):
        piece = pieces.pop(random.randrange(2, len(pieces) - 1))
        for _ in range(random.randint(0, 2)):
            pieces.insert(random.randrange(2, len(pieces)), piece)
    with suppress(UnreadableError):
        document = parse_feed(b"<".join(pieces), URL)
        assert all(notice.title for notice in document.notices)
        assert all(str(warning) != warning.code for warning in document.warnings)


@pytest.mark.parametrize("cut", ["<![CDATA[Cut he</description>", "<![CDATA[Cut he"])
def test_a_field_cut_before_its_section_ends_does_not_swallow_the_next_entry(cut):
    whole = "<![CDATA[Whole]]></description>"
    items = "".join(
        f"<item><title>{n}</title><description>{d}</item>" for n, d in enumerate((cut, cut, whole))
    )
    document = parse_feed(f"<rss><channel>{items}</channel></rss>".encode(), "")
    assert [notice.text for notice in document.notices] == ["Cut he", "Cut he", "Whole"]
    assert [warning.code for warning in document.warnings] == ["xml-read-leniently"]
