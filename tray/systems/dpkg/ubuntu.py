"""Ubuntu, and the distributions that use its packages."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from tray.systems.dpkg.common import Dpkg, distro_info, release_of
from tray.systems.dpkg.oval import read_oval
from tray.systems.dpkg.ubuntu_inventory import UbuntuInventory
from tray.systems.dpkg.versions import Fix
from tray.systems.installation import Installation, optional_text
from tray.systems.interface import DataFileStats, Entry, Release

_RELEASES = {  # the number, the end of standard support, and the end with Ubuntu Pro
    "bionic": ("18.04", "2023-05-31", "2028-04-26"),
    "focal": ("20.04", "2025-05-29", "2030-04-23"),
    "jammy": ("22.04", "2027-06-01", "2032-04-21"),
    "noble": ("24.04", "2029-05-31", "2034-04-25"),
    "oracular": ("24.10", "2025-07-10", None),
    "plucky": ("25.04", "2026-01-15", None),
    "questing": ("25.10", "2026-07-09", None),
    "resolute": ("26.04", "2031-05-29", "2036-04-23"),
}


class Ubuntu(Dpkg):
    preset = "ubuntu-security"
    has_end_mark = True

    @property
    def urls(self) -> tuple[str, ...]:
        name = f"com.ubuntu.{self.codename}.usn.oval.xml.bz2"
        return (f"https://security-metadata.canonical.com/oval/{name}",)

    def pro_services_off(self) -> tuple[str, ...] | None:
        """None if the machine is not attached to Ubuntu Pro."""
        text = optional_text(self.installation.root, "var/lib/ubuntu-advantage/status.json")
        try:
            status = json.loads(text)
            services = status.get("services") or ()
            off = tuple(each["name"] for each in services if each["status"] != "enabled")
            return off if status["attached"] is True else None
        except (ValueError, LookupError, TypeError, AttributeError):
            return None

    def stamp(self) -> str:
        return f"{super().stamp()} {self.pro_services_off()}"

    def release(self) -> Release:
        row = distro_info(self.installation.root, "ubuntu", self.codename)
        _number, end, pro_end = _RELEASES.get(self.codename, (None, None, None))
        off = self.pro_services_off()
        extended = () if off is None or "esm-infra" in off else (row.get("eol-esm"), pro_end)
        return release_of(
            self.installation, "Ubuntu", self._number(), *extended, row.get("eol"), end
        )

    def inventory(self) -> UbuntuInventory:
        return UbuntuInventory(self.installation, self.codename, self.pro_services_off())

    def entries(
        self, path: Path, stats: DataFileStats, inventory: UbuntuInventory
    ) -> Iterator[Entry[Fix]]:
        return read_oval(path, self.codename, self._number(), stats)

    def _number(self) -> str:
        if self.codename in _RELEASES:
            return _RELEASES[self.codename][0]
        row = distro_info(self.installation.root, "ubuntu", self.codename)
        own = self.installation.version if self.installation.id == "ubuntu" else ""
        return row.get("version", "").removesuffix(" LTS") or own or self.codename


def find_ubuntu(installation: Installation) -> Ubuntu | None:
    fields = installation.os_release
    own = fields.get("VERSION_CODENAME", "") if installation.id == "ubuntu" else ""
    codename = fields.get("UBUNTU_CODENAME", own).lower()
    return Ubuntu(installation, codename) if re.fullmatch("[a-z]+", codename) else None
