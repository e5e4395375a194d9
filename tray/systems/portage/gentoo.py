"""Portage as a package system. Its advisories are rules, which `Machine` judges."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tray.errors import UnreadableError
from tray.systems.installation import Installation
from tray.systems.interface import Release
from tray.systems.portage.layout import has_advisories, has_portage, packages_stamp
from tray.systems.portage.packages import PACKAGE_NAME, PackageDatabase
from tray.systems.portage.versions import parse_version

_TARGET = re.compile(rf"({PACKAGE_NAME.pattern})(?::\w[\w+.-]*)?", re.ASCII)


@dataclass(frozen=True)
class Portage:
    installation: Installation

    def release(self) -> Release:
        """It rolls, and so has neither a number nor an end."""
        return Release(self.installation.os_release.get("NAME", "Gentoo"))

    def stamp(self) -> str:
        return packages_stamp(self.installation.root)

    def compare(self, one: str, other: str) -> int:
        ours, theirs = parse_version(one), parse_version(other)
        return (ours > theirs) - (ours < theirs)

    def fix_command(self, targets: Sequence[str]) -> str | None:
        database = PackageDatabase(self.installation.root)
        valid = filter(None, map(_TARGET.fullmatch, sorted(set(targets))))
        try:
            atoms = " ".join(found[0] for found in valid if database.versions_of(found[1]))
        except UnreadableError:
            return None
        return f"sudo emerge --ask --oneshot --update {atoms}" if atoms else None


def find_portage(installation: Installation) -> Portage | None:
    root = installation.root
    return Portage(installation) if has_portage(root) or has_advisories(root) else None
