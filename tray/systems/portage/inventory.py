"""Matches package rules, of a GLSA or of the Bentoo feed, against what Portage has installed."""

import os
import re
from functools import cached_property
from pathlib import Path

from tray.i18n.problem import Problem
from tray.model.findings import CoverageGaps, Finding, Obstacle, Updater
from tray.model.notices import PackageRule, VersionRange
from tray.systems.interface import Exposure, InstalledPackage, Update
from tray.systems.portage.layout import PACKAGE_DATABASE, PACKAGE_NAME, Installed, PackageDatabase
from tray.systems.portage.versions import parse_version, satisfies

PORTAGE = "portage"
_KERNEL_ARCHES = {
    "x86_64": "amd64",
    "i.86": "x86",
    "aarch64": "arm64",
    "arm": "arm",
    "ppc64": "ppc64",
    "parisc": "hppa",
    "loong": "loong",
    **{name: name for name in ("riscv", "sparc", "mips", "s390")},
}
_FIXING = (">=", "~>=", "=", ">", "~>")


class PortageInventory:
    """Reads what it is asked about. Raises UnreadableError if the database can't be read."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._packages = PackageDatabase(root)

    @cached_property
    def count(self) -> int:
        return self._packages.count()

    @cached_property
    def arch(self) -> str:
        """The profile knows best, since a chroot may differ from the kernel that runs it."""
        profile = os.path.realpath(self.root / "etc/portage/make.profile")
        if found := re.search(r"/profiles/default/linux/([^/]+)", profile):
            return found[1]
        kernel = os.uname().machine
        return next((arch for k, arch in _KERNEL_ARCHES.items() if re.match(k, kernel)), kernel)

    def named(self, name: str) -> list[InstalledPackage]:
        found = self._packages.versions_of(name) if PACKAGE_NAME.fullmatch(name) else []
        versions = sorted((each.version for each in found), key=parse_version, reverse=True)
        return [
            InstalledPackage(PORTAGE, name, v, self._packages.description(name, v))
            for v in versions
        ]

    def update_of(self, package: InstalledPackage) -> Update:
        return Update()  # Gentoo's advisories cover its browsers

    def automatic(self, finding: Finding) -> None:
        return None

    def gaps(self) -> CoverageGaps:
        problem = Problem("packages-none", file=str(self.root / PACKAGE_DATABASE))
        return CoverageGaps(() if self.count else (problem,), updaters=(Updater(PORTAGE, None),))

    def exposures(self, fix: PackageRule) -> list[Exposure]:
        if fix.arches and self.arch not in fix.arches:
            return []
        versions = self._packages.versions_of(fix.package)
        return [_exposure(fix, each) for each in versions if _is_affected(each, fix)]


def _is_affected(installed: Installed, rule: PackageRule) -> bool:
    return (
        rule.repository in ("", installed.repository)
        and any(_within(installed, versions) for versions in rule.vulnerable)
        and not any(_within(installed, versions) for versions in rule.unaffected)
    )


def _within(installed: Installed, versions: VersionRange) -> bool:
    # A range that names no sub-slot takes any. A package with none has its slot as its sub-slot.
    slot, _, sub_slot = installed.slot.partition("/")
    return versions.slot in ("", slot, f"{slot}/{sub_slot or slot}") and all(
        satisfies(installed.version, *bound) for bound in versions.bounds
    )


def _exposure(rule: PackageRule, installed: Installed) -> Exposure:
    """Names the nearest unaffected version above the installed one, in its slot if there is one."""
    slot = installed.slot.partition("/")[0]
    fixes = [
        (versions.slot.partition("/")[0] not in ("", slot), parse_version(bound), relation, bound)
        for versions in rule.unaffected
        for relation, bound in versions.bounds
        if relation in _FIXING and satisfies(installed.version, "<=", bound)
    ]
    exposure = Exposure(PORTAGE, rule.package, installed.version, None, rule.package, None)
    # A bare name would upgrade the newest slot, and leave this one as it is.
    atom = rule.package if slot == "0" else f"{rule.package}:{slot}"
    if fixes:
        in_another_slot, _, relation, bound = min(fixes)
        fixed = None if relation.endswith(">") else bound
        if in_another_slot:  # installing that leaves this one as it is
            return exposure._replace(fixed=bound, obstacle=Obstacle.OTHER_SLOT)
        return exposure._replace(fixed=fixed, target=atom)
    if end := _end_of_ranges(rule, installed):
        return exposure._replace(fixed=end[1] if end[0] == "<" else None, target=atom)
    return exposure


def _end_of_ranges(rule: PackageRule, installed: Installed) -> tuple[str, str] | None:
    """The Bentoo feed names no unaffected versions: its fix is where the vulnerable ones end.

    In a GLSA, which takes any repository, naming none means that there is no fix.
    """
    ends = [
        (relation, bound)
        for versions in rule.vulnerable
        if rule.repository and _within(installed, versions)
        for relation, bound in versions.bounds
        if relation in ("<", "<=")
    ]
    return max(ends, key=lambda end: parse_version(end[1]), default=None)
