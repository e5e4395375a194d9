"""What Debian's and Ubuntu's inventories share: the packages, and what apt would do about a fix."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from tray.base.errors import UnreadableError
from tray.i18n.problem import Problem
from tray.model.findings import Finding, Obstacle, Unjudged, Waiting
from tray.systems.dpkg import apt, database
from tray.systems.dpkg.database import Package
from tray.systems.dpkg.kernels import Kernels, is_kernel
from tray.systems.dpkg.suites import lists_date, own_suites
from tray.systems.dpkg.versions import compare, lacks, needs_pro
from tray.systems.installation import Installation, optional_text
from tray.systems.interface import CoverageGaps, Exposure

PACKAGE_NAME = re.compile(r"[a-z0-9][a-z0-9+.-]+(?::[a-z0-9-]+)?")
# Proxmox needs `full-upgrade`: a plain `upgrade` can leave it with packages that don't match.
PROXMOX = ("proxmox-ve", "pve-manager", "proxmox-backup-server", "proxmox-mailgateway")
_BINARY_REBUILD = re.compile(r"\+b\d+$")
_KERNEL_SOURCE = re.compile(r"linux-(?:meta|signed|latest)\b")


class DpkgInventory:
    names_sources: bool  # whether its fixes are versions of source packages

    def __init__(self, installation: Installation, codename: str) -> None:
        root = installation.root
        packages = database.packages(root)
        self.count = sum(package.settled for package in packages)
        self.unsettled = frozenset(package.name for package in packages if not package.settled)
        self._is_interrupted = bool(self.unsettled or database.journal(root))
        native = [package.architecture for package in packages if package.name == "dpkg"]
        native = [*native, *optional_text(root, f"{database.DATABASE}/arch").split()][:1]
        self._foreign = {p.architecture for p in packages if native} - {"all", "", *native}
        # Native first: where both are installed, apt upgrades the foreign one along with it.
        self._packages = sorted(packages, key=lambda package: package.architecture in self._foreign)
        self._kernels = Kernels(packages)
        self._is_proxmox = any(package.name in PROXMOX for package in packages)
        self._policies: dict[str, apt.Policy] = {}
        self._apt_failure: Problem | None = None
        if apt.has_lists(root):
            self._ask_apt(root, [*native, *self._foreign])
        offers = {name: list(chain(*p.offers.values())) for name, p in self._policies.items()}
        codenames = codename, installation.os_release.get("VERSION_CODENAME", "")
        self._own = own_suites(set(chain(*offers.values())), codenames, offers.get("dpkg", ()))
        self._lists_from = lists_date(root, self._own)
        # With only a third party's list, or only the security suite's, all else would seem gone.
        offered = {name for name, suites in offers.items() if suites}
        self._has_main_lists = "dpkg" in offered or len(offered) > len(packages) / 2

    def pending(self, known: Iterable[Finding]) -> list[Exposure] | None:
        if not self._policies:
            return None
        fixes, found = _fixes_by_package(known), []
        for package in self._packages:
            for version in self._own_versions(package, security=True)[:1]:
                if self._is_unexplained(package, version, fixes[package.name]):
                    found.append(self._pending(package, version))
        return found

    def _ask_apt(self, root: Path, architectures: Sequence[str]) -> None:
        versions = {self._target(package): package.version for package in self._packages}
        versions = {name: each for name, each in versions.items() if PACKAGE_NAME.fullmatch(name)}
        try:
            with apt.asking_apt(root, architectures) as ask:
                policies = apt.policies(ask, versions, removes=self._is_proxmox)
        except UnreadableError as error:
            self._apt_failure = error.problem
        else:
            self._policies = policies if any(each.offers for each in policies.values()) else {}

    def _own_versions(self, package: Package, *, security: bool = False) -> list[str]:
        """Those in the distribution's own suites for this release, highest first."""
        policy = self._policies.get(self._target(package), apt.Policy())
        return policy.versions_in(lambda s: s in self._own and (s.is_security or not security))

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
            return self._policies[self._target(package)].candidate == version != package.version

    def _pending(self, package: Package, version: str) -> Exposure:
        exposure = self._exposure(package, version, is_binary_version=True)
        if exposure.obstacle is Obstacle.HELD and needs_pro(version) and not package.held:
            exposure = exposure._replace(obstacle=Obstacle.NEEDS_PRO)  # which pins its own suites
        is_of_kernel = _KERNEL_SOURCE.match(package.source)
        return exposure._replace(source="linux") if is_of_kernel else exposure

    def _waiting(self, findings: Collection[Finding]) -> Iterator[Waiting]:
        fixes = _fixes_by_package(findings)
        targets = {finding.target for finding in findings}
        for package in self._packages:
            for version in self._own_versions(package)[:1]:
                if self._is_unexplained(package, version, fixes[package.name]):
                    exposure = self._pending(package, version)
                    removes = self._is_proxmox or exposure.obstacle is Obstacle.KEPT_BACK
                    is_held = exposure.obstacle is Obstacle.HELD
                    command = "" if is_held else upgrade_command(removes=removes)
                    has_finding = bool(fixes[package.name]) or package.name in targets
                    yield Waiting(package.name, exposure.source, version, command, has_finding)

    def _exposure(
        self, package: Package, fixed: str | None, *, is_binary_version: bool = False
    ) -> Exposure:
        is_comparable = is_binary_version or self._is_numbered_as_fixes(package)
        obstacle = self._obstacle(package, fixed if is_comparable else None)
        if not fixed and obstacle not in (
            Obstacle.OBSOLETE,
            Obstacle.HELD if package.held else None,
        ):
            obstacle = None
        target = self._target(package) if fixed and not obstacle else None
        return Exposure(package.name, package.version, fixed, package.source, target, obstacle)

    def _kernel_exposure(
        self, release: str, installed: str, fixed: str | None, *, fix_is_installed: bool
    ) -> Exposure:
        image, upgraded = self._kernels.named(release), self._kernels.upgraded_by(release)
        name = image.package.name if image else f"linux-image-{release}"
        exposure = Exposure(name, installed, fixed, "linux", None)
        if fix_is_installed:
            return exposure._replace(obstacle=Obstacle.NEEDS_RESTART)
        if upgraded and fixed:
            # Ubuntu numbers a metapackage 6.8.0.40.40, or 6.8.0-40.40, for the kernel 6.8.0-40.
            obstacle = self._obstacle(upgraded, fixed if self.names_sources else None)
            return exposure._replace(target=None if obstacle else upgraded.name, obstacle=obstacle)
        if image and image.package.held:
            return exposure._replace(obstacle=Obstacle.HELD)
        if not fixed:
            return exposure
        if image and self._has_main_lists and not self._obstacle(image.package, fixed):
            return exposure._replace(target=name)  # the fix keeps the package's name
        metapackage = self._metapackage(release)
        is_named = metapackage and PACKAGE_NAME.fullmatch(metapackage)
        remedy = f"sudo apt update && sudo apt install {metapackage}" if is_named else ""
        return exposure._replace(obstacle=Obstacle.NO_METAPACKAGE, remedy=remedy)

    def _metapackage(self, release: str) -> str | None:
        """The one that would bring newer kernels of that kind, if its name can be told."""
        return None

    def _obstacle(self, package: Package, fixed: str | None) -> Obstacle | None:
        """With no `fixed` version to look for, any upgrade is taken to have the fix."""

        def helps(version: str) -> bool:
            is_upgrade = compare(version, package.version) > 0
            return is_upgrade and not (fixed and lacks(version, fixed))

        policy = self._policies.get(self._target(package))
        if package.held:
            return Obstacle.HELD
        if policy is None:
            return None
        if policy.candidate in policy.offers and helps(policy.candidate):
            return Obstacle.KEPT_BACK if policy.is_kept_back else None
        if any(map(helps, policy.offers)):
            return Obstacle.HELD
        if not self._has_main_lists:
            return None
        return Obstacle.NOT_OFFERED if policy.offers else Obstacle.OBSOLETE

    def _is_numbered_as_fixes(self, package: Package) -> bool:
        """A few of Debian's binary packages have a version of their own."""
        version = _BINARY_REBUILD.sub("", package.version)
        return not self.names_sources or version == package.source_version

    def _target(self, package: Package) -> str:
        is_foreign = package.architecture in self._foreign
        return f"{package.name}:{package.architecture}" if is_foreign else package.name

    def _is_backport(self, version: str) -> bool:
        raise NotImplementedError

    def _review(
        self, kernels: Iterable[Unjudged], doubts: Sequence[Problem], notes: Sequence[Problem]
    ) -> CoverageGaps:
        doubts = [*doubts, *[Problem("dpkg-interrupted")] * self._is_interrupted]
        if not (self._kernels.images or self._kernels.others):
            notes = [*notes, Problem("covers-no-kernel")]
        review = CoverageGaps(doubts, [*kernels, *self._backports()], notes, self._apt_failure)
        if not self._lists_from:
            return review
        # Without that suite the lists may be as new as they can be, so an update is no cure.
        has_security = any(suite.is_security for suite in self._own)
        day = self._lists_from.date().isoformat()
        old = Problem("apt-lists-old" if has_security else "apt-lists-lack-security", day=day)
        return review._replace(lists_from=self._lists_from, if_lists_are_old=old)

    def _backports(self) -> Iterator[Unjudged]:
        for package in (each for each in self._packages if self._is_backport(each.version)):
            if not (is_kernel(package.name) or _KERNEL_SOURCE.match(package.source)):
                problem = Problem("unjudged-backport", package=package.source)
                yield Unjudged(package.name, package.source, problem, package.version)

    def _vendor_kernel(self, release: str | None) -> Unjudged:
        """For the running `release`, or with none for a kernel that has a name of its own."""
        image, others = self._kernels.named(release or ""), self._kernels.others
        own = next((each for each in others if release and release in each.name), None)
        package = image.package if image else own or (others[-1] if others else None)
        name = package.name if package else f"linux-image-{release}"
        problem = Problem("unjudged-kernel", package=name)
        return Unjudged(name, "linux", problem, package.version if package else "")


def upgrade_command(*, removes: bool) -> str:
    return f"sudo apt update && sudo apt {'full-upgrade' if removes else 'upgrade'}"


def _fixes_by_package(findings: Iterable[Finding]) -> defaultdict[str, set[str]]:
    fixes = defaultdict(set)
    for finding in findings:
        if finding.fixed:
            fixes[finding.package].add(finding.fixed)
    return fixes
