"""The rpm database. It has three formats, so `rpm` itself is asked."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tray.errors import UnreadableError
from tray.problem import Problem
from tray.stamps import stamp
from tray.systems.rpm.versions import joined
from tray.text import one_line

_FOLDERS = ("usr/lib/sysimage/rpm", "var/lib/rpm")
_FILES = ("rpmdb.sqlite", "Packages.db", "Packages")
_FORMAT = (
    r"%{NAME}\t%{ARCH}\t%{EPOCHNUM}\t%{VERSION}\t%{RELEASE}\t%{SOURCERPM}"
    r"\t%|MODULARITYLABEL?{%{MODULARITYLABEL}}|\n"
)
_TIMEOUT = 120


class RpmPackage(NamedTuple):
    name: str
    architecture: str
    version: str
    source: str
    module: str  # name:stream, or empty


def database_file(root: Path) -> Path:
    """Where it is, or else where it should be."""
    paths = [root / folder / name for folder in _FOLDERS for name in _FILES]
    return next(filter(os.path.exists, paths), paths[0])


def database_stamp(root: Path) -> object:
    path, log = database_file(root), None
    with suppress(OSError):
        found = os.stat(f"{path}-wal")  # a mere query may touch an empty one
        log = (found.st_size, found.st_mtime_ns) if found.st_size else None
    return stamp(path), log


def packages(root: Path) -> list[RpmPackage]:
    """Raises UnreadableError."""
    path = database_file(root)
    if not os.path.exists(path) or not os.path.getsize(path):  # rpm would try to make one
        raise UnreadableError(Problem("packages-none", file=str(path)))
    query = ["rpm", "--dbpath", str(path.parent.absolute()), "--nodigest", "--nosignature", "-qa"]
    try:
        answer = subprocess.run(
            [*query, "--queryformat", _FORMAT],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=os.environ | {"LC_ALL": "C"},
            timeout=_TIMEOUT,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UnreadableError(Problem("rpm-missing"), retryable=True) from error
    if answer.returncode or "error:" in answer.stderr:  # it skips a damaged record, and exits 0
        cause = one_line(answer.stderr, 200)
        raise UnreadableError(Problem("packages-unreadable", file=str(path), cause=cause))
    rows = (line.split("\t") for line in answer.stdout.splitlines())
    found = [_package(*row) for row in rows if len(row) == 7 and row[0] != "gpg-pubkey"]
    if not found:
        raise UnreadableError(Problem("packages-none", file=str(path)))
    return found


def _package(
    name: str, architecture: str, epoch: str, version: str, release: str, source: str, module: str
) -> RpmPackage:
    return RpmPackage(
        name,
        architecture,
        joined(epoch, version, release),
        source.rsplit("-", 2)[0] if source.endswith(".rpm") else name,
        ":".join(module.split(":")[:2]),
    )
