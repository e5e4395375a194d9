"""The facts about this machine: its findings, their advisories, and the evidence behind them."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from tray.i18n.problem import Problem
from tray.model.inventory import Coverage
from tray.model.notices import Severity
from tray.model.plans import Cure

UPDATE = "update:"  # begins the id of the notice for a source package's fixes with no advisory
Key = tuple[str, str, str, str, str, str]
PackageKey = tuple[str, str, str]  # the manager, the package and its installed version
_HARMLESS, _MEDIUM = -1, 2
_RANKS = {
    **dict.fromkeys(("critical", "urgent"), 4),
    **dict.fromkeys(("high", "important"), 3),
    **dict.fromkeys(("medium", "moderate", "normal"), _MEDIUM),
    **dict.fromkeys(("info", "low"), 1),
    **dict.fromkeys(("minimal", "negligible"), 0),
}


class Obstacle(StrEnum):
    """Why an ordinary upgrade does not end a finding. The values appear in JSON."""

    HELD = "held"  # by a hold, a pin, a lock or an exclude
    KEPT_BACK = "kept-back"  # apt would have to remove or upgrade something that it may not
    NOT_OFFERED = "not-offered"  # apt's lists don't have the fix yet
    OBSOLETE = "obsolete"  # no repository has the package any more
    NO_METAPACKAGE = "no-metapackage"  # nothing that is installed pulls a newer kernel in
    OUTRANKED = "outranked"  # a repository with a better priority has only an older build
    OTHER_SLOT = "other-slot"
    OTHER_VENDOR = "other-vendor"
    NEEDS_SUBSCRIPTION = "needs-pro"
    SUBSCRIPTION_OFF = "pro-service-off"
    NO_REPOSITORY = "no-repository"  # the vendor's repository is gone or disabled
    APP_OPEN = "app-open"  # snapd does not refresh a program while it runs
    NO_SECURITY_SOURCE = "no-security-source"
    BY_HAND = "by-hand"  # no package manager has it
    NOT_ON_MIRROR = "not-on-mirror"
    FOREIGN = "foreign"  # pacman's word for a package that no repository has, as from the AUR
    FIRMWARE = "firmware"
    NEEDS_RESTART = "needs-restart"
    NO_FIX = "no-fix"  # set only on a whole package; a finding with no fix has no obstacle


class AutomaticInstall(StrEnum):
    """How a fix gets installed with no help from the user."""

    SCHEDULED = "scheduled"
    AT_RESTART = "at-restart"


class Finding(NamedTuple):
    """One flaw in one installed package. Its `advisory` or its `cve` may be empty.

    The first six fields identify it. `target` is what the upgrade command names, if an upgrade
    helps, and `remedy` is what removes its obstacle, if there is one. `rating` is the severity in
    the publisher's words, and `origin` identifies the data file that it came from. A package that
    `is_kernel_tool` is built from the kernel's source, but does not have the kernel's flaws.
    """

    feed: str
    manager: str
    package: str
    installed: str
    advisory: str
    cve: str
    source: str
    fixed: str | None
    target: str | None
    obstacle: Obstacle | None
    remedy: Cure | None = None
    is_kernel_tool: bool = False
    rating: str = ""
    publisher: str = ""
    origin: str = ""

    @property
    def key(self) -> Key:
        return self.feed, self.manager, self.package, self.installed, self.advisory, self.cve

    @property
    def package_key(self) -> PackageKey:
        return self.manager, self.package, self.installed

    @property
    def has_fix(self) -> bool:
        return bool(self.fixed or self.target)

    @property
    def is_fixable(self) -> bool:
        """Whether it has a fix that has reached this machine's mirror."""
        return self.has_fix and self.obstacle is not Obstacle.NOT_ON_MIRROR

    def is_among(self, exploited: Container[str]) -> bool:
        return self.cve in exploited and not self.is_kernel_tool

    def notice_id(self, exploited: Container[str]) -> str | None:
        """Returns the id of the notice that reports this finding.

        Returns None for a flaw with neither a fix nor an advisory, unless it is being exploited.
        """
        is_told = self.has_fix or self.is_among(exploited)
        return self.advisory or (f"{UPDATE}{self.source}" if is_told else None)

    @property
    def flaw(self) -> str:
        """The name by which an acceptance covers the flaw: its CVE, or else its advisory.

        A flaw with neither is named after this one upgrade, so only that upgrade is covered.
        """
        upgrade = f"upgrade to {self.fixed}" if self.fixed else f"upgrade of {self.installed}"
        return self.cve or self.advisory or upgrade

    @property
    def hides_flaws(self) -> bool:
        """Whether its fix is for flaws that nobody has named, which could be any."""
        return not (self.cve or self.is_kernel_tool)

    @property
    def rank(self) -> int:
        """The rating as a number, where higher is worse. An unrated flaw counts as medium."""
        return _HARMLESS if self.is_kernel_tool else _RANKS.get(self.rating, _MEDIUM)

    @property
    def known_rating(self) -> str:
        """The publisher's rating, if it is one that can be ranked.

        It is empty for words such as "none" and "untriaged", and for a kernel tool.
        """
        return self.rating if self.rating in _RANKS and not self.is_kernel_tool else ""

    @property
    def severity(self) -> Severity:
        """The severity that follows from the rating.

        A fix that needs a subscription is out of most users' reach, and so is not critical.
        """
        if self.rank > _MEDIUM and self.obstacle is not Obstacle.NEEDS_SUBSCRIPTION:
            return Severity.CRITICAL
        return Severity.INFO if self.rank < _MEDIUM else Severity.WARNING


