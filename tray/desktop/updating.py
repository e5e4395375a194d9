"""Opens the user's terminal with an upgrade command, or the desktop's own updater.

We hold no privileges, and never wait for the result: the package database tells that.
"""

import os
import shlex
import shutil
from collections.abc import Sequence
from typing import NamedTuple

from tray.base.errors import UserError
from tray.desktop.links import start_program, with_token
from tray.i18n.language import _
from tray.i18n.problem import Problem

# What each terminal wants before the command. The first two stand for the user's own choice.
_TERMINALS = {
    "xdg-terminal-exec": (),
    "x-terminal-emulator": ("-e",),
    "ptyxis": ("--",),
    "kgx": ("-e",),
    "gnome-terminal": ("--",),
    "konsole": ("-e",),
    "xfce4-terminal": ("-x",),
    "mate-terminal": ("-x",),
    "alacritty": ("-e",),
    "kitty": (),
    "foot": (),
    "wezterm": ("start", "--"),
    "xterm": ("-e",),
}
_OF_DESKTOP = {"KDE": "konsole", "XFCE": "xfce4-terminal", "MATE": "mate-terminal", "sway": "foot"}
_OF_SESSION = (
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "PATH",
    "XDG_ACTIVATION_TOKEN",
    "DESKTOP_STARTUP_ID",
)
_VERDICT_SECONDS = 2


class DesktopUpdater(NamedTuple):
    name: str
    command: tuple[str, ...]


_UPDATERS = (
    DesktopUpdater("Update Manager", ("mintupdate",)),
    DesktopUpdater("Software Updater", ("update-manager",)),
    DesktopUpdater("GNOME Software", ("gnome-software", "--mode=updates")),
    DesktopUpdater("Discover", ("plasma-discover", "--mode", "update")),
    DesktopUpdater("Package Updater", ("gpk-update-viewer",)),
)


def desktop_updater() -> DesktopUpdater | None:
    found = [each for each in _UPDATERS if shutil.which(each.command[0])]
    own = (each for each in found if each.name == "Discover" and "KDE" in _desktops())
    return next(own, next(iter(found), None))


def open_updater(updater: DesktopUpdater, token: str = "") -> None:
    """Blocks for a few seconds. Raises UserError."""
    if not _start(updater.command, token):
        raise UserError(Problem("program-not-started", program=updater.name))


def open_terminal(command: str, token: str = "") -> None:
    """`command` holds only our own words and valid package names. Blocks, and raises UserError."""
    # The last `read` keeps any error in view. There is no $ in it, which systemd would expand.
    shown, closing = shlex.quote(command), shlex.quote(_("Press Enter to close this window."))
    script = f"printf '%s\\n\\n' {shown}; {command}; printf '\\n%s' {closing}; read -r answer"
    script += "; exit 0"  # or the end of its input would pass for a terminal that does not work
    for name in filter(shutil.which, _terminals()):
        if _start([name, *_TERMINALS[os.path.basename(name)], "sh", "-c", script], token):
            return
    raise UserError(Problem("no-terminal", command=command))


def _terminals() -> list[str]:
    standard, debians, *others = _TERMINALS
    chosen = [
        each for each in [os.environ.get("TERMINAL", "")] if os.path.basename(each) in _TERMINALS
    ]
    own = [_OF_DESKTOP[name] for name in _desktops() if name in _OF_DESKTOP]
    return list(dict.fromkeys([standard, *chosen, debians, *own, *others]))


def _desktops() -> list[str]:
    return os.environ.get("XDG_CURRENT_DESKTOP", "").split(":")


def _start(command: Sequence[str], token: str) -> bool:
    """Outside our own systemd unit, if we have one, so that stopping the tray can't end it."""
    environment = with_token(token)
    if "INVOCATION_ID" in os.environ and shutil.which("systemd-run"):
        passed = [
            f"--setenv={name}={environment[name]}" for name in _OF_SESSION if name in environment
        ]
        unit = ["systemd-run", "--user", "--quiet", "--collect", "--property=KillMode=process"]
        if start_program([*unit, *passed, "--", *command], environment, _VERDICT_SECONDS):
            return True
    return start_program(command, environment, _VERDICT_SECONDS)
