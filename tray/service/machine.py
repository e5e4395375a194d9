"""Builds this machine's full status, as the page, the report and the commands show it."""

from tray.i18n.problem import Problem
from tray.machine.listing import FindingsByPackage, with_findings, with_not_covered, with_packages
from tray.machine.status import MachineStatus, with_system
from tray.machine.why import WhyAnswer, answer_about
from tray.profile.profile import Profile
from tray.service.machine_status import status_of


def named_status_of(profile: Profile, problem: Problem | None = None) -> MachineStatus:
    """Returns the machine's status with the system's name.

    `problem` is what has kept the store from being brought up to date, if anything.
    """
    return with_system(status_of(profile)).despite(problem)


def machine_of(profile: Profile) -> MachineStatus:
    """Returns the machine's status with its packages listed."""
    return with_not_covered(profile, with_packages(profile, named_status_of(profile)))


def machine_in_full(
    profile: Profile, problem: Problem | None = None
) -> tuple[MachineStatus, FindingsByPackage]:
    """Returns the machine's status, and the findings for each package.

    `problem` is what has kept the store from being brought up to date, if anything.
    """
    return with_findings(profile, named_status_of(profile, problem))


def answer_of(profile: Profile, name: str, problem: Problem | None = None) -> WhyAnswer:
    return answer_about(profile, named_status_of(profile, problem).coverage, name)
