"""Feeds that are built to cost too much."""

import time
import tracemalloc
from contextlib import suppress

from tests.benchmarks.bench import report
from tests.support.documents import json_feed, rss
from tray.errors import UnreadableError
from tray.formats.parse import parse_feed

MIB = 2**20


def _filled(unit):
    return unit * (MIB // len(unit))


def _xml(inner, prolog=""):
    return f"{prolog}<rss><channel><item>{inner}</item></channel></rss>".encode()


def _bodies():
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(20))
    yield "nested entities", _xml("&e20;", f'<!DOCTYPE r [<!ENTITY e0 "ha">{laughs}]>')
    yield "wide entity", _xml("&a;" * 150_000, f'<!DOCTYPE r [<!ENTITY a "{"x" * 500_000}">]>')
    yield "deep XML", _xml("<a>" * 140_000 + "</a>" * 140_000)
    yield "deep JSON", _filled("[").encode()
    yield "blank prolog", _xml("", "<?xml version='1.0'?>" + _filled("\n"))
    for unit in ("<a ", "<a b='", "&", "<!--", "<![", "<?", "</a>", "<br>", "<!x>", '<a b="<" '):
        yield f"XML of {unit}", _xml(f"<description>{_filled(unit)}</description>")
    for unit in (
        "<div>",
        "<a ",
        '<a b="',
        "<script",
        "<script>",
        "<!--",
        "&a",
        "\n",
        "<li>",
        "\n ",
    ):
        yield f"HTML of {unit!r}", json_feed({"id": "1", "content_html": _filled(unit)})


def hostile_feeds(bench):
    parse_feed(rss("loads the parser"), "https://x.example/")
    costs = []
    for name, body in _bodies():
        began = time.perf_counter()
        _parse(body)
        seconds = time.perf_counter() - began
        tracemalloc.start()
        _parse(body)
        costs.append((seconds, tracemalloc.get_traced_memory()[1] / MIB, name))
        tracemalloc.stop()
        report(name, f"{seconds:.2f} s, {costs[-1][1]:.0f} MiB")
    report("worst", f"{max(c[0] for c in costs):.2f} s, {max(c[1] for c in costs):.0f} MiB")


def _parse(body):
    with suppress(UnreadableError):
        parse_feed(body, "https://x.example/")
