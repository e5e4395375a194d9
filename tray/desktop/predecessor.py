"""Finds whether bentoo-tray starts at login, and turns that off in ways that can be undone."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Self

from tray.base.errors import UserError
from tray.base.files import write_atomically
from tray.desktop.launchers import DesktopEntry, system_config_folders
from tray.i18n.problem import Problem

_UNIT = "bentoo-tray.service"
_RUNS_IT = re.compile(r"""(?m)^Exec\s*=(?:.*[\s/"'])?bentoo-tray(?:[\s"';]|$)""")
_HIDDEN = re.compile(rb"(?m)^Hidden\s*=.*\n?")
_MAIN_GROUP = re.compile(rb"\[Desktop Entry\][ \t]*(\r?\n)")


@dataclass(frozen=True)
class BentooTrayAutostart:
    """The autostart entries and systemd user units that start bentoo-tray at login.

    A file in the user's `config_home` overrides one of the same name in the system's folders.
    """

    config_home: Path
    system_configs: Sequence[Path]
    system_units: Path = Path("/etc/systemd/user")

    @classmethod
    def of_user(cls, config_home: Path) -> Self:
        return cls(config_home, system_config_folders())

    @property
    def starts_at_login(self) -> bool:
        return bool(self._entries() or self._unit_links())

    def turn_off(self) -> None:
        """Stops bentoo-tray from starting at login, or raises UserError.

        It changes only the user's folders, and leaves a running copy alone.
        """
        try:
            for entry in self._entries():
                self._hide(entry)
            while links := self._unit_links():  # the user's link may have covered the system's
                self._disable(links[0])
        except OSError as error:
            path, reason = str(error.filename or self.config_home), str(error.strerror)
            raise UserError(Problem("entry-unchanged", path=path, reason=reason)) from None

    @property
    def _user_units(self) -> Path:
        return self.config_home / "systemd/user"

    def _entries(self) -> list[Path]:
        """Returns the enabled autostart entries that run bentoo-tray.

        They are found by their command, as a desktop's settings may give an entry any name.
        """
        folders = [folder / "autostart" for folder in (self.config_home, *self.system_configs)]
        return [
            entry
            for entry in _in_force(folders, "*.desktop")
            if DesktopEntry(entry).is_on and _runs_it(entry)
        ]

    def _unit_links(self) -> list[Path]:
        folders = [self._user_units, self.system_units]
        if any(map(_is_masked, _in_force(folders, _UNIT))):
            return []
        links = _in_force(folders, "*.wants/*.service")
        return [p for p in links if p.name == _UNIT and p.is_symlink() and not _is_masked(p)]

    def _hide(self, entry: Path) -> None:
        text = _HIDDEN.sub(b"", entry.read_bytes())
        own = self.config_home / "autostart" / entry.name
        if own.is_symlink():  # what it points to may be the launcher's entry, or the system's
            aside = self.config_home / "autostart.disabled"
            aside.mkdir(exist_ok=True)
            names = (aside / (f"{n}-{own.name}" if n else own.name) for n in count())
            own.rename(next(name for name in names if not os.path.lexists(name)))
        write_atomically(own, _MAIN_GROUP.sub(rb"\g<0>Hidden=true\1", text, count=1))

    def _disable(self, link: Path) -> None:
        own = self._user_units / link.parent.name / link.name
        if link == own:
            own.unlink()  # `systemctl --user enable` made this link, and can restore it
        else:
            own.parent.mkdir(parents=True, exist_ok=True)
            own.symlink_to(os.devnull)


def _in_force(folders: Sequence[Path], pattern: str) -> Iterator[Path]:
    """Yields the matching files. Of those with the same name, only the first folder's counts."""
    seen = set()
    for folder in folders:
        for path in sorted(folder.glob(pattern)):
            if (name := path.relative_to(folder)) not in seen:
                seen.add(name)
                yield path


def _runs_it(entry: Path) -> bool:
    return bool(_RUNS_IT.search(entry.read_text("utf-8", errors="replace")))


def _is_masked(path: Path) -> bool:
    return os.path.realpath(path) == os.devnull
