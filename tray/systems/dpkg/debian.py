"""Debian's stable releases, and the distributions that use their packages."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

from tray.base.files import joint_stamp
from tray.systems.dates import parse_day
from tray.systems.dpkg import support
from tray.systems.dpkg.common import Dpkg, distro_info, release_of
from tray.systems.dpkg.debian_inventory import DebianInventory
from tray.systems.dpkg.tracker_file import is_tracker_file, read_tracker_file
from tray.systems.dpkg.tracker_list import read_list
from tray.systems.dpkg.versions import Fix
from tray.systems.installation import Installation
from tray.systems.interface import DataFileStats, Entry, Release

_PER_RELEASE = "https://security-tracker.debian.org/tracker/debsecan/release/1"
_LISTS = "https://salsa.debian.org/security-tracker-team/security-tracker/-/raw/master/data"
_RELEASES = {  # the number, and the end of long-term support
    "stretch": ("9", "2022-06-30"),
    "buster": ("10", "2024-06-30"),
    "bullseye": ("11", "2026-08-31"),
    "bookworm": ("12", "2028-06-30"),
    "trixie": ("13", "2030-06-30"),
}
_REGULAR_SUPPORT_ENDS = {
    "stretch": "2020-07-06",
    "buster": "2022-09-10",
    "bullseye": "2024-08-14",
    "bookworm": "2026-06-10",
    "trixie": "2028-08-09",
}
_DEVUAN = {
    "ascii": "stretch",
    "beowulf": "buster",
    "chimaera": "bullseye",
    "daedalus": "bookworm",
    "excalibur": "trixie",
    "freia": "forky",
}


class Debian(Dpkg):
    preset = "debian-security"
    has_end_mark = False

    @property
    def urls(self) -> tuple[str, ...]:
        number = self._number()
        has_support_list = support.installed_files(self.installation.root, number)
        return (
            f"{_LISTS}/DSA/list",
            f"{_LISTS}/DLA/list",
            f"{_PER_RELEASE}/{quote(self.codename, safe='')}",
            *([] if has_support_list or not number.isdecimal() else [support.URL + number]),
        )

    def stamp(self) -> str:
        lists = support.installed_files(self.installation.root, self._number())
        return f"{super().stamp()} {joint_stamp(lists)}"

    def release(self) -> Release:
        row = distro_info(self.installation.root, "debian", self.codename)
        end = _RELEASES.get(self.codename, (None, None))[1]
        ends = row.get("eol-lts"), end, row.get("eol")
        return release_of(self.installation, "Debian", self._number(), *ends)

    def long_term_support_from(self) -> datetime | None:
        """From then on its advisories are DLAs."""
        row = distro_info(self.installation.root, "debian", self.codename)
        return parse_day(row.get("eol") or _REGULAR_SUPPORT_ENDS.get(self.codename, ""))

    def inventory(self) -> DebianInventory:
        return DebianInventory(self.installation, self.codename, self._number())

    def entries(
        self, path: Path, stats: DataFileStats, inventory: DebianInventory
    ) -> Iterator[Entry[Fix]]:
        if is_tracker_file(path):
            return read_tracker_file(path, self._number(), stats, inventory)
        if rules := support.downloaded_rules(path):
            stats.support, stats.entries, stats.kinds = rules, len(rules), {"support"}
            stats.date(stats.now)  # it changes rarely, so its age says nothing
            return iter(())
        return read_list(path, self.codename, stats, inventory.versions_of)

    def _number(self) -> str:
        if self.codename in _RELEASES:
            return _RELEASES[self.codename][0]
        row = distro_info(self.installation.root, "debian", self.codename)
        return row.get("version") or self.codename


def find_debian(installation: Installation) -> Debian | None:
    """Testing and unstable, which have no version, get no advisories."""
    fields = installation.os_release
    if not installation.version or "UBUNTU_CODENAME" in fields:
        return None
    codename = fields.get("DEBIAN_CODENAME") or fields.get("VERSION_CODENAME", "")
    if installation.id == "devuan":
        codename = _DEVUAN.get(codename, "")
    elif installation.id != "debian" and "DEBIAN_CODENAME" not in fields:
        is_descendant = "debian" in fields.get("ID_LIKE", "").split()
        if not is_descendant or not (
            codename in _RELEASES or distro_info(installation.root, "debian", codename)
        ):
            return None
    elif not codename:
        codename = next((c for c, (n, _) in _RELEASES.items() if n == installation.version), "")
    return Debian(installation, codename.lower()) if codename else None
