"""Whether this machine is clear. Pure, and worked out whenever it is shown.

It is never clear by default: every condition of an all-clear is checked here, in one place.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto

from tray.i18n.problem import Problem
from tray.machine.inputs import CurrentStamps
from tray.machine.replacing import CURRENT_FOR, FRESH_FOR
from tray.model.findings import DISTRIBUTION, CoverageGaps, Evidence, Unjudged, Waiting
from tray.systems.interface import CLOCK_SLACK, LISTS_LAST, DataFile

_MOST_UNJUDGED = 3
_MOST_WAITING = 50


class State(Enum):
    AFFECTED = auto()
    CLEAR = auto()
    NOT_KNOWN = auto()


@dataclass(frozen=True)
class VerdictInputs:
    """One advisory source's inputs to the verdict, with its last download's and scan's problem."""

    current: CurrentStamps
    evidence: Evidence | None
    download_problem: Problem | None = None
    scan_problem: Problem | None = None


@dataclass(frozen=True)
class Verdict:
    """With any `doubts`, there may be more than was found."""

    is_affected: bool
    doubts: tuple[Problem, ...]

    @property
    def state(self) -> State:
        return (
            State.AFFECTED if self.is_affected else State.NOT_KNOWN if self.doubts else State.CLEAR
        )


def verdict(
    is_affected: bool, sources: Sequence[VerdictInputs], problems: Sequence[Problem], now: datetime
) -> Verdict:
    """`problems` are any other reasons for doubt, such as a system that is not supported."""
    doubts = [*problems, *(doubt for inputs in sources for doubt in _doubts(inputs, now))]
    if not (sources or doubts):
        doubts.append(Problem("advisories-off"))
    return Verdict(is_affected, tuple(dict.fromkeys(doubts)))


def data_from(inputs: VerdictInputs, now: datetime) -> datetime | None:
    """When the data was last known to be current. Old content outweighs a recent download."""
    dates = inputs.evidence.dates if inputs.evidence else {}
    files = [f for f in inputs.current.all_files if f.required_for_clear and f.origin in dates]
    old = [day for file in files if (day := dates[file.origin]) and now - day > FRESH_FOR]
    return min([*old, *filter(None, (file.current for file in files))], default=None)


def _doubts(inputs: VerdictInputs, now: datetime) -> Iterator[Problem]:
    current, evidence = inputs.current, inputs.evidence
    release = current.release
    required = [file for file in current.all_files if file.required_for_clear]
    if release and release.doubt:
        yield release.doubt
    if release and release.supported_until and now.date() > release.supported_until.date():
        yield Problem("release-ended-on", system=release.name, day=_day(release.supported_until))
    failed = inputs.download_problem
    if current.has_lost_data or (failed and failed.code == "advisories-not-kept"):
        yield Problem("advisories-lost")
    if not required:
        has_others = any(file.path for file in current.files.get(DISTRIBUTION, ()))
        yield Problem("errata-not-own" if has_others else "advisories-not-cached")
    if missing := [file for file in required if not file.path]:
        yield from (f.absence or Problem("advisories-missing", file=f.name) for f in missing)
        yield from [failed] if failed and not missing[0].absence else ()
    on_demand = (file.current for file in current.all_files if file.on_demand)
    if (oldest := min(filter(None, on_demand), default=None)) and now - oldest > CURRENT_FOR:
        yield Problem("advisories-old", day=_day(oldest), command="notice-tray check")
    if evidence is None or not current.is_judged_by(evidence):
        waiting = "scan-pending" if evidence else "advisories-unread"
        yield inputs.scan_problem or Problem("packages-busy" if current.is_busy else waiting)
    if evidence:
        yield from (*evidence.gaps.doubts, *evidence.gaps.failures)
        yield from unjudged_doubts(evidence.gaps.unjudged)
        yield from _waiting_doubts(evidence.gaps.waiting)
        yield from _lists_doubts(evidence.gaps, now)
        for file in (file for file in required if file.path and file.origin in evidence.dates):
            yield from _age_doubts(file, evidence.dates[file.origin], now)


def unjudged_doubts(packages: Sequence[Unjudged]) -> list[Problem]:
    packages = list({package.problem: package for package in packages}.values())
    if len(packages) <= _MOST_UNJUDGED:
        return [package.problem for package in packages]
    names = ", ".join(package.title or package.package for package in packages[:_MOST_UNJUDGED])
    return [Problem("unjudged-several", count=len(packages), names=names)]


def _waiting_doubts(upgrades: Sequence[Waiting]) -> Iterator[Problem]:
    sources = defaultdict[str, set[str]](set)
    for upgrade in (each for each in upgrades if each.suspect):
        sources[upgrade.command].add(upgrade.source)
    for command, found in sorted(sources.items(), reverse=True):
        names = ", ".join(sorted(found)[:_MOST_WAITING]) + ", …" * (len(found) > _MOST_WAITING)
        code = "upgrades-waiting" if command else "upgrades-held"
        yield Problem(code, count=len(found), names=names, command=command)


def _lists_doubts(gaps: CoverageGaps, now: datetime) -> Iterator[Problem]:
    if gaps.lists_from and gaps.if_lists_are_old:
        if gaps.lists_from > now + CLOCK_SLACK:
            yield Problem("advisories-age-unknown")
        elif now - gaps.lists_from > LISTS_LAST:
            yield gaps.if_lists_are_old


def _age_doubts(file: DataFile, newest: datetime | None, now: datetime) -> Iterator[Problem]:
    if not (newest and file.current) or max(newest, file.current) > now + CLOCK_SLACK:
        yield Problem("advisories-age-unknown")
    elif now - newest > FRESH_FOR:
        yield Problem("advisories-stale", file=file.name, day=_day(newest), command=file.refresh)
    elif now - file.current > CURRENT_FOR:
        yield Problem("advisories-old", day=_day(file.current), command=file.refresh)


def _day(moment: datetime) -> str:
    return moment.date().isoformat()
