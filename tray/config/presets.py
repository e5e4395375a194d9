"""The feeds that can be added by name."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tray.bundled import RESOURCES
from tray.config.keys import keys_of
from tray.config.settings import Feed
from tray.systems.host import has_portage


@dataclass(frozen=True)
class Preset:
    """`title` is not yet translated. One that `is_niche` concerns only users of Portage."""

    title: str
    systems: tuple[str, ...]
    feed: Feed
    is_niche: bool = False


@cache
def presets() -> tuple[Preset, ...]:
    return tuple(
        Preset(
            entry["title"],
            tuple(entry["systems"]),
            Feed(
                **{key: keys_of(Feed)[key].kind.read(value) for key, value in entry["feed"].items()}
            ),
            entry.get("needs_portage", False),
        )
        for entry in tomllib.loads((RESOURCES / "presets.toml").read_text("utf-8"))["preset"]
    )


def presets_shown(root: Path) -> list[Preset]:
    """Those worth listing on the system under `root`. Any other can still be added by name."""
    return [preset for preset in presets() if not preset.is_niche or has_portage(root)]


def preset_named(name: str) -> Preset | None:
    return next((preset for preset in presets() if preset.feed.name == name.lower()), None)


def presets_for(os_release: Mapping[str, str]) -> list[Preset]:
    """Those of the closest relative that has any: Ubuntu's on Mint, and not also Debian's."""
    for system in (os_release.get("ID", ""), *os_release.get("ID_LIKE", "").split()):
        if fitting := [preset for preset in presets() if system in preset.systems]:
            return fitting
    return []
