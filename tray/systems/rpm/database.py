"""Reads the installed packages by running `rpm`, since its database has three formats."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tray.base.errors import UnreadableError
from tray.base.files import stamp
from tray.base.text import one_line
from tray.i18n.problem import Problem
from tray.systems.browsers.declarations import declares_browser
from tray.systems.installation import answer_of

_FOLDERS = ("usr/lib/sysimage/rpm", "usr/share/rpm", "var/lib/rpm")
_FILES = ("rpmdb.sqlite", "Packages.db", "Packages")
_FORMAT = (
    r"%{NAME}\t%{ARCH}\t%{EPOCHNUM}\t%{VERSION}\t%{RELEASE}\t%{SOURCERPM}\t%|VENDOR?{%{VENDOR}}|\t"
)
_BUILT = r"%{BUILDTIME}\t%{INSTALLTIME}\t"
_MODULE = r"%|MODULARITYLABEL?{%{MODULARITYLABEL}}|"
_BROWSER = ("webclient", "web_browser", "www-browser")  # what a browser provides
_SUMMARY = r"\t%{SUMMARY}\n"


class RpmPackage(NamedTuple):
    """One installed build, as `rpm` reports it."""

    name: str
    architecture: str
    version: str
    source: str
    vendor: str
    stream: str  # the module's name:stream, or empty
    context: str
    summary: str = ""
    built: int = 0  # in Unix seconds
    installed: int = 0


def joined(epoch: str, version: str, release: str) -> str:
    return f"{version}-{release}" if epoch in ("", "0") else f"{epoch}:{version}-{release}"


def database_file(root: Path) -> Path:
    """Returns the path of the rpm database, or where it should be if there is none."""
    paths = [root / folder / name for folder in _FOLDERS for name in _FILES]
    return next(filter(os.path.exists, paths), paths[0])


def database_stamp(root: Path) -> object:
    path, log = database_file(root), None
    with suppress(OSError):
        found = os.stat(f"{path}-wal")  # a mere query may touch an empty one
        log = (found.st_size, found.st_mtime_ns) if found.st_size else None
    return stamp(path), log


def packages(root: Path) -> list[RpmPackage]:
    """Returns the installed packages. Raises UnreadableError."""
    path = database_file(root)
    if not os.path.exists(path) or not os.path.getsize(path):  # rpm would try to make one
        raise UnreadableError(Problem("packages-none", file=str(path)))
    # Leap 15's rpm knows no modules, and an unknown tag fails the whole query.
    tags = answer_of(["rpm", "--querytags"])
    fields = _FORMAT + _BUILT + _MODULE * bool(tags and "MODULARITYLABEL" in tags.stdout)
    answer = (
        answer_of([*_query(path), "--all", "--queryformat", fields + _SUMMARY]) if tags else None
    )
    if answer is None:
        raise UnreadableError(Problem("rpm-missing"), retryable=True)
    if answer.returncode or "error:" in answer.stderr:  # it skips a damaged record, and exits 0
        cause = one_line(answer.stderr, 200)
        raise UnreadableError(Problem("packages-unreadable", file=str(path), cause=cause))
    rows = (line.split("\t", 10) for line in answer.stdout.split("\n"))
    found = [_package(row) for row in rows if len(row) == 11 and row[0] != "gpg-pubkey"]
    if not found:
        raise UnreadableError(Problem("packages-none", file=str(path)))
    return found


def files_of(root: Path, name: str) -> list[str]:
    path = database_file(root)
    answer = answer_of([*_query(path), "--list", name]) if os.path.exists(path) else None
    return answer.stdout.splitlines() if answer and not answer.returncode else []


def browsers_among(root: Path, names: Collection[str]) -> set[str]:
    """Returns the packages that say that they are a browser. Raises UnreadableError."""
    if not names:
        return set()
    lists = r"[%{=NAME}\t%{PROVIDENAME}\n][%{=NAME}\t%{FILENAMES}\n]"
    answer = answer_of([*_query(database_file(root)), "--queryformat", lists, "--", *names])
    if answer is None or answer.returncode:
        raise UnreadableError(Problem("rpm-missing"), retryable=True)
    rows = (line.partition("\t") for line in answer.stdout.split("\n"))
    return {name for name, _, own in rows if own in _BROWSER or declares_browser(root, [own])}


def is_owned(root: Path, path: str) -> bool:
    answer = answer_of([*_query(database_file(root)), "--file", "--", path])
    return bool(answer and not answer.returncode)


def _query(database: Path) -> list[str]:
    return ["rpm", "--dbpath", str(database.parent.absolute()), "--nodigest", "--nosignature", "-q"]


def _package(row: list[str]) -> RpmPackage:
    (
        name,
        architecture,
        epoch,
        version,
        release,
        source,
        vendor,
        built,
        installed,
        label,
        summary,
    ) = row
    module = label.split(":")  # name, stream, version and context
    return RpmPackage(
        name,
        architecture,
        joined(epoch, version, release),
        source.rsplit("-", 2)[0] if source.endswith(".rpm") else name,
        vendor,
        ":".join(module[:2]),
        "".join(module[3:4]),
        summary,
        *(int(each) if each.isdecimal() else 0 for each in (built, installed)),
    )
