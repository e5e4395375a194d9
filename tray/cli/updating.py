"""The command `update`, which runs the plan in this terminal and says what is fixed and left."""

import os
import shlex
import sys
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, NoReturn

import click

from tray.base.codec import decode, encode
from tray.base.errors import UserError
from tray.cli.context import open_keyring, open_profile
from tray.cli.news import show_news
from tray.cli.output import say
from tray.cli.scanning import EXIT_CODES, bring_up_to_date
from tray.cli.steps import run_steps, show_steps
from tray.desktop.launchers import own_command
from tray.i18n.language import _
from tray.i18n.problem import Problem
from tray.machine.packages import NOT_JUDGED, PackageSection
from tray.machine.plan import StepsNeedingConsent, always_asks, plan_for
from tray.machine.status import MachineStatus
from tray.machine.status_words import headline, old_code_words, sentence_case, warning_lines
from tray.model.findings import Obstacle
from tray.model.labels import listed
from tray.model.plans import Step, StepPhase, in_order
from tray.profile.profile import Profile
from tray.service.machine import machine_of
from tray.service.runner import check_and_wait
from tray.systems.detection import offer
from tray.systems.installation import is_this_machine
from tray.systems.services import RESTART_SERVICES

_WORDS_OF_COMMAND = 8  # enough to identify a command; all may be too long for an argument


class UpdateProgress(NamedTuple):
    """The state that one round of steps hands to the next, which runs as a fresh program.

    `tried` names the steps that have been run or declined.
    """

    began: float
    tried: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()


@click.command(help=_("Install the security updates in this terminal, and say what is left."))
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option(
    "--concern", "keys", multiple=True, metavar="KEY", help=_("Run the step of this concern.")
)
@click.option("--automatic", is_flag=True, help=_("Turn on the system's automatic updates."))
@click.option("--progress", type=lambda text: decode(text, UpdateProgress), hidden=True)
def update(
    names: Sequence[str], keys: Sequence[str], automatic: bool, progress: UpdateProgress | None
) -> int:
    profile = open_profile()
    if not is_this_machine(root := profile.settings.system_root):
        raise UserError(Problem("update-other-root", root=str(root)))
    if not progress:
        _ask_mirror(profile)
    problem = bring_up_to_date(profile)
    status = machine_of(profile).despite(problem)
    if not progress:
        _refuse_unknown(names, status)
    so_far = progress or UpdateProgress(profile.clock().timestamp())
    if automatic:
        steps, tried = [] if progress else _turning_on(status), set[str]()
    else:
        steps, tried = _next_round(status, (*names, *keys), so_far.tried)
    if steps and not show_news(profile, status, steps, is_repeat=bool(progress)):
        steps = []
    if steps:
        show_steps(_("This will run:"), steps)
        _warn_of_lock(status, steps)
        failed = (*so_far.failed, *run_steps(steps))
        arguments = [*(f"--concern={key}" for key in keys), *["--automatic"] * automatic]
        profile.store.close()
        _go_on(
            UpdateProgress(so_far.began, (*so_far.tried, *tried), failed), *arguments, "--", *names
        )
    if automatic and not (status.updater and status.updater.is_on):
        say(_("Automatic updates are still off. Another of the system's settings may forbid them."))
    say("\n".join(filter(None, _outcome(profile, status, so_far))))
    return EXIT_CODES[status.verdict.state]


def _ask_mirror(profile: Profile) -> None:
    """Checks the advisory sources now, if this system is judged by its mirror's package lists.

    Our own copies of those lists may be hours old.
    """
    if offer(profile.settings.system_root).mirror is not None:
        names = [feed.name for feed in profile.feeds.values() if feed.kind.lists_advisories]
        check_and_wait(profile, open_keyring(), names, asked=True)


def _refuse_unknown(names: Sequence[str], status: MachineStatus) -> None:
    known = {
        name for each in status.packages(PackageSection.OPEN) for name in (each.name, each.source)
    }
    known |= {name for each in status.waiting for name in (each.package, each.source)}
    if unknown := [name for name in names if name not in known]:
        raise UserError(Problem("nothing-to-update", name=listed(unknown)))


def _turning_on(status: MachineStatus) -> list[Step]:
    if not (status.updater and status.updater.cure):
        raise UserError(Problem("automatic-not-offered"))
    return list(status.updater.cure.steps)


