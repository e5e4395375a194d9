"""Sends Qt's messages and uncaught exceptions to the log, one line each."""

import logging
import sys
import threading

from PySide6.QtCore import QtMsgType, qInstallMessageHandler

from tray.logs import log_fault, start_logging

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
