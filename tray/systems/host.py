"""The package systems under a root, for the layers above."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from tray.fetch.urls import https_origin
from tray.i18n.problem import Problem
from tray.systems.dpkg.debian import find_debian
from tray.systems.dpkg.ubuntu import find_ubuntu
from tray.systems.installation import Installation, os_release
from tray.systems.interface import PackageSystem
from tray.systems.portage.gentoo import find_portage
from tray.systems.portage.layout import has_advisories as has_glsa
from tray.systems.portage.layout import has_news, has_portage
from tray.systems.rpm.distributions import find_rpm

__all__ = ["has_glsa", "has_news", "has_portage", "os_release"]

# Portage is not among them, since it may also be installed beside any of these.
_FINDERS: tuple[Callable[[Installation], PackageSystem[Any] | None], ...] = (
    find_ubuntu,  # before Debian, whose descendant it also claims to be
    find_debian,
    find_rpm,
)


@dataclass(frozen=True)
class Offer:
    """What turning `[advisories]` on would do. `site` names the hosts that it would contact."""

    system: str
    site: str | None = None
    unsupported: Problem | None = None
    built_in: bool = False
    replaces_preset: str | None = None


def offer(root: Path) -> Offer:
    if system := distribution(root):
        site = ", ".join(dict.fromkeys(str(https_origin(url)) for url in system.urls)) or None
        return Offer(system.release().name, site, replaces_preset=system.preset)
    installation = Installation.at(root)
    if has_glsa(root) and (gentoo := find_portage(installation)):
        return Offer(gentoo.release().name, built_in=True)
    if not installation.name:
        return Offer("", unsupported=Problem("system-unknown"))
    name = installation.os_release.get("PRETTY_NAME", installation.name)
    return Offer(name, unsupported=Problem("system-unsupported", system=name))


def is_in_long_term_support(root: Path, now: datetime) -> bool:
    debian = find_debian(Installation.at(root))
    return bool(debian and (start := debian.long_term_support_from()) and start <= now)


def distribution(root: Path) -> PackageSystem[Any] | None:
    installation = Installation.at(root)
    return next((system for find in _FINDERS if (system := find(installation))), None)


class Host:
    """All of them as one, since a Bentoo feed or a Gentoo Prefix can add findings to any."""

    def __init__(self, root: Path) -> None:
        found = (distribution(root), find_portage(Installation.at(root)))
        self._systems = [system for system in found if system]

    def fix_command(self, targets: Sequence[str]) -> str | None:
        commands = (system.fix_command(targets) for system in self._systems)
        return " && ".join(filter(None, commands)) or None

    def usual_command(self, targets: Sequence[str]) -> str | None:
        """The short one that installs all of the fixes, where the system has one."""
        commands = (
            system.usual_command() or named
            for system in self._systems
            if (named := system.fix_command(targets))
        )
        return " && ".join(commands) or None

    def files_of(self, package: str) -> Iterator[str]:
        return (path for system in self._systems for path in system.files_of(package))

    def highest(self, versions: Iterable[str | None]) -> str | None:
        """Any that can't be ordered is passed over."""
        best, *others = [version for version in dict.fromkeys(versions) if version] or [""]
        for version in others:
            for system in self._systems:
                with suppress(ValueError):
                    best = version if system.compare(version, best) > 0 else best
                    break
        return best or None
