"""The installed packages."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from tray.base.errors import UnreadableError
from tray.systems.installation import unreadable_database
from tray.systems.portage.versions import VERSION

PACKAGE_DATABASE = "var/db/pkg"
PACKAGE_NAME = re.compile(r"\w[\w+.-]{0,200}/\w[\w+-]{0,200}", re.ASCII)
_FOLDER = re.compile(rf"(?P<name>[^-.].*?)-(?P<version>{VERSION})")


class Installed(NamedTuple):
    version: str
    slot: str
    repository: str


class PackageDatabase:
    """Remembers the installed packages that it has read: make a new one for each check."""

    def __init__(self, root: Path) -> None:
        self._folder = str(root / PACKAGE_DATABASE)
        self._categories: dict[str, dict[str, list[str]]] = {}
        self._packages: dict[str, list[Installed]] = {}

    def versions_of(self, package: str) -> list[Installed]:
        try:
            if found := self._packages.get(package) or self._read(package):
                self._packages[package] = found
        except OSError as error:
            raise UnreadableError(unreadable_database(error)) from error
        return found

    def count(self) -> int:
        try:
            categories = os.listdir(self._folder) if os.path.lexists(self._folder) else []
            return sum(len(v) for name in categories for v in self._list(name).values())
        except OSError as error:
            raise UnreadableError(unreadable_database(error)) from error

    def _read(self, package: str) -> list[Installed]:
        category, name = package.split("/")
        if category not in self._categories:
            self._categories[category] = self._list(category)
        return [
            Installed(
                version,
                self._line(f"{package}-{version}/SLOT") or "0",
                self._line(f"{package}-{version}/repository"),
            )
            for version in self._categories[category].get(name, [])
        ]

    def _list(self, category: str) -> dict[str, list[str]]:
        versions: dict[str, list[str]] = {}
        try:
            with os.scandir(f"{self._folder}/{category}") as entries:
                for entry in entries:
                    if (found := _FOLDER.fullmatch(entry.name)) and entry.is_dir():
                        versions.setdefault(found["name"], []).append(found["version"])
        except FileNotFoundError:
            pass
        except NotADirectoryError:
            if not os.path.isdir(self._folder):  # otherwise only a stray file
                raise
        return versions

    def _line(self, name: str) -> str:
        try:
            with open(f"{self._folder}/{name}", "rb", buffering=0) as file:
                return file.read(256).decode(errors="replace").strip()
        except FileNotFoundError:
            return ""
