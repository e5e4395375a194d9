"""Notices a change on this machine by comparing a few timestamps.

Looking once a tick needs no watches to renew after a rename, and caps the scans that a long
upgrade can cause.
"""

from tray.check.judging import judge_if_packages_changed
from tray.profile.profile import Profile
from tray.sources.catalog import source_of


def catch_up(profile: Profile) -> list[str]:
    """Judges again if packages changed, and names the sources whose local files did."""
    judge_if_packages_changed(profile)
    changed = []
    for feed, state in profile.states():
        if feed.is_built_in:
            source = source_of(profile, feed)
            has_data = state.coverage or source.address(state) is None
            if has_data and source.stamp() not in (None, state.stamp):
                changed.append(feed.name)
    return changed
