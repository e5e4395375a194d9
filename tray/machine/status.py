"""How this machine stands: the verdict, what that rests on, and what is left to do."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, Self

from tray.base.errors import UnreadableError
from tray.i18n.problem import Problem
from tray.machine.accepting import Gap, acceptable_gaps, acceptance_of, all_gaps
from tray.machine.packages import AffectedPackage, Section, SourcePackage
from tray.machine.recording import LAST_FIXED
from tray.machine.replacing import FRESH_FOR
from tray.machine.restarts import Program, asks_for_reboot, last_seen
from tray.machine.target import ScanTarget
from tray.machine.updates import stalls
from tray.machine.verdict import State, Verdict, VerdictInputs, data_from, unjudged_doubts, verdict
from tray.model.findings import Acceptance, CoverageGaps, Unjudged, Updater, Waiting
from tray.model.notices import SourceKind
from tray.profile.profile import Profile
from tray.store.machine.packages import PackageCounts
from tray.store.records import MachineSourceState
from tray.systems.detection import Managers, offer
from tray.systems.installation import is_this_machine


class Danger(StrEnum):
    """The sign on the icon. The values are also classes for waybar."""

    NONE = "none"
    UNKNOWN = "unknown"
    VULNERABLE = "vulnerable"
    EXPLOITED = "exploited"


class Catalog(NamedTuple):
    """The catalog of exploited flaws. Its `problems` never put the verdict in doubt."""

    is_on: bool = False
    dated: datetime | None = None
    problems: tuple[Problem, ...] = ()

    @property
    def is_old(self) -> bool:
        return any(problem.code == "catalog-old" for problem in self.problems)


@dataclass(frozen=True)
class MachineStatus:
    """`stored_status` fills in the first group of fields, and `current_status` the second.

    `gaps` are those that the user has not accepted. `sections` are filled in only for a front end
    that lists the packages.
    """

    counts: PackageCounts = field(default_factory=PackageCounts)
    gaps: CoverageGaps = field(default_factory=CoverageGaps)
    accepted_gaps: Mapping[Gap, Acceptance] = field(default_factory=dict)
    programs: tuple[Program, ...] = ()
    last_fixed: datetime | None = None

    verdict: Verdict = field(default=Verdict(False, (Problem("advisories-unread"),)))
    root: Path = Path("/")
    is_watched: bool = False
    system: str = ""
    packages_read: int | None = None
    data_from: datetime | None = None
    catalog: Catalog = field(default_factory=Catalog)
    needs_reboot: bool = False
    stalls: tuple[Problem, ...] = ()  # why an updater that is on can't be relied on
    is_left_to_updater: bool = False  # all that is affected

    sections: Mapping[Section, Sequence[SourcePackage]] = field(default_factory=dict)

    @property
    def warnings(self) -> tuple[Problem, ...]:
        return tuple(dict.fromkeys((*self.verdict.doubts, *self.catalog.problems, *self.stalls)))

    @property
    def updater(self) -> Updater | None:
        """That of the distribution's own packages."""
        return next(iter(self.gaps.updaters), None)

    @property
    def is_only_unjudged(self) -> bool:
        """Whether all that stands in the way of an all-clear is packages that can't be checked."""
        own = unjudged_doubts(self.gaps.unjudged)
        return self.verdict.state is State.NOT_KNOWN and {*self.verdict.doubts} <= {*own}

    @property
    def is_only_restart(self) -> bool:
        return self.needs_restart and self.counts.affected == self.counts.only_restart

    @property
    def can_update(self) -> bool:
        """Whether there is a `usual_command`, and it is for the machine that we run on."""
        has_command = self.counts.upgradable or any(each.command for each in self.gaps.waiting)
        return bool(has_command) and is_this_machine(self.root)

    @property
    def needs_restart(self) -> bool:
        return self.needs_reboot or bool(self.programs)

    def despite(self, *problems: Problem | None) -> Self:
        """With more doubts, such as a store that could not be brought up to date."""
        doubts = tuple(dict.fromkeys((*filter(None, problems), *self.verdict.doubts)))
        return replace(self, verdict=Verdict(bool(self.counts.affected), doubts))

    def sources(self, section: Section) -> Sequence[SourcePackage]:
        return self.sections.get(section, ())

    def packages(self, section: Section) -> list[AffectedPackage]:
        return [binary for source in self.sources(section) for binary in source.binaries]

    def command_for(self, packages: Iterable[AffectedPackage]) -> str | None:
        targets = {(each.manager, target) for each in packages for target in each.targets}
        return Managers(self.root).command(targets, only=True)

    def usual_command(self) -> str | None:
        """The short one that installs all of the fixes, where the system has one."""
        targets = {(p.manager, target) for p in self.packages(Section.OPEN) for target in p.targets}
        busy = {manager for manager, _target in targets}
        waiting = {each.command for each in self.gaps.waiting if each.manager not in busy}
        # One that may remove packages does all that the plain one does.
        commands = (
            min(waiting - {""}, default=None),
            Managers(self.root).command(targets, only=False),
        )
        return " && ".join(filter(None, commands)) or None

    def next_command(self, packages: Sequence[AffectedPackage]) -> str | None:
        """What upgrades just these, with whatever lifts a hold on one of them."""
        remedies = dict.fromkeys(remedy for each in packages for remedy in each.remedies)
        return " && ".join(filter(None, (self.command_for(packages), *remedies))) or None


