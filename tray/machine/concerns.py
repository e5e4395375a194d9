"""Lists all that needs the user. The icon, the page, the reminders and the commands read it."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from tray.i18n.problem import Problem
from tray.machine.status import MachineStatus
from tray.machine.updates import stall_concern
from tray.machine.verdict import ROUTINE, waiting_doubts
from tray.model.concerns import DAILY, MONTHLY, WEEKLY, Concern, ConcernKind
from tray.model.inventory import Doubt
from tray.model.plans import CHECK_AGAIN, Cure, Step, StepPhase
from tray.model.restarts import RestartScope
from tray.systems.becoming_root import cure
from tray.systems.services import restart_step

# The doubts that the next scan ends, which is usually seconds away.
PASSING = ("scan-pending", "packages-busy", "advisories-unread")
_DOUBT_PATIENCE = timedelta(days=3)
_BUSY_PATIENCE = timedelta(hours=1)
_DAYS_OF_NOTICE = (30, 90)  # before the release ends
_INCURABLE = (
    *(
        "unjudged-kernel",
        "unjudged-backport",
        "kernel-from-elsewhere",
        "not-a-release",
        "update-unknown",
    ),
    *("unknown-builder", "system-unsupported", "release-unknown", "errata-none"),
)
_ORDINARY = (ConcernKind.BUSY, ConcernKind.ROUTINE)
_RELEASE_ENDED = ("release-ended", "release-ended-on")


def concerns_of(status: MachineStatus) -> list[Concern]:
    """Returns the machine's concerns, with the most urgent first.

    It is pure, except that it looks up which tool gives root, to name it in commands.
    """
    return [e for e in candidates(status) if e.kind not in _ORDINARY or e.is_ripe(status.now)]


def candidates(status: MachineStatus) -> list[Concern]:
    """Returns the concerns, and also what will become one if it lasts too long.

    A busy package manager is an example of the latter.
    """
    found = [*_about_findings(status), *_restart(status)]
    if status.is_watched:
        found += (*_unfinished(status), *_busy(status), *_updaters(status), *_release_end(status))
        found += _doubts(status)
    # A problem that has a kind of its own is not listed again as a doubt.
    distinct = {each.problem: each for each in reversed(found)}.values()
    by_key = {each.key: each._replace(telling=status.tellings.get(each.key)) for each in distinct}
    return sorted(
        by_key.values(), key=lambda each: (list(ConcernKind).index(each.kind), each.subject)
    )


def _about_findings(status: MachineStatus) -> Iterator[Concern]:
    """Yields the concerns about exploited flaws and needed fixes.

    Notices announce the findings at once, so the times here are those of the reminders.
    """
    counts = status.counts
    if counts.exploited:
        every = DAILY if counts.exploited_with_fix else None
        problem = Problem("flaws-exploited", count=counts.exploited)
        yield Concern(ConcernKind.EXPLOITED, "", problem, None, every, every)
    if counts.affected > counts.only_restart and not status.is_left_to_updater:
        overdue = datetime.fromtimestamp(counts.overdue_at, UTC) if counts.overdue_at else None
        problem = Problem("fixes-needed", count=counts.affected)
        yield Concern(
            ConcernKind.FIX, "", problem, None, timedelta() if overdue else None, WEEKLY, overdue
        )


def _restart(status: MachineStatus) -> Iterator[Concern]:
    restarts = status.restarts
    if problem := restarts.problem:
        step = restart_step(each.name for each in restarts.services)
        fix = cure(status.root, step) if restarts.advice is RestartScope.SERVICES else None
        yield Concern(ConcernKind.RESTART, "", problem, fix, again=WEEKLY)


def _unfinished(status: MachineStatus) -> Iterator[Concern]:
    """Yields a concern for each update that was left half done, or failed.

    A package manager whose lock is held is skipped: its update may only be waiting for an answer.
    """
    locked = {each.manager for each in status.lock_holders}
    for each in (each for each in status.repairs if each.manager not in locked):
        yield Concern(ConcernKind.UNFINISHED, each.manager, each.problem, each.cure, again=WEEKLY)
    is_explained = locked | {each.manager for each in status.repairs}
    for updater in status.updaters if status.counts.affected else ():
        if updater.failure and updater.manager not in is_explained:
            yield Concern(
                ConcernKind.UNFINISHED, f"{updater.manager} run", updater.failure, again=WEEKLY
            )


def _busy(status: MachineStatus) -> Iterator[Concern]:
    """Yields a concern for each package manager whose lock is held.

    It names the oldest process, which is the one that the user started; its children hold locks
    too.
    """
    for manager in dict.fromkeys(each.manager for each in status.lock_holders):
        own = [each for each in status.lock_holders if each.manager == manager]
        pids = [str(each.pid) for each in own if each.pid > 1]
        # An update that is ended half way has to be finished afterwards.
        repairs = (each.cure for each in status.repairs if each.manager == manager)
        repair = [step for each in filter(None, repairs) for step in each.steps]
        kill = Step(manager, StepPhase.STOP, ("kill", *pids))
        stop = cure(status.root, kill, *repair) if pids else None
        program = f"{own[0].name} ({own[0].pid})" if own[0].name else manager
        problem = Problem("manager-stuck", program=program)
        yield Concern(
            ConcernKind.BUSY, f"{manager} {own[0].pid}", problem, stop, _BUSY_PATIENCE, DAILY
        )


def _updaters(status: MachineStatus) -> Iterator[Concern]:
    for each in status.updaters:
        if each.fault:
            yield _lasting(
                ConcernKind.UPDATER, f"{each.manager} {each.fault.code}", each.fault, each.cure
            )
        elif stall := status.stalls.get(each.manager):
            yield stall_concern(each, stall, status.root)


def _release_end(status: MachineStatus) -> Iterator[Concern]:
    if not (release := status.release):
        return
    for problem in (each for each in status.verdict.doubts if each.code in _RELEASE_ENDED):
        yield Concern(ConcernKind.RELEASE_END, release.name, problem, release.upgrade, again=WEEKLY)
    if end := release.supported_until:
        days_left = (end.date() - status.now.date()).days
        problem = Problem("release-ends-on", system=release.name, day=end.date().isoformat())
        for days in [each for each in _DAYS_OF_NOTICE if 0 <= days_left <= each][:1]:
            yield Concern(
                ConcernKind.RELEASE_END, f"{release.name} {days}", problem, release.upgrade
            )


def _doubts(status: MachineStatus) -> Iterator[Concern]:
    """Yields a concern for each thing that rules out an all-clear, or hides what is exploited."""
    coverage = status.coverage
    unexplained = map(Doubt, coverage.unexplained())
    catalog = (
        Doubt(p, cure=CHECK_AGAIN) for p in status.catalog.problems if p.code != "catalog-failed"
    )
    for doubt in (*coverage.doubts, *waiting_doubts(status.waiting), *unexplained, *catalog):
        subject = " ".join(filter(None, (doubt.problem.code, doubt.manager, doubt.publisher)))
        if doubt.problem.code in ROUTINE:
            yield _routine(subject, doubt, status.now)
        else:
            yield _lasting(ConcernKind.DOUBT, subject, doubt.problem, doubt.cure)
    for each in status.unchecked:
        subject = f"{each.manager} {each.source}"
        if each.has_ended:
            yield Concern(ConcernKind.NO_MORE_FIXES, subject, each.problem, each.cure)
        else:
            yield _lasting(
                ConcernKind.DOUBT, f"{each.problem.code} {subject}", each.problem, each.cure
            )


def _routine(subject: str, doubt: Doubt, now: datetime) -> Concern:
    """Returns the concern about routine updates, which is announced once they are a week old.

    The updates may already have waited that long before we first saw them.
    """
    wait = timedelta() if doubt.since and now - doubt.since > WEEKLY else WEEKLY
    again = WEEKLY if doubt.cure else MONTHLY
    return Concern(ConcernKind.ROUTINE, subject, doubt.problem, doubt.cure, wait, again)


def _lasting(kind: ConcernKind, subject: str, problem: Problem, fix: Cure | None) -> Concern:
    """Returns a concern that is announced once it has lasted three days, and then monthly.

    It is announced only once if it has no `fix` and is among those that the user can't mend.
    """
    can_be_cured = fix or problem.code not in _INCURABLE
    return Concern(kind, subject, problem, fix, _DOUBT_PATIENCE, MONTHLY if can_be_cured else None)
