"""Start-up time, and the cost of doing nothing, beside a bare PySide6 tray."""

import sys
import time
from pathlib import Path
from statistics import median

from tests.benchmarks.bench import feed_of_50, kib_read_from_disk, report, resident_mib, wake_ups
from tests.benchmarks.gentoo import system_root
from tests.support.commands import COMMAND
from tests.support.desktop import TrayItem
from tests.support.documents import bentoo, item
from tests.support.rig import write_config
from tests.support.services import BareWatcher
from tests.support.waiting import eventually

BARE = (sys.executable, str(Path(__file__).with_name("bare_tray.py")))


def start(bench):
    """Until the icon has registered and handed over its pixels."""
    desktop = bench.desktop()
    desktop.start_x()
    write_config(bench.paths, bench.server().serve(bentoo(item("a"))))
    seconds = {BARE: [], (COMMAND,): []}
    with BareWatcher() as watcher:
        for command in [*seconds] * 21:
            began = time.perf_counter()
            process = desktop.start(*command)
            eventually(lambda: watcher.registered, pause=lambda _: time.sleep(0.001))
            TrayItem(desktop, watcher.registered.pop()).pixels(22)
            seconds[command].append(time.perf_counter() - began)
            desktop.stop(process)
    bare, ours = map(median, seconds.values())
    report("start to icon, median of 21", f"{ours:.3f} s / {bare:.3f} s = {ours / bare:.2f}x")


def idle(bench):
    desktop, server = bench.desktop(), bench.server()
    desktop.start_everything()
    notices = server.serve(bentoo(*(item(str(n)) for n in range(50))))
    cases = {
        "one Bentoo feed": (notices, {}),
        "one RSS feed": (server.serve(feed_of_50("a"), path="/rss"), {}),
        "Bentoo feed and all advisories": (notices, {"system_root": str(system_root(bench))}),
    }
    for name, (url, options) in cases.items():
        bench.forget_all()
        write_config(bench.paths, url, **options)
        tray, bare = desktop.start_tray(), desktop.start(*BARE)
        time.sleep(20)  # any later, and some kernels have paged out a part of each
        ours, floor = resident_mib(tray.pid), resident_mib(bare.pid)
        report(f"resident, {name}", f"{ours:.1f} MiB / {floor:.1f} MiB = {ours / floor:.2f}x")
        before, read = wake_ups(tray.pid), kib_read_from_disk(tray.pid)
        time.sleep(120)
        report("  wake-ups a minute, over two", (wake_ups(tray.pid) - before) / 2)
        report(
            "  KiB read from disk a minute; each wait counts above",
            (kib_read_from_disk(tray.pid) - read) / 2,
        )
        desktop.stop(tray)
        desktop.stop(bare)
