"""The installed packages as Ubuntu's data names them: binaries, and kernels by `uname -r`."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import timedelta

from tray.i18n.problem import Problem
from tray.model.findings import Finding, Obstacle, Unjudged
from tray.systems.dpkg.database import Package
from tray.systems.dpkg.inventory import DpkgInventory
from tray.systems.dpkg.kernels import RUNNING, is_kernel
from tray.systems.dpkg.versions import Fix, lacks, needs_pro
from tray.systems.installation import Installation
from tray.systems.interface import CoverageGaps, DataFileStats, Exposure

_LONGEST_SILENCE = timedelta(days=120)  # a supported kernel gets a notice about once a month
_MAINLINE = re.compile(r"[0-9.]+-[0-9]{6}")  # not Ubuntu's numbering: 6.8.0-060800-generic


class UbuntuInventory(DpkgInventory):
    """`pro_off` are the services of Ubuntu Pro that are off, or None if it is not attached."""

    names_sources = False

    def __init__(
        self, installation: Installation, codename: str, pro_off: Collection[str] | None
    ) -> None:
        super().__init__(installation, codename)
        self._pro_off = pro_off
        self._by_name = defaultdict[str, list[Package]](list)
        for package in self._packages:
            if not is_kernel(package.name):
                self._by_name[package.name].append(package)
        # With no kernel installed, the running one is a host's.
        judged = (installation.kernel or self._kernels.newest()) if self._kernels.images else None
        self._release = judged.release if judged else ""

    def exposures(self, fix: Fix) -> list[Exposure]:
        if fix.subject.startswith(RUNNING):
            found = self._kernel_exposures(fix)
        else:
            found = [
                self._exposure(package, fix.version)
                for package in self._by_name.get(fix.subject, ())
                if lacks(package.version, fix.version)
            ]
        return [self._with_pro(each, fix.pro_service) for each in found]

    def recheck(self, finding: Finding) -> list[Exposure]:
        subject = finding.package
        if is_kernel(subject):  # any kernel of the same series and flavour
            release = subject.removeprefix("linux-image-").removeprefix("unsigned-")
            subject = RUNNING + re.sub(r"-\d+", r"-\\d+", re.escape(release), count=1)
        is_pro = finding.obstacle is Obstacle.NEEDS_PRO or needs_pro(finding.fixed)
        return self.exposures(Fix(subject, finding.fixed, "esm-apps" if is_pro else ""))

    def review(
        self, all_stats: Sequence[DataFileStats], findings: Collection[Finding]
    ) -> CoverageGaps:
        return self._review(self._unjudged_kernels(all_stats), (), ())

    def _is_backport(self, version: str) -> bool:
        return bool(re.search(r"~bpo\d\d\.\d\d", version))

    def _with_pro(self, exposure: Exposure, service: str) -> Exposure:
        is_offered = exposure.target and self._has_main_lists
        if not service or is_offered or exposure.obstacle is Obstacle.NEEDS_RESTART:
            return exposure
        if self._pro_off is None:
            return exposure._replace(target=None, obstacle=Obstacle.NEEDS_PRO)
        if service in self._pro_off:
            return exposure._replace(target=None, obstacle=Obstacle.PRO_SERVICE_OFF)
        return exposure

    def _kernel_exposures(self, fix: Fix) -> list[Exposure]:
        release, number = self._release, _number_of(self._release)
        if not (number and self._is_running(fix.subject) and lacks(number, fix.version)):
            return []
        others = filter(None, (_number_of(image.release) for image in self._kernels.alike(release)))
        waiting = any(not lacks(other, fix.version) for other in others)
        image = self._kernels.named(release)
        installed = image.package.version if image else number
        return [self._kernel_exposure(release, installed, fix.version, fix_is_installed=waiting)]

    def _is_running(self, subject: str) -> bool:
        return bool(re.search(subject.removeprefix(RUNNING), self._release))

    def _unjudged_kernels(self, all_stats: Sequence[DataFileStats]) -> Iterator[Unjudged]:
        named = [pair for stats in all_stats for pair in stats.last_named.items()]
        if not self._release:
            yield from [self._vendor_kernel(None)] if self._kernels.others else ()
        elif _MAINLINE.match(self._release) or not _number_of(self._release):
            yield self._vendor_kernel(self._release)
        elif named:
            last = max((day for subject, day in named if self._is_running(subject)), default=None)
            if last is None or max(day for _, day in named) - last > _LONGEST_SILENCE:
                name = f"linux-image-{self._release}"
                problem = Problem("unjudged-kernel-series", package=name)
                yield Unjudged(name, "linux", problem, _number_of(self._release) or "")


def _number_of(release: str) -> str | None:
    """6.8.0-40, of 6.8.0-40-generic."""
    found = re.match(r"[0-9][0-9.]*-[0-9]+", release)
    return found[0] if found else None
