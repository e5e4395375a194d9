"""The two seams to a machine's software: its package managers, and the publishers of advisories.

The tray calls a `PackageManager` and a `Publisher` every few seconds, so those are cheap. An
`Inventory` and a `Matcher` are costly, and exist only in the child.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from tray.i18n.problem import Problem
from tray.model.findings import Advisory, CoverageGaps, CveFact, Finding, Obstacle
from tray.model.notices import SourceKind

F = TypeVar("F")  # how a publisher says which versions are vulnerable
InventoryT = TypeVar("InventoryT", bound="Inventory")
InventoryT_co = TypeVar("InventoryT_co", bound="Inventory", covariant=True)
CLOCK_SLACK = timedelta(days=2)


class Inventory(Protocol):
    """What one package manager has installed at one moment."""

    @property
    def count(self) -> int: ...


class PackageManager(Protocol[InventoryT_co]):
    """What is installed, and how to upgrade it."""

    @property
    def id(self) -> str:
        """It is stored with each finding, and appears in JSON."""

    def stamp(self) -> str:
        """Different whenever what is installed, held or running has changed."""

    def is_busy(self) -> bool:
        """Whether it is at work, so that its database may be half written."""

    def compare(self, one: str, other: str) -> int:
        """Negative if `one` is the older version, or zero, or positive. Raises ValueError."""

    def upgrade_command(self, targets: Sequence[str], *, only: bool) -> str | None:
        """Upgrades those targets that are valid names, and without `only` perhaps all else too."""

    def files_of(self, package: str) -> Iterable[str]:
        """The paths of an installed package's files, within the root."""

    def inventory(self) -> InventoryT_co:
        """Raises UnreadableError."""


class Inventories(Protocol):
    def __call__(self, manager: PackageManager[InventoryT], /) -> InventoryT:
        """Reads each manager's packages at most once in a scan. Raises UnreadableError."""


@dataclass(frozen=True)
class Release:
    """`doubt` is set when it is not known until when the release gets advisories.

    `preset` names the feed that carries the same advisories.
    """

    name: str
    supported_until: datetime | None = None
    doubt: Problem | None = None
    preset: str | None = None


class Download(NamedTuple):
    """A data file on the web. `mirror` is tried if `url` refuses. The rest is as in a DataFile."""

    url: str
    mirror: str = ""
    required_for_clear: bool = True
    absence: Problem | None = None


class DataFile(NamedTuple):
    """A data file on this machine. `path` is None if it should be there, and is not.

    `origin` identifies it for good, and `stamp` its content. `current` is when it was last known to
    be up to date. If it is `required_for_clear`, an all-clear needs it to be there and be recent.
    `refresh` is the command that renews it, and `absence` says why there is no path.
    """

    origin: str
    name: str
    path: Path | None = None
    stamp: str = ""
    current: datetime | None = None
    required_for_clear: bool = True
    refresh: str = "notice-tray check"
    absence: Problem | None = None


class Publisher(Protocol):
    """Whoever says which packages are vulnerable. It may judge the packages of several managers."""

    @property
    def id(self) -> str: ...

    @property
    def kind(self) -> SourceKind | None:
        """The source that it belongs to. With None, it joins whichever has the advisories."""

    @property
    def managers(self) -> Sequence[PackageManager[Any]]: ...

    def release(self) -> Release | None:
        """None unless it is the distribution."""

    def data(self) -> Sequence[Download] | Sequence[DataFile]:
        """Raises UnreadableError."""

    def matcher(self, inventories: Inventories) -> "Matcher[Any]": ...


class Entry(NamedTuple, Generic[F]):
    """One advisory in a file. `fixes` is None if it does not say, readably, what it affects.

    Few entries hit, so `describe` and `facts` are called only for those, before the next is read.
    `flaws` are the source packages and CVEs that it speaks for, where other data may lag behind.
    """

    id: str
    fixes: Sequence[F] | None
    describe: Callable[[], Advisory]
    flaws: Sequence[tuple[str, str]] = ()
    facts: Callable[[], Iterable[CveFact]] = tuple


class Exposure(NamedTuple):
    """An installed package that lacks a fix. The fields are as in a Finding."""

    manager: str
    package: str
    installed: str
    fixed: str | None
    source: str
    target: str | None
    obstacle: Obstacle | None = None
    remedy: str = ""


@dataclass
class DataFileStats:
    """What a file holds, whether or not it concerns this machine. Its reader fills this in."""

    now: datetime
    entries: int = 0
    newest: datetime | None = None
    kinds: set[str] = field(default_factory=set)  # such as DSA and DLA
    warnings: list[Problem] = field(default_factory=list)
    is_undated: bool = False  # `newest` is only the latest day that it can be of
    has_end_mark: bool = True  # a file that was cut short can be told by its content
    is_daily: bool = False  # it is large or rarely changes, so it is fetched at most once a day
    last_named: dict[str, datetime] = field(default_factory=dict)  # a release, or a kernel series
    support: list[Any] = field(default_factory=list)  # the rules of a list of unsupported packages
    exploited: list[CveFact] = field(default_factory=list)  # the entries of a catalog of those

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


class ScanSummary(NamedTuple):
    """What one publisher's files held, what was found, and the gaps of the scan before."""

    files: Sequence[DataFileStats]
    findings: Collection[Finding]
    earlier: CoverageGaps | None


class Matcher(ABC, Generic[F]):
    """Holds one publisher's data against the installed packages."""

    unsettled: frozenset[str] = frozenset()  # the packages that an upgrade has left half-way
    drops_advisories = True  # an advisory may leave the data, and still apply

    @abstractmethod
    def entries(self, path: Path, stats: DataFileStats) -> Iterator[Entry[F]]:
        """Raises UnreadableError for a file that is cut, or is not this publisher's."""

    def exposures(self, fix: F) -> list[Exposure]:
        """Raises ValueError if a version can't be ordered."""
        return []

    def recheck(self, finding: Finding) -> list[Exposure]:
        """Judges a finding's package again, without the data that it came from."""
        return []

    def unadvised(self, known: Iterable[Finding]) -> list[Exposure] | None:
        """The security upgrades that only the package manager knows of; None if it can't say."""
        return None

    def gaps(self, scan: ScanSummary) -> CoverageGaps:
        return CoverageGaps()
