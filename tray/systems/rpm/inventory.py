"""The installed rpm packages, and what stands between each and a fix."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cmp_to_key
from pathlib import Path

from tray.base.errors import UnreadableError
from tray.i18n.problem import Problem
from tray.model.findings import CoverageGaps, Obstacle, Unjudged
from tray.systems.installation import Installation
from tray.systems.interface import Exposure
from tray.systems.rpm.database import RpmPackage, packages
from tray.systems.rpm.fixes import RpmFix, missing_fix
from tray.systems.rpm.holds import Holds
from tray.systems.rpm.settings import Settings, words
from tray.systems.rpm.versions import compare

RPM = "rpm"
PACKAGE_NAME = re.compile(r"\w[\w+.-]*", re.ASCII)
STAGED = "run/ostree/staged-deployment"
_ORDER = cmp_to_key(compare)
_KERNEL = re.compile(r"kernel(?:-(?:core|default|uek|rt|64kb?|ml|lt|cachyos|xanmod|surface).*)?")
_SIDE_BY_SIDE = ("kernel*", "*kmod-*", "*-kmp-*")  # several builds of these are normal
_VENDOR_KERNEL = re.compile(r"kernel-(?:ml|lt|cachyos|xanmod|surface)\b")


class RpmInventory:
    """With no `holds`, rpm-ostree does the upgrading."""

    def __init__(self, installation: Installation, holds: Holds | None, *, is_suse: bool) -> None:
        self.packages = packages(installation.root)
        self.count = len(self.packages)
        self.builds = defaultdict[str, list[RpmPackage]](list)
        for package in self.packages:
            self.builds[package.name].append(package)
        self._running = installation.kernel.release if installation.kernel else None
        self._holds, self._is_suse = holds, is_suse
        self._staged = _staged_versions(installation.root)

    def exposures(self, fix: RpmFix, own: Sequence[str]) -> list[Exposure]:
        """The `own` repositories are taken to have a fix that names none."""
        found, installed = [], self.builds.get(fix.name, ())
        for architecture in sorted({package.architecture for package in installed}):
            builds = [package for package in installed if package.architecture == architecture]
            newest = max(builds, key=lambda build: _ORDER(build.version))
            judged = next(filter(self._is_running, builds), newest)
            if fixed := missing_fix(judged, fix.builds):
                obstacle = self._obstacle(newest, fix, fixed, own)
                target = None if obstacle else judged.name
                found.append(
                    Exposure(
                        RPM, judged.name, judged.version, fixed, judged.source, target, obstacle
                    )
                )
        return found

    def duplicates(self, settings: Settings) -> list[str]:
        """The packages with two builds installed. It can't be told whose files are on the disk."""
        normal = *_SIDE_BY_SIDE, *words(settings.main, "installonlypkgs")
        return [
            name
            for name, builds in sorted(self.builds.items())
            if len(builds) > len({build.architecture for build in builds})
            if PACKAGE_NAME.fullmatch(name) and not any(fnmatchcase(name, n) for n in normal)
        ]

    def kernel_gaps(self) -> CoverageGaps:
        if not (kernels := [each for each in self.packages if _KERNEL.fullmatch(each.name)]):
            return CoverageGaps(notes=(Problem("covers-no-kernel"),))
        judged = list(filter(self._is_running, kernels)) if self._running else kernels
        vendors = [(p.name, p.version) for p in judged if _VENDOR_KERNEL.match(p.name)]
        if judged and not vendors:
            return CoverageGaps()
        name, version = min(vendors, default=(f"kernel-{self._running}", ""))
        problem = Problem("unjudged-kernel", package=name)
        return CoverageGaps(unjudged=(Unjudged(RPM, name, "kernel", problem, version),))

    def _obstacle(
        self, newest: RpmPackage, fix: RpmFix, fixed: str, own: Sequence[str]
    ) -> Obstacle | None:
        if not missing_fix(newest, fix.builds) or self._is_staged(newest.name, fixed):
            return Obstacle.NEEDS_RESTART
        if (holds := self._holds) is None:
            return None
        repositories = [fix.repository] if fix.repository else own
        if holds.is_held(newest, fixed, repositories):
            return Obstacle.HELD
        if holds.is_outranked(newest, fixed, repositories):
            return Obstacle.OUTRANKED
        is_foreign = self._is_suse and holds.is_of_other_vendor(newest)
        return Obstacle.OTHER_VENDOR if is_foreign else None

    def _is_staged(self, name: str, fixed: str) -> bool:
        """A deployment that can't be read is taken to have the fix. It stays listed either way."""
        return self._staged is not None and compare(self._staged.get(name, fixed), fixed) >= 0

    def _is_running(self, build: RpmPackage) -> bool:
        if not self._running or not build.name.startswith("kernel") or "-devel" in build.name:
            return False
        version = build.version.rpartition(":")[2]
        fedora = self._running.partition("+")[0] == f"{version}.{build.architecture}"
        # SUSE leaves out the release's last number, and adds the flavour.
        suse = self._running.rpartition("-")[0] in (version, version.rpartition(".")[0])
        return fedora or suse


def _staged_versions(root: Path) -> dict[str, str] | None:
    """Those of the deployment that ostree will boot next. None if there is none."""
    if not (root / STAGED).exists():
        return None
    with suppress(OSError, UnreadableError):
        for name in re.findall(rb"[0-9a-f]{64}\.\d+", (root / STAGED).read_bytes())[:1]:
            for deployment in root.glob(f"ostree/deploy/*/deploy/{name.decode()}"):
                return {package.name: package.version for package in packages(deployment)}
    return {}
