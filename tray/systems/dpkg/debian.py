"""Debian's stable releases, and the distributions that use their packages."""

from collections.abc import Iterator
from pathlib import Path

from tray.systems.dpkg.common import Dpkg, distro_info, release_of
from tray.systems.dpkg.inventories import SourceInventory
from tray.systems.dpkg.tracker_list import read_list
from tray.systems.installation import Installation
from tray.systems.interface import Entry, Fix, Inventory, Release, Survey

_TRACKER = "https://salsa.debian.org/security-tracker-team/security-tracker/-/raw/master/data"
_RELEASES = {  # the number, and the end of long-term support
    "stretch": ("9", "2022-06-30"),
    "buster": ("10", "2024-06-30"),
    "bullseye": ("11", "2026-08-31"),
    "bookworm": ("12", "2028-06-30"),
    "trixie": ("13", "2030-06-30"),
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
    urls = (f"{_TRACKER}/DSA/list", f"{_TRACKER}/DLA/list")
    preset = "debian-security"
    has_end_mark = False

    def release(self) -> Release:
        row = distro_info(self.installation.root, "debian", self.codename)
        number, end = _RELEASES.get(self.codename, (row.get("version") or self.codename, None))
        return release_of(
            self.installation, "Debian", number, row.get("eol-lts"), end, row.get("eol")
        )

    def inventory(self) -> Inventory[Fix]:
        return SourceInventory(self.installation)

    def entries(self, path: Path, survey: Survey) -> Iterator[Entry[Fix]]:
        return read_list(path, self.codename, survey)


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
