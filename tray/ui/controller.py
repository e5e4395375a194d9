"""Joins the icon, the windows and the backend."""

import logging
import os
import sys
import threading
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QGuiApplication, QPixmapCache
from PySide6.QtWidgets import QApplication, QDialog

from tray.announce.popups import Popup
from tray.base.logs import log_fault, start_logging
from tray.desktop.appearance import Appearance
from tray.desktop.bus import Bus
from tray.desktop.instance import TrayCommand
from tray.desktop.launchers import provide_window_icon
from tray.desktop.network import NetworkMonitor
from tray.desktop.notifications import (
    MARK_READ,
    OPEN,
    RESTART,
    SNOOZE,
    SNOOZE_LENGTH,
    TOMORROW,
    UPDATE,
)
from tray.i18n.problem import Problem
from tray.profile.opening import FIRST_RUN, TAKEOVER_DUE, WELCOME_DUE
from tray.profile.paths import Paths
from tray.profile.profile import wall_clock
from tray.service.overview import Overview, tooltip_lines
from tray.store.memos import Message
from tray.ui.backend import Backend
from tray.ui.exits import START_AGAIN
from tray.ui.icons import UNWATCHED, IconState
from tray.ui.menu import menu_items
from tray.ui.tray_icon import TrayIcon
from tray.ui.windows import Windows
from tray.ui.worker import Worker

if TYPE_CHECKING:
    from tray.profile.demo import Demo

_DRAWING_MS = 2000
_HOST_TIMEOUT_MS = 15_000  # at login the panel may come up well after us


class Controller(QObject):
    """Keeps the icon and its menu up to date, and acts on commands and notification buttons."""

    def __init__(self, bus: Bus, icon: TrayIcon, worker: Worker, demo: "Demo | None") -> None:
        super().__init__(icon)
        self._icon = icon
        # While Qt's pixmap cache holds anything, its timer wakes us every few seconds.
        self._drawn = QTimer(self, singleShot=True, interval=_DRAWING_MS)
        self._drawn.timeout.connect(QPixmapCache.clear)
        network = NetworkMonitor(self)
        paths = demo.paths if demo else Paths.of_user()
        self.backend = Backend(self, worker, paths, network.state)
        self.windows = Windows(self.backend, lambda: icon.has_host)
        self.windows.opening.connect(Appearance(bus).follow)
        network.changed.connect(self.backend.set_network)
        self.backend.overview_changed.connect(self._show)
        self.backend.popup_activated.connect(self._popup_activated)
        self.backend.recall(self, FIRST_RUN, self._greet_once)
        QTimer.singleShot(_HOST_TIMEOUT_MS, self, self._advise_if_no_tray)
        # A busy GNOME misses a change that comes while it is still loading the first icon.
        QTimer.singleShot(_HOST_TIMEOUT_MS, self, self._redraw)
        if demo:
            QTimer.singleShot(demo.LATER_MS, self, lambda: self._continue_demo(demo))
            self.windows.show_machine()
        elif _takes_icons_from_entries():
            provide = partial(provide_window_icon, self.backend.paths.data_home)
            self.backend.in_background(self, provide, lambda _: None)

    def obey(self, command: TrayCommand, token: str) -> None:
        self.windows.activation_token = token
        if command is TrayCommand.SHOW_SETTINGS:
            self.windows.show_settings()
        else:
            self.windows.show_window()

    def stop(self) -> None:
        self.windows.close_all()
        self.backend.stop()

    def _show(self, overview: Overview) -> None:
        # An open dialog may hold what the user has typed.
        is_in_use = any(isinstance(each, QDialog) for each in self.windows.open.values())
        if overview.is_restart_due and not is_in_use:
            QApplication.exit(START_AGAIN)
        now = wall_clock()
        is_watching = overview.settings is None or any(feed.enabled for feed in overview.feeds)
        attention = overview.attention if is_watching or overview.unread else UNWATCHED
        marks = overview.health, overview.is_paused, overview.danger, bool(overview.incidents)
        is_monochrome = bool(overview.settings and overview.settings.monochrome_icon)
        self._icon.show_state(IconState(attention, *marks, is_monochrome))
        self._icon.show_tooltip(tooltip_lines(overview, now))
        self._icon.show_menu(menu_items(overview, now, self.backend, self.windows))
        hides_when_idle = overview.settings and overview.settings.hide_idle_icon
        self._icon.set_shown(not (hides_when_idle and is_watching and overview.is_idle))
        self._drawn.start()

    def _redraw(self) -> None:
        self._icon.redraw()
        self._drawn.start()

    def _popup_activated(self, popup: Popup, action: str, token: str) -> None:
        if action == MARK_READ:
            self.backend.mark_read(popup.notices)
        elif action == SNOOZE:
            self.backend.snooze(popup.notices, lambda now: now + SNOOZE_LENGTH)
        elif action == UPDATE:
            self.backend.update_now(concern=next(iter(popup.concerns), None), token=token)
        elif action == RESTART and popup.restart:
            self.backend.open_restart_dialog(popup.restart, token)
        elif action == TOMORROW:
            self.backend.mark_read(popup.notices)
            self.backend.remind_tomorrow(() if popup.notices else popup.concerns)
        elif action == OPEN:
            self.windows.activation_token = token
            self._open(popup)

    def _open(self, popup: Popup) -> None:
        if popup.is_about_packages:
            self.windows.show_machine()
        elif not popup.notices:
            self.windows.show_health(popup.feeds[0])
        elif len(popup.notices) == 1 and not popup.folded:
            self.windows.open_notice(popup.notices[0])
        else:
            self.windows.show_notices(unread_only=True)

    def _greet_once(self, first_run: str | None) -> None:
        """Shows the welcome or the takeover dialog, if the first run calls for one.

        The welcome records its own answer, so it comes back if a logout has closed it.
        """
        if first_run == TAKEOVER_DUE:
            self.backend.remember(FIRST_RUN, "done")
            self.windows.show_takeover()
        elif first_run == WELCOME_DUE and not self.backend.paths.config.exists():
            self.windows.show_welcome()

    def _advise_if_no_tray(self) -> None:
        if not self._icon.has_host:
            self.backend.tell_once(
                Message("no tray", Problem("no-tray"), (Problem("no-tray-advice"),))
            )

    def _continue_demo(self, demo: "Demo") -> None:
        demo.go_on()
        self.backend.check_now()


def _takes_icons_from_entries() -> bool:
    desktops = os.environ.get("XDG_CURRENT_DESKTOP", "").split(":")
    return "GNOME" in desktops and QGuiApplication.platformName().startswith("wayland")


log = logging.getLogger(__name__)


def log_qt_and_crashes() -> None:
    start_logging("info")
    qInstallMessageHandler(_log_qt)
    sys.excepthook = lambda _kind, error, _traceback: _log_crash(error)
    threading.excepthook = lambda arguments: _log_crash(arguments.exc_value)


def _log_qt(kind: QtMsgType, _context: object, message: str) -> None:
    is_grave = kind in (QtMsgType.QtCriticalMsg, QtMsgType.QtFatalMsg)
    log.log(logging.ERROR if is_grave else logging.DEBUG, "Qt: %s", message)


def _log_crash(error: BaseException | None) -> None:
    if error:
        log_fault(threading.current_thread().name, error)
