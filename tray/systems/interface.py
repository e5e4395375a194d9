"""The two seams to a machine's software: its package managers, and the publishers of advisories.

The tray calls a `PackageManager` and a `Publisher` every few seconds, so those are cheap. An
`Installed` and a `Matcher` are costly, and exist only in the child.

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
    CveFact,
    Evidence,
    Finding,
    Obstacle,
    Updater,
)
from tray.model.inventory import Doubt, Unchecked, WaitingUpgrade
from tray.model.notices import SourceKind
from tray.model.plans import CHECK_AGAIN, Cure, Step

F = TypeVar("F")  # how a publisher says which versions are vulnerable
InstalledT = TypeVar("InstalledT", bound="Installed")
InstalledT_co = TypeVar("InstalledT_co", bound="Installed", covariant=True)

CLOCK_SLACK = timedelta(days=2)
LISTS_LAST = timedelta(days=14)  # how long a package manager's own lists prove anything
ROLLING_LISTS_LAST = timedelta(days=3)  # on a rolling release, where they are the only witness


class BuildOrigin(Enum):
    """Whose build a package is, by its package manager's word."""

    DISTRIBUTION = auto()
    OTHER = auto()
    UNKNOWN = auto()


class InstalledPackage(NamedTuple):
    """One installed package. `origin` names its repository, vendor, remote or folder.

    One that is not `is_whole` is half installed, or can't be read at the moment. `is_browser` is
    set for a browser or Thunderbird that the distribution's advisories don't cover. `title` is the
    name that the user knows, if it is not the package's. `update_waits` is None if it is not known.
    One that `is_placeholder` only installs the program in another way.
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
    ) -> Unchecked:
        return Unchecked(self.manager, self.name, self.source, problem, "", since, self.title, cure)


class BrowserUpdate(NamedTuple):
    """What a browser's own repository has for it. `version` is None if it is not known.

    The `obstacle` stands in the way of any fix, waiting or not. With a `doubt` it can't be told
    whether one waits, from `doubt_since` on if that is given. `built` dates the installed build.
    `beyond` stands in the way of a fix that `version` does not have. `is_routine` is as for a
    Waiting.
    """

    is_waiting: bool = False
    version: str | None = None
    obstacle: Obstacle | None = None
    remedy: Cure | None = None
    doubt: Problem | None = None
    doubt_since: datetime | None = None
    built: datetime | None = None
    cure: Cure | None = None  # of the doubt
    beyond: Obstacle | None = None
    is_routine: bool = False


class CoverageNote(NamedTuple):
    """A sentence on what an all-clear covers. With a `package`, it goes in that one's details."""

    problem: Problem
    package: str = ""


# What a package manager or a publisher has to say, apart from findings.
Caveat = Doubt | Unchecked | WaitingUpgrade | CoverageNote


class Installed(ABC):
    """What one package manager has installed at one moment."""

    updater: Updater | None = None

    @property
    @abstractmethod
    def packages(self) -> Sequence[InstalledPackage]: ...

    def named(self, name: str) -> Sequence[InstalledPackage]:
        """Returns the packages with this name, one for each architecture or slot."""
        return self._named.get(name, ())

    def update_of(self, package: InstalledPackage) -> BrowserUpdate:
        """Returns what its repository has for it. Asked only of a package that `is_browser`."""
        return BrowserUpdate(doubt=Problem("no-updates-known"))

    def automatic(self, finding: Finding) -> AutomaticInstall | None:
        """Returns how the updater will install the fix, or None if it may not."""
        return None

    def installed_at(self, package: InstalledPackage) -> datetime | None:
        """Returns when it was last installed or upgraded, if that replaces files in use."""
        return None

    def is_security_build(self, package: InstalledPackage) -> bool:
        """Whether the package manager knows this very build as a security update."""
        return False

    def caveats(self) -> Iterable[Caveat]:
        """Returns what it leaves open, whoever publishes the advisories."""
        return ()

    @cached_property
    def _named(self) -> Mapping[str, list[InstalledPackage]]:
        named = defaultdict(list)
        for package in self.packages:
            named[package.name].append(package)
        return named


