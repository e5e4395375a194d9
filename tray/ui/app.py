"""Starts the tray: shows the icon first, and then loads everything else in the background."""

from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from jeepney.io.blocking import DBusConnection
from PySide6.QtCore import QObject, QSocketNotifier, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from tray.base.program import start_again
from tray.desktop.bus import Bus
from tray.desktop.display import unreachable_display
from tray.desktop.instance import TRAY_NAME, TrayCommand
from tray.desktop.login import AT_LOGIN
from tray.desktop.qt_libraries import missing_library
from tray.i18n.language import _, keep_system_errors_in_english
from tray.ui.exits import EXIT_NO_BUS, START_AGAIN, exit_at_once, refuse
from tray.ui.tray_icon import TrayIcon

if TYPE_CHECKING:
    from tray.profile.demo import Demo
    from tray.ui.controller import Controller
    from tray.ui.worker import Worker

_ICON_HEAD_START_MS = 50  # time for the panel to fetch the icon before we get busy


class Launch(NamedTuple):
    """What the start-up code hands to the tray before Qt is running.

    `signals` is a file descriptor that becomes readable when the process is asked to stop.
    """

    connection: DBusConnection
    has_watcher: bool
    signals: int
    command: TrayCommand | None
    demo: "Demo | None"


def run(launch: Launch) -> NoReturn:
    qInstallMessageHandler(_explain_failed_start)
    keep_system_errors_in_english()
    application = QApplication(["notice-tray"])
    application.setApplicationName("notice-tray")
    application.setDesktopFileName("notice-tray")
    application.setQuitOnLastWindowClosed(False)
    tray = _Tray(launch)
    code = application.exec()
    tray.stop()
    if launch.demo:
        launch.demo.clean_up()
    elif code == START_AGAIN:
        start_again([AT_LOGIN])
    exit_at_once(0 if code == START_AGAIN else code)


def _explain_failed_start(kind: QtMsgType, _context: object, _message: str) -> None:
    if kind is QtMsgType.QtFatalMsg:  # Qt would abort next
        reason = missing_library() or unreachable_display() or _("Qt can't open the display")
        exit_at_once(refuse(reason))


class _Tray(QObject):
    def __init__(self, launch: Launch) -> None:
        super().__init__()
        self._launch = launch
        self._controller: Controller | None = None
        self._early = [(launch.command, "")] if launch.command else []
        self._bus = bus = Bus(launch.connection, self)
        self._icon = TrayIcon(bus, launch.has_watcher)
        self._icon.clicked.connect(partial(self._obey, TrayCommand.SHOW_NOTICES, ""))
        bus.lost.connect(self._bus_lost)
        for command in TrayCommand:
            bus.serve(TRAY_NAME, command, "s", partial(self._obey, command))
        signals = QSocketNotifier(launch.signals, QSocketNotifier.Type.Read, self)
        signals.activated.connect(lambda: QApplication.exit(0))
        self._worker: Worker | None = None
        QTimer.singleShot(_ICON_HEAD_START_MS, self._start_worker)

    def stop(self) -> None:
        if self._controller:
            self._controller.stop()
        if self._worker:
            self._worker.stop()

    def _start_worker(self) -> None:
        from tray.ui.worker import Worker  # this and what follows would delay the icon

        # The worker thread imports most of the program, while the icon already responds.
        self._worker = Worker(partial(import_module, "tray.ui.worker"))
        self._worker.prepared.connect(self._take_control)
        self._worker.start()

    def _take_control(self) -> None:
        from tray.ui.controller import (
            Controller,  # loads the whole product, behind the icon
            log_qt_and_crashes,
        )

        assert self._worker
        log_qt_and_crashes()
        self._controller = Controller(self._bus, self._icon, self._worker, self._launch.demo)
        for command, token in self._early:
            self._controller.obey(command, token)

    def _obey(self, command: TrayCommand, token: str) -> None:
        if command is TrayCommand.QUIT:
            QApplication.exit(0)
        elif self._controller:
            self._controller.obey(command, token)
        else:
            self._early.append((command, token))

    def _bus_lost(self) -> None:
        QApplication.exit(refuse(_("the session bus was lost"), EXIT_NO_BUS))
