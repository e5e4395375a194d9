"""The facts about this machine: its findings, their advisories, and the evidence behind them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from tray.model import Severity
from tray.problem import Problem

Key = tuple[str, str, str, str, str]
_SEVERITIES = {
    **dict.fromkeys(("critical", "urgent", "high", "important"), Severity.CRITICAL),
    **dict.fromkeys(("info", "low", "minimal", "negligible"), Severity.INFO),
}


class Obstacle(StrEnum):
    """Why an ordinary upgrade does not end a finding. The values appear in JSON."""

    HELD = "held"
    NEEDS_PRO = "needs-pro"
    NEEDS_RESTART = "needs-restart"


class Finding(NamedTuple):
    """One flaw in one installed package. Its `advisory` or its `cve` may be empty.

    The first five fields identify it. `target` is what the upgrade command names, if an upgrade
    helps. `rating` is the publisher's word, and `origin` stands for the data that it came from.
    """

    feed: str
    package: str
    installed: str
    advisory: str
    cve: str
    source: str
    fixed: str | None
    target: str | None
    obstacle: Obstacle | None
    rating: str
    origin: str

    @property
    def key(self) -> Key:
        return self[:5]

    @property
    def has_fix(self) -> bool:
        return bool(self.fixed or self.target)

    @property
    def severity(self) -> Severity:
        """A fix that only Ubuntu Pro has is out of most users' reach, and so is not critical."""
        severity = _SEVERITIES.get(self.rating, Severity.WARNING)
        return min(severity, Severity.WARNING) if self.obstacle is Obstacle.NEEDS_PRO else severity


class Advisory(NamedTuple):
    """What the publisher says. All text is plain."""

    id: str
    title: str
    url: str | None
    summary: str
    text: str
    rating: str
    cves: tuple[str, ...]
    published: datetime | None = None
    updated: datetime | None = None


@dataclass(frozen=True)
class Snapshot:
    """All that one feed knows about this machine."""

    findings: dict[Key, Finding] = field(default_factory=dict)
    advisories: dict[str, Advisory] = field(default_factory=dict)


@dataclass(frozen=True)
class Evidence:
    """What the last scan read. `machine` names the root and its release.

    `dates` has the newest entry or timestamp of each file that it read, by origin.
    Any of the `doubts` means that finding nothing proves nothing. `failure` is set if some of
    the data could not be read, so that the scan has to be repeated.
    """

    machine: str
    packages_stamp: str
    data_stamp: str
    packages_read: int
    dates: Mapping[str, datetime | None]
    doubts: tuple[Problem, ...] = ()
    failure: Problem | None = None
    fingerprint: str = ""


class Ending(Enum):
    """Why a finding is gone."""

    FIXED = auto()  # the package was upgraded or removed
    CORRECTED = auto()  # the publisher now says otherwise
    WITHDRAWN = auto()  # the data that it came from is no longer used


@dataclass(frozen=True)
class Difference:
    """From one snapshot of a feed to the next: what is new or changed, and what is gone."""

    feed: str
    findings: list[Finding]
    ended: Mapping[Finding, Ending]
    advisories: list[Advisory]