class PackageManager(ABC, Generic[InstalledT_co]):
    """What is installed, and how to upgrade it."""

    id: ClassVar[str]  # stored with each finding, and shown in JSON
    has_shared_files: ClassVar[bool] = False  # its packages share /usr, and have no sandbox
    # The codes of the problems that it words in its own way, by the usual code.
    own_words: ClassVar[Mapping[str, str]] = {}

    @abstractmethod
    def stamp(self) -> str:
        """Returns a value that differs whenever what is installed, held or running has changed."""

    @abstractmethod
    def read(self, now: datetime) -> InstalledT_co:
        """Raises UnreadableError."""

    @abstractmethod
    def compare(self, one: str, other: str) -> int:
        """Negative if `one` is the older version, or zero, or positive. Raises ValueError."""

    @abstractmethod
    def upgrade_steps(self, targets: Sequence[str], *, only: bool) -> list[Step]:
        """Upgrades those targets that are valid names, and without `only` perhaps all else too."""

    def package_lists(self) -> Sequence["Data"]:
        """Returns the lists of what it offers, where it keeps no current ones that we can read."""
        return ()

    def read_list(self, name: str, path: Path, stats: "DataFileStats") -> object:
        """Parses one of its `package_lists`. Raises UnreadableError if that is cut or foreign."""
        raise UnreadableError(Problem("advisories-foreign"))

    def with_lists(self, lists: Mapping[str, Any]) -> Self:
        """Returns a manager that reads with these parsed lists, which are by name."""
        return self

    def last_upgrade(self) -> datetime | None:
        """Returns when the whole system was last upgraded. Asked only if its release has news."""
        return None

    def is_busy(self) -> bool:
        """Whether it is changing the packages just now. Waiting for an answer does not count."""
        return False

    def lock_holders(self) -> list[int]:
        """Returns the processes that keep anyone else from installing anything."""
        return []

    def files_of(self, package: str) -> Iterable[str]:
        """Returns the paths, within the root, of the files that an upgrade of it replaces."""
        return ()

    def owned(self, paths: Collection[str]) -> set[str]:
        """Returns those of the paths that belong to one of its packages."""
        return set()


class ReadInstalled(Protocol):
    """Reads each manager's packages at most once in a scan."""

    root: Path

    def __call__(self, manager: PackageManager[InstalledT], /) -> InstalledT:
        """Raises UnreadableError."""

    def readable(self, managers: Iterable[PackageManager[Any]]) -> list[Installed]:
        """Leaves out those that can't be read. Each of these becomes a doubt of the scan."""


class ObstacleWords(NamedTuple):
    """What is said of an obstacle, in English: in a table, as advice, and in the headline.

    `reason` is the code of the problem in its notices. With `accept_as`, the user can accept all
    fixes that have this obstacle under that one name, which is shown as `accept_label`.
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
    """`doubt` is set when it is not known until when the release gets advisories.

    `manager` has the distribution's packages. `preset` names the feed with the same advisories.
    If it `is_rolling`, no advisories speak for all of it, and the mirror is the witness. `news`
    names the preset whose items have to be read before an upgrade.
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

    One that is `on_demand` is fetched only once a scan has wanted it, and at most once a day. One
    that `is_optional` can add findings, and never causes a doubt. The rest is as in a DataFile.
    """

    url: str
    mirrors: tuple[str, ...] = ()
    on_demand: bool = False
    absence: Problem | None = None
    is_optional: bool = False
    list_name: str = ""


class ServiceQuery(NamedTuple):
    """A package list that a service on this machine gives, and that is kept like a download.

    It is due daily, when its `stamp` changes, and when the user checks. `ask` gets the last answer
    and the time, and returns the answer to keep.
    """

    list_name: str
    stamp: str
    ask: Callable[[bytes, datetime], bytes]


class DataFile(NamedTuple):
    """A data file on this machine. `path` is None if it should be there, and is not.

    `origin` identifies it for good, and `stamp` its content. `current` is when it was last known to
    be up to date. If it is `required_for_clear`, an all-clear needs it to be there and be recent.
    `refresh` renews it, and `absence` says why there is no path.
    One that is `on_demand` has to be current if it is there. If it is not, its publisher says
    what can't be checked. A package list has a `list_name`, and a `refusal` if what its address
    gave last could not be used.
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
    """Whoever says which packages are vulnerable. It may judge the packages of several managers.

    `kind` is the source that it belongs to. With None, it joins whichever has the advisories.
    `mirror_key` is the key under `[advisories]` whose addresses replace its own. The data of one
    that `is_on_demand` is fetched only once a scan has found a package that it speaks for. One
    that `is_optional` only explains what the package manager shows, so its data may be old.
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
        """None unless it is the distribution."""
        return None

    def data(self) -> Sequence[Download] | Sequence[DataFile]:
        """Raises UnreadableError."""
        return list[Download]()

    @classmethod
    def stand_in(cls, source: str, cves: Sequence[str], *, has_fix: bool) -> Advisory:
        """Returns the words for a source package's findings that have no advisory."""
        what = "security fixes" if has_fix else "a flaw"
        text = ", ".join(cves) or "An upgrade is waiting in the security suite."
        title = one_line(f"{source}: {what} with no advisory")
        return NO_ADVISORY._replace(title=title, summary=one_line(text), text=text)


