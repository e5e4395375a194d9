"""The seam between the notifier and a distribution's packages.

The idle tray calls a system every few seconds, so its module stays light. Only `inventory` and
`entries` run in the child, and they import their parsers when they are called.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol, runtime_checkable

from tray.model import Exposure, Notice
from tray.problem import Problem


@dataclass(frozen=True)
class Release:
    """`doubt` is set when it is not known until when the release gets advisories."""

    name: str
    supported_until: datetime | None = None
    doubt: Problem | None = None


class Fix(NamedTuple):
    """`subject` is vulnerable below `version`, or at every version if that is None.

    What a subject is, such as a source package, is between a system's entries and its inventory.
    """

    subject: str
    version: str | None
    needs_pro: bool = False


class Entry(NamedTuple):
    """One advisory in a file. `fixes` is None if it does not say, readably, what it affects.

    Few entries hit, so the notice is made only on request, and before the next entry is read.
    """

    id: str
    fixes: Sequence[Fix] | None
    describe: Callable[[], Notice]


class Cache(NamedTuple):
    """The advisory files that the package manager holds, and when it last refreshed them."""

    files: tuple[Path, ...] = ()
    refreshed: datetime | None = None


class Inventory(Protocol):
    """What is installed at one moment. `unsettled` packages were left half-way by an upgrade."""

    count: int
    unsettled: frozenset[str]
    doubts: tuple[Problem, ...]

    def exposures(self, fix: Fix) -> list[Exposure]:
        """Raises ValueError if a version can't be ordered."""


class PackageSystem(Protocol):
    def release(self) -> Release: ...

    def stamp(self) -> str:
        """Cheap, and different whenever what is installed, held or running has changed."""

    def compare(self, one: str, other: str) -> int:
        """Negative if `one` is the older version, or zero, or positive. Raises ValueError."""

    def fix_command(self, targets: Sequence[str]) -> str | None:
        """Upgrades those of the targets that are valid names of installed packages."""


@runtime_checkable
class ScannedSystem(PackageSystem, Protocol):
    """A system whose advisories come in a few large files, from `urls` or else from its cache."""

    @property
    def urls(self) -> tuple[str, ...]: ...

    @property
    def preset(self) -> str | None:
        """The preset feed that carries the same advisories."""

    @property
    def has_end_mark(self) -> bool:
        """Whether a file that was cut short can be told by its content."""

    def cache(self) -> Cache: ...

    def is_busy(self) -> bool:
        """Whether the package manager is at work."""

    def inventory(self) -> Inventory:
        """Raises UnreadableError."""

    def entries(self, file: BinaryIO) -> Iterator[Entry]:
        """Raises UnreadableError for a file that is cut or is not this system's."""
