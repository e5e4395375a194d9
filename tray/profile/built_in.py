"""The feeds that come from this machine, and not from the config's list."""

from collections.abc import Iterator, Mapping
from itertools import chain, count

from tray.config.settings import SWITCHES, Feed, Settings
from tray.model import SourceKind
from tray.store.records import FeedState
from tray.systems import host

_IS_PRESENT = {SourceKind.PORTAGE_NEWS: host.has_news, SourceKind.GLSA: host.has_glsa}


def built_in_feeds(settings: Settings, stored: Mapping[str, FeedState]) -> Iterator[Feed]:
    root = settings.system_root
    for kind, is_present in _IS_PRESENT.items():
        # One whose files vanish from under Portage must fail visibly, not disappear.
        known = stored.get(kind)
        was_present = known and known.url == str(root) and host.has_portage(root)
        if getattr(settings, SWITCHES[kind]) and (was_present or is_present(root)):
            yield Feed(kind.value, str(root), kind=kind)
    if settings.advisories_enabled and not host.offer(root).built_in:
        taken = {feed.name.casefold() for feed in settings.feeds}
        others = (f"system-advisories-{number}" for number in count(2))
        names = chain((SourceKind.ADVISORIES.value, "system-advisories"), others)
        name = next(name for name in names if name not in taken)
        yield Feed(name, str(root), kind=SourceKind.ADVISORIES)
