"""Runs the service on the worker thread: its timers, file watches and notifications."""

import math
import os
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import partial

from jeepney.io.blocking import DBusConnection
from PySide6.QtCore import QFileSystemWatcher, QObject, Qt, QTimer, Signal

from tray.check.network import Network
from tray.check.status import Overview
from tray.desktop import keyring
from tray.desktop.bus import Bus
from tray.desktop.instance import SECRETS_NAME
from tray.desktop.notifications import DesktopNotifier
from tray.profile.paths import Paths
from tray.profile.profile import wall_clock
from tray.service.background import on_threads
from tray.service.service import Service
from tray.sources.rescan import scan_advisories_elsewhere
from tray.sources.web import Reader
from tray.ui.worker import Mailbox

# Timers stand still during suspend and know nothing of clock changes, so none is long: every
# tick reads the wall clock again.
TICK_SECONDS = 40
_VIEW_MS = 100
_FILE_SETTLE_MS = 200  # an editor may empty a file before it writes it
_GATHER_MS = 2000  # how long notices wait for those of other feeds, to share one summary


class ServiceHost(QObject):
    overview_changed = Signal(object)
    popup_activated = Signal(object, str, str)  # Popup, action, activation token

    def __init__(
        self, mailbox: Mailbox, connection: DBusConnection, paths: Paths, network: Network
    ) -> None:
        super().__init__(mailbox)
        self._paths = paths
        self._shown: tuple[Overview, date] | None = None
        self._bus = Bus(connection, self)
        self._reader = Reader(keyring.secret_of, partial(scan_advisories_elsewhere, paths))
        notifier = DesktopNotifier(self._bus)
        background = on_threads(lambda call: mailbox.post(partial(self._unless_stopped, call)))
        self.service = Service(paths, self._reader, notifier, background, self._changed, network)

        self._tick_timer = self._timer(TICK_SECONDS * 1000, self._tick)
        self._tick_timer.setSingleShot(False)
        self._tick_timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._view_timer = self._timer(_VIEW_MS, self._publish)
        self._gather_timer = self._timer(_GATHER_MS, self.service.announce)
        self._file_timer = self._timer(_FILE_SETTLE_MS, self._refresh)
        self._keyring_timer = self._timer(_FILE_SETTLE_MS, self._retry_private_feeds)

        self._files = QFileSystemWatcher(self)
        self._files.fileChanged.connect(lambda: _start_if_idle(self._file_timer))
        self._files.directoryChanged.connect(lambda: _start_if_idle(self._file_timer))
        on_screen = self.service.announcer.on_screen
        notifier.activated.connect(self._activated)
        notifier.closed.connect(lambda popup_id: on_screen.pop(popup_id, None))
        notifier.server_left.connect(lambda: on_screen.clear())
        notifier.server_appeared.connect(self._changed)
        self._bus.watch_name(SECRETS_NAME, lambda *_: self._keyring_timer.start())
        self._bus.subscribe(
            lambda _: self._keyring_timer.start(), path_namespace="/org/freedesktop/secrets"
        )

    def start(self) -> None:
        self._tick()

    def stop(self) -> None:
        for timer in self.findChildren(QTimer):
            timer.stop()
        self._reader.cancel.cancel()
        self.service.close()
        self._bus.close()
        self.deleteLater()

    def _unless_stopped(self, call: Callable[[], None]) -> None:
        """A fetch that quitting cancelled is no failure of its feed."""
        if not self._reader.cancel.cancelled:
            call()

    def _timer(self, milliseconds: int, fire: Callable[[], None]) -> QTimer:
        timer = QTimer(self, singleShot=True, interval=milliseconds)
        timer.timeout.connect(lambda: fire())
        return timer

    def _tick(self) -> None:
        self._tick_timer.start(TICK_SECONDS * 1000)
        self._watch_files()
        self.service.tick()
        self._publish()  # now, since waiting for the timer would be one more wake-up

    def _refresh(self) -> None:
        self._watch_files()
        self.service.refresh()

    def _retry_private_feeds(self) -> None:
        if self._shown and any(feed.needs_secret for feed in self._shown[0].feeds):
            self.service.retry(lambda state: state.needs_secret)

    def _changed(self) -> None:
        _start_if_idle(self._view_timer)

    def _publish(self) -> None:
        self._view_timer.stop()
        if self.service.busy:
            _start_if_idle(self._gather_timer)
        else:
            self._gather_timer.stop()
            self.service.announce()
        overview, now = self.service.overview(), wall_clock()
        self._watch_files()
        # The date is part of it because the status says "tomorrow" and "yesterday".
        if (shown := (overview, now.astimezone().date())) != self._shown:
            self._shown = shown
            self.overview_changed.emit(overview)
        deadlines = filter(None, (overview.paused_until, *(f.next_check for f in overview.feeds)))
        waits = [(deadline - now).total_seconds() for deadline in deadlines if deadline > now]
        if waits and min(waits) * 1000 < self._tick_timer.remainingTime():
            self._tick_timer.start(math.ceil(min(waits) * 1000) + 10)

    def _watch_files(self) -> None:
        """A watch ends when its file is replaced, and the folder's tells of a new one."""
        config = self._paths.config
        with suppress(OSError):
            config.parent.mkdir(parents=True, exist_ok=True)
        watched = {*self._files.files(), *self._files.directories()}
        for path in (config, config.parent, self._paths.state):
            if str(path) not in watched and os.path.exists(path):
                self._files.addPath(str(path))

    def _activated(self, popup_id: int, action: str, token: str) -> None:
        if popup := self.service.announcer.on_screen.get(popup_id):
            self.popup_activated.emit(popup, action, token)


def _start_if_idle(timer: QTimer) -> None:
    if not timer.isActive():
        timer.start()
