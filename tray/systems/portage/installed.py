"""Matches package rules, of a GLSA or of the Bentoo feed, against what Portage has installed."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from tray.i18n.problem import Problem
from tray.model.findings import AutoUpdaterState, Obstacle
from tray.model.inventory import Doubt
from tray.model.notices import AffectedVersions, VersionRange
from tray.model.plans import Step, StepPhase
from tray.systems.becoming_root import cure
from tray.systems.browsers.declarations import declares_browser
from tray.systems.browsers.matcher import old_browser
from tray.systems.browsers.names import product_of, title_of
from tray.systems.fields import modified
from tray.systems.interface import (
    LISTS_LAST,
    BrowserUpdate,
    BuildOrigin,
    Caveat,
    InstalledPackage,
    InstalledPackages,
    VulnerablePackage,
)
from tray.systems.portage import PORTAGE
from tray.systems.portage.layout import PACKAGE_DATABASE, PACKAGE_NAME, Ebuild, PackageDatabase
from tray.systems.portage.repositories import Repositories
from tray.systems.portage.versions import is_version, parse_version, satisfies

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


SYNC = Step(PORTAGE, StepPhase.REFRESH, ("emerge", "--sync"))
_MAIN_REPOSITORY = "gentoo"
_SYNC_MARKS = (".git/FETCH_HEAD", "metadata/timestamp.chk", ".")


class InstalledEbuilds(InstalledPackages):
    """The packages that Portage has installed, each read only when it is asked about.

    Its methods raise UnreadableError if the database can't be read.
    """

    updater = AutoUpdaterState(PORTAGE, None)

    def __init__(self, root: Path) -> None:
        self.root = root
        self._packages = PackageDatabase(root)

    @cached_property
    def packages(self) -> list[InstalledPackage]:
        return [package for name in self._packages.names() for package in self.named(name)]

    @cached_property
    def arch(self) -> str:
        """Returns Gentoo's name for the architecture, such as amd64.

        The profile is tried before the kernel, since a chroot may differ from the kernel running
        it.
        """
        profile = os.path.realpath(self.root / "etc/portage/make.profile")
        if found := re.search(r"/profiles/default/linux/([^/]+)", profile):
            return found[1]
        kernel = os.uname().machine
        return next((arch for k, arch in _KERNEL_ARCHES.items() if re.match(k, kernel)), kernel)

    def named(self, name: str) -> list[InstalledPackage]:
        found = self._packages.versions_of(name) if PACKAGE_NAME.fullmatch(name) else []
        newest_first = sorted(found, key=lambda each: parse_version(each.version), reverse=True)
        return [self._described(name, each) for each in newest_first]

    def in_slot(self, name: str, slot: str) -> list[InstalledPackage]:
        own = (e for e in self._packages.versions_of(name) if e.slot.partition("/")[0] == slot)
        return [self._described(name, each) for each in own]

    def update_of(self, package: InstalledPackage) -> BrowserUpdate:
        """Returns what the browser's overlay has for it.

        The overlay's newest ebuild is taken to be installable, whatever its keywords.
        """
        if not (newest := self._newest_ebuild(package.name, package.origin)):
            return BrowserUpdate(obstacle=Obstacle.NO_REPOSITORY)
        if parse_version(newest) > parse_version(package.version):
            return BrowserUpdate(True, newest)
        overlay = self._repositories.location(package.origin)
        synced = next(filter(None, (modified(overlay / mark) for mark in _SYNC_MARKS)), None)
        sync = cure(self.root, SYNC)
        doubt = Problem("no-lists", command=sync.command)
        return BrowserUpdate(doubt=doubt, doubt_since=synced and synced + LISTS_LAST, cure=sync)

    def caveats(self) -> Iterator[Caveat]:
        for each in (each for each in self.packages if product_of(each.name)):
            yield from old_browser(each, self._packages.built(each.name, each.version))
        if not self.packages:
            yield Doubt(Problem("packages-none", file=str(self.root / PACKAGE_DATABASE)))

    @cached_property
    def _repositories(self) -> Repositories:
        return Repositories(self.root)

    def _described(self, name: str, ebuild: Ebuild) -> InstalledPackage:
        version, _slot, repository = ebuild
        description = self._packages.description(name, version)
        package = InstalledPackage(PORTAGE, name, version, name, description, origin=repository)
        if repository in ("", _MAIN_REPOSITORY):
            return package._replace(
                builder=BuildOrigin.DISTRIBUTION if repository else BuildOrigin.UNKNOWN
            )
        files, newest = (
            self._packages.files_of(name, version),
            self._newest_ebuild(name, repository),
        )
        is_browser = bool(product_of(name)) or declares_browser(self.root, files)
        return package._replace(
            builder=BuildOrigin.OTHER,
            is_browser=is_browser,
            title=title_of(name, repository) if is_browser else "",
            update_waits=parse_version(newest) > parse_version(version) if newest else None,
        )

    def _newest_ebuild(self, name: str, repository: str) -> str | None:
        """Returns the newest version of the package in the repository, or None if it has none.

        A live ebuild, with a version like 9999, is not a release and is skipped.
        """
        prefix = f"{name.partition('/')[2]}-"
        ebuilds = (self._repositories.location(repository) / name).glob("*.ebuild")
        versions = (each.stem.removeprefix(prefix) for each in ebuilds)
        releases = (each for each in versions if is_version(each) and "9999" not in each)
        return max(releases, key=parse_version, default=None)

    def exposures(self, fix: AffectedVersions) -> list[VulnerablePackage]:
        if fix.arches and self.arch not in fix.arches:
            return []
        versions = self._packages.versions_of(fix.package)
        return [_exposure(fix, each) for each in versions if _is_affected(each, fix)]


def _is_affected(installed: Ebuild, rule: AffectedVersions) -> bool:
    return (
        rule.repository in ("", installed.repository)
        and any(_within(installed, versions) for versions in rule.vulnerable)
        and not any(_within(installed, versions) for versions in rule.unaffected)
    )


def _within(installed: Ebuild, versions: VersionRange) -> bool:
    # A range that names no sub-slot takes any. A package with none has its slot as its sub-slot.
    slot, _, sub_slot = installed.slot.partition("/")
    return versions.slot in ("", slot, f"{slot}/{sub_slot or slot}") and all(
        satisfies(installed.version, *bound) for bound in versions.bounds
    )


def _exposure(rule: AffectedVersions, installed: Ebuild) -> VulnerablePackage:
    """Describes an affected package, with the version that fixes it if one is known.

    That is the nearest unaffected version above the installed one, in its slot if there is one.
    """
    slot = installed.slot.partition("/")[0]
    fixes = [
        (versions.slot.partition("/")[0] not in ("", slot), parse_version(bound), relation, bound)
        for versions in rule.unaffected
        for relation, bound in versions.bounds
        if relation in _FIXING and satisfies(installed.version, "<=", bound)
    ]
    exposure = VulnerablePackage(PORTAGE, rule.package, installed.version, None, rule.package, None)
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


def _end_of_ranges(rule: AffectedVersions, installed: Ebuild) -> tuple[str, str] | None:
    """Returns the upper bound of the vulnerable range, as a relation and a version, or None.

    The Bentoo feed names no unaffected versions: its fix is where the vulnerable ones end. In a
    GLSA, which applies to any repository, naming none means that there is no fix.
    """
    ends = [
        (relation, bound)
        for versions in rule.vulnerable
        if rule.repository and _within(installed, versions)
        for relation, bound in versions.bounds
        if relation in ("<", "<=")
    ]
    return max(ends, key=lambda end: parse_version(end[1]), default=None)
