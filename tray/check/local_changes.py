"""Notices a change on this machine by comparing a few timestamps.

Looking once a tick needs no watches to renew after a rename, and caps the scans that a long
upgrade can cause.
"""

from tray.check.judging import judge_if_packages_changed
from tray.check.schedule import is_rescan_due
from tray.profile.profile import Profile
from tray.sources.catalog import source_of


def catch_up(profile: Profile, *, asked: bool = False) -> list[str]:
    """Judges again if packages changed, and names the sources whose local files did.

    A scan that failed is due again after its backoff, or at once if the user has `asked`.
    """
    judge_if_packages_changed(profile)
    changed = []
    for feed, state in profile.states():
        if feed.is_built_in:
            source, local = source_of(profile, feed), state.local
            has_begun = state.schedule.last_attempt or local.evidence or not source.address(state)
            is_due = local.rescan_at and (asked or is_rescan_due(local, profile.clock()))
            stamp = source.stamp() if has_begun else None
            if stamp is not None and (is_due or stamp != local.stamp):
                changed.append(feed.name)
    return changed
