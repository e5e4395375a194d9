"""The sources that come from this machine, and not from the config's list of feeds."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, count
from typing import Any

from tray.config.settings import Feed, Settings
from tray.model.notices import SourceKind
from tray.systems.detection import advisory_source
from tray.systems.portage.layout import has_advisories, has_news, has_portage

_IS_PRESENT = {SourceKind.PORTAGE_NEWS: has_news, SourceKind.GLSA: has_advisories}
# The attribute of Settings that turns each built-in source on.
SWITCHES = {
    SourceKind.PORTAGE_NEWS: "gentoo_news",
    SourceKind.GLSA: "gentoo_glsa",
    SourceKind.ADVISORIES: "advisories_enabled",
    SourceKind.EXPLOITED: "advisories_exploited",
}


def built_in_feeds(settings: Settings, known: Mapping[str, str]) -> list[Feed]:
    """Returns the built-in sources that are turned on and available on this machine.

    `known` has the address, or the root, of each feed that is stored.
    """
    root, kinds = settings.system_root, []
    for kind, is_present in _IS_PRESENT.items():
        # A source whose files vanish while Portage remains must fail visibly, not disappear.
        was_present = known.get(kind) == str(root) and has_portage(root)
        if getattr(settings, SWITCHES[kind]) and (was_present or is_present(root)):
            kinds.append(kind)
    if settings.advisories_enabled and advisory_source(root) is SourceKind.ADVISORIES:
        kinds.append(SourceKind.ADVISORIES)
    if settings.advisories_exploited and any(kind.lists_advisories for kind in kinds):
        kinds.append(SourceKind.EXPLOITED)
    return [Feed(_free_name(kind, settings), str(root), kind=kind) for kind in kinds]


def with_advisories(settings: Settings, watched: bool) -> Settings:
    """Turns on or off whichever source has this machine's advisories."""
    switch: dict[str, Any] = {SWITCHES[advisory_source(settings.system_root)]: watched}
    return replace(settings, **switch)


def _free_name(kind: SourceKind, settings: Settings) -> str:
    """Returns an unused name for a built-in source, as a user's feed may have the usual one."""
    taken = {feed.name.casefold() for feed in settings.feeds}
    names = chain((kind.value, f"system-{kind}"), (f"system-{kind}-{n}" for n in count(2)))
    return next(name for name in names if name not in taken)