class CveFact(NamedTuple):
    """What one feed knows of a CVE. `vector` is that of the CVSS `score`."""

    cve: str
    description: str = ""
    score: float | None = None
    vector: str = ""
    is_remote: bool = False
    exploited_since: datetime | None = None


class PackageFact(NamedTuple):
    """What a scan knows of a package that has findings.

    `title` is set where the user knows it by another name, such as "Firefox (Snap)". `since` is
    when this installed version was first seen to lack a fix. With `has_notifier`, the desktop's own
    notifier tells the user of its update.
    """

    manager: str
    package: str
    installed: str
    title: str = ""
    description: str = ""
    automatic: AutomaticInstall | None = None
    has_notifier: bool = False
    since: datetime | None = None

    @property
    def key(self) -> PackageKey:
        return self.manager, self.package, self.installed


class AcceptedFlaw(NamedTuple):
    """A flaw of a source package, as it stood when it was accepted.

    For a package that can't be checked, `flaw` is the reason, and `version` what was installed.
    """

    manager: str
    source: str
    flaw: str
    has_fix: bool = False
    is_exploited: bool = False
    version: str = ""


class Acceptance(NamedTuple):
    """The user's decision to live with what was known of a package, a source package or a CVE.

    `manager` is empty for a CVE, which is accepted in every package that has it.
    """

    name: str
    manager: str
    reason: str
    since: datetime
    until: datetime | None
    covered: frozenset[AcceptedFlaw]


class Advisory(NamedTuple):
    """A publisher's security advisory. All text is plain, and `advice` says what to do."""

    id: str
    title: str
    url: str | None
    summary: str
    text: str
    rating: str
    cves: tuple[str, ...]
    published: datetime | None = None
    updated: datetime | None = None
    advice: str = ""


NO_ADVISORY = Advisory("", "", None, "", "", "", ())


@dataclass(frozen=True)
class FindingsSnapshot:
    """All that one feed knows about this machine."""

    findings: dict[Key, Finding] = field(default_factory=dict)
    advisories: dict[str, Advisory] = field(default_factory=dict)
    facts: dict[str, CveFact] = field(default_factory=dict)
    packages: dict[PackageKey, PackageFact] = field(default_factory=dict)


class AutoUpdaterState(NamedTuple):
    """The state of a package manager's automatic updates. `is_on` is None if it is not known.

    The updater runs every `days` days, and was turned on at `on_since`. `status_command` shows why
    it fails. `lists_from` dates the package manager's lists of updates. A `fault` keeps it from
    installing fixes although it is meant to, and `failure` is why its last run failed. The `cure`
    gets it going.
    """

    manager: str
    is_on: bool | None
    last_run: datetime | None = None
    on_since: datetime | None = None
    days: float = 1
    status_command: str = ""
    lists_from: datetime | None = None
    fault: Problem | None = None
    failure: Problem | None = None
    cure: Cure | None = None


@dataclass(frozen=True)
class ScanEvidence:
    """What the last scan read, and how far that covers the machine.

    `machine` names the root and its release. `dates` has the newest entry or timestamp of each file
    that it read, by origin. `notes` say what an all-clear means here. `wanted` names the publishers
    whose data is fetched only on demand, and is needed. `fingerprint` shows an edit inside a folder
    of advisories, which the stamps would miss. `recent_fixes` are the packages that got a security
    fix since the machine was started.
    """

    machine: str
    packages_stamp: str
    data_stamp: str
    dates: Mapping[str, datetime | None]
    coverage: Coverage = field(default_factory=Coverage)
    updaters: tuple[AutoUpdaterState, ...] = ()
    notes: tuple[Problem, ...] = ()
    wanted: tuple[str, ...] = ()
    warnings: tuple[Problem, ...] = ()
    fingerprint: str = ""
    recent_fixes: tuple[PackageKey, ...] = ()


class FindingEndReason(Enum):
    """Why a finding is gone."""

    FIXED = auto()  # a build that the publisher's data covers is fully installed, and has the fix
    REMOVED = auto()
    REPLACED = auto()  # by a build of which it is not known whether it has the fix
    CORRECTED = auto()  # the publisher now says otherwise
    WITHDRAWN = auto()  # the data that it came from is no longer used


@dataclass(frozen=True)
class FindingsDiff:
    """The difference between two snapshots of a feed: what is new or changed, and what is gone.

    `installed` has the version that each fixed package now has.
    """

    feed: str
    findings: Sequence[Finding] = ()
    ended: Mapping[Finding, FindingEndReason] = field(default_factory=dict)
    advisories: Sequence[Advisory] = ()
    facts: Sequence[CveFact] = ()
    packages: Sequence[PackageFact] = ()
    installed: Mapping[PackageKey, str] = field(default_factory=dict)
