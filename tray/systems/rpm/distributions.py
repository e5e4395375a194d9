"""The rpm distributions that publish `updateinfo`."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tray.base.files import stamp
from tray.i18n.problem import Problem
from tray.systems.dates import parse_day
from tray.systems.installation import Installation, optional_text
from tray.systems.interface import DataFile, DataFileStats, Entry, Release
from tray.systems.programs import is_locked
from tray.systems.rpm import database, versions
from tray.systems.rpm.caches import cached_files
from tray.systems.rpm.database import RpmPackage
from tray.systems.rpm.fixes import RpmFix
from tray.systems.rpm.holds import Holds, holds_stamp
from tray.systems.rpm.inventory import PACKAGE_NAME, STAGED, Part, RpmInventory, RpmPolicy
from tray.systems.rpm.settings import settings_of
from tray.systems.rpm.updateinfo import read_updateinfo

_READ_ONLY_ROOT = re.compile(r"(?m)^[^#\s]+\s+/\s+\S+\s+(?:\S+,)?ro\b")


class _Family(NamedTuple):
    """Releases numbered below `oldest` ended long ago. `ends` is for those that don't say.

    `own` has patterns for the repositories with the distribution's errata, the likeliest first.
    `repair` removes the older of two builds of a package.
    """

    refresh: str
    upgrade: str
    repair: str
    own: tuple[str, ...]
    oldest: int
    ends: dict[str, str]
    parts: tuple[Part, ...] = ()
    lists_only_latest: bool = False


def _is_of_baseos(package: RpmPackage) -> bool:
    return not package.stream


def _is_of_appstream(package: RpmPackage) -> bool:
    """rpm does not record the repository, but every module and every desktop is from there."""
    return bool(package.stream) or package.name == "libX11"


def _is_of_sle(package: RpmPackage) -> bool:
    return bool(re.search(r"-15\d{4}\.", package.version))


_ANYWHERE = r"(?:.*[-_])?(?:{})(?:[-_].*)?".format
_SLE_UPDATES = r".*(?:sle-update|update-sle)"
_FEDORA = _Family(
    "sudo dnf makecache",
    "sudo dnf upgrade --refresh",
    "sudo dnf remove --duplicates",
    ("updates",),
    37,
    {},
    lists_only_latest=True,
)
_RED_HAT = _FEDORA._replace(
    own=(_ANYWHERE("baseos|appstream"),),
    oldest=8,
    ends={"8": "2029-05-31", "9": "2032-05-31", "10": "2035-05-31"},
    parts=(
        Part("BaseOS", _ANYWHERE("baseos"), _is_of_baseos),
        Part("AppStream", _ANYWHERE("appstream"), _is_of_appstream),
    ),
    lists_only_latest=False,
)
_SUSE = _Family(
    "sudo zypper refresh",
    "sudo zypper refresh && sudo zypper update",
    "sudo zypper install --force {names}",
    (_SLE_UPDATES, r"(?:.*:)?(?:repo-)?update(?:-oss)?", r"(?:.*:)?repo-oss"),
    15,
    {
        "15.4": "2023-12-07",
        "15.5": "2024-12-31",
        "15.6": "2026-04-30",
        "16.0": "2027-10-31",
        "16.1": "2028-10-31",
    },
    (Part("SLE updates", _SLE_UPDATES, _is_of_sle),),
)
_FAMILIES = {"fedora": _FEDORA, "rhel": _RED_HAT, "almalinux": _RED_HAT, "rocky": _RED_HAT}
_FAMILIES["opensuse-leap"] = _SUSE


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
        major, ends = _major(self.installation), self.family.ends
        stated = self.installation.os_release.get("SUPPORT_END")
        if end := parse_day(stated) or parse_day(ends.get(version) or ends.get(major)):
            return Release(name, end)
        if major.isdecimal() and int(major) < self.family.oldest:
            return Release(name, doubt=Problem("release-ended", system=name))
        return Release(name, doubt=Problem("release-unknown", system=name))

    def stamp(self) -> str:
        root = self.installation.root
        settings = settings_of(root).stamp, holds_stamp(root), stamp(root / STAGED)
        return repr((self.installation.kernel, database.database_stamp(root), settings))

    def is_busy(self) -> bool:
        root = self.installation.root
        return is_locked(root / "var/lib/rpm/.rpm.lock", root / "usr/lib/sysimage/rpm/.rpm.lock")

    def compare(self, one: str, other: str) -> int:
        return versions.compare(one, other)

    def local_files(self) -> list[DataFile]:
        root = self.installation.root
        refresh = "rpm-ostree refresh-md" if self._is_atomic else self.family.refresh
        return cached_files(root, settings_of(root), _major(self.installation), self._own, refresh)

    def fingerprint(self) -> str:
        return ""

    def fix_command(self, targets: Sequence[str]) -> str | None:
        if not (names := " ".join(filter(PACKAGE_NAME.fullmatch, targets))):
            return None
        if self._is_atomic or self._is_transactional:
            return self.usual_command()
        return f"{self.family.upgrade} {names}"

    def files_of(self, package: str) -> list[str]:
        return (
            database.files_of(self.installation.root, package)
            if PACKAGE_NAME.fullmatch(package)
            else []
        )

    def usual_command(self) -> str:
        if self._is_transactional:
            return "sudo transactional-update up"
        return "rpm-ostree upgrade" if self._is_atomic else self.family.upgrade

    def inventory(self) -> RpmInventory:
        root = self.installation.root
        settings = settings_of(root)
        holds = None if self._is_atomic else Holds(root, settings)
        has_dnf5 = os.path.exists(root / "usr/bin/dnf5")  # which can't remove duplicates
        policy = RpmPolicy(
            settings,
            holds,
            self.local_files(),
            self.family.parts,
            "sudo dnf reinstall {names}" if has_dnf5 else self.family.repair,
            is_suse=self.family.own == _SUSE.own,
        )
        return RpmInventory(self.installation, policy)

    def entries(
        self, path: Path, stats: DataFileStats, inventory: RpmInventory
    ) -> Iterator[Entry[RpmFix]]:
        file = next((file for file in self.local_files() if file.path == path), None)
        repository = file.origin if file else ""
        every_kind = self.family.lists_only_latest and (file is None or file.required_for_clear)
        return read_updateinfo(path, stats, repository, every_kind=every_kind)

    @property
    def _own(self) -> tuple[str, ...]:
        """A relative names its repositories after itself."""
        name = re.escape(self.installation.id)
        return *self.family.own, rf"(?:{name}.*[-_])?updates?", rf"{name}(?:linux)?"

    @property
    def _is_atomic(self) -> bool:
        return os.path.exists(self.installation.root / "run/ostree-booted")

    @property
    def _is_transactional(self) -> bool:
        """The program alone proves nothing, since it can be installed on any system."""
        root = self.installation.root
        is_read_only = _READ_ONLY_ROOT.search(optional_text(root, "etc/fstab"))
        return bool(is_read_only) and os.path.exists(root / "usr/sbin/transactional-update")


def _major(installation: Installation) -> str:
    """A relative may number itself otherwise than the platform that its packages are built for."""
    platform = re.fullmatch(
        r"platform:(?:el|f)(\d+)", installation.os_release.get("PLATFORM_ID", "")
    )
    return platform[1] if platform else installation.version.partition(".")[0]


def find_rpm(installation: Installation) -> Rpm | None:
    """CentOS Stream and the rolling openSUSEs publish no errata."""
    fields, name = installation.os_release, installation.id
    like = fields.get("ID_LIKE", "").lower().split()
    if name in _FAMILIES:
        return Rpm(installation, _FAMILIES[name])
    if name == "centos" or name.startswith("opensuse") or not installation.version:
        return None
    if "rhel" in like or fields.get("PLATFORM_ID", "").startswith("platform:el"):
        return Rpm(installation, _RED_HAT)
    if "fedora" in like:
        return Rpm(installation, _FEDORA._replace(oldest=0))
    return Rpm(installation, _SUSE._replace(oldest=0, ends={})) if "suse" in like else None
