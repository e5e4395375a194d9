"""What the tray asks of the child that scans the advisories, and what comes back."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tray.errors import UnreadableError
from tray.model import Notice
from tray.problem import Problem
from tray.systems.interface import ScannedSystem
from tray.systems.packed import PackedNotices


class Choice(NamedTuple):
    """A file to read. `last_size` is the unpacked size of the copy that it would replace."""

    path: Path
    last_size: int = 0
    may_be_empty: bool = False


@dataclass(frozen=True)
class Scan:
    """Each file that was tried is in `sizes`, unpacked, or else in `refused`."""

    notices: Collection[Notice]
    findings: bytes
    sizes: dict[Path, int]
    refused: dict[Path, Problem]
    entries_read: int
    packages_read: int
    doubts: tuple[Problem, ...]


def scan(
    system: ScannedSystem,
    files: list[list[Choice]],
    findings_file: Path,
    machine: str,
    *,
    ended_stored: bool,
) -> Scan:
    """Reads the first good choice for each file. Raises UnreadableError for the packages."""
    from tray.systems.findings import Findings
    from tray.systems.scanner import Scanner  # with the decompressors, which only the child needs

    scanner = Scanner(system, Findings.load(findings_file, machine))
    sizes, refused = {}, {}
    for choices in files:
        for path, last_size, may_be_empty in choices:
            try:
                sizes[path] = scanner.read(path, last_size=last_size, may_be_empty=may_be_empty)
                break
            except UnreadableError as error:
                refused[path] = error.problem
    notices, findings = scanner.conclusion(ended_stored=ended_stored)
    return Scan(
        PackedNotices(notices),
        findings.to_bytes(),
        sizes,
        refused,
        scanner.entries_read,
        scanner.packages_read,
        scanner.doubts(),
    )
