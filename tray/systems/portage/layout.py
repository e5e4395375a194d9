"""Finds Portage's files and its installed packages, and notices when they change."""

import os
import re
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from glob import glob
from pathlib import Path
from typing import NamedTuple

from tray.base.errors import UnreadableError
from tray.base.files import Stamp, joint_stamp, stamp
from tray.systems.browsers.declarations import plausible_build
from tray.systems.installation import optional_text, unreadable_database
from tray.systems.portage.news import NEWS_LISTS, unread_lists
from tray.systems.portage.repositories import (
    MAKE_CONFS,
    REPOS_CONF,
    SHIPPED_REPOS_CONF,
    USUAL_FOLDER,
    Repositories,
)
from tray.systems.portage.versions import VERSION

PACKAGE_DATABASE = "var/db/pkg"
PACKAGE_NAME = re.compile(r"\w[\w+.-]{0,200}/\w[\w+-]{0,200}", re.ASCII)
_FOLDER = re.compile(rf"(?P<name>[^-.].*?)-(?P<version>{VERSION})")


class Ebuild(NamedTuple):
    """One installed version of a package, with its slot and the repository that it came from."""

    version: str
    slot: str
    repository: str


class PackageDatabase:
    """Reads Portage's database of installed packages.

    It remembers what it has read, so make a new one for each check.
    """

    def __init__(self, root: Path) -> None:
        self._folder = str(root / PACKAGE_DATABASE)
        self._categories: dict[str, dict[str, list[str]]] = {}
        self._packages: dict[str, list[Ebuild]] = {}

    def versions_of(self, package: str) -> list[Ebuild]:
        try:
            if found := self._packages.get(package) or self._read(package):
                self._packages[package] = found
        except OSError as error:
            raise UnreadableError(unreadable_database(error)) from error
        return found

    def description(self, package: str, version: str) -> str:
        return self._line(f"{package}-{version}/DESCRIPTION")

    def built(self, package: str, version: str) -> datetime | None:
        seconds = self._line(f"{package}-{version}/BUILD_TIME")
        return plausible_build(int(seconds)) if re.fullmatch(r"[0-9]{1,10}", seconds) else None

    def names(self) -> list[str]:
        try:
            for name in sorted(os.listdir(self._folder)) if os.path.lexists(self._folder) else ():
                self._categories[name] = self._list(name)
        except OSError as error:
            raise UnreadableError(unreadable_database(error)) from error
        return [f"{category}/{name}" for category, own in self._categories.items() for name in own]

    def files_of(self, package: str, version: str) -> list[str]:
        contents = optional_text(Path(self._folder), f"{package}-{version}/CONTENTS")
        return re.findall(r"(?m)^obj (.+) \S+ \S+$", contents)

    def _read(self, package: str) -> list[Ebuild]:
        category, name = package.split("/")
        if category not in self._categories:
            self._categories[category] = self._list(category)
        return [
            Ebuild(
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


def advisory_folder(repositories: Repositories) -> Path:
    return repositories.location("gentoo") / "metadata/glsa"


def has_portage(root: Path) -> bool:
    return os.path.exists(root / PACKAGE_DATABASE)


def has_news(root: Path) -> bool:
    return os.path.isdir(root / NEWS_LISTS)


def has_advisories(root: Path) -> bool:
    """Whether the system has Gentoo's advisories, or should have them.

    It is true also where Portage is set up but its tree is missing, so that this gets reported.
    """
    signs = (REPOS_CONF, SHIPPED_REPOS_CONF, MAKE_CONFS[-1], "etc/portage/make.profile")
    if any(os.path.lexists(root / sign) for sign in (*signs, "etc/gentoo-release")):
        return True
    may_have_tree = any(os.path.lexists(root / sign) for sign in (*MAKE_CONFS, USUAL_FOLDER))
    return may_have_tree and os.path.isdir(advisory_folder(Repositories(root)))


def packages_stamp(root: Path) -> str:
    """Returns a value that changes whenever a package is merged or unmerged.

    Either renames a folder within a category, which changes that category's folder.
    """
    database = root / PACKAGE_DATABASE
    return joint_stamp([database, *_categories(database, stamp(database))])


@lru_cache(maxsize=1)  # the idle tray asks at every tick, and a listing may have to read the disk
def _categories(database: Path, _stamp: Stamp) -> list[str]:
    return sorted(f"{database}/{name}" for name in glob("*", root_dir=database))


def news_stamp(root: Path) -> str:
    paths = [root / NEWS_LISTS]
    with suppress(OSError):
        repositories = Repositories(root)
        for name, unread in unread_lists(root).items():
            paths += [unread, repositories.location(name) / "metadata/news"]
    return joint_stamp(paths)
