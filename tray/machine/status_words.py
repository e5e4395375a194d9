"""Describes this machine's status in words. Affected packages are counted by source package."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from tray.base.text import one_line
from tray.i18n.language import N_, Nn_, _, counted, day
from tray.i18n.problem import Problem
from tray.machine.concerns import concerns_of
from tray.machine.package_words import OBSTACLE_WORDS
from tray.machine.packages import NOT_JUDGED, PackageSection, SourcePackage
from tray.machine.status import MachineStatus
from tray.machine.verdict import ROUTINE, VerdictState
from tray.model.concerns import Concern, ConcernKind
from tray.model.findings import AutomaticInstall, Obstacle
from tray.model.inventory import WaitingUpgrade
from tray.model.labels import at_time, day_words, listed, on_day
from tray.model.restarts import PendingRestarts, RestartScope

_COVERED = ("covers-mirror", "covers-firmware", "covers-mozilla", "covers-browsers")
_NEEDS: dict[str, tuple[str, str]] = {
    "now": Nn_("{count} can be updated now", "{count} can be updated now"),
    "staged": Nn_("{count} installs when you restart", "{count} install when you restart"),
    "automatic": Nn_("{count} installs by itself", "{count} install by themselves"),
    **{obstacle: words.headline for obstacle, words in OBSTACLE_WORDS.items() if words.headline},
    "more": Nn_("{count} needs another step first", "{count} need another step first"),
}
_TITLES = {
    ConcernKind.UNFINISHED: N_("An update failed, or was left half done"),
    ConcernKind.BUSY: N_("The package manager is stuck"),
    ConcernKind.UPDATER: N_("Automatic updates have stopped working"),
    ConcernKind.DOUBT: N_("Can't tell whether this machine is safe"),
    ConcernKind.ROUTINE: N_("Updates have been waiting for over a week"),
    ConcernKind.RELEASE_END: N_("This system needs a newer release"),
}


def verdict_words(status: MachineStatus) -> str:
    """Returns the verdict, for a place that has room for only one line."""
    words, exploited = _verdict(status), status.counts.exploited
    if status.is_left_to_updater and not (status.needs_restart or status.is_staged):
        count = status.counts.affected
        return counted(
            "{count} update installs by itself", "{count} updates install by themselves", count
        )
    return with_exploited(words, exploited) if exploited else words


def with_exploited(words: str, count: int) -> str:
    return counted(
        "{packages}, {count} exploited", "{packages}, {count} exploited", count, packages=words
    )


def headline(status: MachineStatus) -> str:
    """Returns the verdict, and how many of the affected packages need each kind of action."""
    sources = [
        each for each in status.sources(PackageSection.OPEN) if each.threat is not NOT_JUDGED
    ]
    # A package manager that fails in a way that we can't repair would fail to update, too.
    broken = {each.manager for each in status.coverage.doubts if each.is_failure and not each.cure}
    needs = Counter("more" if each.manager in broken else _need_of(each) for each in sources)
    parts = [counted(*_NEEDS[need], needs[need]) for need in _NEEDS if needs[need]]
    return (
        f"{_verdict(status)}: {'; '.join(parts)}"
        if parts and not (status.is_only_restart or status.is_staged)
        else _verdict(status)
    )


def _need_of(source: SourcePackage) -> str:
    if source.automatic is AutomaticInstall.AT_RESTART:
        return "staged"
    if source.automatic and not source.threat.exploited_since:
        return "automatic"
    if any(each.targets for each in source.binaries) and Obstacle.APP_OPEN not in source.obstacles:
        return "now"
    return next((obstacle for obstacle in source.obstacles if obstacle in _NEEDS), "more")


def exploited_words(status: MachineStatus) -> str | None:
    """Returns a sentence on how many of the affected packages have an exploited flaw.

    Returns None if there is no catalog to go by, or no affected package.
    """
    if count := status.counts.exploited:
        return counted(
            "{count} has a flaw that attackers are known to use. Start there.",
            "{count} have a flaw that attackers are known to use. Start there.",
            count,
        )
    has_none = status.catalog.dated and status.counts.affected
    return _("None of their flaws is known to be exploited.") if has_none else None


def automatic_words(status: MachineStatus, source: SourcePackage, now: datetime) -> str | None:
    """Returns a sentence that says that the package's fix installs by itself, or else None."""
    if source.automatic and source.threat.exploited_since:
        return _("It would install by itself, but don't wait for that")
    if source.automatic is AutomaticInstall.AT_RESTART:
        return _("Installs by itself when you next restart the computer")
    runs = (each.last_run for each in status.updaters if each.manager == source.manager)
    if source.automatic and (last_run := next(runs, None)):
        words = _("Installs by itself; automatic updates last ran {when}")
        return words.format(when=day_words(last_run, now))
    return _("Installs by itself") if source.automatic else None


