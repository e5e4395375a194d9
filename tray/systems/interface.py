"""Defines the interfaces to a machine's package managers and to the publishers of advisories.

The tray calls a `PackageManager` and a `Publisher` every few seconds, so those are cheap. An
`Installed` and a `Matcher` are costly, and exist only in the child process that scans.

Every default answer here is "not known". A package counts as checked or fixed only because some
method says so.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, Self, TypeVar

from tray.base.errors import UnreadableError
from tray.base.text import one_line
from tray.i18n.problem import Problem
from tray.model.findings import (
    NO_ADVISORY,
    Advisory,
    AutomaticInstall,
    AutoUpdaterState,
    CveFact,
    Finding,
    Obstacle,
    ScanEvidence,
)
from tray.model.inventory import Doubt, UncheckedPackage, WaitingUpgrade
from tray.model.notices import SourceKind
from tray.model.plans import CHECK_AGAIN, Cure, Step

F = TypeVar("F")  # how a publisher says which versions are vulnerable
InstalledT = TypeVar("InstalledT", bound="InstalledPackages")
InstalledT_co = TypeVar("InstalledT_co", bound="InstalledPackages", covariant=True)

CLOCK_SLACK = timedelta(days=2)
LISTS_LAST = timedelta(days=14)  # how long a package manager's own lists count as current
ROLLING_LISTS_LAST = timedelta(days=3)  # on a rolling release, where they are the only evidence


class BuildOrigin(Enum):
    """Says who built a package, according to its package manager."""

    DISTRIBUTION = auto()
    OTHER = auto()
    UNKNOWN = auto()


class InstalledPackage(NamedTuple):
    """One installed package, in the form that all package managers share.

    `origin` names its repository, vendor, remote or folder. `is_whole` is false if it is half
    installed, or can't be read at the moment. `is_browser` is set for a browser or Thunderbird that
    the distribution's advisories don't cover. `title` is the name that the user knows, if that is
    not the package's. `update_waits` is None if it is not known. `is_placeholder` is set if the
    package only installs the program in another way, such as a Snap.
    """

    manager: str
    name: str
    version: str
    source: str
    description: str = ""
    builder: BuildOrigin = BuildOrigin.UNKNOWN
    origin: str = ""
    is_whole: bool = True
    is_browser: bool = False
    title: str = ""
    update_waits: bool | None = None
    is_placeholder: bool = False

    def unchecked(
        self, problem: Problem, since: datetime | None = None, cure: Cure | None = None
    ) -> UncheckedPackage:
        return UncheckedPackage(
            self.manager, self.name, self.source, problem, "", since, self.title, cure
        )


class BrowserUpdate(NamedTuple):
    """Describes the update, if any, that a browser's own repository has for it.

    `version` is the update's, or None if that is not known. `obstacle` stands in the way of any
    fix, waiting or not, and `beyond` in the way of a fix that `version` does not have. `doubt` says
    why it can't be told whether an update waits, from `doubt_since` on if that is given. `built`
    dates the installed build. `is_routine` means the same as in WaitingUpgrade.
    """

    is_waiting: bool = False
    version: str | None = None
    obstacle: Obstacle | None = None
    remedy: Cure | None = None
    doubt: Problem | None = None
    doubt_since: datetime | None = None
    built: datetime | None = None
    cure: Cure | None = None  # what resolves the doubt
    beyond: Obstacle | None = None
    is_routine: bool = False


class CoverageNote(NamedTuple):
    """A sentence that tells the user what an all-clear covers.

    If `package` is set, the sentence is shown in that package's details.
    """

    problem: Problem
    package: str = ""


# What a package manager or a publisher has to say, apart from findings.
Caveat = Doubt | UncheckedPackage | WaitingUpgrade | CoverageNote


class InstalledPackages(ABC):
    """A snapshot of what one package manager has installed."""

    updater: AutoUpdaterState | None = None

    @property
    @abstractmethod
    def packages(self) -> Sequence[InstalledPackage]: ...

    def named(self, name: str) -> Sequence[InstalledPackage]:
        """Returns the packages with this name, one for each architecture or slot."""
        return self._named.get(name, ())

    def update_of(self, package: InstalledPackage) -> BrowserUpdate:
        """Returns the update that a browser's repository has. Called only if it `is_browser`."""
        return BrowserUpdate(doubt=Problem("no-updates-known"))

    def automatic(self, finding: Finding) -> AutomaticInstall | None:
        """Returns how the automatic updater will install the fix, or None if it might not."""
        return None

    def installed_at(self, package: InstalledPackage) -> datetime | None:
        """Returns when the package was installed or upgraded, if that replaces files in use."""
        return None

    def is_security_build(self, package: InstalledPackage) -> bool:
        """Whether the package manager knows this very build as a security update."""
        return False

    def caveats(self) -> Iterable[Caveat]:
        """Returns the package manager's own doubts and notes, which hold for any publisher."""
        return ()

    @cached_property
    def _named(self) -> Mapping[str, list[InstalledPackage]]:
        named = defaultdict(list)
        for package in self.packages:
            named[package.name].append(package)
        return named


