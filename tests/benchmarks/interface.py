"""Benchmarks that measure from inside the real tray, by way of `probe.py`."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import count

from tests.benchmarks.bench import feed_of_50
from tests.support.commands import run_installed
from tests.support.documents import bentoo, item
from tests.support.rig import write_config
from tests.support.server import Reply

_EFFECTS = ("hide", "silent", "info", "warning", "critical")


def probe(bench, *scenarios):
    bench.desktop().start_everything()
    for scenario in scenarios:
        _in_new_tray(bench, scenario)


def _in_new_tray(bench, scenario):
    with (bench.home / "tray.log").open("w+") as log:
        command = [sys.executable, "-m", "tests.benchmarks.probe", scenario]
        result = subprocess.run(command, stderr=log, timeout=3000)
        log.seek(0)
        errors = [line for line in log if " INFO " not in line]
    assert (result.returncode, errors) == (0, [])


def stall(bench):
    write_config(bench.paths, *bench.feeds(100, latency=0.05))
    probe(bench, "stall")


def large_store(bench):
    feeds = []
    for n in range(50):
        head, _, tail = feed_of_50("empty").partition(b"<item>")
        pages = (feed_of_50(f"feed{n}", first) for first in range(0, 1000, 50))
        items = (page[page.index(b"<item>") : page.index(b"</channel>")] for page in pages)
        path = bench.home / f"{n}.xml"
        path.write_bytes(head + b"".join(items) + tail[tail.index(b"</channel>") :])
        feeds.append({"name": f"feed{n}", "url": str(path)})
    rules = [
        {"title": [f"entry {n * 17}"], "text": ["remote*"], "then": _EFFECTS[n % len(_EFFECTS)]}
        for n in range(50)
    ]
    write_config(bench.paths, *feeds, rule=rules)
    assert run_installed("check").returncode == 0
    with closing(sqlite3.connect(bench.paths.state)) as store, store:
        store.execute("UPDATE notices SET read = 0, announced = revision")  # the costliest state
    probe(bench, *["first_opening"] * 6, "large_store")


def soak(bench):
    """Each check replaces the one unread notice, so each rebuilds the menu."""
    numbers = count()

    def reply(handler):
        Reply(200, bentoo(item(str(next(numbers)), "security")))(handler)

    write_config(bench.paths, bench.server().serve(reply))
    probe(bench, "soak")