def basis_words(status: MachineStatus, now: datetime, *, is_kept: bool = False) -> str:
    """Returns a line on what the verdict rests on: the system, the counts and the data's dates.

    With `is_kept` the line is saved for later, so it gives full dates and never says "yesterday".
    """

    def when(moment: datetime) -> str:
        return on_day(moment) if is_kept else at_time(moment, now)

    parts, since = [status.system, *inventory_words(status)], status.data_from
    if since and status.is_rolling:
        parts.append(_("data fetched {when}").format(when=when(since)))
    elif since and (days := (now - since).days) > 1:
        old = Nn_("advisories {count} day old ({day})", "advisories {count} days old ({day})")
        parts.append(counted(*old, days, day=day(since)))
    elif since:
        parts.append(_("advisories updated {when}").format(when=when(since)))
    if dated := status.catalog.dated:
        parts.append(_("CISA's catalog of {day}").format(day=day(dated)))
    if (updater := status.updater) and updater.is_on and updater.last_run:
        ran = when(updater.last_run) if is_kept else day_words(updater.last_run, now)
        parts.append(_("automatic updates last ran {when}").format(when=ran))
    if (fixed := status.last_fixed) and not status.repairs:
        parts.append(_("last fixes installed {when}").format(when=when(fixed)))
    return " · ".join(filter(None, parts))


def inventory_words(status: MachineStatus) -> Iterator[str]:
    """Says how many packages have each status."""
    counts = status.coverage.counts()
    if counts.installed:
        yield counted("{count} package checked", "{count} packages checked", counts.checked)
        yield counted("{count} not covered", "{count} not covered", counts.not_covered)
    if counts.unchecked:
        yield counted("{count} unchecked", "{count} unchecked", counts.unchecked)


def other_problems(status: MachineStatus) -> list[Problem]:
    """Returns the problems besides the affected packages and the headline, most urgent first."""
    concerns = (each.problem for each in concerns_of(status) if not each.kind.is_about_findings)
    warnings = (each for each in status.warnings if each.code not in ROUTINE)
    problems, verdict = dict.fromkeys((*concerns, *warnings)), _verdict(status)
    return [each for each in problems if each.words != verdict]


def routine_lines(status: MachineStatus, arrow: str = "→") -> Iterator[str]:
    """Yields one line for each routine update that waits."""
    for each in sorted((w for w in status.waiting if w.is_routine), key=lambda w: w.package):
        held = f" ({_('held')})" * (not each.cure)
        yield one_line(f"{each.package} {arrow} {each.version}{held}")


def warning_lines(status: MachineStatus) -> list[str]:
    restart, pattern = status.restarts.problem, _("Warning: {problem}")
    problems = other_problems(status)
    return [p.words if p == restart else pattern.format(problem=p.words) for p in problems]


def concern_title(concern: Concern, count: int = 1) -> str:
    """Returns a short heading for a concern, or for `count` concerns of its kind together."""
    if concern.kind is ConcernKind.NO_MORE_FIXES:
        return Problem("no-more-fixes", count=count).words
    return _(_TITLES[concern.kind]) if concern.kind in _TITLES else concern.problem.words


