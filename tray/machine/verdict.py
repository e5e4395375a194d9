"""Decides whether this machine is clear. Pure, and worked out whenever the verdict is shown.

The machine is clear only if nothing was found, and the inventory has no unchecked package that the
user has not accepted. A scan's doubts are stored; those that come with time or a change are added
here.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto

from tray.i18n.problem import Problem
from tray.machine.inputs import ScanInputStamps
from tray.machine.replacing import CURRENT_FOR, FRESH_FOR
from tray.model.findings import ScanEvidence
from tray.model.inventory import Coverage, Doubt, PackageDoubt, UncheckedPackage, WaitingUpgrade
from tray.model.plans import CHECK_AGAIN
from tray.systems.interface import CLOCK_SLACK, ROLLING_LISTS_LAST, DataFile

_MOST_UNCHECKED = 3
_MOST_WAITING = 50
_MOST_ROUTINE = 8
ROUTINE = ("routine-waiting", "routine-held")  # the codes of the doubts that need no haste
UNKNOWN_MANAGER = "unknown"  # has the packages of a system that we don't support


class VerdictState(Enum):
    AFFECTED = auto()
    CLEAR = auto()
    NOT_KNOWN = auto()


@dataclass(frozen=True)
class VerdictInputs:
    """One advisory source's inputs to the verdict, with its last download's and scan's problem."""

    current: ScanInputStamps
    evidence: ScanEvidence | None
    download_problem: Problem | None = None
    scan_problem: Problem | None = None


@dataclass(frozen=True)
class Verdict:
    """Whether this machine is affected. With any `doubts`, there may be more than was found."""

    is_affected: bool
    doubts: tuple[Problem, ...]

    @property
    def is_only_routine(self) -> bool:
        """Whether routine updates are all that stands in the way of an all-clear."""
        return self.state is VerdictState.NOT_KNOWN and all(
            each.code in ROUTINE for each in self.doubts
        )

    @property
    def state(self) -> VerdictState:
        return (
            VerdictState.AFFECTED
            if self.is_affected
            else VerdictState.NOT_KNOWN
            if self.doubts
            else VerdictState.CLEAR
        )


def verdict(is_affected: bool, coverage: Coverage, set_aside: Container[PackageDoubt]) -> Verdict:
    """Returns the verdict, with the doubts that stand in the way of an all-clear.

    The doubts in `set_aside` are left out: they are accepted, or need no mention beside a package's
    findings.
    """
    own = [each for each in coverage.package_doubts if each not in set_aside]
    doubts = [doubt.problem for doubt in coverage.doubts]
    doubts += unchecked_doubts([each for each in own if isinstance(each, UncheckedPackage)])
    doubts += (d.problem for d in waiting_doubts([e for e in own if isinstance(e, WaitingUpgrade)]))
    doubts += coverage.unexplained()
    if not (doubts or coverage.tallies):
        doubts.append(Problem("advisories-off"))
    return Verdict(is_affected, tuple(dict.fromkeys(doubts)))


def data_from(inputs: VerdictInputs, now: datetime) -> datetime | None:
    """Returns when the advisory data was last known to be current.

    A file whose newest entry is old counts from that entry, even if it was downloaded recently.
    """
    dates = inputs.evidence.dates if inputs.evidence else {}
    files = [f for f in inputs.current.all_files if f.required_for_clear and f.origin in dates]
    old = [day for file in files if (day := dates[file.origin]) and now - day > FRESH_FOR]
    return min([*old, *filter(None, (file.current for file in files))], default=None)


def current_doubts(inputs: VerdictInputs, now: datetime) -> Iterator[Doubt]:
    """Yields the doubts that follow from the clock, and from the files as they are now."""
    current, evidence = inputs.current, inputs.evidence
    if current.release and current.release.doubt and current.is_unsupported:
        yield Doubt(current.release.doubt, manager=UNKNOWN_MANAGER)
    for position, (publisher, files) in enumerate(current.files.items()):
        is_distribution = not (position or current.is_unsupported)
        doubts = [*map(Doubt, _release_doubts(current, files, now))] if is_distribution else []
        doubts += _file_doubts(inputs, files, now)
        yield from (each._replace(publisher=publisher) for each in doubts)
    for manager, lists in current.lists.items():
        yield from (each._replace(manager=manager) for each in _list_doubts(lists, now))
    failed = inputs.download_problem
    if current.has_lost_data or (failed and failed.code == "advisories-not-kept"):
        yield Doubt(Problem("advisories-lost"))
    if evidence is None or not current.is_judged_by(evidence):
        waiting = "scan-pending" if evidence else "advisories-unread"
        yield Doubt(inputs.scan_problem or Problem("packages-busy" if current.is_busy else waiting))
    for updater in evidence.updaters if evidence else ():
        if updater.lists_from and updater.lists_from > now + CLOCK_SLACK:
            yield Doubt(Problem("advisories-age-unknown"), updater.manager)


