"""Starts the real tray with a scenario running on its GUI thread.

A scenario is a generator: it yields a condition, and goes on once that holds.
"""

import os
import sys
import time
import traceback
from statistics import median

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication
from shiboken6 import getAllValidWrappers

from tests.benchmarks.bench import report, resident_mib
from tray.ui import app, host
from tray.ui.launch import run_tray


def settled(backend):
    overview = backend.overview
    return overview.feeds and not overview.checking and overview.health == "ok"


def stall(controller):
    gaps, last = [], time.perf_counter()
    while not settled(controller.backend):
        yield lambda: True
        gaps.append(time.perf_counter() - last)
        last += gaps[-1]
    report("longest GUI stall while checking 100 feeds", f"{max(gaps) * 1000:.0f} ms")


def large_store(controller):
    yield lambda: settled(controller.backend)
    began = time.perf_counter()
    controller.windows.show_notices()
    (window,) = controller.windows.open.values()
    page = window.notices
    yield lambda: page.notices and window.windowHandle().isExposed()
    window.repaint()
    report("first opening with 50,000 notices", f"{(time.perf_counter() - began) * 1000:.0f} ms")
    for search in ("crafted", "entry 999 feed7", "zebra", "street"):
        seconds = []
        for _ in range(5):
            page.search.clear()
            yield lambda: not page.loading
            began = time.perf_counter()
            page.search.setText(search)
            yield lambda: not page.loading
            window.repaint()
            seconds.append(time.perf_counter() - began)
        report(f"search {search!r}, {len(page.notices)} shown", f"{median(seconds) * 1000:.0f} ms")


def soak(controller):
    backend, windows = controller.backend, controller.windows
    yield lambda: settled(backend)
    for round_number in range(1, 101):
        for _ in range(50):
            before = backend.overview.newest
            backend.check_now()
            yield lambda before=before: settled(backend) and backend.overview.newest != before
        for show in (windows.show_notices, windows.show_settings, windows.show_add_feed):
            show()
            (window,) = windows.open.values()
            yield lambda window=window: window.windowHandle().isExposed()
            window.close()
            yield lambda: not windows.open
        if round_number in (10, 100):
            end = time.monotonic() + 1
            yield lambda end=end: time.monotonic() > end
            objects = sum(isinstance(wrapper, QObject) for wrapper in getAllValidWrappers())
            children = len(controller.parent().parent().findChildren(QObject))
            counts = (len(os.listdir(f"/proc/self/{kind}")) for kind in ("fd", "task"))
            report(
                f"after {round_number * 50} checks, {round_number} openings",
                "{:.1f} MiB, {} descriptors, {} threads, ".format(resident_mib("self"), *counts)
                + f"{objects} wrapped and {children} owned QObjects, "
                + f"{len(QApplication.allWidgets())} widgets",
            )


def drive(scenario, parent):
    condition = None

    def step():
        nonlocal condition
        try:
            if condition is None or condition():
                condition = next(scenario)
        except StopIteration:
            QApplication.exit(0)
        except Exception:  # noqa: BLE001
            traceback.print_exc()
            QApplication.exit(1)

    timer = QTimer(parent, interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(step)
    timer.start()


def main(name):
    take_control = app._Tray._take_control

    def with_scenario(tray):
        take_control(tray)
        drive(globals()[name](tray._controller), tray)

    if name == "soak":
        host._VIEW_MS = 1  # or 5,000 checks would mostly be waiting
    app._Tray._take_control = with_scenario
    sys.exit(run_tray())


main(sys.argv[1])