def stored_status(profile: Profile) -> MachineStatus:
    """The part that changes only with the store."""
    store, found = profile.store, acceptable_gaps(profile)
    acceptances, counts = store.acceptances.all() if found else [], store.summaries.counts()
    accepted = {gap: by for gap in found if (by := acceptance_of(profile, gap, acceptances))}
    left = [gap for gap in found if gap not in accepted]
    gaps = replace(
        all_gaps(profile),
        unjudged=tuple(gap for gap in left if isinstance(gap, Unjudged)),
        # A package that is listed needs no second mention.
        waiting=tuple(
            g for g in left if isinstance(g, Waiting) and not (g.has_finding and counts.affected)
        ),
    )
    return MachineStatus(counts, gaps, accepted, last_seen(store), store.values.moment(LAST_FIXED))


def current_status(profile: Profile, stored: MachineStatus) -> MachineStatus:
    """Adds what follows from the clock, and from the files as they are now."""
    root = profile.settings.system_root
    now = profile.clock()
    states = profile.store.machine_sources.all()
    watched = [state for state in states.values() if state.kind.lists_advisories]
    sources, problems = list[VerdictInputs](), list[Problem]()
    for state in watched:
        try:
            sources.append(_inputs(profile, state, stored.gaps))
        except UnreadableError as error:
            problems.append(error.problem)
    first, offered = next(iter(sources), None), None if sources else offer(root)
    if offered and offered.unsupported and not problems:
        problems.append(offered.unsupported)
    catalogs = (
        _catalog(each, now) for each in states.values() if each.kind is SourceKind.EXPLOITED
    )
    release, counts = first.current.release if first else None, stored.counts
    return replace(
        stored,
        verdict=verdict(bool(stored.counts.affected), sources, problems, now),
        root=root,
        is_watched=bool(watched),
        system=release.name if release else offered.system if offered else "",
        packages_read=first.evidence.packages_read if first and first.evidence else None,
        data_from=data_from(first, now) if first else None,
        catalog=next(catalogs, Catalog()),
        needs_reboot=bool(watched and (stored.counts.needing_reboot or asks_for_reboot(root))),
        stalls=tuple(stalls(stored.gaps, now).values()),
        is_left_to_updater=counts.quiet == counts.affected
        and now.timestamp() < (counts.quiet_until or 0),
    )


def _inputs(profile: Profile, state: MachineSourceState, gaps: CoverageGaps) -> VerdictInputs:
    current = ScanTarget.of(profile, state).current()
    evidence = state.evidence and replace(state.evidence, gaps=gaps)
    return VerdictInputs(current, evidence, state.schedule.problem, state.local.scan_problem)


def _catalog(state: MachineSourceState, now: datetime) -> Catalog:
    dated = next(iter(state.evidence.dates.values()), None) if state.evidence else None
    failures = filter(None, dict.fromkeys((state.schedule.problem, state.local.scan_problem)))
    problems = [Problem("catalog-failed", problem=each) for each in failures]
    if dated and now - dated > FRESH_FOR:
        problems.append(Problem("catalog-old", day=dated.date().isoformat()))
    elif not (dated or problems):
        problems.append(Problem("catalog-none-yet"))
    return Catalog(True, dated, tuple(problems))
