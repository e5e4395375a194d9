"""The installed rpm packages, and what stands between each and a fix."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cmp_to_key
from pathlib import Path

from tray.base.errors import UnreadableError
from tray.i18n.problem import Problem
from tray.model.findings import DISTRIBUTION, Automatic, CoverageGaps, Finding, Obstacle, Unjudged
from tray.systems.installation import Installation
from tray.systems.interface import LISTS_LAST, Exposure, InstalledPackage, Update
from tray.systems.rpm.automatic import DnfUpdater
from tray.systems.rpm.caches import vendor_offers
from tray.systems.rpm.database import RpmPackage, packages
from tray.systems.rpm.families import Family
from tray.systems.rpm.fixes import RpmFix, compare, missing_fix
from tray.systems.rpm.holds import Holds
from tray.systems.rpm.settings import Settings, settings_of, words
from tray.systems.updaters import prepared_versions

RPM = "rpm"
PACKAGE_NAME = re.compile(r"\w[\w+.-]*", re.ASCII)
STAGED = "run/ostree/staged-deployment"
_ORDER = cmp_to_key(compare)
_KERNEL = re.compile(r"kernel(?:-(?:core|default|uek|rt|64kb?|ml|lt|cachyos|xanmod|surface).*)?")
_SIDE_BY_SIDE = ("kernel*", "*kmod-*", "*-kmp-*")  # several builds of these are normal
_KERNEL_TOOL = re.compile(r"(?!kernel)|kernel-.*(?:headers|devel|doc|tools|abi|source|syms|macros)")
_VENDORS_BROWSER = re.compile(r"google-chrome|microsoft-edge|brave-browser|vivaldi|opera-")
_VENDOR_KERNEL = re.compile(r"kernel-(?:ml|lt|cachyos|xanmod|surface)\b")


class RpmInventory:
    """With no `holds`, rpm-ostree does the upgrading."""

    def __init__(self, installation: Installation, holds: Holds | None, family: Family) -> None:
        self.packages = packages(installation.root)
        self.count = len(self.packages)
        self.builds = defaultdict[str, list[RpmPackage]](list)
        for package in self.packages:
            self.builds[package.name].append(package)
        self._running = installation.kernel.release if installation.kernel else None
        self._root, self._holds, self._family = installation.root, holds, family
        self._updater = DnfUpdater(RPM, self._root, has_dnf=bool(holds) and not family.is_suse)
        self._prepared = prepared_versions(self._root)
        self._staged = _staged_versions(installation.root)

    def exposures(self, fix: RpmFix, own: Sequence[str]) -> list[Exposure]:
        """The `own` repositories are taken to have a fix that names none."""
        found, installed = [], [p for p in self.builds.get(fix.name, ()) if not _is_vendors(p)]
        for architecture in sorted({package.architecture for package in installed}):
            builds = [package for package in installed if package.architecture == architecture]
            newest = max(builds, key=lambda build: _ORDER(build.version))
            judged = next(filter(self._is_running, builds), newest)
            if fixed := missing_fix(judged, fix.builds):
                obstacle = self._obstacle(newest, fix, fixed, own)
                target = None if obstacle else judged.name
                remedy = self._remedy(newest) if obstacle is Obstacle.HELD else ""
                is_of_kernel = re.match(r"kernel(?:-(?!srpm|rpm)|$)", judged.source)
                is_tool = bool(is_of_kernel and _KERNEL_TOOL.match(judged.name))
                facts = judged.name, judged.version, fixed, judged.source
                found.append(Exposure(RPM, *facts, target, obstacle, remedy, is_tool))
        return found

    def named(self, name: str) -> list[InstalledPackage]:
        builds = sorted(self.builds.get(name, ()), key=lambda b: _ORDER(b.version), reverse=True)
        return [
            InstalledPackage(RPM, name, each.version, each.summary, "rpm" * _is_vendors(each))
            for each in builds
        ]

    def update_of(self, package: InstalledPackage) -> Update:
        own, unread = (
            self.builds[package.name][0],
            Problem("no-lists", command=self._family.refresh),
        )
        offers = vendor_offers(self._root, settings_of(self._root).enabled, package.name)
        if not offers.versions:
            return (
                Update(doubt=unread)
                if offers.lacks_cache
                else Update(obstacle=Obstacle.NO_REPOSITORY)
            )
        newest, since = max(offers.versions, key=_ORDER), offers.refreshed
        if compare(newest, package.version) <= 0:
            return Update(doubt=unread, doubt_since=since and since + LISTS_LAST)
        if self._is_staged(package.name, newest):
            return Update(True, newest, Obstacle.NEEDS_RESTART)
        if self._holds and self._holds.is_held(own, newest, offers.repositories):
            return Update(True, newest, Obstacle.HELD, self._remedy(own))
        return Update(True, newest)

    def automatic(self, finding: Finding) -> Automatic | None:
        prepared = self._prepared.get(finding.package)
        if prepared and finding.fixed and compare(prepared, finding.fixed) >= 0:
            return Automatic.AT_RESTART
        has_erratum = finding.publisher == DISTRIBUTION
        is_covered = self._updater.covers(finding.package, has_advisory=has_erratum)
        return Automatic.SCHEDULED if is_covered else None

    def _remedy(self, package: RpmPackage) -> str:
        """The command that gets an upgrade past a lock or an exclude."""
        name, upgrade = package.name, f"{self._family.upgrade} {package.name}"
        if not (self._holds and PACKAGE_NAME.fullmatch(name)):
            return ""
        if self._family.is_suse:
            return f"sudo zypper removelock {name} && {upgrade}"
        if self._holds.has_version_lock(name):
            return f"sudo dnf versionlock delete {name} && {upgrade}"
        has_dnf5 = os.path.exists(self._root / "usr/bin/dnf5")
        return upgrade + (
            " --setopt=disable_excludes='*'" if has_dnf5 else " --disableexcludes=all"
        )

    def duplicates(self, settings: Settings) -> list[str]:
        """The packages with two builds installed. It can't be told whose files are on the disk."""
        normal = *_SIDE_BY_SIDE, *words(settings.main, "installonlypkgs")
        return [
            name
            for name, builds in sorted(self.builds.items())
            if len(builds) > len({build.architecture for build in builds})
            if PACKAGE_NAME.fullmatch(name) and not any(fnmatchcase(name, n) for n in normal)
        ]

    def gaps(self) -> CoverageGaps:
        return self._kernel_gaps() + CoverageGaps(updaters=(self._updater.state,))

    def _kernel_gaps(self) -> CoverageGaps:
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
        is_foreign = self._family.is_suse and holds.is_of_other_vendor(newest)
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


def _is_vendors(package: RpmPackage) -> bool:
    """Whether it is a browser or Thunderbird that the distribution has not built."""
    return "mozilla" in package.vendor.lower() or bool(_VENDORS_BROWSER.match(package.name))
