"""The steps that fix something, as argument lists, and the cure that they make up."""

from collections.abc import Iterable
from enum import IntEnum, auto
from typing import NamedTuple

from tray.i18n.problem import Problem


class StepPhase(IntEnum):
    """The order in which the steps of one package manager run."""

    STOP = auto()  # ends a package manager that is stuck, if the user agrees
    REPAIR = auto()  # finishes an update that was left half done
    SET_UP = auto()  # lifts a hold, or changes a setting, and so runs only if the user chose it
    REFRESH = auto()
    COMPLETE = auto()  # a repair that needs fresh lists
    UPGRADE = auto()
    UPGRADE_MORE = auto()  # gets past what the usual upgrade leaves out
    ALONE = auto()  # is too risky to go with the others, and runs only for a package that is named
    RESTART = auto()  # restarts services, if the user agrees


class Step(NamedTuple):
    """One command in a plan. A step that fails does not stop the next."""

    manager: str
    phase: StepPhase
    arguments: tuple[str, ...]
    needs_root: bool = True


class Cure(NamedTuple):
    """The steps that fix a problem.

    `command` runs them when it is pasted into that machine's shell. The user has to read the
    `cautions` first.
    """

    steps: tuple[Step, ...]
    command: str
    cautions: tuple[Problem, ...] = ()

    @property
    def stands_alone(self) -> bool:
        return any(step.phase is StepPhase.ALONE for step in self.steps)

    @property
    def needs_choice(self) -> bool:
        return any(
            step.phase in (StepPhase.STOP, StepPhase.SET_UP, StepPhase.RESTART)
            for step in self.steps
        )

    @property
    def is_repair(self) -> bool:
        return any(step.phase in (StepPhase.REPAIR, StepPhase.COMPLETE) for step in self.steps)


CHECK_AGAIN = Cure(
    (Step("", StepPhase.REFRESH, ("notice-tray", "check"), False),), "notice-tray check"
)


def in_order(steps: Iterable[Step]) -> tuple[Step, ...]:
    """Returns the steps in the order that they run in, with each command once.

    A manager's steps stay together, and restarts come last.
    """
    given = list(steps)
    managers = list(dict.fromkeys(step.manager for step in given))
    distinct = {step.arguments: step for step in sorted(given, key=lambda s: s.phase)}.values()
    return tuple(
        sorted(
            distinct,
            key=lambda s: (s.phase is StepPhase.RESTART, managers.index(s.manager), s.phase),
        )
    )
