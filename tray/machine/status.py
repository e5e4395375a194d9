"""How this machine stands: the verdict, what that rests on, and what is left to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, Self

from tray.base.errors import UnreadableError
from tray.i18n.problem import Problem
from tray.machine.accepting import acceptance_of, all_evidence, is_restart_accepted, stored_coverage
from tray.machine.inputs import LockHolder
from tray.machine.packages import AffectedPackage, PackageSection, SourcePackage
from tray.machine.recording import LAST_FIXED
from tray.machine.replacing import FRESH_FOR
from tray.machine.restarts import asks_for_reboot, last_seen
from tray.machine.target import ScanTarget
from tray.machine.updates import stalls
from tray.machine.verdict import (
    Verdict,
    VerdictInputs,
    VerdictState,
    current_doubts,
    data_from,
    unchecked_doubts,
    verdict,
)
from tray.model.concerns import ConcernTimes
from tray.model.findings import Acceptance, AutoUpdaterState
from tray.model.inventory import (
    Coverage,
    Doubt,
    InventoryEntry,
    PackageDoubt,
    UncheckedPackage,
    WaitingUpgrade,
)
from tray.model.notices import SourceKind
from tray.model.restarts import REBOOT, PendingRestarts, RestartScope
from tray.profile.profile import Profile, wall_clock
from tray.store.machine.packages import PackageCounts
from tray.store.records import MachineSourceState
from tray.systems.detection import offer
from tray.systems.installation import is_this_machine
from tray.systems.interface import Release


class DangerLevel(StrEnum):
    """The level of danger that the icon shows. The values are also classes for waybar."""

    NONE = "none"
    UNKNOWN = "unknown"
    VULNERABLE = "vulnerable"
    EXPLOITED = "exploited"


class ExploitCatalogState(NamedTuple):
    """The state of the catalog of exploited flaws. Its `problems` never affect the verdict."""

    is_on: bool = False
    dated: datetime | None = None
    problems: tuple[Problem, ...] = ()

    @property
    def is_old(self) -> bool:
        return any(problem.code == "catalog-old" for problem in self.problems)


@dataclass(frozen=True)
class MachineStatus:
    """Everything that the front ends show about this machine, including the verdict.

    `stored_status` fills in the first group of fields, and `current_status` the second. `coverage`
    has every doubt, also those that are `accepted`. `sections` and `not_covered` are filled in only
    for a front end that lists the packages.
    """

    counts: PackageCounts = field(default_factory=PackageCounts)
    coverage: Coverage = field(default_factory=Coverage)
    accepted: Mapping[PackageDoubt, Acceptance] = field(default_factory=dict)
    updaters: tuple[AutoUpdaterState, ...] = ()
    notes: tuple[Problem, ...] = ()
    restarts: PendingRestarts = field(default_factory=PendingRestarts)
    accepted_restarts: Sequence[str] = ()
    tellings: Mapping[str, ConcernTimes] = field(default_factory=dict)
    is_looking: bool = False  # a fix is yet to be followed by a search for old code
    last_fixed: datetime | None = None

    verdict: Verdict = field(default=Verdict(False, (Problem("advisories-unread"),)))
    root: Path = Path("/")
    is_watched: bool = False
    system: str = ""
    updater: AutoUpdaterState | None = None  # that of the distribution's own packages
    data_from: datetime | None = None
    catalog: ExploitCatalogState = field(default_factory=ExploitCatalogState)
    now: datetime = field(default_factory=wall_clock, compare=False)
    release: Release | None = None
    lock_holders: tuple[LockHolder, ...] = ()
    stalls: Mapping[str, Problem] = field(default_factory=dict)  # of updaters, by package manager
    is_left_to_updater: bool = False  # every affected package is left to automatic updates

    sections: Mapping[PackageSection, Sequence[SourcePackage]] = field(default_factory=dict)
    not_covered: Sequence[InventoryEntry] = ()

    @property
    def warnings(self) -> tuple[Problem, ...]:
        faults = filter(None, (*self.stalls.values(), *(each.fault for each in self.updaters)))
        return tuple(dict.fromkeys((*self.verdict.doubts, *self.catalog.problems, *faults)))

    @property
    def unchecked(self) -> list[UncheckedPackage]:
        """The packages that can't be checked, and that the user has not accepted."""
        return [each for each in self.coverage.unchecked if each not in self.accepted]

    @property
    def waiting(self) -> list[WaitingUpgrade]:
        """The upgrades that may hide a fix, unless accepted or for a package already listed."""
        set_aside = self._set_aside()
        return [each for each in self.coverage.waiting if each.suspect and each not in set_aside]

    @property
    def is_rolling(self) -> bool:
        return bool(self.release and self.release.is_rolling)

    @property
    def is_only_unchecked(self) -> bool:
        """Whether all that stands in the way of an all-clear is packages that can't be checked."""
        own = unchecked_doubts(self.unchecked)
        return self.verdict.state is VerdictState.NOT_KNOWN and {*self.verdict.doubts} <= {*own}

    @property
    def is_only_restart(self) -> bool:
        return self.needs_restart and self.counts.affected == self.counts.only_restart

    @property
    def can_update(self) -> bool:
        """Whether `notice-tray update` has an upgrade or a repair to offer."""
        has_steps = self.counts.upgradable or self.repairs or any(w.cure for w in self.waiting)
        return bool(has_steps) and is_this_machine(self.root)

    @property
    def needs_restart(self) -> bool:
        return bool(self.restarts.advice)

    @property
    def is_staged(self) -> bool:
        """Whether the next boot installs all the fixes that are not installed yet."""
        counts = self.counts
        return bool(counts.staged) and counts.staged + counts.only_restart >= counts.affected

    @property
    def restart_dialog(self) -> RestartScope | None:
        """Returns which of the desktop's dialogs the user needs, if any."""
        needed = RestartScope.COMPUTER if self.counts.staged else self.restarts.advice
        is_offered = needed in (RestartScope.SESSION, RestartScope.COMPUTER) and is_this_machine(
            self.root
        )
        return needed if is_offered else None

    @property
    def repairs(self) -> list[Doubt]:
        """The doubts about an update that was left half done."""
        return [each for each in self.coverage.doubts if each.cure and each.cure.is_repair]

    def despite(self, *problems: Problem | None) -> Self:
        """Returns a copy with more doubts, such as a store that could not be updated."""
        return self.with_coverage(self.coverage.with_doubts(map(Doubt, filter(None, problems))))

    def with_coverage(self, coverage: Coverage) -> Self:
        found = verdict(bool(self.counts.affected), coverage, self._set_aside())
        return replace(self, coverage=coverage, verdict=found)

    def _set_aside(self) -> set[PackageDoubt]:
        listed = (each for each in self.coverage.waiting if each.has_finding)
        return {*self.accepted, *(listed if self.counts.affected else ())}

    def sources(self, section: PackageSection) -> Sequence[SourcePackage]:
        return self.sections.get(section, ())

    def packages(self, section: PackageSection) -> list[AffectedPackage]:
        return [binary for source in self.sources(section) for binary in source.binaries]