def _release_doubts(
    current: ScanInputStamps, files: Sequence[DataFile], now: datetime
) -> Iterator[Problem]:
    release = current.release
    if release and release.doubt:
        yield release.doubt
    if release and release.supported_until and now.date() > release.supported_until.date():
        yield Problem("release-ended-on", system=release.name, day=_day(release.supported_until))
    has_lists = release and release.manager in current.lists
    if not (has_lists or any(file.required_for_clear for file in files)):
        has_others = any(file.path for file in files)
        yield Problem("errata-not-own" if has_others else "advisories-not-cached")


def _file_doubts(
    inputs: VerdictInputs, files: Sequence[DataFile], now: datetime
) -> Iterator[Doubt]:
    required, failed = [file for file in files if file.required_for_clear], inputs.download_problem
    missing = [file for file in required if not file.path]
    for file in missing:
        problem = file.absence or Problem("advisories-missing", file=file.name)
        yield Doubt(problem, cure=None if problem.code == "errata-none" else file.refresh)
    if missing and failed and not missing[0].absence:
        yield Doubt(failed)
    on_demand = (file.current for file in files if file.on_demand)
    if (oldest := min(filter(None, on_demand), default=None)) and now - oldest > CURRENT_FOR:
        old = Problem("advisories-old", day=_day(oldest), command=CHECK_AGAIN.command)
        yield Doubt(old, cure=CHECK_AGAIN)
    dates = inputs.evidence.dates if inputs.evidence else {}
    for file in (file for file in required if file.path and file.origin in dates):
        yield from _age_doubts(file, dates[file.origin], now)


def unchecked_doubts(packages: Sequence[UncheckedPackage]) -> list[Problem]:
    packages = list({package.problem: package for package in packages}.values())
    if len(packages) <= _MOST_UNCHECKED:
        return [package.problem for package in packages]
    names = ", ".join(package.title or package.package for package in packages[:_MOST_UNCHECKED])
    return [Problem("unjudged-several", count=len(packages), names=names)]


def waiting_doubts(upgrades: Sequence[WaitingUpgrade]) -> Iterator[Doubt]:
    """Yields one doubt for all the upgrades that one command installs."""
    alike = defaultdict[tuple[str, bool], list[WaitingUpgrade]](list)
    for upgrade in upgrades:
        alike[upgrade.command, upgrade.is_routine].append(upgrade)
    for (command, is_routine), own in sorted(alike.items(), reverse=True):
        found = sorted({each.source for each in own})
        most = _MOST_ROUTINE if is_routine else _MOST_WAITING
        names = ", ".join(found[:most]) + ", …" * (len(found) > most)
        code = f"{'routine' if is_routine else 'upgrades'}-{'waiting' if command else 'held'}"
        problem = Problem(code, count=len(found), names=names, command=command)
        since = min(filter(None, (each.since for each in own)), default=None)
        yield Doubt(problem, own[0].manager, since=since, cure=own[0].cure)


def _list_doubts(lists: Sequence[DataFile], now: datetime) -> Iterator[Doubt]:
    """Yields a doubt for each required package list that is missing, rejected or not current.

    On a rolling release these lists are the only evidence, so each must be there and be new.
    """
    for file in (file for file in lists if file.required_for_clear):
        if file.absence and not file.path:
            yield Doubt(file.absence)
        elif file.refusal:
            problem = Problem("mirror-refused", file=file.name, problem=file.refusal)
            yield Doubt(problem, cure=CHECK_AGAIN)
        elif not file.path:
            yield Doubt(Problem("mirror-not-asked"), cure=CHECK_AGAIN)
        elif file.current and file.current > now + CLOCK_SLACK:
            yield Doubt(Problem("advisories-age-unknown"))
        elif file.current and now - file.current > ROLLING_LISTS_LAST:
            problem = Problem("mirror-unreached", file=file.name, day=_day(file.current))
            yield Doubt(problem, cure=CHECK_AGAIN)


def _age_doubts(file: DataFile, newest: datetime | None, now: datetime) -> Iterator[Doubt]:
    command = file.refresh.command
    if not (newest and file.current) or max(newest, file.current) > now + CLOCK_SLACK:
        yield Doubt(Problem("advisories-age-unknown"))
    elif now - newest > FRESH_FOR:
        stale = Problem("advisories-stale", file=file.name, day=_day(newest), command=command)
        yield Doubt(stale, cure=file.refresh)
    elif now - file.current > CURRENT_FOR:
        old = Problem("advisories-old", day=_day(file.current), command=command)
        yield Doubt(old, cure=file.refresh)


def _day(moment: datetime) -> str:
    return moment.date().isoformat()
