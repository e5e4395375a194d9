"""The rpm distributions that publish `updateinfo`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tray.problem import Problem
from tray.stamps import stamp
from tray.systems.dates import parse_day
from tray.systems.installation import Installation
from tray.systems.interface import DataFile, Entry, Fix, Inventory, Release, Survey
from tray.systems.locks import is_locked
from tray.systems.rpm import database, versions
from tray.systems.rpm.caches import cached_files
from tray.systems.rpm.holds import HOLD_FILES
from tray.systems.rpm.inventory import RpmInventory
from tray.systems.rpm.updateinfo import read_updateinfo

_TARGET = re.compile(r"\w[\w+.-]*", re.ASCII)


class _Family(NamedTuple):
    """Releases numbered below `oldest` ended long ago. `ends` is for those that don't say."""

    upgrade: str
    oldest: int
    ends: dict[str, str]


_DNF = "sudo dnf upgrade --refresh"
_RED_HAT = _Family(_DNF, 8, {"8": "2029-05-31", "9": "2032-05-31", "10": "2035-05-31"})
_FAMILIES = {
    "fedora": _Family(_DNF, 37, {}),
    "rhel": _RED_HAT,
    "almalinux": _RED_HAT,
    "rocky": _RED_HAT,
    "opensuse-leap": _Family(
        "sudo zypper refresh && sudo zypper update",
        15,
        {"15.4": "2023-12-07", "15.5": "2024-12-31", "15.6": "2026-04-30", "16.0": "2027-10-31"},
    ),
}


@dataclass(frozen=True)
class Rpm:
    installation: Installation
    family: _Family

    urls = ()
    preset = None
    has_end_mark = True
    drops_advisories = True

    def release(self) -> Release:
        name, version = self.installation.name, self.installation.version
        major, ends = version.partition(".")[0], self.family.ends
        stated = self.installation.os_release.get("SUPPORT_END")
        if end := parse_day(stated) or parse_day(ends.get(version) or ends.get(major)):
            return Release(name, end)
        if major.isdecimal() and int(major) < self.family.oldest:
            return Release(name, doubt=Problem("release-ended", system=name))
        return Release(name, doubt=Problem("release-unknown", system=name))

    def stamp(self) -> str:
        root = self.installation.root
        holds = [stamp(root / name) for name in HOLD_FILES]
        return repr((self.installation.kernel, database.database_stamp(root), holds))

    def is_busy(self) -> bool:
        root = self.installation.root
        return is_locked(root / "var/lib/rpm/.rpm.lock", root / "usr/lib/sysimage/rpm/.rpm.lock")

    def compare(self, one: str, other: str) -> int:
        return versions.compare(one, other)

    def local_files(self) -> list[DataFile]:
        return cached_files(self.installation.root)

    def fingerprint(self) -> str:
        return ""

    def fix_command(self, targets: Sequence[str]) -> str | None:
        names = " ".join(filter(_TARGET.fullmatch, targets))
        return f"{self.family.upgrade} {names}" if names else None

    def inventory(self) -> Inventory[Fix]:
        return RpmInventory(self.installation)

    def entries(self, path: Path, survey: Survey) -> Iterator[Entry[Fix]]:
        return read_updateinfo(path, survey)


def find_rpm(installation: Installation) -> Rpm | None:
    family = _FAMILIES.get(installation.id)
    return Rpm(installation, family) if family else None
