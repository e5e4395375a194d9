"""Finds which release of Debian or Ubuntu a system is built on, and when its support ends."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from glob import glob
from pathlib import Path

from tray.i18n.problem import Problem
from tray.model.plans import Cure, Step, StepPhase
from tray.systems.dpkg import APT
from tray.systems.dpkg.suites import LISTS
from tray.systems.fields import parse_day
from tray.systems.installation import Installation, optional_text
from tray.systems.interface import Release

DEBIAN, UBUNTU = "debian", "ubuntu"
TESTING, UNSTABLE = "testing", "unstable"
UNSTABLE_NAMES = (UNSTABLE, "sid")
# do-release-upgrade asks for the password itself, so the step is not run as root.
_RELEASE_UPGRADE = Cure(
    (Step(APT, StepPhase.SET_UP, ("do-release-upgrade",), False),), "do-release-upgrade"
)
_DEBIAN = {  # the number, the end of regular support, and the end of long-term support
    "stretch": ("9", "2020-07-06", "2022-06-30"),
    "buster": ("10", "2022-09-10", "2024-06-30"),
    "bullseye": ("11", "2024-08-14", "2026-08-31"),
    "bookworm": ("12", "2026-06-10", "2028-06-30"),
    "trixie": ("13", "2028-08-09", "2030-06-30"),
}
_UBUNTU = {  # the number, the end of standard support, and the end with Ubuntu Pro
    "bionic": ("18.04", "2023-05-31", "2028-04-26"),
    "focal": ("20.04", "2025-05-29", "2030-04-23"),
    "jammy": ("22.04", "2027-06-01", "2032-04-21"),
    "noble": ("24.04", "2029-05-31", "2034-04-25"),
    "oracular": ("24.10", "2025-07-10", None),
    "plucky": ("25.04", "2026-01-15", None),
    "questing": ("25.10", "2026-07-09", None),
    "resolute": ("26.04", "2031-05-29", "2036-04-23"),
    "stonking": ("26.10", "2027-07-15", None),
}
_DEVUAN = {
    "ascii": "stretch",
    "beowulf": "buster",
    "chimaera": "bullseye",
    "daedalus": "bookworm",
    "excalibur": "trixie",
    "freia": "forky",
}


@dataclass(frozen=True)
class BaseRelease:
    """The release of Debian or Ubuntu that a system is, or that a derivative such as Mint uses.

    `rolling` is set on Debian's testing and unstable, which both have testing's codename.
    """

    installation: Installation
    distribution: str
    codename: str
    rolling: str = ""

    @property
    def number(self) -> str:
        own = self.installation.version if self.installation.id == UBUNTU else ""
        listed = self._known[0] or self._distro_info().get("version", "").removesuffix(" LTS")
        return listed or own or self.codename

    def regular_end(self) -> datetime | None:
        return parse_day(self._distro_info().get("eol") or self._known[1])

    def release(self, *, extended: bool) -> Release:
        """Returns the Release, with its name and the day on which its support ends.

        With `extended`, Debian's long-term support or Ubuntu Pro counts as support.
        """
        if self.rolling:
            return Release(f"Debian {self.rolling}", APT, is_rolling=True)
        name, row = f"{self.distribution.title()} {self.number}", self._distro_info()
        if self.installation.id != self.distribution:
            name = f"{self.installation.name} ({name})"
        longer = (row.get("eol-lts"), row.get("eol-esm"), self._known[2]) if extended else ()
        days = map(parse_day, (self.installation.os_release.get("SUPPORT_END"), *longer))
        end = next(filter(None, days), None) or self.regular_end()
        doubt = None if end else Problem("release-unknown", system=name)
        upgrade = _RELEASE_UPGRADE if self.installation.id == UBUNTU else None
        return Release(name, APT, end, doubt, f"{self.distribution}-security", upgrade)

    @property
    def _known(self) -> tuple[str | None, ...]:
        table = _UBUNTU if self.distribution == UBUNTU else _DEBIAN
        return table.get(self.codename) or (None, None, None)

    def _distro_info(self) -> Mapping[str, str]:
        return _distro_info(self.installation.root, self.distribution, self.codename)


def base_release(installation: Installation) -> BaseRelease | None:
    """Returns the release of Debian or Ubuntu that the system is built on, or None.

    Ubuntu is tried first, since it also claims to be a descendant of Debian.
    """
    fields = installation.os_release
    own = fields.get("VERSION_CODENAME", "") if installation.id == UBUNTU else ""
    if re.fullmatch("[a-z]+", codename := fields.get("UBUNTU_CODENAME", own).lower()):
        return BaseRelease(installation, UBUNTU, codename)
    if installation.id == DEBIAN and (rolling := _rolling_release(installation)):
        return rolling
    codename = _debian_codename(installation).lower()
    return BaseRelease(installation, DEBIAN, codename) if codename else None


def _rolling_release(installation: Installation) -> BaseRelease | None:
    """Returns Debian's testing or unstable if the system runs one of them, or else None.

    Only apt's lists tell unstable from testing, and a machine that has both counts as testing. For
    some months before a release, both already have that release's version number.
    """
    codename = installation.os_release.get("VERSION_CODENAME", "").lower()
    if not re.fullmatch("[a-z]+", codename):
        return None
    lists = glob(f"{LISTS}/*_dists_*Release", root_dir=installation.root)
    suites = {name.rpartition("_dists_")[2].partition("_")[0] for name in lists}
    is_unstable = suites & {*UNSTABLE_NAMES} and suites.isdisjoint((TESTING, codename, "stable"))
    if installation.version and not (is_unstable and "oldstable" not in suites):
        return None
    return BaseRelease(installation, DEBIAN, codename, UNSTABLE if is_unstable else TESTING)


def is_in_long_term_support(root: Path, now: datetime) -> bool:
    """Whether the system's Debian release is past regular support, so its advisories are DLAs."""
    base = base_release(Installation.at(root))
    start = (
        base.regular_end() if base and base.distribution == DEBIAN and not base.rolling else None
    )
    return bool(start and start <= now)