class AdvisoryEntry(NamedTuple, Generic[F]):
    """One advisory in a file. `fixes` is None if it does not say, readably, what it affects.

    Few entries hit, so `describe` and `facts` are called only for those, before the next is read.
    `flaws` are the source packages and CVEs that it speaks for, where other data may lag behind.
    `ratings` are by CVE, where the publisher rates each.
    """

    id: str
    fixes: Sequence[F] | None
    describe: Callable[[], Advisory]
    cves: Sequence[str] = ()
    flaws: Sequence[tuple[str, str]] = ()
    facts: Callable[[], Iterable[CveFact]] = tuple
    ratings: Sequence[tuple[str, str]] = ()


STILL_OPEN = "?"  # as a Subject's fixed version, where nothing says which versions have the flaw


class NamedPackage(NamedTuple):
    """A package that the data names, installed or not. With `is_source`, it is a source package."""

    name: str
    fixed: str | None = None
    is_source: bool = False


class Mention(NamedTuple):
    """Says that these advisories and CVEs concern these packages. `why` answers from them."""

    names: Sequence[str]
    subjects: Iterable[NamedPackage]


class ParsedExtract(NamedTuple):
    """What was parsed from a file, to be kept at `extract_of` the file for the next scan."""

    data: bytes


# What a data file yields. A fact is one that needs no finding, and a problem is a warning.
Record = AdvisoryEntry[F] | Mention | CveFact | ParsedExtract | Problem


class VulnerablePackage(NamedTuple):
    """An installed package that lacks a fix. The fields are as in a Finding.

    `flaws` are those that the package manager itself names for its upgrade.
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
    """What a kind of data file can prove about itself."""

    is_undated: bool = False  # its newest date is only the latest day that it can be of
    has_end_mark: bool = True  # a file that was cut short can be told by its content
    is_daily: bool = False  # it is large or rarely changes, so it is fetched at most once a day


@dataclass
class DataFileStats:
    """How many entries a file holds, and how recent they are. Its reader fills this in."""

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
        """One mistyped year must not make a file look fresh for good."""
        return day <= self.now + CLOCK_SLACK


def extract_of(path: Path) -> Path:
    return path.with_suffix(".extract")


class ScanSummary(NamedTuple):
    """The files of one publisher that were used, what was found, and the scan before."""

    files: Mapping[Path, DataFileStats]
    findings: Collection[Finding]
    earlier: Evidence | None


class Matcher(ABC, Generic[F]):
    """Holds one publisher's data against the installed packages."""

    def records(self, path: Path, stats: DataFileStats) -> Iterator[Record[F]]:
        """Raises UnreadableError for a file that is cut, or is not this publisher's."""
        return iter(())

    def speaks_for(self, package: InstalledPackage) -> bool:
        """Whether its data is about this build. Another build may still get a finding from it."""
        return False

    def exposures(self, fix: F) -> list[VulnerablePackage]:
        """Raises ValueError if a version can't be ordered."""
        raise ValueError("this publisher's fixes can't be compared")

    def subjects(self, fix: F) -> Iterable[NamedPackage]:
        return ()

    def recheck(self, finding: Finding) -> list[VulnerablePackage] | None:
        """Judges a finding's package again, without its data. None means that it is not known."""
        return None

    def successors(
        self, finding: Finding, named: Sequence[InstalledPackage]
    ) -> Sequence[InstalledPackage]:
        """Returns the builds that `recheck` judges. `named` have the finding's package name."""
        return named

    def unadvised(self, known: Iterable[Finding]) -> list[VulnerablePackage] | None:
        """Returns the security upgrades that only the package manager knows of, if it can say."""
        return None

    def caveats(self, scan: ScanSummary) -> Iterable[Caveat]:
        """Returns what it leaves open. A doubt reaches the packages that it speaks for."""
        return ()
