"""The installed packages, by the names that `updateinfo` uses."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cmp_to_key
from pathlib import Path

from tray.errors import UnreadableError
from tray.findings import Finding, Obstacle, Unjudged
from tray.problem import Problem
from tray.systems.installation import Installation
from tray.systems.interface import Exposure, Review, Survey
from tray.systems.rpm.database import RpmPackage, packages
from tray.systems.rpm.fixes import Build, RpmFix, missing_fix
from tray.systems.rpm.holds import Holds
from tray.systems.rpm.versions import compare

STAGED = "run/ostree/staged-deployment"
_ORDER = cmp_to_key(compare)
_KERNEL = re.compile(r"kernel(?:-(?:core|default|uek|rt|64kb?|ml|lt|cachyos|xanmod|surface).*)?")
_VENDOR_KERNEL = re.compile(r"kernel-(?:ml|lt|cachyos|xanmod|surface)\b")


class RpmInventory:
    """`own` are the distribution's repositories. With no `holds`, rpm-ostree does the upgrading."""

    unsettled = frozenset[str]()

    def __init__(
        self, installation: Installation, holds: Holds | None, own: Sequence[str], *, is_suse: bool
    ) -> None:
        installed = packages(installation.root)
        self.count = len(installed)
        self._running = installation.kernel.release if installation.kernel else None
        self._holds, self._own, self._is_suse = holds, own, is_suse
        self._builds = defaultdict[str, list[RpmPackage]](list)
        for package in installed:
            self._builds[package.name].append(package)
        self._staged = _staged_versions(installation.root)

    def exposures(self, fix: RpmFix) -> list[Exposure]:
        found, installed = [], self._builds.get(fix.name, ())
        for architecture in sorted({package.architecture for package in installed}):
            builds = [package for package in installed if package.architecture == architecture]
            newest = max(builds, key=lambda build: _ORDER(build.version))
            judged = next(filter(self._is_running, builds), newest)
            if fixed := missing_fix(judged, fix.builds):
                obstacle = self._obstacle(newest, fix, fixed)
                target = None if obstacle else judged.name
                found.append(
                    Exposure(judged.name, judged.version, fixed, judged.source, target, obstacle)
                )
        return found

    def recheck(self, finding: Finding) -> list[Exposure]:
        installed = self._builds.get(finding.package, ())
        builds = [Build(finding.fixed or "0", each.architecture, each.stream) for each in installed]
        return self.exposures(RpmFix(finding.package, builds, finding.origin))

    def pending(self, known: Iterable[Finding]) -> None:
        return None

    def review(self, surveys: Sequence[Survey]) -> Review:
        kernels = [
            p for name, builds in self._builds.items() if _KERNEL.fullmatch(name) for p in builds
        ]
        if not kernels:
            return Review(notes=[Problem("covers-no-kernel")])
        judged = list(filter(self._is_running, kernels)) if self._running else kernels
        vendors = [package.name for package in judged if _VENDOR_KERNEL.match(package.name)]
        if judged and not vendors:
            return Review()
        name = min(vendors, default=f"kernel-{self._running}")
        return Review(unjudged=[Unjudged(name, "kernel", Problem("unjudged-kernel", package=name))])

    def _obstacle(self, newest: RpmPackage, fix: RpmFix, fixed: str) -> Obstacle | None:
        if not missing_fix(newest, fix.builds) or self._is_staged(newest.name, fixed):
            return Obstacle.NEEDS_RESTART
        if self._holds is None:
            return None
        if self._holds.is_held(newest, fixed, [fix.repository] if fix.repository else self._own):
            return Obstacle.HELD
        is_foreign = self._is_suse and self._holds.is_of_other_vendor(newest)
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
