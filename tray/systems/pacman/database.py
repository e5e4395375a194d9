"""Reads pacman's databases: that of the installed packages, and each repository's list.

Both describe a package in blocks, each a line such as `%NAME%`, its values, and an empty line.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from tray.base.errors import UnreadableError
from tray.i18n.problem import Problem
from tray.systems.fields import modified
from tray.systems.installation import optional_text, unreadable_database
from tray.systems.interface import CLOCK_SLACK
from tray.systems.unpacking import unpacked

_BLOCK = re.compile(r"(?m)^%(\w+)%\n((?:.+\n?)*)")
_FOLDER = re.compile(r"(.+)-([^-]+-[^-]+)")
_REPLACED = re.compile(r"([^<>=]+)([<>=]*)(.*)")
_NAME = b"\n\n%NAME%\n"
_REPLACES = b"\n%REPLACES%\n"
_BUILD_DATE = re.compile(rb"%BUILDDATE%\n(\d{1,11})\n")
_LARGEST_LIST = 256 * 2**20
_TAR_BLOCK = 512
_TAR_MAGIC = slice(257, 262)
_TAR_END = bytes(2 * _TAR_BLOCK)


class Package(NamedTuple):
    """A package that is installed or offered. `base` is what it was built from."""

    name: str
    version: str
    base: str
    description: str = ""
    groups: Sequence[str] = ()
    replaces: Sequence[str] = ()
    built: datetime | None = None
    installed: datetime | None = None
    is_whole: bool = True

    @property
    def folder(self) -> str:
        return f"{self.name}-{self.version}"


class Replacement(NamedTuple):
    """Says that the package `by` takes the place of another.

    If `relation` is given, such as "<", the other's version must compare that way to `version`.
    """

    by: Package
    relation: str
    version: str


class PackageList:
    """The packages that one repository offers. `written` is when the list's file was written.

    There are thousands, so each is parsed only when it is asked for.
    """

    def __init__(
        self, entries: Mapping[str, bytes], newest_build: datetime | None, written: datetime | None
    ) -> None:
        self._entries, self.newest_build, self.written = entries, newest_build, written
        self.replacements = defaultdict[str, list[Replacement]](list)  # by the replaced name
        for package in filter(None, (self.get(n) for n in entries if _REPLACES in entries[n])):
            for found in filter(None, map(_REPLACED.fullmatch, package.replaces)):
                self.replacements[found[1]].append(Replacement(package, found[2], found[3]))

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, name: str) -> Package | None:
        entry = self._entries.get(name)
        return _package(f"%NAME%\n{entry.decode(errors='replace')}") if entry else None


def read_list(path: Path, now: datetime) -> PackageList:
    """Reads a repository's list.

    Raises UnreadableError unless it is a whole tar file of packages, which may be empty. The blocks
    are found in the archive's bytes, since only their content is needed.
    """
    with unpacked(path, _LARGEST_LIST) as file:
        data = file.read()
    if data[_TAR_MAGIC] != b"ustar" and not data.startswith(_TAR_END):
        raise UnreadableError(Problem("list-foreign"))
    if len(data) % _TAR_BLOCK or not data.endswith(_TAR_END):
        raise UnreadableError(Problem("advisories-damaged"))
    # Zeros pad each member of the archive, so the first one ends a package's blocks.
    parts = (part.partition(b"\0")[0] for part in data.split(_NAME)[1:])
    entries = {part.partition(b"\n")[0].decode(errors="replace"): part for part in parts}
    if not (entries or data.startswith(_TAR_END)) or not all(
        b"\n%VERSION%\n" in each for each in entries.values()
    ):
        raise UnreadableError(Problem("list-foreign"))
    dates = (int(found[1]) for each in entries.values() if (found := _BUILD_DATE.search(each)))
    latest = (now + CLOCK_SLACK).timestamp()
    newest = max((each for each in dates if each <= latest), default=None)
    return PackageList(entries, _moment([str(newest)]), modified(path))


def installed_packages(database: Path) -> list[Package]:
    """Returns the installed packages. Raises UnreadableError.

    As in pacman itself, a folder's name gives the package and its version.
    """
    try:
        with os.scandir(database / "local") as entries:
            folders = sorted(each.name for each in entries if each.is_dir())
    except OSError as error:
        raise UnreadableError(unreadable_database(error)) from error
    if not (named := [(found[1], found[2]) for found in map(_FOLDER.fullmatch, folders) if found]):
        raise UnreadableError(Problem("packages-none", file=str(database / "local")))
    counts = Counter(name for name, _version in named)
    return [
        package if counts[package.name] == 1 else package._replace(is_whole=False)
        for package in (_installed(database, *each) for each in named)
    ]


def files_of(database: Path, folder: str) -> Iterator[str]:
    """Yields the absolute paths of an installed package's files and folders."""
    text = optional_text(database, f"local/{folder}/files")
    names = text.partition("%FILES%\n")[2].partition("\n\n")[0]
    return (f"/{name}" for name in names.splitlines())


def _installed(database: Path, name: str, version: str) -> Package:
    """Reads one installed package, which is not whole if its `desc` is missing or wrong.

    pacman writes `desc` only when it has unpacked all of the package's files.
    """
    try:
        with open(
            f"{database}/local/{name}-{version}/desc", encoding="utf-8", errors="replace"
        ) as file:
            package = _package(file.read())
    except OSError:
        package = None
    if package and (package.name, package.version) == (name, version):
        return package
    return Package(name, version, name, is_whole=False)


def _package(text: str) -> Package | None:
    blocks = {key: values.splitlines() for key, values in _BLOCK.findall(text) if values}
    if not ("NAME" in blocks and "VERSION" in blocks):
        return None
    return Package(
        blocks["NAME"][0],
        blocks["VERSION"][0],
        blocks.get("BASE", blocks["NAME"])[0],
        "".join(blocks.get("DESC", ())),
        blocks.get("GROUPS", ()),
        blocks.get("REPLACES", ()),
        _moment(blocks.get("BUILDDATE", ())),
        _moment(blocks.get("INSTALLDATE", ())),
    )


def _moment(values: Sequence[str]) -> datetime | None:
    is_seconds = values and re.fullmatch(r"[0-9]{9,10}", values[0])
    return datetime.fromtimestamp(int(values[0]), UTC) if is_seconds else None
