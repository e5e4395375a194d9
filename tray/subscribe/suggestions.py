"""What the welcome suggests watching on this machine."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from tray.config.presets import Preset, presets_for, presets_shown
from tray.config.settings import SWITCHES, Settings
from tray.model import NoticeType, SourceKind
from tray.systems.host import offer, os_release


class Suggestion(NamedTuple):
    preset: Preset
    ticked: bool


def suggestions(root: Path) -> list[Suggestion]:
    """The system's own presets, ticked, and those of others with the same package manager.

    A security feed repeats the machine's advisories and adds those that don't apply, so it is
    ticked only where there are none.
    """
    own, has_advisories = presets_for(os_release(root)), not offer(root).unsupported
    return [
        Suggestion(
            preset,
            preset in own and not (has_advisories and preset.feed.type is NoticeType.SECURITY),
        )
        for preset in presets_shown(root)
        if preset in own or preset.needs_portage
    ]


def with_advisories(settings: Settings, watched: bool) -> Settings:
    kind = SourceKind.GLSA if offer(settings.system_root).built_in else SourceKind.ADVISORIES
    switch: dict[str, Any] = {SWITCHES[kind]: watched}
    return replace(settings, **switch)
