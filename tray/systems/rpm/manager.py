"""rpm as a package manager, with dnf, zypper, rpm-ostree or transactional-update in front."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from tray.base.files import stamp
from tray.systems.installation import Installation, is_locked, optional_text
from tray.systems.rpm import database, fixes
from tray.systems.rpm.automatic import automatic_stamp
from tray.systems.rpm.caches import caches_stamp
from tray.systems.rpm.families import Family, family_of
from tray.systems.rpm.holds import Holds, holds_stamp
from tray.systems.rpm.inventory import PACKAGE_NAME, RPM, STAGED, RpmInventory
from tray.systems.rpm.settings import settings_of

_READ_ONLY_ROOT = re.compile(r"(?m)^[^#\s]+\s+/\s+\S+\s+(?:\S+,)?ro\b")


@dataclass(frozen=True)
class Rpm:
    installation: Installation
    family: Family

    id = RPM

    def stamp(self) -> str:
        root = self.installation.root
        settings = settings_of(root).stamp, holds_stamp(root), stamp(root / STAGED)
        updates = automatic_stamp(root), caches_stamp(root)
        return repr((self.installation.kernel, database.database_stamp(root), settings, updates))

    def is_busy(self) -> bool:
        root = self.installation.root
        return is_locked(root / "var/lib/rpm/.rpm.lock", root / "usr/lib/sysimage/rpm/.rpm.lock")

    def compare(self, one: str, other: str) -> int:
        return fixes.compare(one, other)

    def upgrade_command(self, targets: Sequence[str], *, only: bool) -> str | None:
        if not (names := " ".join(filter(PACKAGE_NAME.fullmatch, targets))):
            return None
        if self.is_atomic:
            return "rpm-ostree upgrade"
        if self._is_transactional:
            return "sudo transactional-update up"
        return f"{self.family.upgrade} {names}" if only else self.family.upgrade

    def files_of(self, package: str) -> list[str]:
        is_valid = PACKAGE_NAME.fullmatch(package)
        return database.files_of(self.installation.root, package) if is_valid else []

    def inventory(self) -> RpmInventory:
        root = self.installation.root
        holds = None if self.is_atomic else Holds(root, settings_of(root))
        return RpmInventory(self.installation, holds, self.family)

    @property
    def is_atomic(self) -> bool:
        return os.path.exists(self.installation.root / "run/ostree-booted")

    @property
    def _is_transactional(self) -> bool:
        """The program alone proves nothing, since it can be installed on any system."""
        root = self.installation.root
        is_read_only = _READ_ONLY_ROOT.search(optional_text(root, "etc/fstab"))
        return bool(is_read_only) and os.path.exists(root / "usr/sbin/transactional-update")


def find_rpm(installation: Installation) -> Rpm | None:
    family = family_of(installation)
    return Rpm(installation, family) if family else None
