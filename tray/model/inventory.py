"""The inventory: every installed package with its status, and the doubts that decide that status.

`Coverage.status_of` is the only rule for whether a package counts as checked. The verdict, the
counts and `why` all ask it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from tray.i18n.problem import Problem
from tray.model.plans import Cure

_NO_MORE_FIXES = (
    "support-ended",
    "flatpak-ended",
    "runtime-ended",
    "runtime-ended-update",
    "esr-ended",
    "browser-no-repository",
)


class InventoryStatus(StrEnum):
    """Whether an installed package has been checked for known flaws."""

    CHECKED = "checked"  # compared with the data of a publisher that covers this build
    NOT_COVERED = "not-covered"  # it is known to come from elsewhere, and is no browser
    UNCHECKED = "unchecked"


class InventoryEntry(NamedTuple):
    """One installed package, as the last scan left it. A doubt can still make it unchecked.

    `publisher` is the one whose advisories cover this build, and `origin` names where the package
    comes from. `update_waits` is None if it is not known whether an update is available. `remark`
    is added to the package's details.
    """

    manager: str
    name: str
    version: str
    source: str
    status: InventoryStatus = InventoryStatus.UNCHECKED
    publisher: str = ""
    origin: str = ""
    update_waits: bool | None = None
    title: str = ""
    is_browser: bool = False
    remark: Problem | None = None
    is_placeholder: bool = False  # it only installs the program in another way


class InventoryCount(NamedTuple):
    """The number of inventory entries that share a manager, a publisher and a status.

    The idle tray keeps only these counts. `name` is empty unless the packages have a doubt of their
    own.
    """

    manager: str
    name: str
    publisher: str
    status: InventoryStatus
    packages: int


class Doubt(NamedTuple):
    """A reason why a scan that found nothing may have missed a flaw.

    It applies from `since` on, if that is given, to the packages that match its `manager`,
    `publisher` and `package`, where those are set. With `is_failure`, something could not be read,
    so the scan is repeated.
    """

    problem: Problem
    manager: str = ""
    publisher: str = ""
    since: datetime | None = None
    is_failure: bool = False
    cure: Cure | None = None
    package: str = ""

    def reaches(self, package: "InventoryEntry | InventoryCount") -> bool:
        is_named = self.manager in ("", package.manager) and self.package in ("", package.name)
        return is_named and self.publisher in ("", package.publisher)


class UncheckedPackage(NamedTuple):
    """A doubt about one installed package, from `since` on if given. The user can accept it."""

    manager: str
    package: str
    source: str
    problem: Problem
    installed: str = ""
    since: datetime | None = None
    title: str = ""
    cure: Cure | None = None

    @property
    def has_ended(self) -> bool:
        """Whether the package is known to get no more fixes, which is worse than unchecked."""
        return self.problem.code in _NO_MORE_FIXES

    @property
    def reason(self) -> str:
        """The name by which an acceptance covers this doubt.

        Version numbers are left out, so it is the same for each build of one vendor's kernel.
        """
        name = re.sub(r"[\d.]+", "", str(self.problem.arguments.get("package", "")))
        return f"{self.problem.code} {name}"


class WaitingUpgrade(NamedTuple):
    """An upgrade that the package manager offers, and that no advisory explains.

    The `cure` installs it, and is None if the user holds it back. One that is not `suspect` is
    known to hide no security fix. One that `is_routine` is an everyday update on a rolling release,
    and has been waiting at least from `since`, if that is known.
    """

    manager: str
    package: str
    source: str
    version: str
    cure: Cure | None
    has_finding: bool = False
    suspect: bool = True
    is_routine: bool = False
    since: datetime | None = None

    @property
    def command(self) -> str:
        return self.cure.command if self.cure else ""

    @property
    def problem(self) -> Problem:
        code = "upgrades-waiting" if self.command else "upgrades-held"
        return Problem(code, count=1, names=self.source, command=self.command)


PackageDoubt = UncheckedPackage | WaitingUpgrade


class InventoryCounts(NamedTuple):
    """How many installed packages have each InventoryStatus."""

    checked: int = 0
    not_covered: int = 0
    unchecked: int = 0

    @property
    def installed(self) -> int:
        return sum(self)


@dataclass(frozen=True)
class Coverage:
    """How much of the machine was checked: the inventory's counts, and every doubt about it."""

    tallies: tuple[InventoryCount, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    unchecked: tuple[UncheckedPackage, ...] = ()
    waiting: tuple[WaitingUpgrade, ...] = ()

    @property
    def failures(self) -> list[Problem]:
        return [doubt.problem for doubt in self.doubts if doubt.is_failure]

    @property
    def package_doubts(self) -> list[PackageDoubt]:
        return [*self.unchecked, *(each for each in self.waiting if each.suspect)]

    def at(self, now: datetime) -> "Coverage":
        """Returns a copy without the doubts that begin after `now`."""
        return Coverage(
            self.tallies,
            tuple(each for each in self.doubts if not each.since or each.since <= now),
            tuple(each for each in self.unchecked if not each.since or each.since <= now),
            self.waiting,
        )

    def joined(self, other: "Coverage") -> "Coverage":
        return Coverage(
            self.tallies + other.tallies,
            self.doubts + other.doubts,
            self.unchecked + other.unchecked,
            self.waiting + other.waiting,
        )

    def with_doubts(self, doubts: Iterable[Doubt]) -> "Coverage":
        return Coverage(doubts=tuple(doubts)).joined(self)

    def causes_of(self, package: InventoryEntry | InventoryCount) -> list[Problem]:
        """Returns why the package is unchecked, or nothing if it is not."""
        return self._doubts_about(package) or _default_causes(package)

    def unexplained(self) -> list[Problem]:
        """Returns the causes for the packages that are unchecked although no doubt applies."""
        silent = (tally for tally in self.tallies if not self._doubts_about(tally))
        return [cause for tally in silent for cause in _default_causes(tally)]

    def doubts_about_unseen(self) -> list[Problem]:
        """Returns the reasons why a package may be installed, and yet not be in the inventory."""
        seen = {tally.manager for tally in self.tallies}
        general = (d for d in self.doubts if not (d.publisher or d.package))
        return [d.problem for d in general if d.manager not in seen]

    def status_of(self, package: InventoryEntry | InventoryCount) -> InventoryStatus:
        return InventoryStatus.UNCHECKED if self.causes_of(package) else package.status

    def counts(self) -> InventoryCounts:
        counts = Counter[InventoryStatus]()
        for tally in self.tallies:
            counts[self.status_of(tally)] += tally.packages
        return InventoryCounts(
            counts[InventoryStatus.CHECKED],
            counts[InventoryStatus.NOT_COVERED],
            counts[InventoryStatus.UNCHECKED],
        )

    def _doubts_about(self, package: InventoryEntry | InventoryCount) -> list[Problem]:
        causes = [d.problem for d in self.doubts if d.reaches(package)]
        return causes + self._own_problems.get((package.manager, package.name), [])

    @cached_property
    def _own_problems(self) -> dict[tuple[str, str], list[Problem]]:
        problems = defaultdict(list)
        for doubt in self.package_doubts:
            problems[doubt.manager, doubt.package].append(doubt.problem)
        return problems


def _default_causes(package: InventoryEntry | InventoryCount) -> list[Problem]:
    is_unchecked = package.status is InventoryStatus.UNCHECKED
    return [Problem("not-compared", manager=package.manager)] if is_unchecked else []
