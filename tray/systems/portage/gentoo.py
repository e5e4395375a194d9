"""Portage as a package system. Its data is the folder of advisories in the gentoo repository."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from tray.base.errors import UnreadableError
from tray.base.files import joint_stamp
from tray.i18n.problem import Problem
from tray.model.notices import PackageRule
from tray.systems.dates import modified, parse_named_day
from tray.systems.installation import Installation, optional_text, unreadable_file
from tray.systems.interface import DataFile, DataFileStats, Entry, Release
from tray.systems.portage.glsa import read_advisories
from tray.systems.portage.inventory import PortageInventory
from tray.systems.portage.layout import advisory_folder, has_advisories, has_portage, packages_stamp
from tray.systems.portage.packages import PACKAGE_DATABASE, PACKAGE_NAME
from tray.systems.portage.repositories import Repositories
from tray.systems.portage.versions import parse_version

_INJECTED = "var/lib/portage/glsa_injected"
_FILE = re.compile(r"glsa-([\w-]+)\.xml", re.ASCII)
_TARGET = re.compile(rf"{PACKAGE_NAME.pattern}(?::\w[\w+.-]*)?", re.ASCII)


@dataclass(frozen=True)
class Portage:
    installation: Installation

    urls = ()
    preset = None
    has_end_mark = True
    drops_advisories = False

    def release(self) -> Release:
        """It rolls, and so has neither a number nor an end."""
        return Release(self.installation.os_release.get("NAME", "Gentoo"))

    def stamp(self) -> str:
        return packages_stamp(self.installation.root)

    def is_busy(self) -> bool:
        return False  # an emerge takes hours, and the database is whole after each package

    def local_files(self) -> list[DataFile]:
        root = self.installation.root
        folder = advisory_folder(Repositories(root))
        if not os.path.isdir(tree := folder.parents[1]):
            raise UnreadableError(Problem("gentoo-tree-missing", folder=str(tree)))
        if not any(folder.glob("glsa-*.xml")):
            raise UnreadableError(Problem("glsa-none", folder=str(folder)))
        # A sync replaces files by renaming, which changes their folder.
        stamp = joint_stamp([folder, folder.parent / "timestamp.chk", root / _INJECTED])
        synced = _synced(folder) or modified(folder)
        return [
            DataFile("gentoo", str(folder), folder, stamp, synced, refresh="sudo emerge --sync")
        ]

    def fingerprint(self) -> str:
        folder = advisory_folder(Repositories(self.installation.root))
        return joint_stamp(self._files(folder).values())

    def compare(self, one: str, other: str) -> int:
        ours, theirs = parse_version(one), parse_version(other)
        return (ours > theirs) - (ours < theirs)

    def fix_command(self, targets: Sequence[str]) -> str | None:
        atoms = " ".join(filter(_TARGET.fullmatch, targets))
        return f"sudo emerge --ask --oneshot --update {atoms}" if atoms else None

    def files_of(self, package: str) -> Iterator[str]:
        root = self.installation.root
        if PACKAGE_NAME.fullmatch(package):
            for contents in root.glob(f"{PACKAGE_DATABASE}/{package}-[0-9]*/CONTENTS"):
                yield from re.findall(
                    r"(?m)^obj (.+) \S+ \S+$", optional_text(root, contents.absolute())
                )

    def usual_command(self) -> None:
        return None  # updating the world leaves old slots and orphans as they are

    def inventory(self) -> PortageInventory:
        return PortageInventory(self.installation.root)

    def entries(
        self, path: Path, stats: DataFileStats, inventory: PortageInventory
    ) -> Iterator[Entry[PackageRule]]:
        stats.date(_synced(path))
        stats.warnings += Repositories(self.installation.root).warnings
        return read_advisories(self._files(path), stats)

    def _files(self, folder: Path) -> dict[str, str]:
        """By id, less those that the user has told Portage to count as fixed."""
        injected = set(optional_text(self.installation.root, _INJECTED).split())
        try:
            found = filter(None, map(_FILE.fullmatch, sorted(os.listdir(folder))))
        except OSError as error:
            raise UnreadableError(unreadable_file(error)) from error
        return {name[1]: f"{folder}/{name[0]}" for name in found if name[1] not in injected}


def _synced(folder: Path) -> datetime | None:
    """The day on which the mirror's copy was made."""
    marks = (optional_text(each, "timestamp.chk") for each in (folder, folder.parent))
    return max(filter(None, map(parse_named_day, marks)), default=None)


def find_portage(installation: Installation) -> Portage | None:
    root = installation.root
    return Portage(installation) if has_portage(root) or has_advisories(root) else None
