"""The installed rpm packages, and what stands between each and a fix."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from fnmatch import fnmatchcase
from functools import cached_property, cmp_to_key
from pathlib import Path

from tray.base.errors import UnreadableError
from tray.i18n.problem import Problem
from tray.model.findings import AutomaticInstall, Finding, Obstacle
from tray.model.inventory import UncheckedPackage
from tray.model.plans import Cure, Step, StepPhase
from tray.systems.becoming_root import cure
from tray.systems.browsers.declarations import plausible_build
from tray.systems.browsers.matcher import old_browser
from tray.systems.browsers.names import THUNDERBIRD, is_mozillas, product_of, title_of
from tray.systems.installation import Installation
from tray.systems.interface import (
    LISTS_LAST,
    BrowserUpdate,
    BuildOrigin,
    Caveat,
    CoverageNote,
    DataFile,
    InstalledPackage,
    InstalledPackages,
    VulnerablePackage,
)
from tray.systems.rpm import RPM
from tray.systems.rpm.automatic import DnfUpdater
from tray.systems.rpm.caches import BUILT_FOR, PackageList, package_list
from tray.systems.rpm.database import RpmPackage, browsers_among, packages
from tray.systems.rpm.families import DistributionFamily, major_release, step
from tray.systems.rpm.fixes import RpmFix, compare, missing_fix
from tray.systems.rpm.holds import Holds
from tray.systems.rpm.settings import Settings, settings_of, words
from tray.systems.updaters import offline_failure, prepared_versions

ERRATA = "updateinfo"  # the id of the publisher
PACKAGE_NAME = re.compile(r"\w[\w+.-]*", re.ASCII)
STAGED = "run/ostree/staged-deployment"
_ORDER = cmp_to_key(compare)
_KERNEL = re.compile(r"kernel(?:-(?:core|default|uek|rt|64kb?|ml|lt|cachyos|xanmod|surface).*)?")
_SIDE_BY_SIDE = ("kernel*", "*kmod-*", "*-kmp-*")  # several builds of these are normal
_KERNEL_TOOL = re.compile(r"(?!kernel)|kernel-.*(?:headers|devel|doc|tools|abi|source|syms|macros)")
_BASE = ("rpm", "glibc", "filesystem")  # whoever has built these is the distribution
# The distribution's large lists, which have no vendor's package, and take long to read.
_BASE_REPOSITORY = r"fedora|updates(?:-testing|-archive)?|crb|powertools|.*\b(?:non-)?oss"
# The distribution's repositories that are off by default, and share no package with the others.
_ADD_ON = re.compile(r"^(?:crb|powertools|codeready-builder.*|highavailability|resilientstorage)$")
_VENDOR_KERNEL = re.compile(r"kernel-(?:ml|lt|cachyos|xanmod|surface)\b")


class InstalledRpms(InstalledPackages):
    """The installed rpm packages, with the updates and obstacles that are known for them.

    `holds` is None where rpm-ostree does the upgrading. `errata` are the distribution's own files.
    """

    def __init__(
        self,
        installation: Installation,
        holds: Holds | None,
        family: DistributionFamily,
        errata: Sequence[DataFile],
    ) -> None:
        self._root, self._holds, self._family = installation.root, holds, family
        self._release = major_release(installation)
        self.rpms = packages(self._root)
        self.builds = defaultdict[str, list[RpmPackage]](list)
        for package in self.rpms:
            self.builds[package.name].append(package)
        self._running = installation.kernel.release if installation.kernel else None
        self._updater = DnfUpdater(RPM, self._root, has_dnf=bool(holds) and not family.is_suse)
        lists_from = min(filter(None, (file.current for file in errata)), default=None)
        self.updater = self._updater.state._replace(
            lists_from=lists_from, failure=offline_failure(self._root)
        )
        self._prepared = prepared_versions(self._root)
        self._staged = _staged_versions(self._root)
        self._base_vendors = {each.vendor for name in _BASE for each in self.builds.get(name, ())}
        self._own_repositories = {file.origin for file in errata}
        others = {each.name for each in self.rpms if not self._is_distributions(each)}
        self._browsers = browsers_among(self._root, sorted(filter(PACKAGE_NAME.fullmatch, others)))
        self.described = {package: self._described(package) for package in self.rpms}

    @property
    def packages(self) -> list[InstalledPackage]:
        return list(self.described.values())

    def _is_distributions(self, package: RpmPackage) -> bool:
        """Whether the distribution built the package for this release, going by its vendor.

        On a system whose base packages name no vendor, a missing vendor proves nothing.
        """
        if self._is_left_over(package):
            return False
        if package.vendor or any(self._base_vendors):
            is_named = package.vendor.lower().startswith(self._family.vendors)
            return is_named or package.vendor in self._base_vendors
        product = product_of(package.name)
        return not product or product.title.lower() in (product.engine, THUNDERBIRD)

    def _is_left_over(self, package: RpmPackage) -> bool:
        """Whether the package was built for an earlier release, which these errata don't cover.

        Fedora ships some packages of its previous release unchanged, but never a browser.
        """
        built_for = BUILT_FOR.findall(package.version.rpartition("-")[2])
        slack = self._family.lists_only_latest and not product_of(package.name)
        is_numbered = built_for and self._release.isdecimal() and self._family.oldest
        return bool(is_numbered) and int(built_for[0]) < int(self._release) - slack

    def _described(self, rpm: RpmPackage) -> InstalledPackage:
        source = "kernel" if _KERNEL.fullmatch(rpm.name) else rpm.source
        package = InstalledPackage(
            RPM, rpm.name, rpm.version, source, rpm.summary, origin=rpm.vendor
        )
        if self._is_distributions(rpm):
            return package._replace(builder=BuildOrigin.DISTRIBUTION)
        is_browser = rpm.name in self._browsers or bool(product_of(rpm.name))
        newest = self._newest_offer(rpm.name)
        return package._replace(
            builder=BuildOrigin.OTHER,
            is_browser=is_browser,
            title=title_of(rpm.name, "rpm") if is_browser else "",
            update_waits=compare(newest, rpm.version) > 0 if newest else None,
        )

    @cached_property
    def _vendor_lists(self) -> dict[str, PackageList | None]:
        names = set(settings_of(self._root).enabled) - self._own_repositories
        wanted = (name for name in sorted(names) if not re.fullmatch(_BASE_REPOSITORY, name))
        return {name: package_list(self._root, name) for name in wanted}

    def _lists_with(self, package: str) -> dict[str, PackageList]:
        lists = self._vendor_lists
        if product_of(package) and self._is_left_over(self.builds[package][0]):
            lists = self._all_lists
        return {name: own for name, own in lists.items() if own and package in own.builds}

    @cached_property
    def _all_lists(self) -> dict[str, PackageList | None]:
        others = set(settings_of(self._root).enabled) - self._vendor_lists.keys()
        return self._vendor_lists | {
            name: package_list(self._root, name) for name in sorted(others)
        }

    def _newest_offer(self, package: str) -> str | None:
        offers = (
            each for own in self._lists_with(package).values() for each in own.builds[package]
        )
        return max(offers, key=_ORDER, default=None)

    def judged_builds(self, name: str) -> list[RpmPackage]:
        """Returns the running build of each architecture, or else the newest."""
        by_architecture = defaultdict[str, list[RpmPackage]](list)
        for build in sorted(self.builds.get(name, ()), key=lambda each: _ORDER(each.version)):
            by_architecture[build.architecture].append(build)
        groups = (builds for _architecture, builds in sorted(by_architecture.items()))
        return [next(filter(self._is_running, builds), builds[-1]) for builds in groups]

    def exposures(self, fix: RpmFix, own: Sequence[str]) -> list[VulnerablePackage]:
        """Returns the installed builds that lack this fix, each with any obstacle to it.

        A fix that names no repository is taken to be in the `own` repositories.
        """
        found = []
        for judged in self.judged_builds(fix.name):
            # Mozilla numbers its builds in its own way, and has advisories of its own.
            if self.described[judged].is_browser and is_mozillas(judged.name):
                continue
            if fixed := missing_fix(judged, fix.builds):
                alike = (b for b in self.builds[fix.name] if b.architecture == judged.architecture)
                newest = max(alike, key=lambda build: _ORDER(build.version))
                obstacle = self._obstacle(newest, fix, fixed, own)
                target = None if obstacle else judged.name
                remedy = self._remedy(newest) if obstacle is Obstacle.HELD else None
                is_of_kernel = re.match(r"kernel(?:-(?!srpm|rpm)|$)", judged.source)
                is_tool = bool(is_of_kernel and _KERNEL_TOOL.match(judged.name))
                facts = judged.name, judged.version, fixed, judged.source
                found.append(VulnerablePackage(RPM, *facts, target, obstacle, remedy, is_tool))
        return found

    def update_of(self, package: InstalledPackage) -> BrowserUpdate:
        own, lists = self.builds[package.name][0], self._lists_with(package.name)
        refresh = cure(self._root, step(StepPhase.REFRESH, self._family.refresh))
        unread = BrowserUpdate(doubt=Problem("no-lists", command=refresh.command), cure=refresh)
        if not (newest := self._newest_offer(package.name)):
            is_gone = all(self._vendor_lists.values())
            return BrowserUpdate(obstacle=Obstacle.NO_REPOSITORY) if is_gone else unread
        if compare(newest, package.version) <= 0:
            since = min(each.refreshed for each in lists.values()) + LISTS_LAST
            return unread._replace(doubt_since=since, built=plausible_build(own.built))
        if self._is_staged(package.name, newest):
            return BrowserUpdate(True, newest, Obstacle.NEEDS_RESTART)
        if self._holds and self._holds.is_held(own, newest, lists):
            return BrowserUpdate(True, newest, Obstacle.HELD, self._remedy(own))
        return BrowserUpdate(True, newest)

    def automatic(self, finding: Finding) -> AutomaticInstall | None:
        prepared = self._prepared.get(finding.package)
        if prepared and finding.fixed and compare(prepared, finding.fixed) >= 0:
            return AutomaticInstall.AT_RESTART
        is_covered = self._updater.covers(finding.package, has_advisory=finding.publisher == ERRATA)
        return AutomaticInstall.SCHEDULED if is_covered else None

    def installed_at(self, package: InstalledPackage) -> datetime | None:
        return plausible_build(max(each.installed for each in self.builds[package.name]))

    def _remedy(self, package: RpmPackage) -> Cure | None:
        """Returns the steps that get an upgrade past a lock or an exclude."""
        name, lift, options = package.name, list[Step](), list[str]()
        if not (self._holds and PACKAGE_NAME.fullmatch(name)):
            return None
        if self._family.is_suse:
            lift.append(step(StepPhase.SET_UP, "zypper removelock", name))
        elif self._holds.has_version_lock(name):
            lift.append(step(StepPhase.SET_UP, "dnf versionlock delete", name))
        elif os.path.exists(self._root / "usr/bin/dnf5"):
            options.append("--setopt=disable_excludes=*")
        else:
            options.append("--disableexcludes=all")
        upgrade = self._family.upgrade_steps(name, *options, phase=StepPhase.UPGRADE_MORE)
        return cure(self._root, *lift, *upgrade)

    def duplicates(self, settings: Settings) -> list[str]:
        """Returns the packages that wrongly have two builds installed for one architecture.

        It can't be told which build's files are on the disk.
        """
        normal = *_SIDE_BY_SIDE, *words(settings.main, "installonlypkgs")
        return [
            name
            for name, builds in sorted(self.builds.items())
            if len(builds) > len({build.architecture for build in builds})
            if PACKAGE_NAME.fullmatch(name) and not any(fnmatchcase(name, n) for n in normal)
        ]

    def caveats(self) -> Iterator[Caveat]:
        yield from self._of_disabled_repositories()
        for rpm, package in self.described.items():
            yield from old_browser(package, plausible_build(rpm.built))
        kernels = [each for each in self.rpms if _KERNEL.fullmatch(each.name)]
        judged = list(filter(self._is_running, kernels)) if self._running else kernels
        vendors = [
            (each.name, each.version)
            for each in judged
            if _VENDOR_KERNEL.match(each.name) or not self._is_distributions(each)
        ]
        if not kernels:
            yield CoverageNote(Problem("covers-no-kernel"))
        elif vendors or not judged:
            name, version = min(vendors, default=(f"kernel-{self._running}", ""))
            yield UncheckedPackage(
                RPM, name, "kernel", Problem("unjudged-kernel", package=name), version
            )

    def _of_disabled_repositories(self) -> Iterator[UncheckedPackage]:
        """Yields the packages from a disabled add-on repository, as unchecked.

        `dnf --enablerepo=crb install` leaves packages whose errata are never fetched again.
        """
        settings = settings_of(self._root)
        for name in filter(_ADD_ON.search, settings.repositories.keys() - set(settings.enabled)):
            listed, problem = (
                package_list(self._root, name),
                Problem("repository-missing", repository=name),
            )
            enable = step(StepPhase.SET_UP, "dnf config-manager --set-enabled", name)
            fix = cure(self._root, enable, step(StepPhase.REFRESH, self._family.refresh))
            for package in self.described.values() if listed else ():
                if (
                    listed
                    and package.builder is BuildOrigin.DISTRIBUTION
                    and package.name in listed.builds
                ):
                    yield package.unchecked(
                        problem, cure=fix if PACKAGE_NAME.fullmatch(name) else None
                    )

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
        """Whether the deployment that ostree will boot next has the fixed version.

        A deployment that can't be read is taken to have the fix. The finding stays listed either
        way.
        """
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
    """Returns the package versions in the deployment that ostree will boot next.

    The result is None if no deployment is staged, and empty if it can't be read.
    """
    if not (root / STAGED).exists():
        return None
    with suppress(OSError, UnreadableError):
        for name in re.findall(rb"[0-9a-f]{64}\.\d+", (root / STAGED).read_bytes())[:1]:
            for deployment in root.glob(f"ostree/deploy/*/deploy/{name.decode()}"):
                return {package.name: package.version for package in packages(deployment)}
    return {}
