"""What stays cheap at ten times the size."""

import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from tests.benchmarks.bench import feed_of_50, report, timed
from tests.support.commands import COMMAND, run_installed, run_json
from tests.support.rig import write_config
from tests.support.server import Reply
from tests.support.services import NotificationServer
from tests.support.waiting import eventually

_CHECKS = 31


def _pages(name, first, count):
    head, _, tail = feed_of_50(name).partition(b"<item>")
    pages = (feed_of_50(name, start) for start in range(first, first + count, 50))
    items = (page[page.index(b"<item>") : page.index(b"</channel>")] for page in pages)
    return head + b"".join(items) + tail[tail.index(b"</channel>") :]


def _fill(bench, count):
    """One feed that has had `count` entries, all but the first 5,000 of them unread."""
    bench.forget_all()
    path = bench.home / "feed.xml"
    write_config(bench.paths, {"name": "test", "url": str(path), "max_size": "16MiB"})
    for first in range(0, count, 5000):
        path.write_bytes(_pages("test", first, 5000))
        assert run_installed("check").returncode == 0
    return path


def check_with_many_stored(bench):
    seconds = []
    for count in (5000, 50_000):
        path, runs = _fill(bench, count), []
        for step in range(8):  # each brings one new entry; the first also lets the old ones go
            path.write_bytes(feed_of_50("test", count - 49 + step))
            runs.append(timed(COMMAND, "check")[0])
        seconds.append(median(runs[1:]))
    few, many = seconds
    report("one check, 50,000 stored over 5,000", f"{many:.2f} s / {few:.2f} s = {many / few:.2f}x")


def long_list(bench):
    _fill(bench, 200_000)
    seconds, peak = timed(COMMAND, "list", "--all", "--json")
    report("list --all --json, 200,000 notices", f"{seconds:.1f} s, peak {peak:.0f} MiB")


def tray_check_with_many_feeds(bench):
    """From the moment that one feed is due, to its new entry in a notification and the menu."""
    feeds, desktop, milliseconds = bench.feeds(1000), bench.desktop(), []
    for count in (100, 1000):
        bench.forget_all()
        write_config(bench.paths, *feeds[:count])
        _serve_from(bench, 0)
        run_installed("check")
        _serve_from(bench, 1)
        _schedule_one_a_second(bench)
        with NotificationServer() as notifications:

            def shown(notifications=notifications):
                return sum("feed" in each["title"] for each in notifications.shown)

            tray, readings = desktop.start_tray(), []
            for wanted in (1, _CHECKS):  # the first has loaded the libraries
                eventually(lambda wanted=wanted: shown() >= wanted, timeout=120)
                time.sleep(0.5)
                readings.append(_cpu_seconds(tray.pid))
            assert shown() == run_json("status", run=run_installed)["unread"] == _CHECKS
        milliseconds.append((readings[1] - readings[0]) / (_CHECKS - 1) * 1000)
        desktop.stop(tray)
    few, many = milliseconds
    figure = f"{many:.0f} ms / {few:.0f} ms = {many / few:.2f}x"
    report("the tray's CPU for one check, 1,000 feeds over 100", figure)


def _serve_from(bench, first):
    for n in range(_CHECKS):
        bench.servers[n % 20].serve(Reply(200, feed_of_50(f"feed{n}", first)), path=f"/{n}")


def _schedule_one_a_second(bench):
    times = [(time.time() + 5 + n, f"feed{n}") for n in range(_CHECKS)]
    with closing(sqlite3.connect(bench.paths.state)) as store, store:
        store.executemany("UPDATE feeds SET next_check = ? WHERE name = ?", times)


def _cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
