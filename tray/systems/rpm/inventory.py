"""The installed packages, by the names that `updateinfo` uses."""

from collections import defaultdict
from fnmatch import fnmatchcase
from functools import cmp_to_key

from tray.findings import Finding, Obstacle
from tray.problem import Problem
from tray.systems.installation import Installation
from tray.systems.interface import Exposure, Fix
from tray.systems.rpm.database import RpmPackage, packages
from tray.systems.rpm.holds import held_patterns
from tray.systems.rpm.versions import compare

_ORDER = cmp_to_key(compare)


def subject(name: str, architecture: str, module: str) -> str:
    return f"{name}.{architecture} {module}".rstrip()


class RpmInventory:
    unsettled = frozenset[str]()
    doubts: tuple[Problem, ...] = ()

    def __init__(self, installation: Installation) -> None:
        installed = packages(installation.root)
        self.count = len(installed)
        self._running = installation.kernel.release if installation.kernel else None
        self._held = held_patterns(installation.root)
        self._builds = defaultdict[str, list[RpmPackage]](list)
        for package in installed:
            # A fix for one stream of a module says nothing about another stream.
            for module in {"", package.module}:
                self._builds[subject(package.name, package.architecture, module)].append(package)

    def exposures(self, fix: Fix) -> list[Exposure]:
        builds = self._builds.get(fix.subject)
        if not builds or fix.version is None:
            return []
        newest = max(builds, key=lambda build: _ORDER(build.version))
        judged = next(filter(self._is_running, builds), newest)
        if compare(judged.version, fix.version) >= 0:
            return []
        exposure = Exposure(judged.name, judged.version, fix.version, judged.source, None)
        if compare(newest.version, fix.version) >= 0:
            return [exposure._replace(obstacle=Obstacle.NEEDS_RESTART)]
        if any(fnmatchcase(judged.name, pattern) for pattern in self._held):
            return [exposure._replace(obstacle=Obstacle.HELD)]
        return [exposure._replace(target=judged.name)]

    def recheck(self, finding: Finding) -> list[Exposure]:
        subjects = (
            key for key, builds in self._builds.items() if builds[0].name == finding.package
        )
        return [each for key in subjects for each in self.exposures(Fix(key, finding.fixed))]

    def _is_running(self, build: RpmPackage) -> bool:
        if not self._running or not build.name.startswith("kernel") or "-devel" in build.name:
            return False
        version = build.version.rpartition(":")[2]
        fedora = self._running.partition("+")[0] == f"{version}.{build.architecture}"
        # SUSE leaves out the release's last number, and adds the flavour.
        suse = self._running.rpartition("-")[0] in (version, version.rpartition(".")[0])
        return fedora or suse
