import os
from contextlib import closing

import pytest
from shiboken6 import delete

from tests.support.rig import write_config
from tests.support.services import NotificationServer
from tray.desktop import instance
from tray.desktop.bus import Bus
from tray.store.store import Store
from tray.ui.controller import Controller
from tray.ui.notices.window import MainWindow
from tray.ui.tray_icon import TrayIcon
from tray.ui.worker import Worker


class App:
    """The tray's real controller, worker thread and windows, in the test's process."""

    def __init__(self, qtbot, paths, notifications):
        self.paths = paths
        self.notifications = notifications
        self._qtbot = qtbot
        self._bus = Bus(instance.connect())
        self.icon = TrayIcon(self._bus, has_watcher=False)
        self.controller = None

    def start(self, *feeds, configured=True, demo=None, **options):
        if configured:
            write_config(self.paths, *feeds, **options)
        self._worker = Worker()
        self._worker.start()
        self.controller = Controller(self._bus, self.icon, self._worker, demo)
        self.backend, self.windows = self.controller.backend, self.controller.windows
        self.until(lambda: self.overview.settings and not self.overview.checking)

    def restart(self):
        self._stop_controller()
        self.start(configured=False)

    def _stop_controller(self):
        if self.controller:
            self.controller.stop()
            self._worker.stop()
            self._worker.wait()
            for each in (self.controller, self._worker, self._worker.mailbox):
                delete(each)

    def stop(self):
        self._stop_controller()
        self._bus.close()
        delete(self._bus)

    def until(self, probe):
        self._qtbot.waitUntil(lambda: bool(probe()), timeout=20_000)
        return probe()

    def window(self, kind):
        return self.until(lambda: self.windows.open.get(kind))

    def menu(self):
        """With the submenu's items after its own."""
        top = self.icon._menu.actions()
        actions = (
            a for each in top for a in (each, *(each.menu().actions() if each.menu() else ()))
        )
        return {action.text(): action for action in actions if action.text()}

    def announced(self, count):
        """Waits until the tray knows of that many notifications, and so would act on a click."""
        self.until(lambda: len(self.notifications.shown) >= count)
        self.until(lambda: not self.stored(lambda store: store.notices.unannounced()))
        return self.notifications.shown

    def stored(self, query):
        with closing(Store(self.paths.state)) as store:
            return query(store)

    def choose(self, label):
        self.until(lambda: self.menu().get(label)).trigger()

    @property
    def overview(self):
        return self.backend.overview


@pytest.fixture
def app(qtbot, desktop, paths):
    with NotificationServer() as notifications:
        made = App(qtbot, paths, notifications)
        yield made
        made.stop()


@pytest.fixture
def browser(home, monkeypatch):
    """An xdg-open that notes its link and token, and fails for a link that ends in "broken"."""
    opener, log = home / "bin/xdg-open", home / "opened"
    opener.parent.mkdir()
    opener.write_text(
        f'#!/bin/sh\necho "$1 $XDG_ACTIVATION_TOKEN" >> {log}\n[ "${{1%broken}}" = "$1" ]\n'
    )
    opener.chmod(0o755)
    log.touch()
    monkeypatch.setenv("PATH", f"{opener.parent}:{os.environ['PATH']}")
    return lambda: log.read_text().split()


@pytest.fixture
def pages(monkeypatch):
    """The pages that the notices window has been asked for, which it still shows."""
    asked = []

    def note(name):
        show = getattr(MainWindow, name)
        monkeypatch.setattr(
            MainWindow, name, lambda self, *a: (asked.append((name, *a)), show(self, *a))
        )

    for name in ("show_machine", "show_health", "show_unread", "show_notice"):
        note(name)
    return asked
