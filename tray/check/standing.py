"""How this machine stands: the verdict, what that rests on, and what is left to do."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from tray.base.errors import UnreadableError
from tray.check.judging import is_judged
from tray.check.schedule import expiry_problem
from tray.i18n.problem import Problem
from tray.machine.accepting import acceptance_of, all_unjudged, all_waiting
from tray.machine.old_code import Program, asks_for_reboot
from tray.machine.recording import LAST_FIXED
from tray.machine.restarts import last_seen
from tray.machine.verdict import Verdict, VerdictInputs, data_from, verdict
from tray.machine.watch import ScanTarget
from tray.model.findings import Acceptance, Unjudged, Waiting
from tray.model.notices import DuplicateRole, SourceKind
from tray.profile.profile import Profile
from tray.store.records import FeedState
from tray.store.summaries import PackageCounts
from tray.systems import host


class Danger(StrEnum):
    """The sign on the icon. The values are also classes for waybar."""

    NONE = "none"
    UNKNOWN = "unknown"
    VULNERABLE = "vulnerable"
    EXPLOITED = "exploited"


class Catalog(NamedTuple):
    """Of exploited flaws. Its `problems` never put the verdict in doubt."""

    is_on: bool = False
    dated: datetime | None = None
    problems: tuple[Problem, ...] = ()

    @property
    def is_old(self) -> bool:
        return any(problem.code == "catalog-old" for problem in self.problems)


class Stored(NamedTuple):
    """The part that changes only with the store."""

    counts: PackageCounts = PackageCounts()
    accepted_unjudged: frozenset[Unjudged | Waiting] = frozenset()
    programs: tuple[Program, ...] = ()
    last_fixed: datetime | None = None
    unjudged: tuple[Unjudged, ...] = ()  # these two are without the accepted ones
    waiting: tuple[Waiting, ...] = ()


@dataclass(frozen=True)
class MachineStatus:
    """`notes` say what an all-clear would not cover."""

    verdict: Verdict
    stored: Stored = field(default_factory=Stored)
    is_watched: bool = False
    system: str = ""
    packages_read: int | None = None
    data_from: datetime | None = None
    notes: tuple[Problem, ...] = ()
    catalog: Catalog = field(default_factory=Catalog)
    needs_reboot: bool = False

    @property
    def counts(self) -> PackageCounts:
        return self.stored.counts

    @property
    def warnings(self) -> tuple[Problem, ...]:
        return tuple(dict.fromkeys((*self.verdict.doubts, *self.catalog.problems)))

    @property
    def needs_restart(self) -> bool:
        return self.needs_reboot or bool(self.stored.programs)

    def despite(self, problem: Problem | None) -> "MachineStatus":
        """For a problem that has kept the store from being brought up to date."""
        doubts = (problem, *self.verdict.doubts) if problem else self.verdict.doubts
        return replace(self, verdict=Verdict(bool(self.counts.affected), doubts))


UNKNOWN = MachineStatus(Verdict(False, (Problem("advisories-unread"),)))


def stored_part(profile: Profile) -> Stored:
    store, unjudged, waiting = profile.store, all_unjudged(profile), all_waiting(profile)
    acceptances: list[Acceptance] = store.acceptances.all() if unjudged or waiting else []
    both: list[Unjudged | Waiting] = [*unjudged, *waiting]
    accepted = frozenset(each for each in both if acceptance_of(profile, each, acceptances))
    counts = store.summaries.counts()
    return Stored(
        counts,
        accepted,
        last_seen(store),
        store.values.moment(LAST_FIXED),
        tuple(each for each in unjudged if each not in accepted),
        # A package that is listed needs no second mention.
        tuple(w for w in waiting if w not in accepted and not (w.has_finding and counts.affected)),
    )


def standing_of(profile: Profile, stored: Stored | None = None) -> MachineStatus:
    stored, root = stored or stored_part(profile), profile.settings.system_root
    now, bases, problems = profile.clock(), [], []
    built_in = [state for feed, state in profile.states() if feed.is_built_in]
    watched = [state for state in built_in if state.kind.lists_advisories]
    for state in watched:
        try:
            bases.append(_basis(profile, state, stored))
        except UnreadableError as error:
            problems.append(error.problem)
    offer = None if bases else host.offer(root)
    if offer and offer.unsupported and not problems:
        problems.append(offer.unsupported)
    first, doubts = next(iter(bases), None), _overlay_doubts(profile) if bases else ()
    catalogs = (_catalog(state, now) for state in built_in if state.kind is SourceKind.EXPLOITED)
    return MachineStatus(
        verdict(bool(stored.counts.affected), bases, [*problems, *doubts], now),
        stored,
        bool(watched),
        offer.system if offer else bases[0].present.release.name,
        first.evidence.packages_read if first and first.evidence else None,
        data_from(first, now) if first else None,
        tuple(note for basis in bases if basis.evidence for note in basis.evidence.notes),
        next(catalogs, Catalog()),
        bool(watched) and (bool(stored.counts.needing_reboot) or asks_for_reboot(root)),
    )


def _basis(profile: Profile, state: FeedState, stored: Stored) -> VerdictInputs:
    evidence = state.local.evidence
    if evidence:
        evidence = replace(evidence, unjudged=stored.unjudged, waiting=stored.waiting)
    present = ScanTarget.of(profile, state.kind).present()
    return VerdictInputs(present, evidence, state.schedule.problem, state.local.scan_problem)


def _overlay_doubts(profile: Profile) -> Iterator[Problem]:
    """A Bentoo feed holds the advisories for the overlay's packages."""
    if not host.has_portage(profile.settings.system_root):
        return
    if not is_judged(profile):
        yield Problem("scan-pending")
    for feed, state in profile.states():
        if feed.enabled and state.content.duplicate_role is DuplicateRole.LEADS:
            expired = expiry_problem(state.content.expires, profile.clock())
            yield from (p.about(feed.name) for p in (expired, state.local.scan_problem) if p)


def _catalog(state: FeedState, now: datetime) -> Catalog:
    dated, stale_after = state.history.newest_at, state.history.stale_after
    failures = filter(None, dict.fromkeys((state.schedule.problem, state.local.scan_problem)))
    problems = [Problem("catalog-failed", problem=each) for each in failures]
    if dated and stale_after and now > stale_after:
        problems.append(Problem("catalog-old", day=dated.date().isoformat()))
    elif not (dated or problems):
        problems.append(Problem("catalog-none-yet"))
    return Catalog(True, dated, tuple(problems))
