"""Opens the user's terminal with an upgrade command, or the desktop's own updater.

We hold no privileges, and never wait for the result: the package database tells that.
"""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from typing import NamedTuple

from tray.base.errors import UserError
from tray.desktop.launchers import own_command
from tray.desktop.links import start_program, with_token
from tray.i18n.language import _
from tray.i18n.problem import Problem

# What each terminal wants before the command. The first two stand for the user's own choice.
# One that is not here is given -e, which nearly all of them know.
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
_OF_SESSION = re.compile(
    r"(?:WAYLAND_)?DISPLAY|XAUTHORITY|PATH|DESKTOP_STARTUP_ID|XDG_\w+|LANG\w*|LC_\w+"
)
_VERDICT_SECONDS = 2


class DesktopUpdater(NamedTuple):
    """A graphical updater, such as GNOME Software, and the command that opens it."""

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
    own = (each for each in found if each.name == "Discover" and "KDE" in desktop_names())
    return next(own, next(iter(found), None))


def open_updater(updater: DesktopUpdater, token: str = "") -> None:
    """Starts the desktop's updater. Blocks for a few seconds, and raises UserError if it fails."""
    if not _start(updater.command, token):
        raise UserError(Problem("program-not-started", program=updater.name))


def open_terminal(command: str, token: str = "") -> None:
    """Runs a shell command in a new terminal. Blocks, and raises UserError if none starts.

    `command` must hold only our own words and valid package names.
    """
    # The last `read` keeps any error in view.
    closing = shlex.quote(_("Press Enter to close this window."))
    script = f"trap : INT; {command}; printf '\\n%s' {closing}; read -r answer"
    script += "; exit 0"  # or a `read` that meets end of input would look like a broken terminal
    for terminal in (each for each in _terminals() if shutil.which(each[0])):
        if _start([*terminal, "sh", "-c", script], token):
            return
    raise UserError(Problem("no-terminal", command=command))


def open_update(arguments: Sequence[str] = (), token: str = "") -> None:
    """Runs `notice-tray update` with these arguments in a terminal."""
    open_terminal(shlex.join([*own_command(), "update", *arguments]), token)


def _terminals() -> list[tuple[str, ...]]:
    """Returns the terminals to try, best first, each with the arguments that precede a command.

    $TERMINAL comes first, and may have options.
    """
    standard, debians, *others = _TERMINALS
    own = [_OF_DESKTOP[name] for name in desktop_names() if name in _OF_DESKTOP]
    usual = [(name, *_TERMINALS[name]) for name in (standard, debians, *own, *others)]
    try:
        chosen = tuple(shlex.split(os.environ.get("TERMINAL", "")))
    except ValueError:  # an open quote
        chosen = ()
    if chosen and chosen[-1] not in ("-e", "-x", "--"):
        chosen += _TERMINALS.get(os.path.basename(chosen[0]), ("-e",))
    return list(dict.fromkeys(filter(None, (chosen, *usual))))


def desktop_names() -> list[str]:
    return os.environ.get("XDG_CURRENT_DESKTOP", "").split(":")


def _start(command: Sequence[str], token: str) -> bool:
    """Starts a program, and returns whether that worked.

    If we run in a systemd unit, the program gets its own, so that stopping the tray can't end it.
    """
    environment = with_token(token)
    if "INVOCATION_ID" in os.environ and shutil.which("systemd-run"):
        passed = [f"--setenv={k}={v}" for k, v in environment.items() if _OF_SESSION.fullmatch(k)]
        # Without --wait it reports success as soon as the unit is queued, whatever becomes of it.
        unit = ["systemd-run", "--user", "--quiet", "--collect", "--wait", "--service-type=exec"]
        unit += ["--property=KillMode=process", *passed, "--"]
        literal = (argument.replace("$", "$$") for argument in command)
        if start_program([*unit, *literal], environment, _VERDICT_SECONDS):
            return True
    return start_program(command, environment, _VERDICT_SECONDS)
