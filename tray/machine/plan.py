"""Works out the steps that end this machine's concerns. The status must have its sections."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from tray.i18n.problem import Problem, several
from tray.machine.concerns import concerns_of
from tray.machine.packages import AffectedPackage, PackageSection
from tray.machine.status import MachineStatus
from tray.model.concerns import Concern, ConcernKind
from tray.model.findings import Obstacle
from tray.model.plans import Step, StepPhase, in_order
from tray.systems.becoming_root import cure
from tray.systems.detection import PackageManagers


class StepsNeedingConsent(NamedTuple):
    """Steps that run only if the user agrees to them.

    They lift a hold, change more than an upgrade does, or stop or restart something. `names` are
    the packages, or the key of the concern, by which the user can choose them beforehand.
    """

    problem: Problem
    steps: tuple[Step, ...]
    names: frozenset[str] = frozenset()


def usual_command(status: MachineStatus) -> str | None:
    """Returns the short command that installs all of the fixes, where the system has one."""
    return _command(status, usual_steps(status))


def command_for(status: MachineStatus, packages: Sequence[AffectedPackage]) -> str | None:
    """Returns the command that upgrades just these packages, leaving those with an obstacle."""
    return _command(status, steps_for(status, packages))


def chosen_command(status: MachineStatus, packages: Sequence[AffectedPackage]) -> str | None:
    """Returns the command that upgrades just these packages, lifting whatever holds one back."""
    remedies = [remedy for each in packages for remedy in each.remedies]
    lifting = [step for each in remedies if not each.stands_alone for step in each.steps]
    alone = [step for each in remedies for step in each.steps] if len(packages) == 1 else []
    return _command(status, [*steps_for(status, packages), *lifting] or alone)


def command_of(status: MachineStatus, concern: Concern) -> str | None:
    if concern.cure:
        return concern.cure.command
    if concern.kind in (ConcernKind.EXPLOITED, ConcernKind.FIX, ConcernKind.UNFINISHED):
        return usual_command(status) or chosen_command(status, status.packages(PackageSection.OPEN))
    return None


def usual_steps(status: MachineStatus) -> list[Step]:
    waiting = (step for each in status.waiting if each.cure for step in each.cure.steps)
    repairs = (step for each in status.repairs if each.cure for step in each.cure.steps)
    return [
        *repairs,
        *steps_for(status, status.packages(PackageSection.OPEN), only=False),
        *waiting,
    ]


def steps_for(
    status: MachineStatus, packages: Sequence[AffectedPackage], *, only: bool = True
) -> list[Step]:
    """Returns the steps that upgrade these packages and, without `only`, perhaps all others.

    A package manager that was interrupted is repaired first, or it would refuse to work.
    """
    targets = {(each.manager, target) for each in packages for target in each.targets}
    steps = PackageManagers(status.root).upgrade_steps(targets, only=only)
    managers = {each.manager for each in packages}
    repairs = (each.cure for each in status.repairs if each.manager in managers)
    return [*(step for each in filter(None, repairs) for step in each.steps), *steps]


def plan_for(
    status: MachineStatus, names: Collection[str]
) -> tuple[list[Step], list[StepsNeedingConsent]]:
    """Returns the steps that run without asking, and the optional ones that need the user's yes.

    `names` are packages, source packages and the keys of concerns. With no names, the plan covers
    everything but a new release, which is too big a step to be offered in passing.
    """
    packages = [
        p for p in status.packages(PackageSection.OPEN) if not names or _names_of(p) & {*names}
    ]
    steps = steps_for(status, packages) if names else usual_steps(status)
    steps += (
        s
        for w in status.waiting
        if w.cure and {w.package, w.source} & {*names}
        for s in w.cure.steps
    )
    choices = list(_lifting(each for each in packages if names or not each.stands_alone))
    for concern in concerns_of(status):
        own = {concern.key} | _packages_of(status, concern)
        is_wanted = own & {*names} if names else concern.kind is not ConcernKind.RELEASE_END
        if concern.cure and (is_wanted or _disturbs(concern.cure.steps)):
            if concern.cure.needs_choice:
                choices.append(
                    StepsNeedingConsent(concern.problem, concern.cure.steps, frozenset(own))
                )
            else:
                steps += concern.cure.steps
    return steps, choices


def always_asks(choice: StepsNeedingConsent) -> bool:
    """Whether the user must confirm these steps even after naming them on the command line.

    Nothing is stopped or restarted without asking.
    """
    return _disturbs(choice.steps)


def _disturbs(steps: Iterable[Step]) -> bool:
    return any(step.phase in (StepPhase.STOP, StepPhase.RESTART) for step in steps)


def _packages_of(status: MachineStatus, concern: Concern) -> set[str]:
    own = (each for each in status.unchecked if each.problem == concern.problem)
    return {name for each in own for name in (each.package, each.source)}


def _lifting(packages: Iterable[AffectedPackage]) -> Iterator[StepsNeedingConsent]:
    """Yields one choice for each source package, since apt upgrades its binaries together."""
    by_source: dict[tuple[str, str], StepsNeedingConsent] = {}
    for each in packages:
        if steps := [s for r in each.remedies for s in r.steps]:
            code = "lifting-hold" if Obstacle.HELD in each.obstacles else "needs-setting-up"
            code = "step-of-its-own" if each.stands_alone else code
            cautions = (caution for remedy in each.remedies for caution in remedy.cautions)
            words = Problem(code, package=each.title or each.source)
            first = StepsNeedingConsent(several((words, *cautions)) or words, ())
            known = by_source.get((each.manager, each.source), first)
            by_source[each.manager, each.source] = known._replace(
                steps=in_order((*known.steps, *steps)), names=known.names | _names_of(each)
            )
    yield from by_source.values()


def _names_of(package: AffectedPackage) -> set[str]:
    return {package.name, package.source}


def _command(status: MachineStatus, steps: Sequence[Step]) -> str | None:
    return cure(status.root, *steps).command or None
