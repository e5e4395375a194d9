"""The two seams to a machine's software: its package managers, and the publishers of advisories.

The tray calls a `PackageManager` and a `Publisher` every few seconds, so those are cheap. An
`Inventory` and a `Matcher` are costly, and exist only in the child.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from tray.i18n.problem import Problem
from tray.model.findings import Advisory, Automatic, CoverageGaps, CveFact, Finding, Obstacle
from tray.model.notices import SourceKind

F = TypeVar("F")  # how a publisher says which versions are vulnerable
InventoryT = TypeVar("InventoryT", bound="Inventory")
InventoryT_co = TypeVar("InventoryT_co", bound="Inventory", covariant=True)
CLOCK_SLACK = timedelta(days=2)
LISTS_LAST = timedelta(days=14)  # how long a package manager's own lists prove anything
_SPELLING = re.compile(r"(?<=[a-z])[- ](?=\d)")


class InstalledPackage(NamedTuple):
    """`kind` says where it comes from, such as "Snap", unless the distribution has built it."""

    manager: str
    name: str
    version: str
    description: str = ""
    kind: str = ""


class Update(NamedTuple):
    """What a package's own repository has for it. `version` is None if it is not known.

    The `obstacle` stands in the way of any fix, waiting or not. With a `doubt` it can't be told
    whether one waits, from `doubt_since` on if that is given.
    """

    is_waiting: bool = False
    version: str | None = None
    obstacle: Obstacle | None = None
    remedy: str = ""
    doubt: Problem | None = None
    doubt_since: datetime | None = None


class Inventory(Protocol):
    """What one package manager has installed at one moment."""

    @property
    def count(self) -> int: ...

    def named(self, name: str) -> Sequence[InstalledPackage]:
        """Several if it is installed more than once."""

    def update_of(self, package: InstalledPackage) -> Update:
        """Asked only of a package that the distribution has not built."""

    def automatic(self, finding: Finding) -> Automatic | None:
        """Whether the updater will install the fix. In doubt it won't."""

    def gaps(self) -> CoverageGaps:
        """What it leaves open, whoever publishes the advisories, and the state of its updater."""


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
    """A data file on the web. `mirror` is tried if `url` refuses. The rest is as in a DataFile.

    One that is `on_demand` is fetched only once a scan has wanted it, and at most once a day.
    """

    url: str
    mirror: str = ""
    on_demand: bool = False
    absence: Problem | None = None


class DataFile(NamedTuple):
    """A data file on this machine. `path` is None if it should be there, and is not.

    `origin` identifies it for good, and `stamp` its content. `current` is when it was last known to
    be up to date. If it is `required_for_clear`, an all-clear needs it to be there and be recent.
    `refresh` is the command that renews it, and `absence` says why there is no path.
    One that is `on_demand` has to be current if it is there. If it is not, its publisher says
    what can't be checked.
    """

    origin: str
    name: str
    path: Path | None = None
    stamp: str = ""
    current: datetime | None = None
    required_for_clear: bool = True
    refresh: str = "notice-tray check"
    absence: Problem | None = None
    on_demand: bool = False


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
    `ratings` are by CVE, where the publisher rates each.
    """

    id: str
    fixes: Sequence[F] | None
    describe: Callable[[], Advisory]
    flaws: Sequence[tuple[str, str]] = ()
    facts: Callable[[], Iterable[CveFact]] = tuple
    ratings: Sequence[tuple[str, str]] = ()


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
    is_kernel_tool: bool = False


class Mention(NamedTuple):
    """A package that the data names. `installed` is None if this machine does not have it."""

    manager: str
    package: str
    source: str
    installed: str | None
    fixed: str | None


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
    extract: bytes = b""  # what was parsed, to be kept at `extract_of` the file for the next scan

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


def extract_of(path: Path) -> Path:
    return path.with_suffix(".extract")


def same_name(one: str, other: str) -> bool:
    """An advisory's id is spelt in several ways, such as MFSA-2024-51 and mfsa2024-51."""
    return _SPELLING.sub("", one.lower()) == _SPELLING.sub("", other.lower())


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

    def title_of(self, package: InstalledPackage) -> str:
        """The name that the user knows, if it is not the package's."""
        return ""

    def subjects(self, fix: F) -> Iterable[Mention]:
        """The packages that a fix is about, whether or not they are installed or lack it."""
        return ()

    def mentions(self, path: Path, stats: DataFileStats, name: str) -> Iterator[Mention]:
        """All that a file says of a CVE, an advisory or a package. Raises UnreadableError."""
        for entry in self.entries(path, stats):
            found = [each for fix in entry.fixes or () for each in self.subjects(fix)]
            is_cve = found and name.startswith("CVE-") and name in entry.describe().cves
            is_named = is_cve or same_name(name, entry.id)
            yield from (m for m in found if is_named or name in (m.package, m.source))
