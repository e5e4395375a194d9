"""The machine and its data as they are now, from a few timestamps. Cheap enough for every look."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tray import __version__
from tray.config.settings import resolved_address
from tray.errors import UnreadableError
from tray.findings import Evidence
from tray.machine.copies import KeptCopies
from tray.model import SourceKind
from tray.problem import Problem
from tray.profile.profile import Profile
from tray.stamps import digest
from tray.systems import host
from tray.systems.installation import Installation
from tray.systems.interface import DataFile, PackageSystem, Release
from tray.systems.portage.gentoo import Portage


@dataclass(frozen=True)
class Present:
    """`machine` and `packages_stamp` are as in the Evidence."""

    system: PackageSystem[Any]
    release: Release
    machine: str
    packages_stamp: str
    is_busy: bool
    files: tuple[DataFile, ...]
    has_lost_data: bool

    @property
    def stamps(self) -> tuple[str, str, str]:
        return (
            self.machine,
            self.packages_stamp,
            data_stamp({f.origin: f.stamp for f in self.files}),
        )

    def is_judged_by(self, evidence: Evidence) -> bool:
        """Whether that scan read these very packages, and every file that there is now."""
        return self.stamps == (evidence.machine, evidence.packages_stamp, evidence.data_stamp)


def data_stamp(stamps: Mapping[str, str]) -> str:
    return digest(sorted(stamps.items()))


@dataclass(frozen=True)
class Watch:
    """What one feed watches. `urls`, if there are any, take the place of the system's own data."""

    kind: SourceKind
    root: Path
    urls: tuple[str, ...]
    folder: Path

    @classmethod
    def of(cls, profile: Profile, kind: SourceKind) -> "Watch":
        settings, paths = profile.settings, profile.paths
        urls = settings.advisories_urls if kind is SourceKind.ADVISORIES else ()
        resolved = tuple(resolved_address(url, paths.config.parent) for url in urls)
        return cls(kind, settings.system_root, resolved, paths.advisories)

    def system(self) -> PackageSystem[Any]:
        """Raises UnreadableError, as the other methods do."""
        if self.kind is SourceKind.GLSA:
            return Portage(Installation.at(self.root))
        if found := host.distribution(self.root):
            return found
        raise UnreadableError(host.offer(self.root).unsupported or Problem("system-built-in"))

    def copies(self) -> KeptCopies:
        return KeptCopies(self.folder, self.urls or self.system().urls)

    def present(self, copies: KeptCopies | None = None) -> Present:
        system, copies = self.system(), copies or self.copies()
        release = system.release()
        return Present(
            system,
            release,
            f"{self.root} {release.name}",
            digest(__version__, system.stamp()),  # a new release of ours may judge differently
            system.is_busy(),
            tuple(copies.files() if copies.urls else system.local_files()),
            copies.has_lost_data,
        )
