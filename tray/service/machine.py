"""This machine's status as a whole, with what the feeds know of its packages."""

from tray import __version__
from tray.i18n.problem import Problem
from tray.machine import accepting
from tray.machine.listing import FindingsByPackage, with_findings, with_not_covered, with_packages
from tray.machine.status import MachineStatus, current_status, stored_status
from tray.machine.storing import follow_exploits
from tray.machine.summaries import refresh_summaries
from tray.machine.updates import follow_updaters
from tray.machine.why import Answer, answer_about
from tray.profile.profile import Profile
from tray.service.overlay import judge_if_exploits_changed, overlay_doubts
from tray.store.machine.packages import MADE_BY


def status_of(profile: Profile, stored: MachineStatus | None = None) -> MachineStatus:
    status = current_status(profile, stored or stored_status(profile))
    return status.despite(*overlay_doubts(profile)) if status.is_watched else status


def machine_of(profile: Profile) -> MachineStatus:
    """With its packages listed."""
    return with_not_covered(profile, with_packages(profile, status_of(profile)))


def machine_in_full(
    profile: Profile, problem: Problem | None = None
) -> tuple[MachineStatus, FindingsByPackage]:
    """`problem` is what has kept the store from being brought up to date."""
    return with_findings(profile, status_of(profile).despite(problem))


def answer_of(profile: Profile, name: str, problem: Problem | None = None) -> Answer:
    return answer_about(profile, status_of(profile).despite(problem).coverage, name)


def follow_the_clock(profile: Profile) -> None:
    """Ends the snoozes and acceptances that are over. Also rebuilds the summaries if need be."""
    store = profile.store
    store.marking.wake(profile.clock())
    if store.values.get(MADE_BY) != __version__:
        with store.transaction():
            was_exploited = store.intake.exploited_cves()
            judge_if_exploits_changed(profile, was_exploited)
            follow_exploits(profile, was_exploited)
            refresh_summaries(profile, None)
            store.values.set(MADE_BY, __version__)
    accepting.follow_ends(profile)
    follow_updaters(profile)
