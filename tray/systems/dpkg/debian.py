"""Matches Debian's security data, which names packages by their source and its version."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from tray.i18n.problem import Problem
from tray.model.findings import Finding
from tray.model.inventory import Doubt, UncheckedPackage
from tray.systems.dpkg import APT, tracker_file
from tray.systems.dpkg.database import KernelImage, Package, flavour, is_kernel
from tray.systems.dpkg.installed import InstalledDebs
from tray.systems.dpkg.matcher import DpkgMatcher
from tray.systems.dpkg.releases import UNSTABLE, BaseRelease
from tray.systems.dpkg.support import SupportRule, downloaded_rules, installed_rules, unsupported
from tray.systems.dpkg.tracker_file import BINARY
from tray.systems.dpkg.tracker_list import read_list
from tray.systems.dpkg.tracker_rows import TrackerRow, VersionVerdict, judged, judged_when_rolling
from tray.systems.dpkg.versions import Fix, is_rebuild, lacks, release_mark
from tray.systems.installation import Installation
from tray.systems.interface import (
    Caveat,
    CoverageNote,
    DataFileStats,
    FileFormat,
    NamedPackage,
    Record,
    ScanSummary,
    VulnerablePackage,
)

# The kernel of each release. In long-term support it also gets the next one's, as linux-6.1.
_KERNELS = {"9": "4.9", "10": "4.19", "11": "5.10", "12": "6.1", "13": "6.12"}
_LONGEST_SILENCE = timedelta(days=30)
_KERNEL_SOURCE = re.compile(r"linux(-[\d.]+)?")


class _Kernel(NamedTuple):
    release: str
    source: str
    version: str


class DebianMatcher(DpkgMatcher):
    names_sources = True

    def __init__(self, base: BaseRelease, installed: InstalledDebs) -> None:
        super().__init__(base, installed)
        self._codename, self._number = base.codename, base.number
        self._by_subject = defaultdict[str, list[tuple[Package, str]]](list)
        for package in self._apt.debs:
            if not is_kernel(package.name):
                self._by_subject[package.source].append((package, package.source_version))
                self._by_subject[BINARY + package.name].append((package, package.version))
        self._unchecked: list[UncheckedPackage] = []
        self._kernel = self._judged_kernel(base.installation)
        # The tracker's rows can't tell a backport from a version that this release once had.
        self._versions = {
            subject: {
                version for package, version in found if not self._is_backport(package.version)
            }
            for subject, found in self._by_subject.items()
        }
        if self._kernel:
            self._versions.setdefault(self._kernel.source, set()).add(self._kernel.version)
        self._exposures: dict[Fix, list[VulnerablePackage]] = {}
        self._support_rules: dict[Path, list[SupportRule]] = {}
        self._last_named: dict[Path, datetime] = {}  # when each list last named this release

    def records(self, path: Path, stats: DataFileStats) -> Iterator[Record[Fix]]:
        if tracker_file.is_tracker_file(path):
            yield from tracker_file.read_tracker_file(path, stats, self)
        elif rules := downloaded_rules(path):
            self._support_rules[path] = rules
            stats.format = FileFormat(has_end_mark=False, is_daily=True)
            # The support list changes rarely, so it never counts as old.
            stats.entries, stats.kinds, stats.newest = len(rules), {"support"}, stats.now
        elif last := (yield from read_list(path, self._codename, stats, self.versions_of)):
            self._last_named[path] = last

    def versions_of(self, subject: str) -> Collection[str]:
        return self._versions.get(subject, ())

    def offered_versions(self, subject: str) -> frozenset[str]:
        """Returns the versions of the subject that apt has for this release."""
        packages = (package for package, _ in self._by_subject.get(subject, ()))
        comparable = filter(self._is_numbered_as_fixes, packages)
        found = {version for each in comparable for version in self._apt.own_versions(each)}
        if self._base.rolling and self._kernel and subject == self._kernel.source:
            kernels, release = self._apt.kernels, self._kernel.release
            found.update(image.package.version for image in kernels.alike(release))
            if metapackage := kernels.upgraded_by(release):
                found.update(self._apt.own_versions(metapackage))
        return frozenset(found)

    def judge(self, version: str, row: TrackerRow, offered: frozenset[str]) -> VersionVerdict:
        if not (rolling := self._base.rolling):
            return judged(version, row, self._number, offered)
        is_unstable = rolling == UNSTABLE
        return judged_when_rolling(version, row, self._number, offered, is_unstable=is_unstable)

    def exposures(self, fix: Fix) -> list[VulnerablePackage]:
        """Returns the installed packages, and the kernel, that lack this fix.

        Thousands of the kernel's flaws share a few fixes, so each answer is remembered.
        """
        if fix.subject in self._versions and fix not in self._exposures:
            self._exposures[fix] = [
                self._exposure(package, fix.version)
                for package, version in self._by_subject.get(fix.subject, ())
                if fix.only in ("", version) and lacks(version, fix.version)
            ] + self._kernel_exposures(fix)
        return self._exposures.get(fix, [])

    def recheck(self, finding: Finding) -> list[VulnerablePackage] | None:
        if not (finding.advisory or finding.cve):  # found by apt, so it names a binary version
            subject = BINARY + finding.package
        elif is_kernel(finding.package):
            kernel = self._kernel
            return self._kernel_exposures(Fix(kernel.source, finding.fixed)) if kernel else None
        else:
            subject = finding.source
        found = self.exposures(Fix(subject, finding.fixed))
        return [each for each in found if each.package == finding.package]

    def subjects(self, fix: Fix) -> list[NamedPackage]:
        """Returns the source package that the fix names, with "linux" for any kernel series.

        The version is left out for a kernel series that is not in use, since it would only mislead.
        """
        if not _KERNEL_SOURCE.fullmatch(fix.subject):
            return [NamedPackage(fix.subject, fix.version, is_source=True)]
        is_in_use = self._kernel and self._kernel.source == fix.subject
        return [NamedPackage("linux", fix.version if is_in_use else None, is_source=True)]

    def caveats(self, scan: ScanSummary) -> Iterator[Caveat]:
        yield from self._caveats_of_lists(scan.files)
        yield from self._unchecked
        rules = installed_rules(self._base.installation.root, self._number)
        rules = rules or [rule for path in scan.files for rule in self._support_rules.get(path, ())]
        yield from unsupported((p for p in self._apt.debs if not self._is_vendors(p)), rules)
        yield from self._backports()
        # Debian's data leaves out real fixes, so any upgrade that waits may be a security fix.
        yield from self._waiting(scan.findings)

    def _caveats_of_lists(self, files: Mapping[Path, DataFileStats]) -> Iterator[Caveat]:
        """Yields the caveats of having only the DSA and DLA lists, and no per-release file."""
        lists = [stats for path, stats in files.items() if path not in self._support_rules]
        if not lists or any(tracker_file.KIND in stats.kinds for stats in lists):
            return
        yield CoverageNote(Problem("covers-advisories-alone"))
        # A release in long-term support moves to the DLA list, so a fresh DSA list may omit it.
        newest = max(filter(None, (stats.newest for stats in lists)), default=None)
        last = max(filter(None, map(self._last_named.get, files)), default=None)
        if newest and last and newest - last > _LONGEST_SILENCE:
            day = last.date().isoformat()
            yield Doubt(Problem("release-not-covered-since", release=self._codename, day=day))

    def _is_backport(self, version: str) -> bool:
        """Whether the version is marked as a backport, or as a build for a later release."""
        if not ((mark := release_mark(version)) and self._number.isdecimal()):
            return False
        return mark == ("bpo", int(self._number)) or mark[1] > int(self._number)

    def _metapackage(self, release: str) -> str:
        series = self._kernel.source.removeprefix("linux") if self._kernel else ""
        return f"linux-image{series}-{flavour(release)}"

    def _kernel_exposures(self, fix: Fix) -> list[VulnerablePackage]:
        if not self._kernel:
            return []
        release, source, version = self._kernel
        if (
            source != fix.subject
            or fix.only not in ("", version)
            or not lacks(version, fix.version)
        ):
            return []
        alike = self._apt.kernels.alike(release)
        waiting = any(not lacks(image.package.version, fix.version) for image in alike)
        return [self._kernel_exposure(release, version, fix.version, fix_is_installed=waiting)]

    def _judged_kernel(self, installation: Installation) -> _Kernel | None:
        """Returns the kernel to judge: the running one, or else the newest installed.

        If Debian's data does not cover that kernel, notes it as unchecked and returns None.
        """
        running, kernels = installation.kernel, self._apt.kernels
        if not (kernels.images or kernels.others):
            return None  # a container, or a host that brings its own
        image = kernels.named(running.release) if running else kernels.newest()
        # An upgrade may replace the running kernel's package under the same name, so the
        # version that it was built as comes first.
        built = re.search(r"\bDebian (\d\S*) \(", running.build) if running else None
        kernel = None
        if image and (running or not kernels.others):
            version = built[1] if built else image.package.version
            kernel = _Kernel(image.release, _source_of(image), version)
        elif running and built:
            kernel = _Kernel(running.release, "linux", built[1])
        is_debians = kernel and _KERNEL_SOURCE.fullmatch(kernel.source)
        if not kernel or not is_debians or is_rebuild(kernel.version) or ":" in kernel.version:
            release = kernel.release if kernel else running.release if running else None
            self._unchecked.append(self._vendor_kernel(release))
        elif problem := self._series_problem(kernel):
            self._unchecked.append(
                UncheckedPackage(
                    APT, f"linux-image-{kernel.release}", "linux", problem, kernel.version
                )
            )
        else:
            return kernel
        return None

    def _series_problem(self, kernel: _Kernel) -> Problem | None:
        name, series = f"linux-image-{kernel.release}", ".".join(kernel.version.split(".")[:2])
        if self._is_backport(kernel.version):
            return Problem("unjudged-backport", package=name)
        if self._number not in _KERNELS:
            return None
        if kernel.source == "linux":  # an older series is below every fix, and so is judged
            is_covered = not lacks(f"{_KERNELS[self._number]}.99999", kernel.version)
        else:
            is_covered = series == _KERNELS.get(str(int(self._number) + 1))
        return None if is_covered else Problem("unjudged-kernel-series", package=name)


def _source_of(image: KernelImage) -> str:
    """Returns the source package under which Debian's data lists this kernel image.

    linux-signed-amd64 is built from linux, and linux-signed-6.1-amd64 from linux-6.1.
    """
    signed = re.fullmatch(r"linux(-[\d.]+)?-signed(-[\d.]+)?-\w+", image.package.source)
    return f"linux{signed[1] or signed[2] or ''}" if signed else image.package.source
