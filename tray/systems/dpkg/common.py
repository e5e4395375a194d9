"""What Debian and Ubuntu share: dpkg, apt, and the way that releases are dated."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from glob import escape, glob
from pathlib import Path

from tray.base.files import stamp
from tray.i18n.problem import Problem
from tray.systems.dates import modified, parse_day
from tray.systems.dpkg import database, versions
from tray.systems.dpkg.apt import apt_stamp
from tray.systems.dpkg.inventory import PACKAGE_NAME, PROXMOX, upgrade_command
from tray.systems.dpkg.suites import LISTS
from tray.systems.installation import Installation, optional_text
from tray.systems.interface import DataFile, Release
from tray.systems.programs import is_locked

_JOURNAL_ABANDONED_AFTER = 600  # seconds


@dataclass(frozen=True)
class Dpkg:
    installation: Installation
    codename: str

    drops_advisories = True

    def stamp(self) -> str:
        root = self.installation.root
        files = root / database.DATABASE / "status", *database.journal(root)
        return repr((self.installation.kernel, *map(stamp, files), apt_stamp(root)))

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

    def local_files(self) -> list[DataFile]:
        return []

    def fingerprint(self) -> str:
        return ""

    def fix_command(self, targets: Sequence[str]) -> str | None:
        names = " ".join(filter(PACKAGE_NAME.fullmatch, targets))
        # Without --mark-auto, apt would count each as installed by hand, and never autoremove it.
        command = "sudo apt update && sudo apt install --mark-auto --only-upgrade"
        return f"{command} {names}" if names else None

    def files_of(self, package: str) -> Iterator[str]:
        root, info = self.installation.root, f"{database.DATABASE}/info/{escape(package)}"
        for name in (*glob(f"{info}.list", root_dir=root), *glob(f"{info}:*.list", root_dir=root)):
            yield from optional_text(root, name).splitlines()

    def usual_command(self) -> str:
        status = optional_text(self.installation.root, f"{database.DATABASE}/status")
        return upgrade_command(
            removes=any(f"Package: {n}\nStatus: install" in status for n in PROXMOX)
        )


def distro_info(root: Path, distribution: str, codename: str) -> Mapping[str, str]:
    """The release's row in the table of the distro-info-data package, if that is installed."""
    lines = optional_text(root, f"usr/share/distro-info/{distribution}.csv").splitlines()
    rows = (dict(zip(lines[0].split(","), line.split(","), strict=False)) for line in lines[1:])
    return next((row for row in rows if row.get("series") == codename), {})


def release_of(installation: Installation, base: str, number: str, *ends: str | None) -> Release:
    """A descendant is named with its `base`. The first of the `ends` that is a date counts."""
    name = f"{base} {number}"
    if installation.id != base.lower():
        name = f"{installation.name} ({name})"
    days = map(parse_day, (installation.os_release.get("SUPPORT_END"), *ends))
    end: datetime | None = next(filter(None, days), None)
    return Release(name, end, None if end else Problem("release-unknown", system=name))
