"""rpm as a package manager, with dnf, zypper, rpm-ostree or transactional-update in front."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cmp_to_key
from pathlib import Path

from tray.base.errors import UnreadableError
from tray.base.files import stamp
from tray.i18n.problem import Problem
from tray.model.findings import CoverageGaps, Obstacle, Unjudged
from tray.systems.installation import Installation, is_locked, optional_text
from tray.systems.interface import Exposure
from tray.systems.rpm import database, fixes
from tray.systems.rpm.database import RpmPackage, packages
from tray.systems.rpm.families import Family, family_of
from tray.systems.rpm.fixes import RpmFix, compare, missing_fix
from tray.systems.rpm.holds import Holds, holds_stamp
from tray.systems.rpm.settings import Settings, settings_of, words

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


_READ_ONLY_ROOT = re.compile(r"(?m)^[^#\s]+\s+/\s+\S+\s+(?:\S+,)?ro\b")


@dataclass(frozen=True)
class Rpm:
    installation: Installation
    family: Family

    id = RPM

    def stamp(self) -> str:
        root = self.installation.root
        settings = settings_of(root).stamp, holds_stamp(root), stamp(root / STAGED)
        return repr((self.installation.kernel, database.database_stamp(root), settings))

    def is_busy(self) -> bool:
        root = self.installation.root
        return is_locked(root / "var/lib/rpm/.rpm.lock", root / "usr/lib/sysimage/rpm/.rpm.lock")

    def compare(self, one: str, other: str) -> int:
        return fixes.compare(one, other)

    def upgrade_command(self, targets: Sequence[str], *, only: bool) -> str | None:
        if not (names := " ".join(filter(PACKAGE_NAME.fullmatch, targets))):
            return None
        if self.is_atomic:
            return "rpm-ostree upgrade"
        if self._is_transactional:
            return "sudo transactional-update up"
        return f"{self.family.upgrade} {names}" if only else self.family.upgrade

    def files_of(self, package: str) -> list[str]:
        is_valid = PACKAGE_NAME.fullmatch(package)
        return database.files_of(self.installation.root, package) if is_valid else []

    def inventory(self) -> RpmInventory:
        root = self.installation.root
        holds = None if self.is_atomic else Holds(root, settings_of(root))
        return RpmInventory(self.installation, holds, is_suse=self.family.is_suse)

    @property
    def is_atomic(self) -> bool:
        return os.path.exists(self.installation.root / "run/ostree-booted")

    @property
    def _is_transactional(self) -> bool:
        """The program alone proves nothing, since it can be installed on any system."""
        root = self.installation.root
        is_read_only = _READ_ONLY_ROOT.search(optional_text(root, "etc/fstab"))
        return bool(is_read_only) and os.path.exists(root / "usr/sbin/transactional-update")


def find_rpm(installation: Installation) -> Rpm | None:
    family = family_of(installation)
    return Rpm(installation, family) if family else None
