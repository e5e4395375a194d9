"""dpkg's database: the status file, and the journal of changes not yet merged into it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tray.base.errors import UnreadableError
from tray.i18n.problem import Problem
from tray.systems.installation import unreadable_database

DATABASE = "var/lib/dpkg"
_FIELD = re.compile(
    r"\n(package|status|architecture|version|source|depends):[ \t]*(.*)", re.IGNORECASE
)
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_ABSENT = ("not-installed", "config-files")
_SETTLED = ("installed", "triggers-awaited", "triggers-pending")


class Package(NamedTuple):
    name: str
    architecture: str
    version: str
    source: str
    source_version: str
    depends: str
    held: bool
    settled: bool


def journal(root: Path) -> list[Path]:
    folder = root / DATABASE / "updates"
    try:
        return [folder / name for name in sorted(os.listdir(folder)) if name.isdecimal()]
    except OSError:
        return []


def packages(root: Path) -> list[Package]:
    """Those that have files on the disk. Raises UnreadableError."""
    status = root / DATABASE / "status"
    found: dict[tuple[str, str], Package | None] = {}
    for path in (status, *journal(root)):
        for fields in _stanzas(path):
            found[fields.get("package", ""), fields.get("architecture", "")] = _package(
                fields, path
            )
    if not any(found.values()):
        raise UnreadableError(Problem("packages-none", file=str(status)))
    return list(filter(None, found.values()))


def _stanzas(path: Path) -> Iterator[dict[str, str]]:
    try:
        text = path.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise UnreadableError(unreadable_database(error)) from error
    for stanza in filter(str.strip, _BLANK_LINE.split(text)):
        yield {name.lower(): value.strip() for name, value in _FIELD.findall(f"\n{stanza}")}


def _package(fields: dict[str, str], path: Path) -> Package | None:
    try:
        wanted, _, state = fields["status"].lower().split()
        if state in _ABSENT or (state not in _SETTLED and "version" not in fields):
            return None
        name, version = fields["package"], fields["version"]
    except (KeyError, ValueError):
        raise UnreadableError(Problem("packages-damaged", file=str(path))) from None
    source, _, source_version = fields.get("source", "").partition("(")
    return Package(
        name,
        fields.get("architecture", ""),
        version,
        source.strip() or name,
        source_version.strip(" )") or version,
        fields.get("depends", "") if name.startswith("linux-image-") else "",
        held=wanted == "hold",
        settled=state in _SETTLED,
    )
