"""The browsers that no package manager owns, with the version that their application.ini gives."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from tray.base.files import digest, joint_stamp
from tray.base.text import one_line
from tray.i18n.problem import Problem
from tray.model.findings import Obstacle
from tray.model.plans import Step
from tray.systems.browsers.names import title_of
from tray.systems.fields import compare_numbers
from tray.systems.installation import optional_text
from tray.systems.interface import (
    BrowserUpdate,
    BuildOrigin,
    Caveat,
    InstalledPackage,
    InstalledPackages,
    PackageManager,
)
from tray.systems.manual.launchers import APPLICATION_INI, name_of, programs

MANUAL = "manual"
_PACKAGED = re.compile(r"/(?:usr/(?!local/)|s?bin/|lib)")
_SANDBOXED = re.compile(r"/snap/|.*/(?:snapd|flatpak)/")
_PREVIEW = re.compile(
    r"mozilla-(?:beta|central|aurora)|comm-(?:beta|central)|-(?:beta|dev|nightly)"
)


class InstalledByHand(InstalledPackages):
    """The browsers that no package manager owns. It can't be told whether they have updates."""

    def __init__(self, packages: Sequence[InstalledPackage]) -> None:
        self._packages = packages

    @property
    def packages(self) -> Sequence[InstalledPackage]:
        return self._packages

    def update_of(self, package: InstalledPackage) -> BrowserUpdate:
        doubt = Problem("installed-by-hand", folder=package.origin)
        return BrowserUpdate(obstacle=Obstacle.BY_HAND, doubt=doubt)

    def caveats(self) -> Iterator[Caveat]:
        for package in (each for each in self._packages if not each.is_whole):
            why = Problem("installed-by-hand", folder=package.origin)
            yield package.unchecked(Problem("update-unknown", package=package.title, why=why))


@dataclass(frozen=True)
class ManualInstalls(PackageManager[InstalledByHand]):
    """A stand-in package manager for browsers that were installed by hand.

    `programs` are only candidates: `read` drops those that one of the `others` owns.
    """

    root: Path
    programs: tuple[Path, ...]
    others: tuple[PackageManager[Any], ...]
    id = MANUAL

    def stamp(self) -> str:
        versions = (program.with_name(APPLICATION_INI) for program in self.programs)
        return digest(self.programs, joint_stamp([*self.programs, *versions]))

    def read(self, now: datetime) -> InstalledByHand:
        paths = {_inside(self.root, program): program for program in self.programs}
        for manager in self.others:
            for path in manager.owned(paths):
                del paths[path]
        found = {(name_of(program), program.parent): path for path, program in paths.items()}
        return InstalledByHand([_package(*key, path) for key, path in found.items()])

    def compare(self, one: str, other: str) -> int:
        return compare_numbers(one, other)

    def upgrade_steps(self, targets: Sequence[str], *, only: bool) -> list[Step]:
        return []


def with_unowned_programs(
    root: Path, others: Sequence[PackageManager[Any]]
) -> ManualInstalls | None:
    """Returns the manager for programs that may be installed by hand, or None if there are none.

    If no known package manager can say who owns a program in a system folder such as /usr, the
    program is assumed to be packaged.
    """
    can_tell = any(manager.has_shared_files for manager in others)
    found = tuple(
        program
        for program in programs(root)
        if not _SANDBOXED.match(path := _inside(root, program))
        if can_tell or not _PACKAGED.match(path)
    )
    return ManualInstalls(root, found, tuple(others)) if found else None


def _inside(root: Path, program: Path) -> str:
    return f"/{program.relative_to(root.resolve())}"


def _package(name: str, folder: Path, path: str) -> InstalledPackage:
    """Describes a program as a package, from the application.ini in its folder.

    An ESR or a beta has a plain number as its version, so the suffix is taken from its source
    repository or remoting name.
    """
    fields = dict(re.findall(r"(?m)^(\w+)=(.*)", optional_text(folder, APPLICATION_INI)))
    version = one_line(fields.get("Version", ""), 80)
    channel = f"{fields.get('SourceRepository')} {fields.get('RemotingName')}"
    if re.fullmatch(r"[\d.]+", version):
        version += "esr" if "esr" in channel else "beta" if _PREVIEW.search(channel) else ""
    name = one_line(name, 80)
    return InstalledPackage(
        MANUAL,
        name,
        version or "?",
        name,
        builder=BuildOrigin.OTHER,
        origin=one_line(str(Path(path).parent)),
        is_whole=bool(version),
        is_browser=True,
        title=title_of(name, MANUAL),
    )
