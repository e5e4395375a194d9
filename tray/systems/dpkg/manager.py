"""dpkg and apt as a package manager."""

import os
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from glob import escape, glob

from tray.base.files import stamp
from tray.systems.dpkg import database, support, versions
from tray.systems.dpkg.apt import apt_stamp
from tray.systems.dpkg.installed import (
    PACKAGE_NAME,
    PROXMOX,
    InstalledDebs,
    upgrade_only,
    usual_command,
)
from tray.systems.dpkg.releases import APT, BaseRelease, base_release, pro_services_off
from tray.systems.dpkg.suites import LISTS
from tray.systems.dpkg.unattended import unattended_stamp
from tray.systems.fields import modified
from tray.systems.installation import Installation, is_locked, optional_text
from tray.systems.interface import PackageManager

_JOURNAL_ABANDONED_AFTER = 600  # seconds


@dataclass(frozen=True)
class Apt(PackageManager[InstalledDebs]):
    installation: Installation
    base: BaseRelease

    id = APT
    has_shared_files = True

    def stamp(self) -> str:
        root = self.installation.root
        files = root / database.DATABASE / "status", *database.journal(root)
        files += tuple(support.installed_files(root, self.base.number))
        settings = apt_stamp(root), pro_services_off(root), unattended_stamp(root)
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
            return upgrade_only(names)
        status = optional_text(self.installation.root, f"{database.DATABASE}/status")
        is_proxmox = any(f"Package: {name}\nStatus: install" in status for name in PROXMOX)
        return usual_command(removes=is_proxmox)

    def files_of(self, package: str) -> list[str]:
        root, info = self.installation.root, f"{database.DATABASE}/info/{escape(package)}"
        lists = *glob(f"{info}.list", root_dir=root), *glob(f"{info}:*.list", root_dir=root)
        return database.files_in(root, lists)

    def owned(self, paths: Collection[str]) -> set[str]:
        """A package is usually named after its program, so those lists are read first."""
        root, left = self.installation.root, set(paths)
        lists, likely = database.file_lists(root), {os.path.basename(path)[:4] for path in paths}
        for package in sorted(lists, key=lambda name: name[:4] not in likely):
            if not left:
                break
            files = set(database.files_in(root, lists[package]))
            left = {path for path in left if files.isdisjoint((path, path.removeprefix("/usr")))}
        return set(paths) - left

    def read(self) -> InstalledDebs:
        return InstalledDebs(self.base)


def find_apt(installation: Installation) -> Apt | None:
    base = base_release(installation)
    return Apt(installation, base) if base else None


def apt_of(managers: Iterable[object], distribution: str) -> Apt | None:
    found = (each for each in managers if isinstance(each, Apt))
    return next((each for each in found if each.base.distribution == distribution), None)
