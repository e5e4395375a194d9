"""The seam between the notifier and a distribution's packages.

The tray calls a system every few seconds. Only `inventory` and `entries` are costly, and they
run in the child.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Generic, NamedTuple, Protocol, TypeVar

from tray.findings import Advisory, Finding, Obstacle
from tray.problem import Problem

F = TypeVar("F")  # how a system says which versions are vulnerable
F_contra = TypeVar("F_contra", contravariant=True)
CLOCK_SLACK = timedelta(days=2)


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


class Entry(NamedTuple, Generic[F]):
    """One advisory in a file. `fixes` is None if it does not say, readably, what it affects.

    Few entries hit, so `describe` is called only for those, and before the next entry is read.
    """

    id: str
    fixes: Sequence[F] | None
    describe: Callable[[], Advisory]


class Exposure(NamedTuple):
    """An installed package that lacks a fix. The fields are as in a Finding."""

    package: str
    installed: str
    fixed: str | None
    source: str
    target: str | None
    obstacle: Obstacle | None = None


class DataFile(NamedTuple):
    """Advisories on this machine. `path` is None if they should be there, and are not.

    `origin` identifies them for good, and `stamp` their content. `current` is when they were last
    known to be up to date. With `vouches`, an all-clear needs them, and needs them to be recent.
    """

    origin: str
    name: str
    path: Path | None = None
    stamp: str = ""
    current: datetime | None = None
    vouches: bool = True


@dataclass
class Survey:
    """What a file holds, whether or not it concerns this machine. Its reader fills this in."""

    now: datetime
    entries: int = 0
    newest: datetime | None = None
    kinds: set[str] = field(default_factory=set)  # such as DSA and DLA
    warnings: list[Problem] = field(default_factory=list)

    def count(self, day: datetime | None, kind: str = "") -> None:
        self.entries += 1
        self.kinds.add(kind)
        self.date(day)

    def date(self, day: datetime | None) -> None:
        """One mistyped year must not make the file look fresh for good."""
        if day and day <= self.now + CLOCK_SLACK:
            self.newest = max(day, self.newest or day)


class Inventory(Protocol[F_contra]):
    """What is installed at one moment. `unsettled` packages were left half-way by an upgrade."""

    unsettled: frozenset[str]
    doubts: tuple[Problem, ...]

    @property
    def count(self) -> int: ...

    def exposures(self, fix: F_contra) -> list[Exposure]:
        """Raises ValueError if a version can't be ordered."""

    def recheck(self, finding: Finding) -> list[Exposure]:
        """Judges its package again, without the data that it came from."""


class PackageSystem(Protocol[F]):
    """Its advisories are downloaded from `urls`, or else are its `local_files`."""

    @property
    def preset(self) -> str | None:
        """The preset feed that carries the same advisories."""

    @property
    def has_end_mark(self) -> bool:
        """Whether a file that was cut short can be told by its content."""

    @property
    def drops_advisories(self) -> bool:
        """Whether an advisory may leave the data, and still apply."""

    @property
    def urls(self) -> tuple[str, ...]: ...

    def release(self) -> Release: ...

    def stamp(self) -> str:
        """Cheap, and different whenever what is installed, held or running has changed."""

    def is_busy(self) -> bool:
        """Whether the package manager is at work."""

    def local_files(self) -> list[DataFile]:
        """Raises UnreadableError."""

    def fingerprint(self) -> str:
        """Tells of changes to the local files that their stamps would miss, at a higher cost."""

    def compare(self, one: str, other: str) -> int:
        """Negative if `one` is the older version, or zero, or positive. Raises ValueError."""

    def fix_command(self, targets: Sequence[str]) -> str | None:
        """Upgrades those of the targets that are valid names of this system's packages."""

    def inventory(self) -> Inventory[F]:
        """Raises UnreadableError."""

    def entries(self, path: Path, survey: Survey) -> Iterator[Entry[F]]:
        """Raises UnreadableError for a file that is cut or is not this system's."""
