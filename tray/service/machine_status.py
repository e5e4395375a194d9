"""Builds this machine's status as the icon needs it, with what the feeds know of its packages."""

from tray import __version__
from tray.machine import accepting
from tray.machine.status import MachineStatus, current_status, stored_status
from tray.machine.summaries import refresh_summaries
from tray.machine.updates import follow_updaters
from tray.profile.profile import Profile
from tray.service.overlay import judge_if_exploits_changed, overlay_doubts
from tray.store.machine.packages import MADE_BY


def status_of(profile: Profile, stored: MachineStatus | None = None) -> MachineStatus:
    status = current_status(profile, stored or stored_status(profile))
    return status.despite(*overlay_doubts(profile)) if status.is_watched else status


def follow_the_clock(profile: Profile) -> None:
    """Ends the snoozes and acceptances that are over, and checks on the automatic updaters.

    Also rebuilds the package summaries if another version of notice-tray made them.
    """
    store = profile.store
    store.marking.wake(profile.clock())
    if store.values.get(MADE_BY) != __version__:
        from tray.machine.storing import follow_exploits  # needed once for each release

        with store.transaction():
            was_exploited = store.intake.exploited_cves()
            judge_if_exploits_changed(profile, was_exploited)
            follow_exploits(profile, was_exploited)
            refresh_summaries(profile, None)
            store.values.set(MADE_BY, __version__)
    accepting.follow_ends(profile)
    follow_updaters(profile)
