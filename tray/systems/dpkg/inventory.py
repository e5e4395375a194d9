"""What Debian's and Ubuntu's inventories share: the packages, and what apt would do about a fix."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from tray.errors import UnreadableError
from tray.findings import Finding, Obstacle, Unjudged
from tray.problem import Problem
from tray.systems.dpkg import apt, database
from tray.systems.dpkg.database import Package
from tray.systems.dpkg.fixes import lacks
from tray.systems.dpkg.kernels import Kernels, is_kernel
from tray.systems.dpkg.versions import compare
from tray.systems.installation import Installation, optional_text
from tray.systems.interface import Exposure, Review

PACKAGE_NAME = re.compile(r"[a-z0-9][a-z0-9+.-]+(?::[a-z0-9-]+)?")
_BINARY_REBUILD = re.compile(r"\+b\d+$")
_KERNEL_SOURCE = re.compile(r"linux-(?:meta|signed|latest)\b")


class DpkgInventory:
    """`backport` finds the versions that come from this release's backports."""

    names_sources: bool  # whether its fixes are versions of source packages

    def __init__(self, installation: Installation, codename: str, backport: str) -> None:
        root, self._backport = installation.root, re.compile(backport)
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
        self._policies: dict[str, apt.Policy] | None = None
        self._apt_failure: Problem | None = None
        versions = {self._target(package): package.version for package in packages}
        versions = {name: each for name, each in versions.items() if PACKAGE_NAME.fullmatch(name)}
        codenames = codename, installation.os_release.get("VERSION_CODENAME", "")
        try:
            self._policies = apt.policies(root, versions, [*native, *self._foreign], codenames)
        except UnreadableError as error:
            self._apt_failure = error.problem
        # With only a third party's list, or only the security suite's, all else would seem gone.
        offered = {name for name, policy in (self._policies or {}).items() if policy.versions}
        self._has_main_lists = "dpkg" in offered or len(offered) > len(packages) / 2

    def pending(self, known: Iterable[Finding]) -> list[Exposure] | None:
        if self._policies is None:
            return None
        fixes = defaultdict(set)
        for finding in known:
            if finding.fixed:
                fixes[finding.package].add(finding.fixed)
        found = []
        for package in self._packages:
            policy = self._policies.get(self._target(package))
            if package.settled and policy and policy.security:
                with suppress(ValueError):
                    if self._is_news(package, policy.security[0], fixes[package.name]):
                        found.append(self._pending(package, policy))
        return found

    def _is_news(self, package: Package, version: str, known_fixes: set[str]) -> bool:
        if compare(package.version, version) >= 0 or not lacks(package.version, version):
            return False
        if not self._is_numbered_as_fixes(package):
            return not known_fixes
        return all(lacks(fixed, _BINARY_REBUILD.sub("", version)) for fixed in known_fixes)

    def _pending(self, package: Package, policy: apt.Policy) -> Exposure:
        version = policy.security[0]
        exposure = self._exposure(package, version, is_binary_version=True)
        if exposure.obstacle is Obstacle.HELD and "esm" in version and not package.held:
            exposure = exposure._replace(obstacle=Obstacle.NEEDS_PRO)  # which pins its own suites
        is_of_kernel = _KERNEL_SOURCE.match(package.source)
        return exposure._replace(source="linux") if is_of_kernel else exposure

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
        is_held = image and image.package.held
        return exposure._replace(obstacle=Obstacle.HELD if is_held else None)

    def _obstacle(self, package: Package, fixed: str | None) -> Obstacle | None:
        """With no `fixed` version to look for, any upgrade is taken to have the fix."""

        def helps(version: str) -> bool:
            is_upgrade = compare(version, package.version) > 0
            return is_upgrade and not (fixed and lacks(version, fixed))

        policy = (self._policies or {}).get(self._target(package))
        if package.held:
            return Obstacle.HELD
        if policy is None:
            return None
        if policy.candidate in policy.versions and helps(policy.candidate):
            return Obstacle.KEPT_BACK if policy.is_kept_back else None
        if any(map(helps, policy.versions)):
            return Obstacle.HELD
        if not self._has_main_lists:
            return None
        return Obstacle.NOT_OFFERED if policy.versions else Obstacle.OBSOLETE

    def _is_numbered_as_fixes(self, package: Package) -> bool:
        """A few of Debian's binary packages have a version of their own."""
        version = _BINARY_REBUILD.sub("", package.version)
        return not self.names_sources or version == package.source_version

    def _target(self, package: Package) -> str:
        is_foreign = package.architecture in self._foreign
        return f"{package.name}:{package.architecture}" if is_foreign else package.name

    def _is_backport(self, package: Package) -> bool:
        return bool(self._backport.search(package.version))

    def _review(
        self, kernels: Iterable[Unjudged], doubts: Sequence[Problem], notes: Sequence[Problem]
    ) -> Review:
        doubts = [*doubts, *[Problem("dpkg-interrupted")] * self._is_interrupted]
        if not (self._kernels.images or self._kernels.others):
            notes = [*notes, Problem("covers-no-kernel")]
        return Review(doubts, [*kernels, *self._backports()], notes, self._apt_failure)

    def _backports(self) -> Iterator[Unjudged]:
        for package in filter(self._is_backport, self._packages):
            if not (is_kernel(package.name) or _KERNEL_SOURCE.match(package.source)):
                problem = Problem("unjudged-backport", package=package.source)
                yield Unjudged(package.name, package.source, problem)

    def _vendor_kernel(self, release: str | None) -> Unjudged:
        """For the running `release`, or with none for a kernel that has a name of its own."""
        image, others = self._kernels.named(release or ""), self._kernels.others
        own = next((each for each in others if release and release in each.name), None)
        package = image.package if image else own or (others[-1] if others else None)
        name = package.name if package else f"linux-image-{release}"
        return Unjudged(name, "linux", Problem("unjudged-kernel", package=name))
