"""Reads pacman's own copies of the repositories' lists.

They can't prove that the system is up to date, but can show a partial upgrade or a lagging mirror.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime

from tray.base.errors import UnreadableError
from tray.systems.fields import modified
from tray.systems.pacman.database import Package, PackageList, read_list
from tray.systems.pacman.log import LastRuns
from tray.systems.pacman.mirrors import system_copy
from tray.systems.pacman.settings import Settings
from tray.systems.pacman.upgrades import UpgradeFinder, compare


class SystemCopies:
    """pacman's copies of the lists, for comparison with `ours`, which notice-tray fetched.

    The copies are large, so one is not read after a whole upgrade if we have a later list.
    """

    def __init__(
        self, settings: Settings, ours: Mapping[str, PackageList], runs: LastRuns, now: datetime
    ) -> None:
        self._ours, self._runs, self._lists = ours, runs, dict[str, PackageList]()
        for name in ours:
            path = system_copy(settings, name)
            is_installed = runs.is_finished and _is_before(modified(path), runs.upgraded)
            if not is_installed or self._was_refreshed_later(name):
                with suppress(UnreadableError):
                    self._lists[name] = read_list(path, now)
        # Where a copy was not read, our list still says which repository a package comes from.
        self._upgrades = UpgradeFinder(settings, {**ours, **self._lists})

    def newest_lists(self) -> dict[str, PackageList]:
        """Returns each repository's list as we fetched it, or pacman's copy if that is newer."""
        newer = {
            name: theirs
            for name, theirs in self._lists.items()
            if _is_before(self._ours[name].newest_build, theirs.newest_build)
        }
        return {**self._ours, **newer}

    def left_behind(self, installed: Iterable[Package]) -> list[str]:
        """Returns the installed packages for which pacman's copies have an upgrade.

        While there are any, installing a package is a partial upgrade. Replacements don't count:
        the user may have declined one, which leaves nothing half done.
        """
        offers = ((each.name, self._upgrades.offer(each)) for each in installed)
        own = ((name, offer) for name, offer in offers if offer and offer.repository in self._lists)
        return [name for name, offer in own if offer.is_due and offer.package.name == name]

    def lacks(self, repository: str, offered: Package) -> bool:
        """Whether pacman has asked for that list after we did, and has not got this build."""
        theirs = self._lists.get(repository) if self._was_refreshed_later(repository) else None
        same = theirs.get(offered.name) if theirs else None
        return bool(same and compare(same.version, offered.version) < 0)

    def _was_refreshed_later(self, repository: str) -> bool:
        return _is_before(self._ours[repository].written, self._runs.refreshed)


def _is_before(one: datetime | None, other: datetime | None) -> bool:
    return bool(one and other and one < other)
