"""What Debian and Ubuntu share: dpkg, apt, and the way that releases are dated."""

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from tray.problem import Problem
from tray.stamps import stamp
from tray.systems.dates import modified, parse_day
from tray.systems.dpkg import database, versions
from tray.systems.installation import Installation, optional_text
from tray.systems.interface import DataFile, Release
from tray.systems.locks import is_locked

_TARGET = re.compile(r"[a-z0-9][a-z0-9+.-]+(?::[a-z0-9-]+)?")
_JOURNAL_ABANDONED_AFTER = 600  # seconds


@dataclass(frozen=True)
class Dpkg:
    installation: Installation
    codename: str

    drops_advisories = True

    def stamp(self) -> str:
        root = self.installation.root
        files = root / database.DATABASE / "status", *database.journal(root)
        return repr((self.installation.kernel, *map(stamp, files)))

    def is_busy(self) -> bool:
        root = self.installation.root
        if is_locked(root / database.DATABASE / "lock-frontend", root / database.DATABASE / "lock"):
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
        names = " ".join(filter(_TARGET.fullmatch, targets))
        return f"sudo apt update && sudo apt install --only-upgrade {names}" if names else None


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
