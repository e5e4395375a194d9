"""Lists of feeds: OPML files, and the links on a web page."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tray.base.errors import UnreadableError
from tray.formats.discovery import WebPageError
from tray.formats.opml import Outline, read_opml, write_opml
from tray.formats.parse import parse_feed


def test_folders_become_groups_and_a_comment_takes_its_children_along():
    opml = b"""<opml><body><outline text="Work"><outline title="R&D">
        <outline text="a" xmlUrl="https://a"/></outline><outline text="Empty"/>
        <outline text="Old" isComment="TRUE"><outline text="b" xmlUrl="https://b"/></outline>
        </outline><outline text="c" isComment="false" XMLURL="https://c"/></body></opml>"""
    assert read_opml(opml) == [Outline("a", "https://a", "Work/R&D"), Outline("c", "https://c")]


@given(st.lists(st.text("ab/ <é", max_size=6).map(lambda text: " ".join(text.split()))))
def test_groups_survive_writing_and_reading(groups):
    outlines = [Outline(f"t{n}", f"https://x/?a&{n}", group) for n, group in enumerate(groups)]
    assert sorted(read_opml(write_opml(outlines))) == sorted(outlines)


def test_feeds_of_one_group_share_a_folder():
    written = write_opml([Outline("a", "https://a", "Work/CI"), Outline("b", "https://b", "Work")])
    assert written.count(b'text="Work"') == written.count(b'text="CI"') == 1


def test_damaged_opml_names_the_line():
    with pytest.raises(UnreadableError, match="near line 4"):
        read_opml(b"<?xml version='1.0'?>\r\n<opml>\r\n<body>\r\n</opml>")


def feeds_on(html):
    with pytest.raises(WebPageError) as caught:
        parse_feed(f"<!doctype html><html>{html}".encode(), "https://site.example/blog/")
    return [feed.removeprefix("https://site.example") for feed in caught.value.feeds]


def test_advertised_feeds_come_first_then_comments_then_links():
    assert feeds_on(
        """<a href="/index.xml">Follow</a> <a href="/follow">RSS</a> <a href="/feedback">Write</a>
        <a href="/sitemap.xml">Map</a> <a href="javascript:go()">RSS</a> <a href="feed/">Again</a>
        <link rel=alternate type=application/rss+xml title="Comments Feed" href="/c">
        <link rel="alternate" type="application/json" href="/api">
        <link rel="alternate" type="text/xml+oembed" href="/embed">
        <!-- <link rel="alternate" type="application/rss+xml" href="/old"> -->
        <LINK REL="Alternate" TYPE="application/atom+xml" HREF="feed/">
        <link rel="alternate" type="application/feed+json" href="/f?a=1&amp;b=2">"""
    ) == ["/blog/feed/", "/f?a=1&b=2", "/c", "/index.xml", "/follow"]


def test_at_most_ten_feeds_are_offered_and_the_pages_base_counts():
    links = "".join(f'<a href="{n}.rss">x</a>' for n in range(30))
    assert feeds_on(f'<base href="/b/">{links}') == [f"/b/{n}.rss" for n in range(10)]
