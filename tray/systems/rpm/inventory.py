"""The installed packages, by the names that `updateinfo` uses."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cmp_to_key
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from tray.base.errors import UnreadableError
from tray.base.text import one_line
from tray.i18n.problem import Problem
from tray.model.findings import Finding, Obstacle, Unjudged
from tray.systems.installation import Installation
from tray.systems.interface import CoverageGaps, DataFile, DataFileStats, Exposure
from tray.systems.rpm.caches import is_repository
from tray.systems.rpm.database import RpmPackage, packages
from tray.systems.rpm.fixes import Build, RpmFix, missing_fix
from tray.systems.rpm.holds import Holds
from tray.systems.rpm.settings import Settings, words
from tray.systems.rpm.versions import compare

PACKAGE_NAME = re.compile(r"\w[\w+.-]*", re.ASCII)
STAGED = "run/ostree/staged-deployment"
_ORDER = cmp_to_key(compare)
_KERNEL = re.compile(r"kernel(?:-(?:core|default|uek|rt|64kb?|ml|lt|cachyos|xanmod|surface).*)?")
_SIDE_BY_SIDE = ("kernel*", "*kmod-*", "*-kmp-*")  # several builds of these are normal
_VENDOR_KERNEL = re.compile(r"kernel-(?:ml|lt|cachyos|xanmod|surface)\b")


class Part(NamedTuple):
    """A repository without whose errata the packages that it `supplies` can't be judged."""

    title: str
    pattern: str
    supplies: Callable[[RpmPackage], bool]


class RpmPolicy(NamedTuple):
    """How this machine upgrades. With no `holds`, rpm-ostree does that."""

    settings: Settings
    holds: Holds | None
    files: Sequence[DataFile]
    parts: Sequence[Part]
    repair: str
    is_suse: bool


class RpmInventory:
    unsettled = frozenset[str]()

    def __init__(self, installation: Installation, policy: RpmPolicy) -> None:
        installed = packages(installation.root)
        self.count = len(installed)
        self._running = installation.kernel.release if installation.kernel else None
        self._policy = policy
        self._own = [file.origin for file in policy.files if file.required_for_clear]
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

    def review(
        self, all_stats: Sequence[DataFileStats], findings: Collection[Finding]
    ) -> CoverageGaps:
        has_kernel = any(map(_KERNEL.fullmatch, self._builds))
        dates = (file.current for file in self._policy.files if file.required_for_clear)
        return CoverageGaps(
            [*self._missing_parts(), *self._duplicates()],
            list(self._unjudged_kernel()) if has_kernel else [],
            [] if has_kernel else [Problem("covers-no-kernel")],
            lists_from=min(filter(None, dates), default=None),
        )

    def _missing_parts(self) -> Iterator[Problem]:
        settings, parts = self._policy.settings, self._policy.parts

        def is_among(names: Iterable[str], part: Part) -> bool:
            return any(is_repository(name, part.pattern, settings) for name in names)

        # A relative may have one repository for everything. With none at all, the verdict says so.
        is_split = self._policy.is_suse or any(is_among(self._own, part) for part in parts)
        for part in parts if self._own and is_split else ():
            is_needed = any(map(part.supplies, chain(*self._builds.values())))
            is_defined = is_among(settings.repositories, part)
            if (is_needed or is_defined) and not is_among(self._own, part):
                yield Problem("repository-missing", repository=part.title)

    def _duplicates(self) -> Iterator[Problem]:
        """It can't be told which of the two builds has its files on the disk."""
        normal = *_SIDE_BY_SIDE, *words(self._policy.settings.main, "installonlypkgs")
        names = " ".join(
            name
            for name, builds in sorted(self._builds.items())
            if len(builds) > len({build.architecture for build in builds})
            if PACKAGE_NAME.fullmatch(name) and not any(fnmatchcase(name, n) for n in normal)
        )
        if names:
            command = self._policy.repair.format(names=names)
            yield Problem(
                "rpm-duplicates", names=one_line(names.replace(" ", ", ")), command=command
            )

    def _unjudged_kernel(self) -> Iterator[Unjudged]:
        kernels = [each for each in chain(*self._builds.values()) if _KERNEL.fullmatch(each.name)]
        judged = list(filter(self._is_running, kernels)) if self._running else kernels
        vendors = [package for package in judged if _VENDOR_KERNEL.match(package.name)]
        if vendors or not judged:
            name = min(vendors).name if vendors else f"kernel-{self._running}"
            version = min(vendors).version if vendors else ""
            yield Unjudged(name, "kernel", Problem("unjudged-kernel", package=name), version)

    def _obstacle(self, newest: RpmPackage, fix: RpmFix, fixed: str) -> Obstacle | None:
        if not missing_fix(newest, fix.builds) or self._is_staged(newest.name, fixed):
            return Obstacle.NEEDS_RESTART
        if (holds := self._policy.holds) is None:
            return None
        repositories = [fix.repository] if fix.repository else self._own
        if holds.is_held(newest, fixed, repositories):
            return Obstacle.HELD
        if holds.is_outranked(newest, fixed, repositories):
            return Obstacle.OUTRANKED
        is_foreign = self._policy.is_suse and holds.is_of_other_vendor(newest)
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