class PackageManager(ABC, Generic[InstalledT_co]):
    """The interface to one package manager: it reads what is installed, and plans upgrades."""

    id: ClassVar[str]  # stored with each finding, and shown in JSON
    has_shared_files: ClassVar[bool] = False  # its packages share /usr, and have no sandbox
    # Maps a problem's usual code to the code of this manager's own wording for it.
    own_words: ClassVar[Mapping[str, str]] = {}

    @abstractmethod
    def stamp(self) -> str:
        """Returns a value that differs whenever what is installed, held or running has changed."""

    @abstractmethod
    def read(self, now: datetime) -> InstalledT_co:
        """Reads what is installed now. Raises UnreadableError."""

    @abstractmethod
    def compare(self, one: str, other: str) -> int:
        """Compares two versions: negative if `one` is older, zero if equal, positive if newer.

        Raises ValueError if they can't be ordered.
        """

    @abstractmethod
    def upgrade_steps(self, targets: Sequence[str], *, only: bool) -> list[Step]:
        """Returns the steps that upgrade the targets, skipping any that is not a valid name.

        Unless `only` is set, the steps may upgrade everything else too.
        """

    def package_lists(self) -> Sequence["Data"]:
        """Returns where to get lists of the packages that the manager offers.

        They are needed only if the manager keeps no current lists that we can read.
        """
        return ()

    def read_list(self, name: str, path: Path, stats: "DataFileStats") -> object:
        """Parses one of the `package_lists`.

        Raises UnreadableError if the file is cut short, or is not such a list.
        """
        raise UnreadableError(Problem("advisories-foreign"))

    def with_lists(self, lists: Mapping[str, Any]) -> Self:
        """Returns a manager that uses these parsed package lists, which are keyed by name."""
        return self

    def last_upgrade(self) -> datetime | None:
        """Returns when the whole system was last upgraded. Called only if `Release.news` is set."""
        return None

    def is_busy(self) -> bool:
        """Whether the manager is changing packages now. Waiting for an answer does not count."""
        return False

    def lock_holders(self) -> list[int]:
        """Returns the processes that keep anyone else from installing anything."""
        return []

    def files_of(self, package: str) -> Iterable[str]:
        """Returns the paths, within the root, of the files that upgrading the package replaces."""
        return ()

    def owned(self, paths: Collection[str]) -> set[str]:
        """Returns those of the paths that belong to one of this manager's packages."""
        return set()


class ReadInstalled(Protocol):
    """Reads each manager's packages at most once in a scan."""

    root: Path

    def __call__(self, manager: PackageManager[InstalledT], /) -> InstalledT:
        """Returns what this manager has installed. Raises UnreadableError."""

    def readable(self, managers: Iterable[PackageManager[Any]]) -> list[InstalledPackages]:
        """Returns what each manager has installed, leaving out those that can't be read.

        Each manager that is left out becomes a doubt of the scan.
        """


class ObstacleWords(NamedTuple):
    """The English texts for an obstacle: a label for tables, advice, and words for the headline.

    `reason` is the code of the problem in the obstacle's notices. If `accept_as` is set, the user
    can accept all fixes that have this obstacle under that one name, which is shown as
    `accept_label`.
    """

    label: str
    next_step: str
    headline: tuple[str, str] | None = None
    reason: str = ""
    accept_as: str = ""
    accept_label: str = ""
    accept_note: str = ""


@dataclass(frozen=True)
class Release:
    """A release of a distribution, and how long it gets advisories.

    `doubt` is set if the end of its support is not known. `manager` is the id of the manager that
    has the distribution's packages. `preset` names the feed with the same advisories. If the
    release `is_rolling`, no advisories cover all of it, so it is judged by what its mirror offers.
    `news` names the preset whose items have to be read before an upgrade.
    """

    name: str
    manager: str
    supported_until: datetime | None = None
    doubt: Problem | None = None
    preset: str | None = None
    upgrade: Cure | None = None  # moves to the next release
    is_rolling: bool = False
    news: str = ""


