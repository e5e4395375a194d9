"""dpkg and apt as a package manager: what is installed, and what apt would do about each."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from glob import escape, glob
from itertools import chain
from pathlib import Path

from tray.base.errors import UnreadableError
from tray.base.files import stamp
from tray.i18n.problem import Problem
from tray.model.findings import CoverageGaps, Obstacle
from tray.systems.dpkg import apt, database, support, versions
from tray.systems.dpkg.apt import apt_stamp
from tray.systems.dpkg.database import Kernels, Package
from tray.systems.dpkg.releases import BaseRelease, base_release, pro_services_off
from tray.systems.dpkg.suites import LISTS, lists_date, own_suites
from tray.systems.dpkg.versions import compare, lacks
from tray.systems.fields import modified
from tray.systems.installation import Installation, is_locked, optional_text

APT = "apt"
PACKAGE_NAME = re.compile(r"[a-z0-9][a-z0-9+.-]+(?::[a-z0-9-]+)?")
# Proxmox needs `full-upgrade`: a plain `upgrade` can leave it with packages that don't match.
PROXMOX = ("proxmox-ve", "pve-manager", "proxmox-backup-server", "proxmox-mailgateway")


class AptInventory:
    """`policies` is empty where there is no apt, or it has no lists."""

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
        self.packages = sorted(packages, key=lambda package: package.architecture in self._foreign)
        self.kernels = Kernels(packages)
        self.is_proxmox = any(package.name in PROXMOX for package in packages)
        self.policies: dict[str, apt.Policy] = {}
        self._apt_failure: Problem | None = None
        if apt.has_lists(root):
            self._ask_apt(root, [*native, *self._foreign])
        offers = {name: list(chain(*p.offers.values())) for name, p in self.policies.items()}
        codenames = base.codename, installation.os_release.get("VERSION_CODENAME", "")
        self._own = own_suites(set(chain(*offers.values())), codenames, offers.get("dpkg", ()))
        self._lists_from = lists_date(root, self._own)
        # With only a third party's list, or only the security suite's, all else would seem gone.
        offered = {name for name, suites in offers.items() if suites}
        self.has_main_lists = "dpkg" in offered or len(offered) > len(packages) / 2

    def _ask_apt(self, root: Path, architectures: Sequence[str]) -> None:
        versions = {self.target(package): package.version for package in self.packages}
        versions = {name: each for name, each in versions.items() if PACKAGE_NAME.fullmatch(name)}
        try:
            with apt.asking_apt(root, architectures) as ask:
                policies = apt.policies(ask, versions, removes=self.is_proxmox)
        except UnreadableError as error:
            self._apt_failure = error.problem
        else:
            self.policies = policies if any(each.offers for each in policies.values()) else {}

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


_JOURNAL_ABANDONED_AFTER = 600  # seconds


@dataclass(frozen=True)
class Apt:
    installation: Installation
    base: BaseRelease

    id = APT

    def stamp(self) -> str:
        root = self.installation.root
        files = root / database.DATABASE / "status", *database.journal(root)
        files += tuple(support.installed_files(root, self.base.number))
        settings = apt_stamp(root), pro_services_off(root)
        return repr((self.installation.kernel, *map(stamp, files), settings))

    def is_busy(self) -> bool:
        root = self.installation.root
        folder = root / database.DATABASE
        if is_locked(folder / "lock-frontend", folder / "lock", root / LISTS / "lock"):
            return True
        # A lock taken in another container can't be seen, but the journal can. One that has
        # stopped growing was left by a crash, and waiting for it would never end.
        written = next(map(modified, reversed(database.journal(root))), None)
        return bool(written and time.time() - written.timestamp() < _JOURNAL_ABANDONED_AFTER)

    def compare(self, one: str, other: str) -> int:
        return versions.compare(one, other)

    def upgrade_command(self, targets: Sequence[str], *, only: bool) -> str | None:
        if not (names := " ".join(filter(PACKAGE_NAME.fullmatch, targets))):
            return None
        if only:
            # Without --mark-auto, apt would count each as installed by hand, and never remove it.
            return f"sudo apt update && sudo apt install --mark-auto --only-upgrade {names}"
        status = optional_text(self.installation.root, f"{database.DATABASE}/status")
        is_proxmox = any(f"Package: {name}\nStatus: install" in status for name in PROXMOX)
        return usual_command(removes=is_proxmox)

    def files_of(self, package: str) -> Iterator[str]:
        root, info = self.installation.root, f"{database.DATABASE}/info/{escape(package)}"
        for name in (*glob(f"{info}.list", root_dir=root), *glob(f"{info}:*.list", root_dir=root)):
            yield from optional_text(root, name).splitlines()

    def inventory(self) -> AptInventory:
        return AptInventory(self.base)


def find_apt(installation: Installation) -> Apt | None:
    base = base_release(installation)
    return Apt(installation, base) if base else None


def apt_of(managers: Iterable[object], distribution: str) -> Apt | None:
    found = (each for each in managers if isinstance(each, Apt))
    return next((each for each in found if each.base.distribution == distribution), None)