def sentence_case(problem: Problem) -> str:
    """Returns the problem's words with a capital first letter, unless they begin with a name."""
    words, names = problem.words, ("apt", *filter(None, map(str, problem.arguments.values())))
    return words if words.startswith(names) else words[:1].upper() + words[1:]


def old_code_words(restarts: PendingRestarts) -> str | None:
    """Returns a sentence that names what still runs old code, or None if none is needed.

    It explains the advice to log out or reboot, which itself names no program.
    """
    if (restarts.advice or RestartScope.PROGRAMS) < RestartScope.SESSION or not restarts.old_code:
        return None
    names = listed([each.name for each in restarts.old_code], 8)
    return _("The old code may still be running in {names}.").format(names=names)


def unseen_words() -> str:
    return _("Other users' programs and the plugins of services can't be seen after an update.")


def coverage_lines(status: MachineStatus) -> Iterator[str]:
    """Yields sentences that say what the verdict covers, and then what it does not."""
    if status.updater and not status.is_rolling:
        words = _("Checked: the packages of {system}, against its advisories.")
        yield words.format(system=status.system)
    yield from (note.words for note in sorted(status.notes, key=lambda n: n.code not in _COVERED))
    if count := status.counts.unfixed:
        yield counted(
            "{count} package has flaws with no fix and no advisory yet. It is not counted.",
            "{count} packages have flaws with no fix and no advisory yet. They are not counted.",
            count,
        )
    if count := _accepted(status):
        yield counted(
            "You have accepted the risk of {count} package. It is not counted.",
            "You have accepted the risk of {count} packages. They are not counted.",
            count,
        )
    if count := status.coverage.counts().not_covered:
        yield counted(
            "Not covered: {count} package that the distribution has not built.",
            "Not covered: {count} packages that the distribution has not built.",
            count,
        )
    yield _("Not seen: containers, what pip and npm install, and other programs with no package.")
    yield unseen_words()


def _accepted(status: MachineStatus) -> int:
    accepted = (each for each in status.coverage.package_doubts if each in status.accepted)
    doubts = (
        each for each in accepted if not (isinstance(each, WaitingUpgrade) and each.has_finding)
    )
    count = status.counts.accepted + len(status.accepted_restarts)
    return count + len({(each.manager, each.source) for each in doubts})


def _verdict(status: MachineStatus) -> str:
    if status.is_staged:
        return counted(
            "Restart to install the security update of {count} package",
            "Restart to install the security updates of {count} packages",
            status.counts.staged,
        )
    if status.is_only_restart and (advice := status.restarts.problem):
        return advice.words
    if status.verdict.state is VerdictState.AFFECTED:
        count = status.counts.affected
        return counted(
            "{count} package needs security updates",
            "{count} packages need security updates",
            count,
        )
    if status.is_only_unchecked:
        return _unchecked_verdict(status)
    if status.verdict.is_only_routine:
        return counted(
            "{count} update is waiting, and is not known to be urgent",
            "{count} updates are waiting, and none is known to be urgent",
            len(status.waiting),
        )
    if status.verdict.state is VerdictState.NOT_KNOWN:
        return _("Can't tell whether this machine needs security updates")
    if status.is_rolling and (count := _accepted(status)):
        return counted(
            "Up to date with your mirror, except {count} risk that you accepted",
            "Up to date with your mirror, except {count} risks that you accepted",
            count,
        )
    if status.is_rolling:
        return _("Up to date with your mirror")
    if count := _accepted(status):
        return counted(
            "Up to date, except {count} risk that you accepted",
            "Up to date, except {count} risks that you accepted",
            count,
        )
    return _("Up to date: no security update is needed")


def _unchecked_verdict(status: MachineStatus) -> str:
    unchecked = status.unchecked
    count = len({(each.manager, each.source) for each in unchecked})
    if all(each.has_ended for each in unchecked):
        return counted(
            "Up to date, but {count} package gets no more fixes",
            "Up to date, but {count} packages get no more fixes",
            count,
        )
    return counted(
        "Up to date, but {count} package can't be checked",
        "Up to date, but {count} packages can't be checked",
        count,
    )
