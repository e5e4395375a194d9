"""The packages that pacman has installed, and what the user's mirror has for each."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property

from tray.base.errors import UnreadableError
from tray.i18n.problem import Problem
from tray.model.findings import Obstacle
from tray.model.inventory import Doubt
from tray.model.labels import listed
from tray.model.plans import Phase, Step
from tray.model.restarts import REBOOT
from tray.systems.becoming_root import cure
from tray.systems.browsers.names import product_of, title_of
from tray.systems.fields import modified
from tray.systems.installation import Installation, boot_time
from tray.systems.interface import (
    Builder,
    Caveat,
    DataFile,
    Installed,
    InstalledPackage,
    Note,
    Update,
)
from tray.systems.pacman import PACMAN, mirrors
from tray.systems.pacman.database import (
    Package,
    PackageList,
    files_of,
    installed_packages,
    read_list,
)
from tray.systems.pacman.lock import LOCK, lock_holders
from tray.systems.pacman.log import last_upgrade
from tray.systems.pacman.ownership import declared_browsers
from tray.systems.pacman.settings import Settings
from tray.systems.pacman.upgrades import Offer, Upgrades, compare

# Upgrading some packages and not the others can break the system, so this is the only upgrade.
UPGRADE = Step(PACMAN, Phase.UPGRADE, ("pacman", "-Syu"))
# How old the newest build on a working mirror can be. Manjaro holds its updates back by design.
_LONGEST_LAG, _MANJAROS_LONGEST_LAG = timedelta(days=14), timedelta(days=45)
_MODULES = "/usr/lib/modules/"


class InstalledWithPacman(Installed):
    """`local` has the packages by name, and `offers` what pacman would upgrade each from."""

    def __init__(
        self,
        installation: Installation,
        settings: Settings,
        lists: Mapping[str, PackageList],
        now: datetime,
    ) -> None:
        self._root, self._kernel = installation.root, installation.kernel
        self._settings, self._lists, self._now = settings, lists, now
        self._lag = _MANJAROS_LONGEST_LAG if "manjaro" in installation.id else _LONGEST_LAG
        self._all = installed_packages(settings.database)
        self.local = {each.name: each for each in self._all}
        self._upgrades = Upgrades(settings, lists)
        self.offers = {name: self._upgrades.offer(each) for name, each in self.local.items()}
        sources = list(mirrors.package_lists(self._root, settings))
        unfetched = [e for e in sources if isinstance(e, DataFile) and not e.required_for_clear]
        self._unfetched = {each.list_name for each in unfetched}
        self.has_all_lists = all(e.list_name in lists for e in sources if e not in unfetched)
        self._last_upgrade = last_upgrade(settings.log)
        self.upgrade = cure(self._root, UPGRADE)
        browsers = declared_browsers(self._root, settings.database)
        self._packages = [self._described(each, each.folder in browsers) for each in self._all]

    @property
    def packages(self) -> list[InstalledPackage]:
        return self._packages

    def _described(self, package: Package, declares_browser: bool) -> InstalledPackage:
        """While a list is missing, a doubt about that reaches every package."""
        offer = self.offers[package.name]
        is_own = mirrors.is_distributions(offer.repository) if offer else not self.has_all_lists
        is_browser = declares_browser or bool(product_of(package.name))
        return InstalledPackage(
            PACMAN,
            package.name,
            package.version,
            package.base,
            package.description,
            Builder.DISTRIBUTION if is_own else Builder.OTHER,
            offer.repository if offer else "",
            package.is_whole,
            is_browser,
            title_of(package.name, PACMAN) if is_browser else "",
            offer.is_upgrade if offer and offer.repository not in self._unfetched else None,
        )

    def obstacle(self, name: str, fixed: str) -> Obstacle | None:
        """Returns what keeps `pacman -Syu` from bringing that version, or a replacement."""
        if not (offer := self.offers[name]):
            return Obstacle.FOREIGN if self.has_all_lists else None
        if offer.package.name != name or compare(offer.package.version, fixed) >= 0:
            return Obstacle.HELD if offer.is_held else None
        is_hidden = any(compare(each, fixed) >= 0 for each in self._upgrades.versions(name))
        return Obstacle.OUTRANKED if is_hidden else Obstacle.NOT_ON_MIRROR

    def update_of(self, package: InstalledPackage) -> Update:
        if not (offer := self.offers[package.name]):
            if not self.has_all_lists:
                return Update(doubt=Problem("mirror-not-asked"))
            return Update(obstacle=Obstacle.FOREIGN, doubt=Problem("pacman-foreign"))
        if offer.is_upgrade:
            is_same = offer.package.name == package.name
            return Update(
                True,
                offer.package.version if is_same else None,
                Obstacle.HELD if offer.is_held else None,
                beyond=Obstacle.NOT_ON_MIRROR,
                is_routine=True,
            )
        if offer.repository in self._unfetched:
            return Update(doubt=Problem("mirror-not-https", repository=offer.repository))
        # A distribution's small browser may use an engine from another package, and rarely change.
        changes_often = product_of(package.name) or package.builder is Builder.OTHER
        built = self.local[package.name].built if changes_often else None
        return Update(obstacle=Obstacle.NOT_ON_MIRROR, built=built)

    def waiting_since(self, offer: Offer) -> datetime | None:
        """Returns a time by which the mirror surely had it, and the user had not taken it."""
        if not (self._last_upgrade and offer.package.built):
            return None
        return max(self._last_upgrade.ended, offer.package.built + self._lag)

    def installed_at(self, package: InstalledPackage) -> datetime | None:
        return self.local[package.name].installed

    def caveats(self) -> Iterator[Caveat]:
        yield Note(Problem("covers-mirror"))
        yield from self._half_installed()
        yield from self._stopped_mirrors()
        yield from self._running_kernel()
        if names := self._left_behind():
            fix = cure(self._root, UPGRADE._replace(phase=Phase.COMPLETE))
            problem = Problem("partial-upgrade", names=listed(names), command=fix.command)
            yield Doubt(problem, cure=fix)
        for name in (name for name, offer in self.offers.items() if offer and offer.is_held):
            yield Note(Problem("pacman-ignored", package=name), name)

    def _half_installed(self) -> Iterator[Caveat]:
        database = self._settings.database
        if (database / LOCK).exists() and not lock_holders(self._root, database):
            fix = cure(self._root, Step(PACMAN, Phase.STOP, ("rm", str(database / LOCK))))
            yield Doubt(Problem("pacman-lock-left", command=fix.command), cure=fix)
        for package in (each for each in self._packages if not each.is_whole):
            yield package.unchecked(Problem("pacman-entry-damaged", package=package.name))

    def _stopped_mirrors(self) -> Iterator[Doubt]:
        """A mirror can stop for months, and still answer."""
        dates = defaultdict[str, list[datetime | None]](list)
        for name, offered in self._lists.items():
            if pacemaker := mirrors.pacemaker_of(name):
                dates[pacemaker].append(offered.newest_build)
        for name, own in dates.items() if self.has_all_lists else ():
            if newest := max(filter(None, own), default=None):
                problem = Problem("mirror-stopped", repository=name, day=newest.date().isoformat())
                yield Doubt(problem, since=newest + self._lag)
            else:
                yield Doubt(Problem("advisories-age-unknown"))

    def _running_kernel(self) -> Iterator[Caveat]:
        """Some hooks keep the old modules on the disk, so only the database shows them gone."""
        if not (self._kernel and self._kernels):
            yield from [Note(Problem("covers-no-kernel"))] * (not self._kernels)
            return
        release = self._kernel.release
        if release in self._kernels:
            return
        booted = boot_time()
        if replaced := [p for p in self._kernels.values() if p.installed and p.installed > booted]:
            yield Doubt(REBOOT, package=replaced[0].name)
        else:
            running = InstalledPackage(PACMAN, f"linux-{release}", release, "linux")
            yield running.unchecked(Problem("unjudged-kernel", package=running.name))

    @cached_property
    def _kernels(self) -> dict[str, Package]:
        """The packages that are kernels, by what `uname -r` prints for each."""
        found = {}
        for package in (p for p in self._all if "linux" in p.name or "kernel" in p.name):
            files = files_of(self._settings.database, package.folder)
            for path in (each for each in files if each.startswith(_MODULES)):
                release, _, name = path.removeprefix(_MODULES).partition("/")
                if name in ("vmlinuz", "pkgbase", "modules.builtin", "kernel/"):
                    found[release] = package
        return found

    def _left_behind(self) -> list[str]:
        """Returns the upgrades that pacman's own lists have, which makes any install a partial one.

        Those lists are large, and are read only if they may have any.
        """
        waiting = [self.local[name] for name, offer in self.offers.items() if _is_due(offer)]
        copies = {name: mirrors.system_copy(self._settings, name) for name in self._lists}
        last = self._last_upgrade
        refreshed = max(filter(None, map(modified, copies.values())), default=None)
        if not (waiting and refreshed) or (last and last.has_last_word and refreshed < last.ended):
            return []
        lists = {}
        for name, path in copies.items():
            with suppress(UnreadableError):
                lists[name] = read_list(path, self._now)
        own = Upgrades(self._settings, lists)
        found = ((each.name, own.offer(each)) for each in waiting)
        # The user may have declined a replacement, which leaves nothing half done.
        return [
            name for name, offer in found if offer and _is_due(offer) and offer.package.name == name
        ]


def _is_due(offer: Offer | None) -> bool:
    return bool(offer and offer.is_upgrade and not offer.is_held)
