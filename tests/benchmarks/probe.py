"""Starts the real tray with a scenario running on its GUI thread.

A scenario is a generator: it yields a condition, and goes on once that holds.
"""

import os
import sys
import time
import traceback
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication
from shiboken6 import getAllValidWrappers

from tests.benchmarks.bench import report, resident_mib
from tray.base.files import write_atomically
from tray.service import scheduler
from tray.store.records import NoticeOrder
from tray.ui import app
from tray.ui.launch import run_tray
from tray.ui.machine.tree import Column


def settled(backend):
    overview = backend.overview
    return overview.feeds and not overview.checking and overview.health == "ok"


def timed(what, act, is_done, is_shown=lambda: True):
    """Reports how long it took, and the longest that the GUI thread was kept from its events.

    The most processor time that it used in one go tells our own work from a busy machine.
    Stalls count from the turn after the one in which a window `is_shown`.
    """
    began = last = time.perf_counter()
    used, busiest = time.thread_time(), 0
    longest, rounds_after = 0, 5  # painting comes a few rounds later
    act()
    while rounds_after:
        counts = is_shown()
        yield lambda: True
        now = time.perf_counter()
        if not counts:
            last, used = now, time.thread_time()
        longest, last = max(longest, now - last), now
        busiest, used = max(busiest, time.thread_time() - used), time.thread_time()
        rounds_after -= bool(is_done())
    figures = (round(seconds * 1000) for seconds in (last - began, longest, busiest))
    report(what, "{} ms, longest stall {} ms, busiest turn {} ms".format(*figures))


def stall(controller):
    yield from timed("checking 100 feeds", lambda: None, lambda: settled(controller.backend))


def first_opening(controller):
    yield lambda: settled(controller.backend)
    yield from rest()

    def opened():
        windows = controller.windows.open.values()
        return any(each.notices.notices and each.windowHandle().isExposed() for each in windows)

    show = controller.windows.show_notices
    yield from timed("first opening with 50,000 notices and 50 rules", show, opened)


def large_store(controller):
    yield from first_opening(controller)
    backend = controller.backend
    (window,) = controller.windows.open.values()
    page = window.notices

    def loaded():
        return not page.listing.loading

    def until_unread_changes(what, act):
        before = backend.overview.unread
        yield from timed(what, act, lambda: backend.overview.unread != before and loaded())

    for search in ("crafted", "entry 999 feed7", "zebra", ""):
        yield from timed(f"search {search!r}", partial(page.filters.search.setText, search), loaded)
    for order in (*list(NoticeOrder)[1:], NoticeOrder.DATE):
        yield from timed(f"sort by {order}", partial(page.columns.sort_by, order), loaded)
    for _ in range(8):
        page.list.scrollToBottom()
        yield loaded
    yield from timed("scrolling to the tenth page", page.list.scrollToBottom, loaded)
    yield from until_unread_changes("mark all as read", page.triage.all_read_button.click)
    yield from until_unread_changes("undo that", page.triage.undo_button.click)

    def change_a_rule():
        config = backend.paths.config
        write_atomically(config, config.read_bytes().replace(b'"entry 0"', b'"entry 1*"'))

    yield from until_unread_changes("applying a changed rule", change_a_rule)
    yield from timed("Feed health", window.show_health, lambda: True)


def machine_opening(controller, which="first"):
    yield lambda: controller.backend.overview.feeds and not controller.backend.overview.checking
    yield from rest()

    def opened():
        windows = controller.windows.open.values()
        return any(each.machine.list.rows and each.windowHandle().isExposed() for each in windows)

    def is_shown():
        return any(each.windowHandle().isExposed() for each in controller.windows.open.values())

    show = controller.windows.show_machine
    yield from timed(f"{which} opening of This machine", show, opened, is_shown)


def machine_page(controller):
    for which in ("first", "later", "later", "later"):
        controller.windows.close_all()
        yield lambda: not controller.windows.open
        yield from machine_opening(controller, which)
    (window,) = controller.windows.open.values()
    page, tree = window.machine, window.machine.list

    def is_filled():
        return tree.model().rowCount() == len(tree.rows)

    yield from timed("writing the other rows", lambda: None, is_filled)
    yield from timed("sort by package", partial(tree.sort_by, Column.PACKAGE), is_filled)
    yield from timed("selecting all", tree.selectAll, lambda: not page.fix.all_button.isHidden())
    search = partial(page.search.setText, "CVE-2026-10007")
    yield from timed("search for a CVE", search, lambda: len(tree.rows) == 1)


def rest():
    end = time.monotonic() + 1
    yield lambda: time.monotonic() > end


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
            yield lambda: windows.open
            (window,) = windows.open.values()
            yield lambda window=window: window.windowHandle().isExposed()
            if show == windows.show_notices:
                window.show_machine()
                yield lambda window=window: window.machine.machine and window.notices.notices
                window.show_health()
            window.close()
            yield lambda: not windows.open
        if round_number in (10, 100):
            yield from rest()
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
        scheduler.VIEW_SECONDS = 0.001  # or 5,000 checks would mostly be waiting
    app._Tray._take_control = with_scenario
    sys.exit(run_tray())


main(sys.argv[1])
