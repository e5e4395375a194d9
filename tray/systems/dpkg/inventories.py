"""The installed packages, by the names that Debian's and Ubuntu's advisories use."""

import re
from collections import defaultdict
from collections.abc import Callable

from tray.findings import Finding, Obstacle
from tray.problem import Problem
from tray.systems.dpkg import database
from tray.systems.dpkg.database import Package
from tray.systems.dpkg.kernels import Image, Kernels, is_kernel
from tray.systems.dpkg.versions import compare
from tray.systems.installation import Installation, optional_text
from tray.systems.interface import Exposure, Fix

RUNNING = "uname "  # begins a subject that is a pattern for `uname -r`


class _Installed:
    def __init__(self, installation: Installation, subject_of: Callable[[Package], str]) -> None:
        root = installation.root
        packages = database.packages(root)
        self.count = sum(package.settled for package in packages)
        self.unsettled = frozenset(package.name for package in packages if not package.settled)
        self.doubts: tuple[Problem, ...] = ()
        if self.unsettled or database.journal(root):
            self.doubts = (Problem("dpkg-interrupted"),)
        architectures = [package.architecture for package in packages if package.name == "dpkg"]
        architectures += optional_text(root, f"{database.DATABASE}/arch").split()
        self._foreign = {p.architecture for p in packages if architectures} - {
            "all",
            "",
            *architectures[:1],
        }
        self._kernels = Kernels(packages)
        self._by_subject = defaultdict[str, list[Package]](list)
        # Native first: where both are installed, apt upgrades the foreign one along with it.
        for package in sorted(packages, key=lambda package: package.architecture in self._foreign):
            if not is_kernel(package.name):
                self._by_subject[subject_of(package)].append(package)

    def _exposure(self, package: Package, fixed: str | None) -> Exposure:
        facts = package.name, package.version, fixed, package.source
        if package.held:
            return Exposure(*facts, None, Obstacle.HELD)
        suffix = f":{package.architecture}" if package.architecture in self._foreign else ""
        return Exposure(*facts, package.name + suffix if fixed else None)


def _is_below(version: str, fix: Fix) -> bool:
    return fix.version is None or compare(version, fix.version) < 0


class SourceInventory(_Installed):
    """Debian names source packages and their versions."""

    def __init__(self, installation: Installation) -> None:
        super().__init__(installation, lambda package: package.source)
        self._kernel: tuple[str, str, str] | None = None  # its release, source and version
        running = installation.kernel
        image = self._kernels.named(running.release) if running else self._kernels.newest()
        # An upgrade may replace the running kernel's package under the same name, so the
        # version that it was built as comes first.
        built = re.search(r"\bDebian (\d\S*) \(", running.build) if running else None
        if image:
            version = built[1] if built else image.package.version
            self._kernel = image.release, _source_of(image), version
        elif running and built and self._kernels.images:  # with none, this is a container
            self._kernel = running.release, "linux", built[1]

    def exposures(self, fix: Fix) -> list[Exposure]:
        found = [
            self._exposure(package, fix.version)
            for package in self._by_subject.get(fix.subject, ())
            if _is_below(package.source_version, fix)
        ]
        if self._kernel:
            release, source, version = self._kernel
            if source == fix.subject and _is_below(version, fix):
                waiting = any(
                    not _is_below(image.package.version, fix)
                    for image in self._kernels.alike(release)
                )
                found.append(
                    self._kernels.exposure(release, version, fix.version, fix_is_installed=waiting)
                )
        return found

    def recheck(self, finding: Finding) -> list[Exposure]:
        if is_kernel(finding.package):
            found = self.exposures(Fix(self._kernel[1], finding.fixed)) if self._kernel else []
            return [each for each in found if is_kernel(each.package)]
        found = self.exposures(Fix(finding.source, finding.fixed))
        return [each for each in found if each.package == finding.package]


def _source_of(image: Image) -> str:
    """linux-signed-amd64 is built from linux, and linux-signed-6.1-amd64 from linux-6.1."""
    signed = re.fullmatch(r"linux(-[\d.]+)?-signed(-[\d.]+)?-\w+", image.package.source)
    return f"linux{signed[1] or signed[2] or ''}" if signed else image.package.source


class BinaryInventory(_Installed):
    """Ubuntu names binary packages, and kernels by their `uname -r`."""

    def __init__(self, installation: Installation, *, has_pro: bool) -> None:
        super().__init__(installation, lambda package: package.name)
        self._has_pro = has_pro
        judged = installation.kernel or self._kernels.newest()
        self._release = judged.release if judged else ""

    def exposures(self, fix: Fix) -> list[Exposure]:
        if fix.subject.startswith(RUNNING):
            found = self._kernel_exposures(fix)
        else:
            found = [
                self._exposure(package, fix.version)
                for package in self._by_subject.get(fix.subject, ())
                if _is_below(package.version, fix)
            ]
        if not fix.needs_pro or self._has_pro:
            return found
        return [
            exposure
            if exposure.obstacle is Obstacle.NEEDS_RESTART
            else exposure._replace(target=None, obstacle=Obstacle.NEEDS_PRO)
            for exposure in found
        ]

    def recheck(self, finding: Finding) -> list[Exposure]:
        subject = finding.package
        if is_kernel(subject):  # any kernel of the same series and flavour
            release = subject.removeprefix("linux-image-").removeprefix("unsigned-")
            subject = RUNNING + re.sub(r"-\d+", r"-\\d+", re.escape(release), count=1)
        needs_pro = finding.obstacle is Obstacle.NEEDS_PRO
        return self.exposures(Fix(subject, finding.fixed, needs_pro))

    def _kernel_exposures(self, fix: Fix) -> list[Exposure]:
        release, number = self._release, _number_of(self._release)
        if not (number and re.search(fix.subject.removeprefix(RUNNING), release)):
            return []
        if not _is_below(number, fix):
            return []
        others = filter(None, (_number_of(image.release) for image in self._kernels.alike(release)))
        waiting = any(not _is_below(other, fix) for other in others)
        image = self._kernels.named(release)
        installed = image.package.version if image else number
        return [self._kernels.exposure(release, installed, fix.version, fix_is_installed=waiting)]


def _number_of(release: str) -> str | None:
    """6.8.0-40, of 6.8.0-40-generic."""
    found = re.match(r"[0-9][0-9.]*-[0-9]+", release)
    return found[0] if found else None
