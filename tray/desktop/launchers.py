"""XDG desktop entries that start this very installation: at login, and from the launcher."""

import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from tray import RESOURCES
from tray.base.errors import UserError
from tray.base.files import write_atomically
from tray.desktop.login import AT_LOGIN
from tray.i18n.problem import Problem

_FILE = "notice-tray.desktop"
_OFF = re.compile(r"(?im)^(?:Hidden\s*=\s*true|X-GNOME-Autostart-enabled\s*=\s*false)\s*$")
_SWITCHES = re.compile(r"(?im)^(?:Hidden|X-GNOME-Autostart-enabled|TryExec)\s*=.*\n?")
# Gentoo's python-exec runs one Python's copy of a script, which goes when that Python does.
_PYTHON_EXEC = re.compile(r"/lib(?:64)?/python-exec/[^/]+(?=/notice-tray$)")
_HIDING_ENTRY = "[Desktop Entry]\nType=Application\nName=notice-tray\nHidden=true\n"
_WINDOW_ENTRY = """[Desktop Entry]
Type=Application
Name=notice-tray
Exec={command}
Icon={icon}
NoDisplay=true
StartupWMClass=notice-tray
"""


@dataclass(frozen=True)
class DesktopEntry:
    """A desktop entry in the user's folder, which can be turned on and off.

    If the user has no such file, the `system_entry` that a package installed applies.
    """

    path: Path
    icon: Path | None = None  # where to install the icon, if anywhere
    is_for_login: bool = False
    system_entry: Path | None = None

    @property
    def is_on(self) -> bool:
        text = self._text()
        return bool(text) and not _OFF.search(text)

    @property
    def is_current(self) -> bool:
        """Whether the entry starts this installation, and not another, perhaps deleted, one."""
        lines = (line.removesuffix(f" {AT_LOGIN}") for line in self._text().splitlines())
        return f"Exec={exec_value(own_command())}" in lines

    def turn(self, on: bool) -> None:
        bundled_icon = RESOURCES / "icons/notice-tray.svg"
        try:
            if not on and self.system_entry:  # only a user's entry of that name can turn it off
                write_atomically(self.path, _HIDING_ENTRY.encode())
                return
            if not on:
                for path in filter(None, (self.path, self.icon)):
                    path.unlink(missing_ok=True)
                return
            if self.system_entry and self._text() == _HIDING_ENTRY:
                self.path.unlink()
            if self.system_entry and self.is_on and self.is_current:
                return  # a copy in the user's folder would outlive the package
            if self.icon:
                write_atomically(self.icon, bundled_icon.read_bytes())
            write_atomically(self.path, self._switched_on().encode(errors="surrogateescape"))
        except OSError as error:
            raise UserError(
                Problem("entry-unchanged", path=str(self.path), reason=str(error.strerror))
            ) from None

    def _switched_on(self) -> str:
        """Returns the entry's text, turned on and set to start this installation.

        It keeps what the user or the desktop added to an existing entry, such as a delay.
        """
        text = _SWITCHES.sub("", self._text())
        if not re.search(r"(?m)^Exec\s*=", text):
            text = (RESOURCES / _FILE).read_text("utf-8")
            if self.is_for_login:  # no window opens then, so a busy pointer would wait in vain
                text = text.replace("StartupNotify=true", "StartupNotify=false")
        line = f"Exec={exec_value(own_command() + [AT_LOGIN] * self.is_for_login)}"
        return re.sub(r"(?m)^Exec\s*=.*$", lambda _: line, text, count=1)

    def _text(self) -> str:
        for path in filter(None, (self.path, self.system_entry)):
            with suppress(OSError):
                return path.read_text("utf-8", errors="surrogateescape")
        return ""


def system_config_folders() -> list[Path]:
    folders = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")
    return [Path(folder) for folder in folders if os.path.isabs(folder)]


def autostart_entry(config_home: Path) -> DesktopEntry:
    entries = (folder / "autostart" / _FILE for folder in system_config_folders())
    system_entry = next(filter(os.path.exists, entries), None)
    return DesktopEntry(config_home / "autostart" / _FILE, None, True, system_entry)


def launcher_entry(data_home: Path) -> DesktopEntry:
    icon = data_home / "icons/hicolor/scalable/apps/notice-tray.svg"
    return DesktopEntry(data_home / "applications" / _FILE, icon, False, _system_launcher())


def _system_launcher() -> Path | None:
    folders = platformdirs.site_data_dir(multipath=True).split(os.pathsep)
    return next(filter(os.path.exists, (Path(f, "applications", _FILE) for f in folders)), None)


def has_enabled_unit(config_home: Path) -> bool:
    """Returns whether systemd starts the tray at login, in place of a desktop entry."""
    folders = config_home / "systemd/user", Path("/etc/systemd/user")
    return any(
        link.exists() for each in folders for link in each.glob("*.wants/notice-tray.service")
    )


def provide_window_icon(data_home: Path) -> None:
    """Writes a hidden desktop entry that gives our windows their icon, if none is installed.

    GNOME on Wayland takes a window's icon only from a desktop entry. This one has a name of its
    own, so that it never hides an entry that is installed later.
    """
    entry = data_home / "applications/app.notice_tray.Windows.desktop"
    text = _WINDOW_ENTRY.format(
        command=exec_value(own_command()), icon=RESOURCES / "icons/notice-tray.svg"
    )
    with suppress(OSError):  # the windows then have the desktop's plain icon
        if (data_home / "applications" / _FILE).exists() or _system_launcher():
            entry.unlink(missing_ok=True)
        elif not entry.exists() or entry.read_bytes() != os.fsencode(text):
            write_atomically(entry, os.fsencode(text))


def own_command() -> list[str]:
    script = os.path.abspath(sys.argv[0])
    if os.path.basename(script) == "notice-tray":
        return [_PYTHON_EXEC.sub("/bin", script)]
    return [sys.executable, "-m", "tray"]


def exec_value(command: list[str]) -> str:
    """Returns a command as an `Exec=` value: arguments quoted, and then the whole escaped.

    The desktop entry specification asks for both steps.
    """

    def quoted(argument: str) -> str:
        if re.fullmatch(r"[\w@%+=:,./-]+", argument):
            return argument
        return '"' + re.sub(r'(["`$\\])', r"\\\1", argument) + '"'

    line = " ".join(map(quoted, command))
    return line.replace("\\", "\\\\").replace("\n", "\\n").replace("%", "%%")
