"""What one feed watches, and how that stands now."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tray import __version__
from tray.base.errors import UnreadableError
from tray.base.files import digest
from tray.config.settings import resolved_address
from tray.i18n.problem import Problem
from tray.machine.copies import KeptCopies
from tray.machine.present import CurrentStamps
from tray.model.notices import SourceKind
from tray.profile.profile import Profile
from tray.systems import host
from tray.systems.installation import Installation
from tray.systems.interface import PackageSystem
from tray.systems.portage.gentoo import Portage


@dataclass(frozen=True)
class ScanTarget:
    """What one feed watches. `urls`, if there are any, take the place of the system's own data."""

    kind: SourceKind
    root: Path
    urls: tuple[str, ...]
    folder: Path

    @classmethod
    def of(cls, profile: Profile, kind: SourceKind) -> "ScanTarget":
        settings, paths = profile.settings, profile.paths
        urls = settings.advisories_urls if kind is SourceKind.ADVISORIES else ()
        resolved = tuple(resolved_address(url, paths.config.parent) for url in urls)
        return cls(kind, settings.system_root, resolved, paths.copies_of(kind))

    def system(self) -> PackageSystem[Any]:
        """Raises UnreadableError, as the other methods do."""
        if self.kind is SourceKind.GLSA:
            return Portage(Installation.at(self.root))
        if found := host.distribution(self.root):
            return found
        raise UnreadableError(host.offer(self.root).unsupported or Problem("system-built-in"))

    def copies(self) -> KeptCopies:
        return KeptCopies(self.folder, self.urls or self.system().urls)

    def present(self, copies: KeptCopies | None = None) -> CurrentStamps:
        system, copies = self.system(), copies or self.copies()
        release = system.release()
        return CurrentStamps(
            system,
            release,
            f"{self.root} {release.name}",
            digest(__version__, system.stamp()),  # a new release of ours may judge differently
            system.is_busy(),
            tuple(copies.files() if copies.urls else system.local_files()),
            copies.has_lost_data,
        )