class Download(NamedTuple):
    """A data file on the web. The `mirrors` are tried in turn if `url` fails.

    An `on_demand` file is fetched only once a scan has wanted it, and at most once a day. A file
    that `is_optional` can add findings, and never causes a doubt. The other fields are as in
    DataFile.
    """

    url: str
    mirrors: tuple[str, ...] = ()
    on_demand: bool = False
    absence: Problem | None = None
    is_optional: bool = False
    list_name: str = ""


class ServiceQuery(NamedTuple):
    """A package list that comes from a service on this machine, and is cached like a download.

    The service is asked daily, when `stamp` changes, and when the user checks. `ask` gets the last
    answer and the time, and returns the answer to keep.
    """

    list_name: str
    stamp: str
    ask: Callable[[bytes, datetime], bytes]


class DataFile(NamedTuple):
    """A data file on this machine. `path` is None if the file should be there, and is not.

    `origin` identifies the file permanently, and `stamp` its content. `current` is when it was last
    known to be up to date. If it is `required_for_clear`, an all-clear needs it to be there and be
    recent. `refresh` renews it, and `absence` says why there is no path.

    An `on_demand` file has to be current if it is there. If it is not there, its publisher says
    what can't be checked. A package list has a `list_name`, and a `refusal` if its last download
    could not be used.
    """

    origin: str
    name: str
    path: Path | None = None
    stamp: str = ""
    current: datetime | None = None
    required_for_clear: bool = True
    refresh: Cure = CHECK_AGAIN
    absence: Problem | None = None
    on_demand: bool = False
    list_name: str = ""
    refusal: Problem | None = None


Data = Download | DataFile | ServiceQuery


class Publisher(ABC):
    """Someone who says which packages are vulnerable, for one package manager or several.

    `kind` is the source that the publisher belongs to. With None, it joins whichever source has the
    advisories. `mirror_key` is the key under `[advisories]` whose addresses replace its own. If it
    `is_on_demand`, its data is fetched only once a scan has found a package that it covers. If it
    `is_optional`, it only explains what the package manager shows, so its data may be old.
    """

    id: ClassVar[str]
    kind: ClassVar[SourceKind | None] = None
    mirror_key: ClassVar[str] = ""
    is_on_demand: ClassVar[bool] = False
    is_optional: ClassVar[bool] = False
    managers: Sequence[PackageManager[Any]]

    @abstractmethod
    def matcher(self, read: ReadInstalled) -> "Matcher[Any]": ...

    def release(self) -> Release | None:
        """Returns the installed release if this publisher is the distribution, or else None."""
        return None

    def data(self) -> Sequence[Download] | Sequence[DataFile]:
        """Returns the publisher's data files, on the web or local. Raises UnreadableError."""
        return list[Download]()

    @classmethod
    def stand_in(cls, source: str, cves: Sequence[str], *, has_fix: bool) -> Advisory:
        """Returns a substitute Advisory to describe a source package's findings that have none."""
        what = "security fixes" if has_fix else "a flaw"
        text = ", ".join(cves) or "An upgrade is waiting in the security suite."
        title = one_line(f"{source}: {what} with no advisory")
        return NO_ADVISORY._replace(title=title, summary=one_line(text), text=text)


class AdvisoryEntry(NamedTuple, Generic[F]):
    """One advisory in a data file. `fixes` is None if what it affects can't be read.

    Few entries affect an installed package, so `describe` and `facts` are called only for those,
    before the next entry is read. `flaws` are the (source package, CVE) pairs that the advisory
    decides, since other data may lag behind. `ratings` are (CVE, rating) pairs, where the publisher
    rates each CVE.
    """

    id: str
    fixes: Sequence[F] | None
    describe: Callable[[], Advisory]
    cves: Sequence[str] = ()
    flaws: Sequence[tuple[str, str]] = ()
    facts: Callable[[], Iterable[CveFact]] = tuple
    ratings: Sequence[tuple[str, str]] = ()


STILL_OPEN = "?"  # a NamedPackage's `fixed`, where nothing says which versions have the flaw


