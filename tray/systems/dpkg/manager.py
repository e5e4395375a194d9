"""Implements the PackageManager interface for dpkg and apt."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from glob import escape, glob
from typing import TYPE_CHECKING

from tray.base.files import stamp
from tray.model.plans import Step
from tray.systems.dpkg import APT, database, support, versions
from tray.systems.dpkg.apt import apt_stamp
from tray.systems.dpkg.database import PACKAGE_NAME, PROXMOX
from tray.systems.dpkg.history import HISTORY
from tray.systems.dpkg.mint import mint_stamp
from tray.systems.dpkg.releases import BaseRelease, pro_services_off
from tray.systems.dpkg.steps import upgrade_all, upgrade_only
from tray.systems.dpkg.suites import LISTS
from tray.systems.dpkg.unattended import unattended_stamp
from tray.systems.installation import (
    Installation,
    is_this_machine,
    lock_holders,
    optional_text,
    was_just_written,
)
from tray.systems.interface import PackageManager

if TYPE_CHECKING:
    from tray.systems.dpkg.installed import InstalledDebs

_JOURNAL_ABANDONED_AFTER = 600  # seconds


@dataclass(frozen=True)
class Apt(PackageManager["InstalledDebs"]):
    installation: Installation
    base: BaseRelease

    id = APT
    has_shared_files = True

    def stamp(self) -> str:
        root = self.installation.root
        files = root / database.DATABASE / "status", *database.journal(root)
        files += (root / HISTORY,)
        files += tuple(support.installed_files(root, self.base.number))
        settings = apt_stamp(root), pro_services_off(root), unattended_stamp(root), mint_stamp(root)
        return repr((self.installation.kernel, *map(stamp, files), settings))

    def is_busy(self) -> bool:
        """Returns whether dpkg or apt is changing its files right now.

        Under another root, a lock that was taken in a container can't be seen, so a recently
        written journal is enough. A journal that has stopped growing was left by a crash, or dpkg
        is waiting for the user's answer.
        """
        root = self.installation.root
        if was_just_written(*database.journal(root), seconds=_JOURNAL_ABANDONED_AFTER):
            return bool(self.lock_holders()) or not is_this_machine(root)
        written = root / database.DATABASE / "status", root / LISTS, root / LISTS / "partial"
        return was_just_written(*written) and bool(self.lock_holders())

    def lock_holders(self) -> list[int]:
        root, folder = self.installation.root, self.installation.root / database.DATABASE
        return lock_holders(folder / "lock-frontend", folder / "lock", root / LISTS / "lock")

    def compare(self, one: str, other: str) -> int:
        return versions.compare(one, other)

    def upgrade_steps(self, targets: Sequence[str], *, only: bool) -> list[Step]:
        if not (names := list(filter(PACKAGE_NAME.fullmatch, targets))):
            return []
        if only:
            return upgrade_only(names)
        status = optional_text(self.installation.root, f"{database.DATABASE}/status")
        is_proxmox = any(f"Package: {name}\nStatus: install" in status for name in PROXMOX)
        return upgrade_all(removes=is_proxmox)

    def files_of(self, package: str) -> list[str]:
        root, info = self.installation.root, f"{database.DATABASE}/info/{escape(package)}"
        lists = *glob(f"{info}.list", root_dir=root), *glob(f"{info}:*.list", root_dir=root)
        return database.files_in(root, lists)

    def owned(self, paths: Collection[str]) -> set[str]:
        """Returns those of the paths that belong to an installed deb.

        A package is usually named after its program, so the file lists of packages with a similar
        name are read first.
        """
        root, left = self.installation.root, set(paths)
        lists, likely = database.file_lists(root), {os.path.basename(path)[:4] for path in paths}
        for package in sorted(lists, key=lambda name: name[:4] not in likely):
            if not left:
                break
            files = set(database.files_in(root, lists[package]))
            left = {path for path in left if files.isdisjoint((path, path.removeprefix("/usr")))}
        return set(paths) - left

    def read(self, now: datetime) -> "InstalledDebs":
        from tray.systems.dpkg.installed import InstalledDebs

        return InstalledDebs(self.base)
