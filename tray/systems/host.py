"""The package systems under a root, for the layers above. All of it is cheap to import."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from tray.fetch.urls import https_origin
from tray.model import Coverage, PackageRule, Relevance
from tray.problem import Problem
from tray.systems.dpkg.debian import find_debian
from tray.systems.dpkg.ubuntu import find_ubuntu
from tray.systems.installation import Installation, os_release
from tray.systems.interface import PackageSystem, ScannedSystem
from tray.systems.portage import layout as portage
from tray.systems.portage.gentoo import find_portage
from tray.systems.portage.layout import has_advisories as has_glsa
from tray.systems.portage.layout import has_news, has_portage
from tray.systems.portage.machine import Machine
from tray.systems.rpm.distributions import find_rpm

__all__ = [
    "Offer",
    "doubts",
    "fix_command",
    "has_glsa",
    "has_news",
    "has_portage",
    "highest",
    "offer",
    "os_release",
    "packages_stamp",
    "rule_judge",
    "scanned_system",
]

_FINDERS: tuple[Callable[[Installation], PackageSystem | None], ...] = (
    find_ubuntu,  # before Debian, whose descendant it also claims to be
    find_debian,
    find_rpm,
    find_portage,
)
OLD_AFTER = timedelta(days=7)


@dataclass(frozen=True)
class Offer:
    """What turning `[advisories]` on would do. `site` is the host that it would contact."""

    system: str
    site: str | None = None
    unsupported: Problem | None = None
    built_in: bool = False
    replaces_preset: str | None = None


def offer(root: Path) -> Offer:
    if system := scanned_system(root):
        site = str(https_origin(system.urls[0])) if system.urls else None
        return Offer(system.release().name, site, replaces_preset=system.preset)
    installation = Installation.at(root)
    if has_glsa(root) and (gentoo := find_portage(installation)):
        return Offer(gentoo.release().name, built_in=True)
    if not installation.name:
        return Offer("", unsupported=Problem("system-unknown"))
    name = installation.os_release.get("PRETTY_NAME", installation.name)
    return Offer(name, unsupported=Problem("system-unsupported", system=name))


def scanned_system(root: Path) -> ScannedSystem | None:
    return next((found for found in _systems(root) if isinstance(found, ScannedSystem)), None)


def packages_stamp(root: Path) -> str:
    """Different whenever `rule_judge` may answer differently."""
    return portage.packages_stamp(root)


def rule_judge(root: Path) -> Callable[[Sequence[PackageRule]], Relevance]:
    """The judge remembers what it has read, and raises UnreadableError if it can't read."""
    return Machine(root).judge


def fix_command(root: Path, targets: Sequence[str]) -> str | None:
    commands = (system.fix_command(targets) for system in _systems(root) if targets)
    return " && ".join(filter(None, commands)) or None


def highest(root: Path, versions: Iterable[str]) -> str:
    """Of at least one version. Any that can't be ordered is passed over."""
    best, *others = dict.fromkeys(versions)
    systems = _systems(root) if others else []
    for version in others:
        for system in systems:
            with suppress(ValueError):
                best = version if system.compare(version, best) > 0 else best
                break
    return best


def doubts(coverage: Coverage, now: datetime) -> tuple[Problem, ...]:
    """Every reason why, at `now`, finding nothing would prove nothing."""
    found = list(coverage.doubts)
    if coverage.data_from is None:
        found.append(Problem("advisories-age-unknown"))
    elif now - coverage.data_from > OLD_AFTER:
        found.append(Problem("advisories-old", day=coverage.data_from.date().isoformat()))
    if coverage.supported_until and now.date() > coverage.supported_until.date():
        day = coverage.supported_until.date().isoformat()
        found.append(Problem("release-ended-on", system=coverage.system, day=day))
    return tuple(found)


def _systems(root: Path) -> list[PackageSystem]:
    installation = Installation.at(root)
    return [system for find in _FINDERS if (system := find(installation))]
