"""Notices a sync, an emerge or `eselect news read` by comparing a few folders' timestamps.

Looking once a tick needs no watches to renew after a rename, and caps the scans that a long
emerge can cause.
"""

from collections.abc import Callable
from pathlib import Path

from tray.check.storing import judge_afresh
from tray.config.settings import LocalSource
from tray.profile.profile import Profile
from tray.systems.portage.sources import advisories_stamp, news_stamp, packages_stamp

_STAMPS: dict[str, Callable[[Path], object]] = {
    LocalSource.NEWS.value: news_stamp,
    LocalSource.GLSA.value: advisories_stamp,
}


class PortageWatch:
    def __init__(self) -> None:
        self._packages: object = None
        self._sources: dict[str, object] = {}

    def catch_up(self, profile: Profile, busy: set[str]) -> set[str]:
        """Judges again if packages changed, and names the sources that need a new reading.

        A `busy` source is left for next time: its reading may have begun before the change.
        """
        root = profile.settings.system_root
        if (packages := packages_stamp(root)) != self._packages:
            judge_afresh(profile)
            self._packages = packages
        stamps = {
            name: _STAMPS[name](root) for name in _STAMPS.keys() & profile.feeds.keys() - busy
        }
        changed = {name for name, stamp in stamps.items() if stamp != self._sources.get(name)}
        self._sources |= stamps
        return changed
