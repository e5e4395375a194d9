"""Starts the tray, or hands over to the one that is running. Loads Qt only in the first case."""

import builtins
import os
import re
from importlib import import_module
from typing import TYPE_CHECKING

from tray.base.loop import catch_stop_signals
from tray.desktop import instance
from tray.desktop.display import library_advice
from tray.desktop.instance import TrayCommand
from tray.i18n.language import _
from tray.ui.exits import EXIT_NO_BUS, refuse

if TYPE_CHECKING:
    from tray.profile.demo import Demo


def run_tray(
    command: TrayCommand | None = None, demo: "Demo | None" = None, *, at_login: bool = False
) -> int:
    """Runs the tray, or hands the command to the one that is running. Returns an exit code.

    A second start opens the first one's window, unless it was the login that started it.
    """
    signals = catch_stop_signals()
    if not instance.has_display():
        return refuse(_("no display: start it in a graphical session (its commands need none)"))
    connection = instance.connect()
    if connection is None:
        return refuse(_("no session bus: start it from a desktop session"), EXIT_NO_BUS)
    # Before the claim, since a blocking call would swallow a command that arrives meanwhile.
    has_watcher = instance.has_owner(connection, instance.WATCHER_NAME)
    name = instance.DEMO_NAME if demo else instance.TRAY_NAME
    if not instance.claim(connection, name):
        if not command and (at_login or _is_started_by_login()):
            return 0
        if instance.send(connection, name, command or TrayCommand.SHOW_NOTICES):
            return 0
        if not instance.claim(connection, name):  # it may have been on its way out
            return refuse(_("it is already running, but does not answer"))
    try:
        _load_pyside()
        from tray.ui.app import Launch, run
    except ImportError as error:
        return refuse(library_advice(error))
    return run(Launch(connection, has_watcher, signals, command, demo))


def _is_started_by_login() -> bool:
    """Recognises an autostart entry or a unit that lacks --at-login, as one written by hand may."""
    if "DESKTOP_AUTOSTART_ID" in os.environ and not os.isatty(0):  # GNOME's and MATE's sign
        return True
    with open("/proc/self/cgroup", "rb") as groups:
        is_own_unit = re.search(
            rb"/(?:app-notice\\x2dtray@autostart|notice-tray)\.service", groups.read()
        )
    # A terminal that we have opened, or a script of the user's, may be in our unit too.
    return bool(is_own_unit and os.environ.get("SYSTEMD_EXEC_PID") == str(os.getpid()))


def _load_pyside() -> None:
    """Imports PySide6 without its import hook, which keeps the source of every later module.

    The hook serves `from __feature__ import ...`, which we don't use. It would add 12 MiB, or 13%,
    to the idle tray.
    """
    plain_import = builtins.__import__
    import_module("PySide6")
    builtins.__import__ = plain_import