def stored_status(profile: Profile) -> MachineStatus:
    """Returns the part of the status that changes only when the store does."""
    store, evidence, coverage = profile.store, all_evidence(profile), stored_coverage(profile)
    doubts = coverage.package_doubts
    seen, acceptances = last_seen(store), store.acceptances.all()
    settled = [each for each in seen.old_code if is_restart_accepted(profile, each, acceptances)]
    programs, services = (tuple(e for e in part if e not in settled) for part in seen[:2])
    return MachineStatus(
        store.summaries.counts(),
        coverage,
        accepted={each: by for each in doubts if (by := acceptance_of(profile, each, acceptances))},
        updaters=tuple(updater for each in evidence for updater in each.updaters),
        notes=tuple(note for each in evidence for note in each.notes),
        restarts=PendingRestarts(programs, services),
        accepted_restarts=[each.name for each in settled],
        tellings=store.tellings.all(),
        is_looking=not all(each.told for each in store.fixed_packages.all()),
        last_fixed=store.values.moment(LAST_FIXED),
    )


def current_status(profile: Profile, stored: MachineStatus) -> MachineStatus:
    """Returns the stored status, plus what follows from the clock and the current files."""
    root = profile.settings.system_root
    now = profile.clock()
    states = profile.store.machine_sources.all()
    watched = [state for state in states.values() if state.kind.lists_advisories]
    sources, problems = list[VerdictInputs](), list[Problem]()
    for state in watched:
        try:
            sources.append(_inputs(profile, state))
        except UnreadableError as error:
            problems.append(error.problem)
    first = next(iter(sources), None)
    catalogs = (
        _catalog(each, now) for each in states.values() if each.kind is SourceKind.EXPLOITED
    )
    release, counts = first.current.release if first else None, stored.counts
    doubts = [*map(Doubt, problems), *(d for each in sources for d in current_doubts(each, now))]
    is_old_kernel = counts.needing_reboot or any(
        d.problem == REBOOT for d in stored.coverage.doubts
    )
    needs_reboot = bool(watched and (is_old_kernel or asks_for_reboot(root)))
    restarts = stored.restarts._replace(needs_reboot=needs_reboot)
    if advice := restarts.problem:
        in_use = sorted({package for each in restarts.old_code for package in each.packages})
        doubts += (Doubt(advice, package=package) for package in in_use)
        if needs_reboot and not (in_use or is_old_kernel):
            # The system's flag rules out an all-clear, but leaves every installed package checked.
            doubts.append(Doubt(advice, package="(reboot flag)"))
    return replace(
        stored.with_coverage(stored.coverage.at(now).with_doubts(doubts)),
        root=root,
        is_watched=bool(watched),
        system=release.name if release else "",
        updater=next(
            (u for u in stored.updaters if release and u.manager == release.manager), None
        ),
        data_from=data_from(first, now) if first else None,
        catalog=next(catalogs, ExploitCatalogState()),
        restarts=restarts,
        now=now,
        release=release,
        lock_holders=tuple(holder for each in sources for holder in each.current.lock_holders),
        stalls=stalls(stored.updaters, now),
        is_left_to_updater=counts.quiet == counts.affected
        and now.timestamp() < (counts.quiet_until or 0),
    )


def with_system(status: MachineStatus) -> MachineStatus:
    """Returns the status with the system's name, if no source has given it one.

    It also says if the system is not supported. This loads the system's code, which the icon can do
    without while advisories are off.
    """
    if status.release:
        return status
    offered = offer(status.root)
    named = replace(status, system=offered.system)
    return (
        named.despite(offered.unsupported)
        if offered.unsupported and not status.is_watched
        else named
    )


def _inputs(profile: Profile, state: MachineSourceState) -> VerdictInputs:
    current = ScanTarget.of(profile, state).current()
    return VerdictInputs(current, state.evidence, state.schedule.problem, state.local.scan_problem)


def _catalog(state: MachineSourceState, now: datetime) -> ExploitCatalogState:
    dated = next(iter(state.evidence.dates.values()), None) if state.evidence else None
    failures = filter(None, dict.fromkeys((state.schedule.problem, state.local.scan_problem)))
    problems = [Problem("catalog-failed", problem=each) for each in failures]
    if dated and now - dated > FRESH_FOR:
        problems.append(Problem("catalog-old", day=dated.date().isoformat()))
    elif not (dated or problems):
        problems.append(Problem("catalog-none-yet"))
    return ExploitCatalogState(True, dated, tuple(problems))
