"""The feeds that come from this machine, and not from the config's list."""

from collections.abc import Mapping
from itertools import chain, count

from tray.config.settings import SWITCHES, Feed, Settings
from tray.model.notices import SourceKind
from tray.store.records import FeedState
from tray.systems import host

_IS_PRESENT = {SourceKind.PORTAGE_NEWS: host.has_news, SourceKind.GLSA: host.has_glsa}


def built_in_feeds(settings: Settings, stored: Mapping[str, FeedState]) -> list[Feed]:
    root, kinds = settings.system_root, []
    for kind, is_present in _IS_PRESENT.items():
        # One whose files vanish from under Portage must fail visibly, not disappear.
        known = stored.get(kind)
        was_present = known and known.url == str(root) and host.has_portage(root)
        if getattr(settings, SWITCHES[kind]) and (was_present or is_present(root)):
            kinds.append(kind)
    if settings.advisories_enabled and not host.offer(root).built_in:
        kinds.append(SourceKind.ADVISORIES)
    if settings.advisories_exploited and any(kind.lists_advisories for kind in kinds):
        kinds.append(SourceKind.EXPLOITED)
    return [Feed(_free_name(kind, settings), str(root), kind=kind) for kind in kinds]


def _free_name(kind: SourceKind, settings: Settings) -> str:
    """A user's feed may have had the name first."""
    taken = {feed.name.casefold() for feed in settings.feeds}
    names = chain((kind.value, f"system-{kind}"), (f"system-{kind}-{n}" for n in count(2)))
    return next(name for name in names if name not in taken)
