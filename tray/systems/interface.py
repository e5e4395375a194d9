"""The seam between the notifier and a distribution's packages.

The tray calls a system every few seconds. Only `inventory` and `entries` are costly, and they
run in the child.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from tray.i18n.problem import Problem
from tray.model.findings import Advisory, CveFact, Finding, Obstacle, Unjudged, Waiting

F = TypeVar("F")  # how a system says which versions are vulnerable
F_contra = TypeVar("F_contra", contravariant=True)
InventoryT = TypeVar("InventoryT", bound="Inventory[Any]")
CLOCK_SLACK = timedelta(days=2)


@dataclass(frozen=True)
class Release:
    """`doubt` is set when it is not known until when the release gets advisories."""

    name: str
    supported_until: datetime | None = None
    doubt: Problem | None = None


class Entry(NamedTuple, Generic[F]):
    """One advisory in a file. `fixes` is None if it does not say, readably, what it affects.

    Few entries hit, so `describe` and `facts` are called only for those, before the next is read.
    `flaws` are the source packages and CVEs that it speaks for, where other data may lag behind.
    One that is not `is_security` is an ordinary update, which may have replaced a security one.
    """

    id: str
    fixes: Sequence[F] | None
    describe: Callable[[], Advisory]
    flaws: Sequence[tuple[str, str]] = ()
    facts: Callable[[], Iterable[CveFact]] = tuple
    is_security: bool = True


class Exposure(NamedTuple):
    """An installed package that lacks a fix. The fields are as in a Finding."""

    package: str
    installed: str
    fixed: str | None
    source: str
    target: str | None
    obstacle: Obstacle | None = None
    remedy: str = ""


class DataFile(NamedTuple):
    """Advisories on this machine. `path` is None if they should be there, and are not.

    `origin` identifies them for good, and `stamp` their content. `current` is when they were last
    known to be up to date. If `required_for_clear`, they must be there and be recent.
    `refresh` is the command that renews them, and `absence` says why there is no path.
    """

    origin: str
    name: str
    path: Path | None = None
    stamp: str = ""
    current: datetime | None = None
    required_for_clear: bool = True
    refresh: str = "notice-tray check"
    absence: Problem | None = None


@dataclass
class DataFileStats:
    """What a file holds, whether or not it concerns this machine. Its reader fills this in."""

    now: datetime
    entries: int = 0
    newest: datetime | None = None
    kinds: set[str] = field(default_factory=set)  # such as DSA and DLA
    warnings: list[Problem] = field(default_factory=list)
    is_undated: bool = False  # `newest` is only the latest day that it can be of
    last_named: dict[str, datetime] = field(default_factory=dict)  # a release, or a kernel series
    support: list[Any] = field(default_factory=list)  # the rules of a list of unsupported packages

    def count(self, day: datetime | None, kind: str = "") -> None:
        self.entries += 1
        self.kinds.add(kind)
        self.date(day)

    def name(self, subject: str, day: datetime | None) -> None:
        if day and day <= self.now + CLOCK_SLACK:
            self.last_named[subject] = max(day, self.last_named.get(subject, day))

    def date(self, day: datetime | None) -> None:
        """One mistyped year must not make the file look fresh for good."""
        if day and day <= self.now + CLOCK_SLACK:
            self.newest = max(day, self.newest or day)


class CoverageGaps(NamedTuple):
    """What the data as a whole leaves open. The fields are as in the Evidence."""

    doubts: Sequence[Problem] = ()
    unjudged: Sequence[Unjudged] = ()
    notes: Sequence[Problem] = ()
    failure: Problem | None = None
    remarks: Sequence[Unjudged] = ()
    waiting: Sequence[Waiting] = ()
    lists_from: datetime | None = None
    if_lists_are_old: Problem | None = None


class Inventory(Protocol[F_contra]):
    """What is installed at one moment. `unsettled` packages were left half-way by an upgrade."""

    unsettled: frozenset[str]

    @property
    def count(self) -> int: ...

    def exposures(self, fix: F_contra) -> list[Exposure]:
        """Raises ValueError if a version can't be ordered."""

    def recheck(self, finding: Finding) -> list[Exposure]:
        """Judges its package again, without the data that it came from."""

    def pending(self, known: Iterable[Finding]) -> list[Exposure] | None:
        """The package manager's own security upgrades beyond those; None if it can't say."""

    def review(
        self, all_stats: Sequence[DataFileStats], findings: Collection[Finding]
    ) -> CoverageGaps: ...


class PackageSystem(Protocol[InventoryT]):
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

    def files_of(self, package: str) -> Iterable[str]:
        """Their paths within the root, if it is one of this system's installed packages."""

    def usual_command(self) -> str | None:
        """The short command that installs every fix, if there is one."""

    def inventory(self) -> InventoryT:
        """Raises UnreadableError."""

    def entries(
        self, path: Path, stats: DataFileStats, inventory: InventoryT
    ) -> Iterator[Entry[Any]]:
        """Raises UnreadableError for a file that is cut or is not this system's."""