class NamedPackage(NamedTuple):
    """A package that the data names, installed or not. With `is_source`, it is a source package."""

    name: str
    fixed: str | None = None
    is_source: bool = False


class AdvisoryMention(NamedTuple):
    """Records that these advisories and CVEs concern these packages, for the `why` command."""

    names: Sequence[str]
    subjects: Iterable[NamedPackage]


class ParsedExtract(NamedTuple):
    """The parsed content of a data file, which is saved at `extract_of(path)` for the next scan."""

    data: bytes


# What a data file yields. A CveFact here needs no finding, and a Problem is a warning.
Record = AdvisoryEntry[F] | AdvisoryMention | CveFact | ParsedExtract | Problem


class VulnerablePackage(NamedTuple):
    """An installed package that lacks a fix. The fields are as in a Finding.

    `flaws` are the flaws that the package manager itself names for the package's upgrade.
    """

    manager: str
    package: str
    installed: str
    fixed: str | None
    source: str
    target: str | None
    obstacle: Obstacle | None = None
    remedy: Cure | None = None
    is_kernel_tool: bool = False
    flaws: tuple[str, ...] = ()


class FileFormat(NamedTuple):
    """Says what a kind of data file shows of its age and completeness, and when to fetch it."""

    is_undated: bool = False  # the file has no date, so `newest` is only an upper bound
    has_end_mark: bool = True  # a file that was cut short can be told by its content
    is_daily: bool = False  # it is large or rarely changes, so it is fetched at most once a day


@dataclass
class DataFileStats:
    """Counts a data file's entries, and notes how recent they are. The reader fills this in."""

    now: datetime
    format: FileFormat = field(default_factory=FileFormat)
    entries: int = 0
    newest: datetime | None = None
    kinds: set[str] = field(default_factory=set)  # such as DSA and DLA

    def count(self, day: datetime | None, kind: str = "") -> None:
        self.entries += 1
        self.kinds.add(kind)
        self.date(day)

    def date(self, day: datetime | None) -> None:
        if day and self.is_past(day):
            self.newest = max(day, self.newest or day)

    def is_past(self, day: datetime) -> bool:
        """Whether the day is not in the future, allowing for a clock that is a little off.

        Without this check, one mistyped year would make a file look fresh for good.
        """
        return day <= self.now + CLOCK_SLACK


def extract_of(path: Path) -> Path:
    return path.with_suffix(".extract")


class ScanSummary(NamedTuple):
    """What a scan hands to `Matcher.caveats`: the files used, the findings, and the scan before.

    The files are those of that matcher's publisher.
    """

    files: Mapping[Path, DataFileStats]
    findings: Collection[Finding]
    earlier: ScanEvidence | None


class Matcher(ABC, Generic[F]):
    """Compares one publisher's data with the installed packages."""

    def records(self, path: Path, stats: DataFileStats) -> Iterator[Record[F]]:
        """Yields the records in one data file, and fills in `stats`.

        Raises UnreadableError for a file that is cut short, or is not this publisher's.
        """
        return iter(())

    def speaks_for(self, package: InstalledPackage) -> bool:
        """Whether the publisher's data covers this build.

        A build that it does not cover may still get a finding from the data.
        """
        return False

    def exposures(self, fix: F) -> list[VulnerablePackage]:
        """Returns the installed packages that lack this fix.

        Raises ValueError if a version can't be ordered.
        """
        raise ValueError("this publisher's fixes can't be compared")

    def subjects(self, fix: F) -> Iterable[NamedPackage]:
        """Returns the packages that this fix names, whether they are installed or not."""
        return ()

    def recheck(self, finding: Finding) -> list[VulnerablePackage] | None:
        """Judges an earlier finding's package again, without reading the publisher's data.

        Returns the builds that still lack the fix, or None if that is not known.
        """
        return None

    def successors(
        self, finding: Finding, named: Sequence[InstalledPackage]
    ) -> Sequence[InstalledPackage]:
        """Returns the installed builds that `recheck` judges for this finding.

        `named` are the installed packages that have the finding's package name.
        """
        return named

    def unadvised(self, known: Iterable[Finding]) -> list[VulnerablePackage] | None:
        """Returns the security upgrades that only the package manager knows of.

        Returns None if the package manager can't say.
        """
        return None

    def caveats(self, scan: ScanSummary) -> Iterable[Caveat]:
        """Returns the matcher's doubts and notes. A doubt applies to the packages it covers."""
        return ()
