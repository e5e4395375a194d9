"""Matches Ubuntu's security data, which names binary packages, and kernels by their `uname -r`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path

from tray.i18n.problem import Problem
from tray.model.findings import Finding, Obstacle
from tray.model.inventory import UncheckedPackage
from tray.model.plans import StepPhase
from tray.systems.dpkg import APT
from tray.systems.dpkg.database import RUNNING, Package, is_kernel
from tray.systems.dpkg.installed import InstalledDebs
from tray.systems.dpkg.matcher import DpkgMatcher
from tray.systems.dpkg.oval import read_oval
from tray.systems.dpkg.releases import BaseRelease, pro_services_off
from tray.systems.dpkg.steps import step
from tray.systems.dpkg.versions import Fix, lacks, needs_pro
from tray.systems.interface import (
    Caveat,
    DataFileStats,
    NamedPackage,
    Record,
    ScanSummary,
    VulnerablePackage,
)

_LONGEST_SILENCE = timedelta(days=120)  # a supported kernel gets a notice about once a month
_MAINLINE = re.compile(r"[0-9.]+-[0-9]{6}")  # not Ubuntu's numbering: 6.8.0-060800-generic


class UbuntuMatcher(DpkgMatcher):
    names_sources = False

    def __init__(self, base: BaseRelease, installed: InstalledDebs) -> None:
        super().__init__(base, installed)
        installation = base.installation
        self._pro_off = pro_services_off(installation.root)
        self._by_name = defaultdict[str, list[Package]](list)
        for package in self._apt.debs:
            if not is_kernel(package.name):
                self._by_name[package.name].append(package)
        # With no kernel installed, the running one is a host's.
        judged = (
            (installation.kernel or self._apt.kernels.newest())
            if self._apt.kernels.images
            else None
        )
        self._release = judged.release if judged else ""
        self._last_named: dict[Path, dict[str, datetime]] = {}  # by kernel pattern

    def records(self, path: Path, stats: DataFileStats) -> Iterator[Record[Fix]]:
        base = self._base
        self._last_named[path] = yield from read_oval(path, base.codename, base.number, stats)

    def exposures(self, fix: Fix) -> list[VulnerablePackage]:
        if fix.subject.startswith(RUNNING):
            found = self._kernel_exposures(fix)
        else:
            found = [
                self._exposure(package, fix.version)
                for package in self._by_name.get(fix.subject, ())
                if lacks(package.version, fix.version)
            ]
        return [self._with_pro(each, fix.pro_service) for each in found]

    def recheck(self, finding: Finding) -> list[VulnerablePackage]:
        subject = finding.package
        if is_kernel(subject):  # any kernel of the same series and flavour
            release = subject.removeprefix("linux-image-").removeprefix("unsigned-")
            subject = RUNNING + re.sub(r"-\d+", r"-\\d+", re.escape(release), count=1)
        is_pro = finding.obstacle is Obstacle.NEEDS_SUBSCRIPTION or needs_pro(finding.fixed)
        return self.exposures(Fix(subject, finding.fixed, "esm-apps" if is_pro else ""))

    def subjects(self, fix: Fix) -> list[NamedPackage]:
        if not fix.subject.startswith(RUNNING):
            return [NamedPackage(fix.subject, fix.version)]
        is_running = self._release and self._is_running(fix.subject)
        return [NamedPackage("linux", fix.version if is_running else None, is_source=True)]

    def caveats(self, scan: ScanSummary) -> Iterator[Caveat]:
        yield from self._unchecked_kernels(scan.files)
        yield from self._backports()

    def _is_backport(self, version: str) -> bool:
        return bool(re.search(r"~bpo\d\d\.\d\d", version))

    def _with_pro(self, exposure: VulnerablePackage, service: str) -> VulnerablePackage:
        is_offered = exposure.target and not exposure.obstacle and self._apt.has_main_lists
        if not service or is_offered or exposure.obstacle is Obstacle.NEEDS_RESTART:
            return exposure
        if self._pro_off is None:
            return exposure._replace(target=None, obstacle=Obstacle.NEEDS_SUBSCRIPTION, remedy=None)
        if service in self._pro_off:
            remedy = self._apt.cure(
                step(StepPhase.SET_UP, "pro enable", service), *self._apt.usual_steps
            )
            return exposure._replace(target=None, obstacle=Obstacle.SUBSCRIPTION_OFF, remedy=remedy)
        return exposure

    def _kernel_exposures(self, fix: Fix) -> list[VulnerablePackage]:
        release, number = self._release, _number_of(self._release)
        if not (number and self._is_running(fix.subject) and lacks(number, fix.version)):
            return []
        others = filter(
            None, (_number_of(image.release) for image in self._apt.kernels.alike(release))
        )
        waiting = any(not lacks(other, fix.version) for other in others)
        image = self._apt.kernels.named(release)
        installed = image.package.version if image else number
        return [self._kernel_exposure(release, installed, fix.version, fix_is_installed=waiting)]

    def _is_running(self, subject: str) -> bool:
        return bool(re.search(subject.removeprefix(RUNNING), self._release))

    def _unchecked_kernels(self, files: Iterable[Path]) -> Iterator[UncheckedPackage]:
        named = [pair for path in files for pair in self._last_named[path].items()]
        if not self._release:
            yield from [self._vendor_kernel(None)] if self._apt.kernels.others else ()
        elif _MAINLINE.match(self._release) or not _number_of(self._release):
            yield self._vendor_kernel(self._release)
        elif named:
            last = max((day for subject, day in named if self._is_running(subject)), default=None)
            if last is None or max(day for _, day in named) - last > _LONGEST_SILENCE:
                name = f"linux-image-{self._release}"
                problem = Problem("unjudged-kernel-series", package=name)
                yield UncheckedPackage(APT, name, "linux", problem, _number_of(self._release) or "")


def _number_of(release: str) -> str | None:
    """Returns the number in a kernel release: 6.8.0-40 for 6.8.0-40-generic."""
    found = re.match(r"[0-9][0-9.]*-[0-9]+", release)
    return found[0] if found else None
