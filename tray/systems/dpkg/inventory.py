"""The packages that dpkg has installed, and what apt would do about each."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from itertools import chain
from pathlib import Path

from tray.base.errors import UnreadableError
from tray.i18n.problem import Problem
from tray.model.findings import Automatic, CoverageGaps, Finding, Obstacle
from tray.systems.dpkg import apt, database, unattended
from tray.systems.dpkg.database import Kernels, Package
from tray.systems.dpkg.releases import DEBIAN, BaseRelease
from tray.systems.dpkg.suites import lists_date, own_suites
from tray.systems.dpkg.unattended import AptUpdater
from tray.systems.dpkg.versions import compare, is_rebuild, lacks
from tray.systems.installation import optional_text
from tray.systems.interface import InstalledPackage, Update
from tray.systems.updaters import prepared_versions

APT = "apt"
PACKAGE_NAME = re.compile(r"[a-z0-9][a-z0-9+.-]+(?::[a-z0-9-]+)?")
_ALSO_DISTRIBUTED = re.compile(r"firefox|thunderbird|chromium$")
_VENDORS_BUILD = re.compile(r"^[^-]*$|~mt\d")  # the distributions add a revision
_VENDORS_BROWSER = re.compile(r"google-chrome|microsoft-edge|brave-browser|vivaldi|opera-")
_VENDORS_LONGEST_SILENCE = timedelta(days=60)  # each has a release at least once a month
_VERSION = re.compile(r"[\w.+~:-]+", re.ASCII)
# Proxmox needs `full-upgrade`: a plain `upgrade` can leave it with packages that don't match.
PROXMOX = ("proxmox-ve", "pve-manager", "proxmox-backup-server", "proxmox-mailgateway")


class AptInventory:
    """`packages` are those that the distribution's advisories are about.

    `policies` is empty where there is no apt, or it has no lists.
    """

    def __init__(self, base: BaseRelease) -> None:
        installation, root = base.installation, base.installation.root
        packages = database.packages(root)
        self.count = sum(package.settled for package in packages)
        self.unsettled = frozenset(package.name for package in packages if not package.settled)
        self._is_interrupted = bool(self.unsettled or database.journal(root))
        native = [package.architecture for package in packages if package.name == "dpkg"]
        native = [*native, *optional_text(root, f"{database.DATABASE}/arch").split()][:1]
        self._foreign = {p.architecture for p in packages if native} - {"all", "", *native}
        # Native first: where both are installed, apt upgrades the foreign one along with it.
        packages.sort(key=lambda package: package.architecture in self._foreign)
        self._is_on_debian = base.distribution == DEBIAN
        self._by_name = defaultdict[str, list[Package]](list)
        for package in packages:
            self._by_name[package.name].append(package)
        self.packages = [package for package in packages if not self._is_vendors(package)]
        self.kernels = Kernels(packages)
        self.is_proxmox = any(package.name in PROXMOX for package in packages)
        self.policies: dict[str, apt.Policy] = {}
        self._apt_failure: Problem | None = None
        self._updater = AptUpdater(
            APT, base, self._ask_apt(root, [*native, *self._foreign], packages)
        )
        self._root, self._prepared = root, prepared_versions(root)
        offers = {name: list(chain(*p.offers.values())) for name, p in self.policies.items()}
        codenames = base.codename, installation.os_release.get("VERSION_CODENAME", "")
        self._own = own_suites(set(chain(*offers.values())), codenames, offers.get("dpkg", ()))
        self._lists_from = lists_date(root, self._own)
        # With only a third party's list, or only the security suite's, all else would seem gone.
        offered = {name for name, suites in offers.items() if suites}
        self.has_main_lists = "dpkg" in offered or len(offered) > len(packages) / 2

    def _is_vendors(self, package: Package) -> bool:
        """Whether it is a browser, or Thunderbird, that the base's advisories don't cover."""
        if not _ALSO_DISTRIBUTED.match(package.source):
            return bool(_VENDORS_BROWSER.match(package.name))
        # A descendant's rebuild is judged as Debian's, but Debian has no package named firefox.
        if self._is_on_debian and is_rebuild(package.version) and package.source != "firefox":
            return False
        return bool(_VENDORS_BUILD.search(package.version))

    def _ask_apt(self, root: Path, architectures: list[str], packages: list[Package]) -> str | None:
        """Fills in the `policies`, and gives the settings of unattended-upgrades."""
        versions = {self.target(package): package.version for package in packages}
        versions = {name: each for name, each in versions.items() if PACKAGE_NAME.fullmatch(name)}
        settings = None
        with apt.asking_apt(root, architectures) as ask:
            with suppress(UnreadableError):
                if unattended.is_installed(root):
                    settings = ask("apt-config", "dump", *unattended.SETTINGS)
            try:
                if apt.has_lists(root):
                    found = apt.policies(ask, versions, removes=self.is_proxmox)
                    self.policies = found if any(each.offers for each in found.values()) else {}
            except UnreadableError as error:
                self._apt_failure = error.problem
        return settings

    def named(self, name: str) -> list[InstalledPackage]:
        return [
            InstalledPackage(APT, name, p.version, p.description, "deb" * self._is_vendors(p))
            for p in self._by_name.get(name, ())
        ]

    def update_of(self, package: InstalledPackage) -> Update:
        own = self._by_name[package.name][0]
        policy = self.policies.get(self.target(own))
        if not policy or not (policy.offers or self.has_main_lists):
            return Update(doubt=Problem("no-lists", command="sudo apt update"))
        # Ubuntu's package of the same name only installs the Snap.
        offers = policy.versions_in(lambda suite: suite not in self._own)
        if not offers:
            return Update(obstacle=Obstacle.NO_REPOSITORY)
        if not (newer := [each for each in offers if compare(each, own.version) > 0]):
            cause = Obstacle.HELD if own.held else Obstacle.NOT_OFFERED
            update = Update(obstacle=cause, remedy=self.remedy(own, cause))
            if dated := lists_date(self._root, set(chain(*policy.offers.values())) - self._own):
                doubt = Problem("vendor-list-old", day=dated.date().isoformat())
                return update._replace(doubt=doubt, doubt_since=dated + _VENDORS_LONGEST_SILENCE)
            return update
        obstacle = self.obstacle(own, None)
        return Update(True, newer[0], obstacle, self.remedy(own, obstacle))

    def automatic(self, finding: Finding) -> Automatic | None:
        name = (finding.target or "").partition(":")[0]
        if not (package := next(iter(self._by_name.get(name, ())), None)):
            return None
        policy = self.policies.get(self.target(package), apt.Policy())

        def has_fix(version: str) -> bool:
            if compare(version, package.version) <= 0:
                return False
            is_offered = version == policy.candidate and not finding.obstacle
            return is_offered or not lacks(version, finding.fixed)

        with suppress(ValueError):
            if name in self._prepared and has_fix(self._prepared[name]):
                return Automatic.AT_RESTART
            suites = [s for version, own in policy.offers.items() if has_fix(version) for s in own]
            if finding.obstacle is Obstacle.NOT_OFFERED:  # apt's daily refresh will bring it
                vendors = set(chain(*policy.offers.values())) - self._own
                security = [suite for suite in self._own if suite.is_security]
                suites = list(vendors) if self._is_vendors(package) else security
            if suites and self._updater.covers(package, suites):
                return Automatic.SCHEDULED
        return None

    def remedy(self, package: Package, obstacle: Obstacle | None) -> str:
        """The command that gets the upgrade past a hold, a pin, or apt's caution."""
        target = self.target(package)
        if not PACKAGE_NAME.fullmatch(target):
            return ""
        if obstacle is Obstacle.KEPT_BACK:
            return usual_command(removes=True)
        if obstacle is not Obstacle.HELD:
            return ""
        if package.held:
            return f"sudo apt-mark unhold {target} && {upgrade_only(target)}"
        offers = self.own_versions(package) or list(self.policies[target].offers)
        return upgrade_only(f"{target}={offers[0]}") if _VERSION.fullmatch(offers[0]) else ""

    def own_versions(self, package: Package, *, security: bool = False) -> list[str]:
        """Those in the distribution's own suites for this release, highest first."""
        policy = self.policies.get(self.target(package), apt.Policy())
        return policy.versions_in(lambda s: s in self._own and (s.is_security or not security))

    def obstacle(self, package: Package, fixed: str | None) -> Obstacle | None:
        """With no `fixed` version to look for, any upgrade is taken to have the fix."""

        def helps(version: str) -> bool:
            is_upgrade = compare(version, package.version) > 0
            return is_upgrade and not (fixed and lacks(version, fixed))

        policy = self.policies.get(self.target(package))
        if package.held:
            return Obstacle.HELD
        if policy is None:
            return None
        if policy.candidate in policy.offers and helps(policy.candidate):
            return Obstacle.KEPT_BACK if policy.is_kept_back else None
        if any(map(helps, policy.offers)):
            return Obstacle.HELD
        if not self.has_main_lists:
            return None
        return Obstacle.NOT_OFFERED if policy.offers else Obstacle.OBSOLETE

    def target(self, package: Package) -> str:
        is_foreign = package.architecture in self._foreign
        return f"{package.name}:{package.architecture}" if is_foreign else package.name

    def gaps(self) -> CoverageGaps:
        gaps = CoverageGaps(
            doubts=(Problem("dpkg-interrupted"),) * self._is_interrupted,
            notes=(Problem("covers-no-kernel"),)
            * (not (self.kernels.images or self.kernels.others)),
            failures=(self._apt_failure,) if self._apt_failure else (),
            updaters=(self._updater.state,),
        )
        if not self._lists_from:
            return gaps
        # Without that suite the lists may be as new as they can be, so an update is no cure.
        has_security = any(suite.is_security for suite in self._own)
        day = self._lists_from.date().isoformat()
        old = Problem("apt-lists-old" if has_security else "apt-lists-lack-security", day=day)
        return replace(gaps, lists_from=self._lists_from, if_lists_are_old=old)


def usual_command(*, removes: bool) -> str:
    return f"sudo apt update && sudo apt {'full-upgrade' if removes else 'upgrade'}"


def upgrade_only(names: str) -> str:
    # Without --mark-auto, apt would count each as installed by hand, and never remove it.
    return f"sudo apt update && sudo apt install --mark-auto --only-upgrade {names}"
