"""Feeds that are large, and feeds that are built to cost too much."""

import sys
import time
import tracemalloc
from contextlib import suppress

from tests.benchmarks.bench import feed_of_50, prose, report, timed
from tests.support.documents import json_feed, rss
from tray.base.errors import UnreadableError
from tray.formats.identity import distinct
from tray.formats.parse import parse_feed

MIB = 2**20
_XML_UNITS = (
    *("<a ", "<a b='", "&", "&nbsp;", "<!--", "<![", "<?", "</a>", "<br>", "<!x>", '<a b="<" '),
    *("<b/>", "<p><i></p>", "&#27;["),
)
_HTML_UNITS = (
    *("<div>", "<a ", '<a b="', "<script", "<script>", "<!--", "&a", "\n", "<li>", "\n ", "<T>"),
    *("<pre> ", "CVE-2026-1234 ", "Jul 9, 06:01 UTC<br>Update - <p>"),
)


def _xml(inner, prolog=""):
    return f"{prolog}<rss><channel><item>{inner}</item></channel></rss>".encode()


def _bodies(size):
    def filled(unit):
        return unit * (size // len(unit))

    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(20))
    yield "nested entities", _xml("&e20;", f'<!DOCTYPE r [<!ENTITY e0 "ha">{laughs}]>')
    yield "wide entity", _xml("&a;" * (size // 7), f'<!DOCTYPE r [<!ENTITY a "{filled("x")}">]>')
    yield "deep XML", _xml("<a>" * (size // 7) + "</a>" * (size // 7))
    yield "deep JSON", filled("[").encode()
    yield "blank prolog", _xml("", "<?xml version='1.0'?>" + filled("\n"))
    yield "many encodings", _xml("", "<?xml version='1.0' " + filled('encoding="a" ') + "?>")
    yield "undeclared encoding", _xml(f"<title>{filled('a~')}</title>").replace(b"~", b"\xe9")
    yield "long author", _xml(f"<title>t</title><author>{filled('a')}</author>")
    yield "many attributes", _xml("<a " + " ".join(f'a{n}=""' for n in range(size // 10)) + "/>")
    yield "many entries", _xml(filled("<title>t</title></item><item>"))
    yield "text before the feed", _xml("", filled("<b>Warning</b><rs"))
    base = f"<feed xml:base='https://x.example{'/a' * 240}'>"
    yield "long base", f"{base}{filled('<entry><link>a</link></entry>')}</feed>".encode()
    for field in ("title", "link", "guid", "description", "pubDate"):
        yield f"unbroken {field}", _xml(f"<summary>s</summary><{field}>{filled('a')}</{field}>")
    for unit in ("&amp;a", "&amp;sid=1", ";jsessionid"):
        yield f"guid of {unit}", _xml(f"<title>t</title><guid>https://x/?{filled(unit)}</guid>")
    for unit in _XML_UNITS:
        yield f"XML of {unit}", _xml(f"<description>{filled(unit)}</description>")
    for unit in _HTML_UNITS:
        yield f"HTML of {unit!r}", json_feed({"id": "1", "content_html": filled(unit)})
    for unit in ("<a href=feed>", "<base href=a/>", "<link ", "<!--"):
        yield f"page of {unit}", f"<html>{filled(unit)}".encode()
    for unit in ("<a ", "a=", '="', "='>", " a"):
        yield f"one tag of {unit!r}", _xml(f"<br><b {filled(unit)}>")
    for unit in ("<!ENTITY a '", "<!--", "<!"):
        yield f"prolog of {unit}", _xml("&a;", filled(unit))


def hostile_feeds(bench):
    """A growth of about 4 is linear, and 16 is quadratic."""
    parse_feed(rss("loads the parser"), "https://x.example/")
    costs = []
    for (name, body), (_, quarter) in zip(_bodies(MIB), _bodies(MIB // 4), strict=True):
        seconds, before = _seconds(body), _seconds(quarter)
        tracemalloc.start()
        _parse(body)
        costs.append((seconds, tracemalloc.get_traced_memory()[1] / MIB))
        tracemalloc.stop()
        report(name, f"{seconds:.2f} s, {costs[-1][1]:.0f} MiB, growth {seconds / before:.1f}")
    report("worst", f"{max(c[0] for c in costs):.2f} s, {max(c[1] for c in costs):.0f} MiB")


def large_feed(bench):
    """A whole `fetch`, from start to exit, beside feedparser's parse alone. The best of three."""
    import feedparser

    path = bench.home / "large.rss"
    path.write_bytes(rss(*map(_entry, range(20_000))))
    command = (sys.executable, "-m", "tray", "fetch", path, "--max-size", "16MiB", "--json")
    ours, theirs = [], []
    for _ in range(3):
        ours.append(timed(*command))
        began = time.perf_counter()
        feedparser.parse(path.read_bytes(), sanitize_html=False, resolve_relative_uris=False)
        theirs.append(time.perf_counter() - began)
    seconds, peak = min(ours)
    report("fetch --json of 20,000 entries", f"{seconds:.2f} s, {peak:.0f} MiB")
    report("feedparser's bare parse", f"{min(theirs):.2f} s")
    report("ratio", f"{seconds / min(theirs):.2f}x")
    small_feeds = [feed_of_50(f"feed{n}") for n in range(100)]
    report("reading 100 feeds of 50 entries", f"{sum(map(_seconds, small_feeds)):.2f} s")


def _entry(n):
    return {
        "guid": f"entry-{n}",
        "title": f"Entry {n}",
        "link": f"https://news.example/{n}",
        "pubDate": f"Tue, {n % 28 + 1:02} Sep 2026 10:{n % 60:02}:00 GMT",
        "description": f"<p>{prose(n)}</p>",
    }


def _seconds(body):
    began = time.process_time()
    _parse(body)
    return time.process_time() - began


def _parse(body):
    with suppress(UnreadableError):
        distinct(parse_feed(body, "https://x.example/").notices, by_guid=False)
