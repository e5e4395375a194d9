"""Starts the tray, or hands over to the one that is running. Loads Qt only in the first case."""

import builtins
import os
import signal
import sys
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from jeepney.io.blocking import DBusConnection

from tray.desktop import instance
from tray.desktop.instance import Command

if TYPE_CHECKING:
    from tray.profile.demo import Demo

EXIT_NO_BUS = 2


class Launch(NamedTuple):
    """`signals` becomes readable when the process is asked to stop."""

    connection: DBusConnection
    has_watcher: bool
    signals: int
    command: Command | None
    demo: "Demo | None"


def run_tray(command: Command | None = None, demo: "Demo | None" = None) -> int:
    signals = _catch_stop_signals()
    if not instance.has_display():
        return refuse("no display: start it in a graphical session (its commands need none)")
    connection = instance.connect()
    if connection is None:
        return refuse("no session bus: start it from a desktop session", EXIT_NO_BUS)
    # Before the claim, since a blocking call would swallow a command that arrives meanwhile.
    has_watcher = instance.has_owner(connection, instance.WATCHER_NAME)
    name = instance.DEMO_NAME if demo else instance.TRAY_NAME
    if not instance.claim(connection, name):
        if instance.send(connection, name, command or Command.SHOW_NOTICES):
            return 0
        if not instance.claim(connection, name):  # it may have been on its way out
            return refuse("it is already running, but does not answer")
    try:
        _load_pyside()
        from tray.ui.app import run
    except ImportError as error:
        from tray.desktop.display import library_advice

        return refuse(library_advice(error))
    return run(Launch(connection, has_watcher, signals, command, demo))


def refuse(reason: str, code: int = 1) -> int:
    print(f"notice-tray: {reason}", file=sys.stderr)
    return code


def exit_at_once(code: int) -> NoReturn:
    """A normal exit would abort, or wait, if a thread is still blocked. Nothing is left unsaved."""
    sys.stderr.flush()
    os._exit(code)


def _load_pyside() -> None:
    """Without its import hook, which reads and keeps the source of every module loaded later.

    The hook serves `from __feature__ import ...`, which we don't use.
    """
    plain_import = builtins.__import__
    import_module("PySide6")
    builtins.__import__ = plain_import


def _catch_stop_signals() -> int:
    """A Python handler doesn't run inside Qt's loop, but the wake-up descriptor is written."""
    reader, writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(writer)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    return reader
