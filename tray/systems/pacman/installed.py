"""The packages that pacman has installed, and what the user's mirror has for each."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from functools import cached_property

from tray.i18n.problem import Problem
from tray.model.findings import Obstacle
from tray.model.inventory import Doubt
from tray.model.labels import listed
from tray.model.plans import Step, StepPhase
from tray.model.restarts import REBOOT
from tray.systems.becoming_root import cure
from tray.systems.browsers.names import product_of, title_of
from tray.systems.installation import Installation, boot_time
from tray.systems.interface import (
    BrowserUpdate,
    BuildOrigin,
    Caveat,
    CoverageNote,
    DataFile,
    InstalledPackage,
    InstalledPackages,
)
from tray.systems.pacman import PACMAN, mirrors
from tray.systems.pacman.database import (
    Package,
    PackageList,
    files_of,
    installed_packages,
)
from tray.systems.pacman.lock import LOCK, lock_holders
from tray.systems.pacman.log import last_runs
from tray.systems.pacman.ownership import declared_browsers
from tray.systems.pacman.settings import Settings
from tray.systems.pacman.system_copies import SystemCopies
from tray.systems.pacman.upgrades import RepositoryBuild, UpgradeFinder, compare

# Upgrading some packages and not the others can break the system, so this is the only upgrade.
UPGRADE = Step(PACMAN, StepPhase.UPGRADE, ("pacman", "-Syu"))
# How old the newest build on a working mirror can be. Manjaro holds its updates back by design.
_LONGEST_LAG, _MANJAROS_LONGEST_LAG = timedelta(days=14), timedelta(days=45)
_MODULES = "/usr/lib/modules/"


class InstalledWithPacman(InstalledPackages):
    """The packages that pacman has installed, compared with the repositories' lists.

    `local` has the packages by name, and `offers` the build that pacman would pick for each.
    """

    def __init__(
        self,
        installation: Installation,
        settings: Settings,
        lists: Mapping[str, PackageList],
        now: datetime,
    ) -> None:
        self._root, self._kernel = installation.root, installation.kernel
        self._last_runs = last_runs(settings.log)
        self._copies = SystemCopies(settings, lists, self._last_runs, now)
        self._settings, self._lists = settings, self._copies.newest_lists()
        family = " ".join(installation.family)
        self._lag = _MANJAROS_LONGEST_LAG if "manjaro" in family else _LONGEST_LAG
        self._all = installed_packages(settings.database)
        self.local = {each.name: each for each in self._all}
        self._upgrades = UpgradeFinder(settings, self._lists)
        self.offers = {name: self._upgrades.offer(each) for name, each in self.local.items()}
        sources = list(mirrors.package_lists(self._root, settings))
        unfetched = [e for e in sources if isinstance(e, DataFile) and not e.required_for_clear]
        self._unfetched = {each.list_name for each in unfetched}
        self._own_builds = {r.name for r in settings.repositories if mirrors.has_own_builds(r)}
        self.has_all_lists = all(e.list_name in lists for e in sources if e not in unfetched)
        self.upgrade = cure(self._root, UPGRADE)
        browsers = declared_browsers(self._root, settings.database)
        self._packages = [self._described(each, each.folder in browsers) for each in self._all]

    @property
    def packages(self) -> list[InstalledPackage]:
        return self._packages

    def _described(self, package: Package, declares_browser: bool) -> InstalledPackage:
        """Describes one of pacman's packages as an `InstalledPackage`.

        While a list is missing, a package in no list counts as the distribution's, so that the
        doubt about the missing list applies to it.
        """
        offer = self.offers[package.name]
        is_own = mirrors.is_distributions(offer.repository) if offer else not self.has_all_lists
        is_browser = declares_browser or bool(product_of(package.name))
        return InstalledPackage(
            PACMAN,
            package.name,
            package.version,
            package.base,
            package.description,
            BuildOrigin.DISTRIBUTION if is_own else BuildOrigin.OTHER,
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

    def update_of(self, package: InstalledPackage) -> BrowserUpdate:
        if not (offer := self.offers[package.name]):
            if not self.has_all_lists:
                return BrowserUpdate(doubt=Problem("mirror-not-asked"))
            return BrowserUpdate(obstacle=Obstacle.FOREIGN, doubt=Problem("pacman-foreign"))
        if offer.is_upgrade:
            is_same = offer.package.name == package.name
            return BrowserUpdate(
                True,
                offer.package.version if is_same else None,
                Obstacle.HELD if offer.is_held else None,
                beyond=Obstacle.NOT_ON_MIRROR,
                is_routine=True,
            )
        if hidden := self._hidden_release(self.local[package.name]):
            return BrowserUpdate(True, hidden, Obstacle.OUTRANKED)
        if offer.repository in self._own_builds:
            return BrowserUpdate(obstacle=Obstacle.FOREIGN, doubt=Problem("pacman-foreign"))
        if offer.repository in self._unfetched:
            return BrowserUpdate(doubt=Problem("mirror-not-https", repository=offer.repository))
        # A distribution's small browser may use an engine from another package, and rarely change.
        changes_often = product_of(package.name) or package.builder is BuildOrigin.OTHER
        built = self.local[package.name].built if changes_often else None
        return BrowserUpdate(obstacle=Obstacle.NOT_ON_MIRROR, built=built)

    def _hidden_release(self, package: Package) -> str | None:
        """Returns a later release of the program itself, which an earlier repository hides."""
        own = package.version.rpartition("-")[0]
        versions = self._upgrades.versions(package.name)
        return next((v for v in versions if compare(v.rpartition("-")[0], own) > 0), None)

    def waiting_since(self, offer: RepositoryBuild) -> datetime | None:
        """Returns a time since which the upgrade has surely been on the mirror, and not taken."""
        if not (self._last_runs.upgraded and offer.package.built):
            return None
        return max(self._last_runs.upgraded, offer.package.built + self._lag)

    def installed_at(self, package: InstalledPackage) -> datetime | None:
        return self.local[package.name].installed

    def caveats(self) -> Iterator[Caveat]:
        yield CoverageNote(Problem("covers-mirror"))
        yield from self._half_installed()
        yield from self._stopped_mirrors()
        yield from self._running_kernel()
        yield from self._lagging_mirrors()
        if names := self._copies.left_behind(self._all):
            fix = cure(self._root, UPGRADE._replace(phase=StepPhase.COMPLETE))
            problem = Problem("partial-upgrade", names=listed(names), command=fix.command)
            yield Doubt(problem, cure=fix)
        for name in (name for name, offer in self.offers.items() if offer and offer.is_held):
            yield CoverageNote(Problem("pacman-ignored", package=name), name)

    def _half_installed(self) -> Iterator[Caveat]:
        database = self._settings.database
        if (database / LOCK).exists() and not lock_holders(self._root, database):
            fix = cure(self._root, Step(PACMAN, StepPhase.STOP, ("rm", str(database / LOCK))))
            yield Doubt(Problem("pacman-lock-left", command=fix.command), cure=fix)
        for package in (each for each in self._packages if not each.is_whole):
            yield package.unchecked(Problem("pacman-entry-damaged", package=package.name))

    def _stopped_mirrors(self) -> Iterator[Doubt]:
        """Yields doubts that take effect when a mirror's newest build becomes too old.

        A mirror can stop syncing for months, and still answer.
        """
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

    def _lagging_mirrors(self) -> Iterator[Doubt]:
        """Yields a doubt for each repository in which pacman's mirror lacks an upgrade we saw.

        pacman may use a mirror that we can't, or that was down when we asked.
        """
        due = (offer for offer in self.offers.values() if offer and offer.is_due)
        for name in {o.repository for o in due if self._copies.lacks(o.repository, o.package)}:
            yield Doubt(Problem("mirror-behind", repository=name))

    def _running_kernel(self) -> Iterator[Caveat]:
        """Yields a caveat if the running kernel can't be judged, or was replaced since boot.

        Some hooks keep the old modules on the disk, so only the database shows them gone.
        """
        if not self._kernels:
            yield CoverageNote(Problem("covers-no-kernel"))
            return
        # Under another root, it is not known which kernel runs.
        release = self._kernel.release if self._kernel else ""
        if kernels := [each for own, each in self._kernels.items() if release in ("", own)]:
            described = [self.named(each.name)[0] for each in kernels]
            if all(each.builder is BuildOrigin.OTHER for each in described):
                problem = Problem("kernel-from-elsewhere", package=described[0].name)
                yield described[0].unchecked(problem)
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