def _debian_codename(installation: Installation) -> str:
    """Returns the codename of the Debian release that the system is built on, or an empty string.

    It is empty also for a derivative that has no version, and so follows no release.
    """
    fields = installation.os_release
    if not installation.version or "UBUNTU_CODENAME" in fields:
        return ""
    codename = fields.get("DEBIAN_CODENAME") or fields.get("VERSION_CODENAME", "")
    if installation.id == "devuan":
        return _DEVUAN.get(codename, "")
    if installation.id == DEBIAN or "DEBIAN_CODENAME" in fields:
        by_number = (name for name, row in _DEBIAN.items() if row[0] == installation.version)
        return codename or next(by_number, "")
    is_known = codename in _DEBIAN or _distro_info(installation.root, DEBIAN, codename)
    return codename if is_known and DEBIAN in fields.get("ID_LIKE", "").split() else ""


def _distro_info(root: Path, distribution: str, codename: str) -> Mapping[str, str]:
    """Returns the release's row in the distro-info-data package's table, if that is installed."""
    lines = optional_text(root, f"usr/share/distro-info/{distribution}.csv").splitlines()
    rows = (dict(zip(lines[0].split(","), line.split(","), strict=False)) for line in lines[1:])
    return next((row for row in rows if row.get("series") == codename), {})


def pro_services_off(root: Path) -> tuple[str, ...] | None:
    """Returns the Ubuntu Pro services that are off, or None if the machine is not attached."""
    try:
        status = json.loads(optional_text(root, "var/lib/ubuntu-advantage/status.json"))
        off = tuple(s["name"] for s in status.get("services") or () if s["status"] != "enabled")
        return off if status["attached"] is True else None
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
