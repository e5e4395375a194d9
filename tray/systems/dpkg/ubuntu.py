"""Ubuntu, and the distributions that use its packages."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from tray.systems.dpkg.common import Dpkg, distro_info, release_of
from tray.systems.dpkg.inventories import BinaryInventory
from tray.systems.dpkg.oval import read_oval
from tray.systems.installation import Installation, optional_text
from tray.systems.interface import Entry, Fix, Inventory, Release, Survey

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

    def has_pro(self) -> bool:
        text = optional_text(self.installation.root, "var/lib/ubuntu-advantage/status.json")
        try:
            return json.loads(text)["attached"] is True
        except (ValueError, LookupError, TypeError):
            return False

    def stamp(self) -> str:
        return f"{super().stamp()} {self.has_pro()}"

    def release(self) -> Release:
        row = distro_info(self.installation.root, "ubuntu", self.codename)
        own = self.installation.version if self.installation.id == "ubuntu" else ""
        unlisted = row.get("version", "").removesuffix(" LTS") or own or self.codename
        number, end, pro_end = _RELEASES.get(self.codename, (unlisted, None, None))
        extended = (row.get("eol-esm"), pro_end) if self.has_pro() else ()
        return release_of(self.installation, "Ubuntu", number, *extended, row.get("eol"), end)

    def inventory(self) -> Inventory[Fix]:
        return BinaryInventory(self.installation, has_pro=self.has_pro())

    def entries(self, path: Path, survey: Survey) -> Iterator[Entry[Fix]]:
        return read_oval(path, self.codename, survey)


def find_ubuntu(installation: Installation) -> Ubuntu | None:
    fields = installation.os_release
    own = fields.get("VERSION_CODENAME", "") if installation.id == "ubuntu" else ""
    codename = fields.get("UBUNTU_CODENAME", own).lower()
    return Ubuntu(installation, codename) if re.fullmatch("[a-z]+", codename) else None