def _next_round(
    status: MachineStatus, wanted: Collection[str], tried: Collection[str]
) -> tuple[list[Step], set[str]]:
    """Returns the next round's steps, and the names to record as tried for steps and questions.

    Fresh lists or a repair may bring new steps to light. None runs twice, and services are
    restarted only when nothing else is left to do.
    """
    planned, choices = plan_for(status, wanted)
    steps = [
        each
        for each in planned
        if each.phase is not StepPhase.REFRESH and _names(each).isdisjoint(tried)
    ]
    # A refresh runs once even with no other step, and again before a later round's upgrade.
    managers = {each.manager for each in steps}
    steps += (
        s
        for s in planned
        if s.phase is StepPhase.REFRESH and (s.manager in managers or _names(s).isdisjoint(tried))
    )
    asked = set[str]()
    for choice in sorted(choices, key=lambda each: each.steps[0].phase is StepPhase.RESTART):
        name, is_restart = encode(choice.steps), choice.steps[0].phase is StepPhase.RESTART
        if name not in tried and name not in asked and not (is_restart and steps):
            asked.add(name)
            steps += choice.steps if _is_chosen(choice, wanted) else ()
    return list(in_order(steps)), asked.union(*(_names(s) for s in steps if s in planned))


def _names(step: Step) -> set[str]:
    """Returns the names under which a step counts as tried: its phase, and its command's start.

    So an upgrade is not a new attempt just because it has fewer packages, or comes as a repair.
    """
    return {f"{step.manager} {step.phase.name}", " ".join(step.arguments[:_WORDS_OF_COMMAND])}


def _is_chosen(choice: StepsNeedingConsent, wanted: Collection[str]) -> bool:
    words = f"{sentence_case(choice.problem)}."
    if not (always_asks(choice) or choice.names.isdisjoint(wanted)):
        say(words)
        return True
    if not sys.stdin.isatty():
        return False
    show_steps(words, choice.steps)
    return click.confirm(_("Do that?"), default=False)


def _warn_of_lock(status: MachineStatus, steps: Sequence[Step]) -> None:
    """Names what holds the package manager's lock, since the steps would wait for it."""
    waiting = {s.manager for s in steps} - {s.manager for s in steps if s.phase is StepPhase.STOP}
    if holders := [each for each in status.lock_holders if each.manager in waiting and each.name]:
        words = _(
            "{programs} has locked the package manager, so this may wait or fail. If you have"
            " closed its terminal, end that process and try again."
        )
        say(words.format(programs=listed([f"{each.name} ({each.pid})" for each in holders])))


def _go_on(progress: UpdateProgress, *arguments: str) -> NoReturn:
    """Replaces this process with a fresh `notice-tray update`, which goes on from `progress`.

    That is needed because the update may have replaced our own libraries.
    """
    say(_("Checking the result…"))
    command = own_command()
    os.execv(command[0], [*command, "update", f"--progress={encode(progress)}", *arguments])


def _outcome(
    profile: Profile, status: MachineStatus, progress: UpdateProgress
) -> Iterator[str | None]:
    """Yields the lines of the closing report. The last says what is fixed and what is left."""
    yield from (_("This did not succeed: {command}").format(command=c) for c in progress.failed)
    yield from warning_lines(status)
    yield old_code_words(status.restarts)
    _steps, choices = plan_for(status, ())
    if choices and not sys.stdin.isatty():
        yield _("Some steps need your yes. Run `notice-tray update` in a terminal to be asked.")
    for each in (each for each in status.packages(PackageSection.OPEN) if each.stands_alone):
        command = shlex.join(["notice-tray", "update", each.name])
        yield _("{name} is updated only by: {command}").format(name=each.title, command=command)
    packages = status.packages(PackageSection.OPEN)
    if missing := [each.name for each in packages if Obstacle.NOT_OFFERED in each.obstacles]:
        words = _("Your package lists don't have the fix for {names} yet. Try again later.")
        yield words.format(names=listed(missing, 8))
    recent = (
        f for f in profile.store.history.newest_first() if f.date.timestamp() >= progress.began
    )
    fixed = list(dict.fromkeys(f.title or f.source for f in recent if f.outcome == "fixed"))
    left = [
        each.title for each in status.sources(PackageSection.OPEN) if each.threat is not NOT_JUDGED
    ]
    parts = [_("Fixed: {names}.").format(names=listed(fixed, 8))] * bool(fixed)
    parts += [_("Left: {names}.").format(names=listed(left, 8))] * bool(left)
    parts.append(f"{headline(status)}.")
    if any(shlex.join(RESTART_SERVICES) in command for command in progress.failed):
        parts.append(_("A service did not start again: see `systemctl --failed`."))
    yield " ".join(parts)
