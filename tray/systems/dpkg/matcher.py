"""Holds the matching logic that is the same for Debian's and Ubuntu's data."""

import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from tray.i18n.problem import Problem
from tray.model.findings import Finding, Obstacle
from tray.model.inventory import UncheckedPackage, WaitingUpgrade
from tray.model.plans import StepPhase
from tray.systems.dpkg import APT, steps
from tray.systems.dpkg.database import PACKAGE_NAME, Package, is_kernel, is_kernel_tool
from tray.systems.dpkg.installed import InstalledDebs
from tray.systems.dpkg.releases import BaseRelease
from tray.systems.dpkg.versions import Fix, compare, lacks, needs_pro
from tray.systems.interface import BuildOrigin, InstalledPackage, Matcher, VulnerablePackage

_BINARY_REBUILD = re.compile(r"\+b\d+$")
# An advisory usually comes before apt's daily refresh, which the upgrade command begins with.
_UPGRADABLE = (None, Obstacle.NOT_OFFERED)
_KERNEL_SOURCE = re.compile(r"linux-(?:meta|signed|latest)\b")


class DpkgMatcher(Matcher[Fix]):
    """The base of Debian's and Ubuntu's matchers, which works out how apt can install a fix."""

    names_sources: bool  # whether its fixes are versions of source packages

    def __init__(self, base: BaseRelease, installed: InstalledDebs) -> None:
        self._base, self._apt = base, installed

    def speaks_for(self, package: InstalledPackage) -> bool:
        return package.manager == APT and package.builder is BuildOrigin.DISTRIBUTION

    def successors(
        self, finding: Finding, named: Sequence[InstalledPackage]
    ) -> Sequence[InstalledPackage]:
        """Returns the installed builds that `recheck` judges for this finding.

        Each kernel has a package name of its own, so a finding about a kernel passes to the running
        kernel, or to the newest if the running one is not known.
        """
        kernels, running = self._apt.kernels, self._base.installation.kernel
        if not (finding.package.startswith("linux-image-") and is_kernel(finding.package)):
            return named
        if named and not (finding.advisory or finding.cve):  # an upgrade of that very package
            return named
        image = kernels.named(running.release) if running else kernels.newest()
        if image:
            return [self._apt.described[image.package]]
        return [InstalledPackage(APT, "linux", running.release, "linux")] if running else []

    def unadvised(self, known: Iterable[Finding]) -> list[VulnerablePackage] | None:
        if not self._apt.policies:
            return None
        fixes, found = _fixes_by_package(known), []
        for package in self._apt.debs:
            for version in self._apt.own_versions(package, security=True)[:1]:
                if self._is_unexplained(package, version, fixes[package.name]):
                    found.append(self._pending(package, version))
        return found

    def _is_unexplained(self, package: Package, version: str, known_fixes: set[str]) -> bool:
        """Whether that version is an upgrade beyond all that the package's findings ask for."""
        try:
            is_upgrade = compare(package.version, version) < 0 and lacks(package.version, version)
            if not (package.settled and is_upgrade):
                return False
            if not self._is_numbered_as_fixes(package):
                return not known_fixes
            return all(lacks(fixed, _BINARY_REBUILD.sub("", version)) for fixed in known_fixes)
        except ValueError:  # apt itself has put its candidate above the installed version
            return (
                self._apt.policies[self._apt.target(package)].candidate
                == version
                != package.version
            )

    def _pending(self, package: Package, version: str) -> VulnerablePackage:
        exposure = self._exposure(package, version, is_binary_version=True)
        if exposure.obstacle is Obstacle.HELD and needs_pro(version) and not package.held:
            # Ubuntu Pro pins its own suites, which only looks like a hold.
            exposure = exposure._replace(obstacle=Obstacle.NEEDS_SUBSCRIPTION, remedy=None)
        is_of_kernel = _KERNEL_SOURCE.match(package.source)
        return exposure._replace(source="linux") if is_of_kernel else exposure

    def _waiting(self, findings: Collection[Finding]) -> Iterator[WaitingUpgrade]:
        fixes = _fixes_by_package(findings)
        targets = {finding.target for finding in findings}
        for package in self._apt.debs:
            for version in self._apt.own_versions(package)[:1]:
                if self._is_unexplained(package, version, fixes[package.name]):
                    exposure = self._pending(package, version)
                    removes = self._apt.is_proxmox or exposure.obstacle is Obstacle.KEPT_BACK
                    is_held = exposure.obstacle is Obstacle.HELD
                    fix = None if is_held else self._apt.cure(*steps.upgrade_all(removes=removes))
                    has_finding = bool(fixes[package.name]) or package.name in targets
                    waiting = WaitingUpgrade(
                        APT, package.name, exposure.source, version, fix, has_finding
                    )
                    yield waiting._replace(is_routine=bool(self._base.rolling))

    def _exposure(
        self, package: Package, fixed: str | None, *, is_binary_version: bool = False
    ) -> VulnerablePackage:
        is_comparable = is_binary_version or self._is_numbered_as_fixes(package)
        obstacle = self._apt.obstacle(package, fixed if is_comparable else None)
        if not fixed and obstacle not in (
            Obstacle.OBSOLETE,
            Obstacle.HELD if package.held else None,
        ):
            obstacle = None
        target = self._apt.target(package) if fixed and obstacle in _UPGRADABLE else None
        exposure = VulnerablePackage(
            APT, package.name, package.version, fixed, package.source, target
        )
        remedy = self._apt.remedy(package, obstacle) if fixed else None
        return exposure._replace(
            obstacle=obstacle, remedy=remedy, is_kernel_tool=is_kernel_tool(package)
        )

    def _kernel_exposure(
        self, release: str, installed: str, fixed: str | None, *, fix_is_installed: bool
    ) -> VulnerablePackage:
        image, upgraded = self._apt.kernels.named(release), self._apt.kernels.upgraded_by(release)
        name = image.package.name if image else f"linux-image-{release}"
        exposure = VulnerablePackage(APT, name, installed, fixed, "linux", None)
        if fix_is_installed:
            return exposure._replace(obstacle=Obstacle.NEEDS_RESTART)
        if upgraded and fixed:
            # Ubuntu numbers a metapackage 6.8.0.40.40, or 6.8.0-40.40, for the kernel 6.8.0-40.
            obstacle = self._apt.obstacle(upgraded, fixed if self.names_sources else None)
            target = upgraded.name if obstacle in _UPGRADABLE else None
            remedy = self._apt.remedy(upgraded, obstacle)
            return exposure._replace(target=target, obstacle=obstacle, remedy=remedy)
        if image and image.package.held:
            remedy = self._apt.remedy(image.package, Obstacle.HELD) if fixed else None
            return exposure._replace(obstacle=Obstacle.HELD, remedy=remedy)
        if not fixed:
            return exposure
        if image and self._apt.has_main_lists and not self._apt.obstacle(image.package, fixed):
            return exposure._replace(target=name)  # the fix keeps the package's name
        metapackage = self._metapackage(release)
        install = steps.step(StepPhase.UPGRADE_MORE, "apt install", metapackage or "")
        is_named = metapackage and PACKAGE_NAME.fullmatch(metapackage)
        remedy = self._apt.cure(steps.REFRESH, install) if is_named else None
        return exposure._replace(obstacle=Obstacle.NO_METAPACKAGE, remedy=remedy)

    def _metapackage(self, release: str) -> str | None:
        """Returns the name of the metapackage that brings newer kernels of this kind, if known."""
        return None

    def _is_numbered_as_fixes(self, package: Package) -> bool:
        """Whether the package's version can be compared with the fixed versions in the data.

        A few of Debian's binary packages have a version that differs from their source's.
        """
        version = _BINARY_REBUILD.sub("", package.version)
        return not self.names_sources or version == package.source_version

    @abstractmethod
    def _is_backport(self, version: str) -> bool: ...

    def _backports(self) -> Iterator[UncheckedPackage]:
        """Yields, as unchecked, the packages that are backports or come from another release.

        Vendors' packages are left out, since a vendor may number its builds like backports.
        """
        for package in self._apt.debs:
            described = self._apt.described[package]
            is_backport = self._is_backport(package.version) and not self._is_vendors(package)
            is_of_kernel = is_kernel(package.name) or _KERNEL_SOURCE.match(package.source)
            is_of_other_release = is_backport or described.builder is BuildOrigin.UNKNOWN
            if is_of_other_release and not (is_of_kernel or described.is_browser):
                problem = Problem("unjudged-backport", package=package.source)
                yield UncheckedPackage(APT, package.name, package.source, problem, package.version)

    def _is_vendors(self, package: Package) -> bool:
        described = self._apt.described[package]
        return described.builder is BuildOrigin.OTHER and bool(described.origin)

    def _vendor_kernel(self, release: str | None) -> UncheckedPackage:
        """Returns the doubt about a kernel that the distribution has not built.

        `release` names the kernel. With None, a vendor's kernel that has a package name of its own
        is meant.
        """
        image, others = self._apt.kernels.named(release or ""), self._apt.kernels.others
        own = next((each for each in others if release and release in each.name), None)
        package = image.package if image else own or (others[-1] if others else None)
        name = package.name if package else f"linux-image-{release}"
        problem = Problem("unjudged-kernel", package=name)
        return UncheckedPackage(APT, name, "linux", problem, package.version if package else "")


def _fixes_by_package(findings: Iterable[Finding]) -> defaultdict[str, set[str]]:
    fixes = defaultdict(set)
    for finding in findings:
        if finding.fixed:
            fixes[finding.package].add(finding.fixed)
    return fixes
