"""What the welcome suggests watching on this machine."""

from pathlib import Path
from typing import NamedTuple

from tray.config.presets import Preset, presets_for, presets_shown
from tray.model import NoticeType
from tray.systems.host import offer


class Suggestion(NamedTuple):
    preset: Preset
    ticked: bool


def suggestions(root: Path) -> list[Suggestion]:
    """The system's own presets, ticked, and those of others with the same package manager.

    A security feed repeats the machine's advisories and adds those that don't apply, so it is
    ticked only where there are none.
    """
    own, has_advisories = presets_for(root), not offer(root).unsupported
    return [
        Suggestion(
            preset,
            preset in own and not (has_advisories and preset.feed.type is NoticeType.SECURITY),
        )
        for preset in presets_shown(root)
        if preset in own or preset.is_niche
    ]
