"""A user's settings and store, kept in step."""

import hashlib
import json
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial

from tray.check.reconcile import filtered_out
from tray.check.schedule import after_edit
from tray.config.keys import feed_table, settings_table
from tray.config.reading import settings_from
from tray.config.settings import Feed, LocalSource, Settings
from tray.errors import UserError
from tray.profile.paths import Paths
from tray.store import Store
from tray.store.records import FeedState
from tray.store.twins import join_twins
from tray.systems.portage.sources import has_advisories, has_news, has_portage

Clock = Callable[[], datetime]
_LAST_GOOD = "last good settings"


def wall_clock() -> datetime:
    return datetime.now(UTC)


@dataclass
class Profile:
    """`feeds` are those in the settings, with paths made absolute, and Portage's sources."""

    paths: Paths
    store: Store
    clock: Clock = wall_clock
    random: Callable[[], float] = random.random
    settings: Settings = field(default_factory=lambda: Settings(feeds=()))
    feeds: dict[str, Feed] = field(default_factory=dict)

    def adopt(self, settings: Settings) -> None:
        """Makes these the settings in force, and brings the stored feeds in line."""
        feeds = [feed.resolved_in(self.paths.config.parent) for feed in settings.feeds]
        feeds += self._local_sources(settings)
        wanted = {feed.name: feed for feed in feeds}
        stored = {name: state.fingerprint for name, state in self.store.feeds.active().items()}
        if stored != {feed.name: _fingerprint(feed) for feed in feeds}:
            with self.store.transaction():
                self._align(wanted)
                join_twins(self.store)
        # Rebuilt from the values, so that no comment or unknown key is copied into the state.
        self.store.memos.set(_LAST_GOOD, json.dumps(settings_table(settings)))
        self.settings, self.feeds = settings, wanted

    def last_good_settings(self) -> Settings:
        """With none, no feed at all: the default one may not be what the user wants."""
        return settings_from(json.loads(self.store.memos.get(_LAST_GOOD) or '{"feed": []}'))

    def feed_named(self, name: str) -> Feed:
        for feed in self.feeds.values():
            if feed.name.casefold() == name.casefold():
                return feed
        raise UserError(f"no feed is named {name}; `notice-tray status` lists them")

    def states(self) -> Iterator[tuple[Feed, FeedState]]:
        stored = self.store.feeds.active()
        return ((feed, stored[name]) for name, feed in self.feeds.items() if name in stored)

    def make_due(self, wanted: Callable[[FeedState], bool]) -> None:
        with self.store.transaction():
            for _, state in self.states():
                if wanted(state):
                    self.store.feeds.save(replace(state, next_check=None))

    def _local_sources(self, settings: Settings) -> Iterator[Feed]:
        root = settings.system_root
        for source, wanted, is_present in (
            (LocalSource.NEWS, settings.gentoo_news, has_news),
            (LocalSource.GLSA, settings.gentoo_glsa, has_advisories),
        ):
            # One whose files vanish from under Portage must fail visibly, not disappear.
            known = self.store.feeds.get(source.value)
            was_present = known and known.url == str(root) and has_portage(root)
            if wanted and (was_present or is_present(root)):
                yield Feed(source.value, str(root))

    def _align(self, wanted: dict[str, Feed]) -> None:
        feeds = self.store.feeds
        active = feeds.active()
        known = feeds.retired() | active
        unclaimed = {
            state.url: state
            for state in known.values()
            if state.name not in wanted and not Feed(state.name, state.url).local_source
        }
        for feed in wanted.values():
            state = known.get(feed.name)
            if state and feed.name not in active and state.url != feed.url:
                feeds.delete(feed.name)  # an old name, reused for another feed
                state = None
            if state is None and (state := unclaimed.pop(feed.url, None)):
                feeds.rename(state.name, feed.name)
                state = replace(state, name=feed.name)
            state = state or FeedState(feed.name, feed.url)
            if state.fingerprint != _fingerprint(feed):
                feeds.save(replace(after_edit(state, feed.url), fingerprint=_fingerprint(feed)))
                self.store.entries.apply_settings(feed, partial(filtered_out, feed))
            elif feed.name not in active:
                feeds.save(state)
        for name in active.keys() - wanted.keys():
            feeds.retire(name, self.clock())


def _fingerprint(feed: Feed) -> str:
    return hashlib.sha256(json.dumps(feed_table(feed)).encode()).hexdigest()[:16]
