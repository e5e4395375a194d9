"""The feeds that can be added by name."""

import tomllib
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Self
from urllib.parse import quote

from tray import RESOURCES
from tray.config.keys import keys_of
from tray.config.settings import Feed
from tray.systems.dpkg.releases import is_in_long_term_support
from tray.systems.installation import os_release
from tray.systems.portage.layout import has_portage


@dataclass(frozen=True)
class Preset:
    """A ready-made feed that can be added by name.

    `title` is not yet translated. A preset that `is_niche` concerns only users of Portage.
    """

    title: str
    systems: tuple[str, ...]
    feed: Feed
    is_niche: bool = False
    is_for_long_term_support: bool = False
    release_query: str = ""

    def on(self, root: Path) -> Self:
        """Returns the preset narrowed to the Ubuntu release under `root`, where its feed can be.

        A feed of the last ten notices for all releases would lose the notices for this release.
        """
        codename = os_release(root).get("UBUNTU_CODENAME") if self.release_query else None
        url = f"{self.feed.url}{self.release_query}{quote(codename or '', safe='')}"
        return replace(self, feed=replace(self.feed, url=url)) if codename else self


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
            entry.get("long_term_support", False),
            entry.get("release_query", ""),
        )
        for entry in tomllib.loads((RESOURCES / "presets.toml").read_text("utf-8"))["preset"]
    )


def presets_shown(root: Path) -> list[Preset]:
    """Returns the presets worth listing on the system under `root`.

    Any other can still be added by name.
    """
    return [
        preset.on(root)
        for preset in presets()
        if not preset.is_niche or has_portage(root)
        if not preset.is_for_long_term_support or is_in_long_term_support(root, datetime.now(UTC))
    ]


def preset_named(name: str) -> Preset | None:
    return next((preset for preset in presets() if preset.feed.name == name.lower()), None)


def presets_for(root: Path) -> list[Preset]:
    """Returns the presets of this distribution, or of its closest relative that has any.

    Mint gets Ubuntu's, and not also Debian's.
    """
    fields = os_release(root)
    for system in (fields.get("ID", ""), *fields.get("ID_LIKE", "").split()):
        if fitting := [preset.on(root) for preset in presets() if system in preset.systems]:
            return fitting
    return []
