"""rpm as a package manager, with dnf, zypper, rpm-ostree or transactional-update in front."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from tray.base.files import stamp
from tray.model.plans import Step, StepPhase
from tray.systems.becoming_root import cure
from tray.systems.installation import Installation, lock_holders, optional_text, was_just_written
from tray.systems.interface import DataFile, PackageManager
from tray.systems.rpm import RPM, database, fixes
from tray.systems.rpm.automatic import automatic_stamp
from tray.systems.rpm.caches import cached_files, caches_stamp
from tray.systems.rpm.families import DistributionFamily, major_release, step
from tray.systems.rpm.holds import Holds, holds_stamp
from tray.systems.rpm.installed import PACKAGE_NAME, STAGED, InstalledRpms
from tray.systems.rpm.settings import settings_of

_LOCKS = ("var/lib/rpm/.rpm.lock", "usr/lib/sysimage/rpm/.rpm.lock")
_PID_FILES = ("var/lib/dnf/rpmdb_lock.pid", "run/zypp.pid")
_READ_ONLY_ROOT = re.compile(r"(?m)^[^#\s]+\s+/\s+\S+\s+(?:\S+,)?ro\b")


@dataclass(frozen=True)
class Rpm(PackageManager[InstalledRpms]):
    installation: Installation
    family: DistributionFamily

    id = RPM
    has_shared_files = True

    def stamp(self) -> str:
        root = self.installation.root
        settings = settings_of(root).stamp, holds_stamp(root), stamp(root / STAGED)
        updates = automatic_stamp(root), caches_stamp(root)
        return repr((self.installation.kernel, database.database_stamp(root), settings, updates))

    def is_busy(self) -> bool:
        """Whether rpm holds its lock, and has just written to its database.

        rpm takes the lock only for the transaction itself, after dnf has asked for confirmation.
        """
        root = self.installation.root
        is_locked, folder = (
            lock_holders(*(root / name for name in _LOCKS)),
            database.database_file(root).parent,
        )
        return bool(is_locked) and was_just_written(*folder.glob("*"), seconds=600)

    def lock_holders(self) -> list[int]:
        """Returns the processes that hold rpm's lock, or that of dnf 4 or zypper.

        dnf 4 and zypper name their process in a file. A crash may leave that behind, so the process
        must still be a package manager.
        """
        root = self.installation.root
        named = (optional_text(root, name).strip() for name in _PID_FILES)
        running = [int(pid) for pid in named if pid.isdecimal() and _is_package_manager(pid)]
        return sorted({*running, *lock_holders(*(root / name for name in _LOCKS))})

    def compare(self, one: str, other: str) -> int:
        return fixes.compare(one, other)

    def upgrade_steps(self, targets: Sequence[str], *, only: bool) -> list[Step]:
        if not (names := list(filter(PACKAGE_NAME.fullmatch, targets))):
            return []
        if self.is_atomic:
            return [step(StepPhase.UPGRADE, "rpm-ostree upgrade")]
        if self._is_transactional:
            return [step(StepPhase.UPGRADE, "transactional-update up")]
        return self.family.upgrade_steps(*names if only else ())

    def files_of(self, package: str) -> list[str]:
        is_valid = PACKAGE_NAME.fullmatch(package)
        return database.files_of(self.installation.root, package) if is_valid else []

    def read(self, now: datetime) -> InstalledRpms:
        root = self.installation.root
        holds = None if self.is_atomic else Holds(root, settings_of(root))
        own = [file for file in self.errata_files() if file.required_for_clear]
        return InstalledRpms(self.installation, holds, self.family, own)

    def owned(self, paths: Collection[str]) -> set[str]:
        return {path for path in paths if database.is_owned(self.installation.root, path)}

    def errata_files(self) -> list[DataFile]:
        root, name = self.installation.root, re.escape(self.installation.id)
        # A relative names its repositories after itself.
        own = *self.family.own, rf"(?:{name}.*[-_])?updates?", rf"{name}(?:linux)?"
        command = "rpm-ostree refresh-md" if self.is_atomic else self.family.refresh
        refresh = cure(root, step(StepPhase.REFRESH, command))
        return cached_files(root, settings_of(root), major_release(self.installation), own, refresh)

    @property
    def is_atomic(self) -> bool:
        return os.path.exists(self.installation.root / "run/ostree-booted")

    @property
    def _is_transactional(self) -> bool:
        """Whether the root is read-only, and is upgraded with transactional-update.

        The program alone proves nothing, since it can be installed on any system.
        """
        root = self.installation.root
        is_read_only = _READ_ONLY_ROOT.search(optional_text(root, "etc/fstab"))
        return bool(is_read_only) and os.path.exists(root / "usr/sbin/transactional-update")


def _is_package_manager(pid: str) -> bool:
    name = optional_text(Path("/proc", pid), "comm")
    return name.startswith(("dnf", "yum", "zypper", "y2", "packagekitd", "myrlyn"))
