"""A user's settings and store, kept in step."""

import json
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from tray.base.errors import ConfigError, UserError
from tray.config.built_in import built_in_feeds
from tray.config.changes import ConfigEdits
from tray.config.naming import with_names
from tray.config.presets import preset_named
from tray.config.reading import (
    has_feed_key,
    parse_settings,
    read_config_text,
    settings_from,
    settings_table,
)
from tray.config.settings import Feed, Settings
from tray.i18n.problem import Problem
from tray.model.checks import CheckState
from tray.model.labels import feed_label
from tray.model.notices import SourceKind
from tray.model.schedule import made_due
from tray.profile.aligning import align, forgotten, retire
from tray.profile.paths import Paths
from tray.store.memos import Message
from tray.store.records import FeedState, MachineSourceState
from tray.store.store import Store

_IMPLIED_FEED = "implied feed"  # set by the store's migration to format 4


def write_out_implied_feed(paths: Paths, store: Store) -> None:
    """Adds Bentoo's feed to a config that relied on getting it by default.

    Before 0.4.0, a config with no `feed` key meant that feed. After a ConfigError, call this again.
    """
    if not (preset := preset_named(store.values.get(_IMPLIED_FEED) or "")):
        return
    from tray.config.editing import save_changes  # tomlkit, which an idle tray never needs

    text = read_config_text(paths.config) or ""
    parse_settings(text, paths.config)
    if not has_feed_key(text):
        try:
            save_changes(paths.config, ConfigEdits(added=[preset.feed]))
        except ConfigError as error:
            raise ConfigError(Problem("implied-feed-unsaved", problem=error.problem)) from None
    store.values.set(_IMPLIED_FEED, "")


Clock = Callable[[], datetime]
_LAST_GOOD = "last good settings"


def wall_clock() -> datetime:
    return datetime.now(UTC)


@dataclass
class Profile:
    """One user's settings and store, and the operations that keep the two in step.

    `feeds` holds the feeds in the settings, with paths made absolute, and the built-in sources.
    """

    paths: Paths
    store: Store
    clock: Clock = wall_clock
    random: Callable[[], float] = random.random
    settings: Settings = field(default_factory=Settings)
    feeds: dict[str, Feed] = field(default_factory=dict)
    _built_in: list[Feed] = field(default_factory=list)
    _pairs: list[tuple[Feed, FeedState]] = field(default_factory=list)
    _paired: tuple[object, object] = (None, None)  # the feeds and states behind `_pairs`

    def read_settings(self) -> Settings:
        """Reads the config file without adopting its settings. Raises ConfigError."""
        write_out_implied_feed(self.paths, self.store)
        return self._parse(read_config_text(self.paths.config) or "", self.paths.config)

    def last_good_settings(self) -> Settings:
        try:
            return settings_from(json.loads(self.store.values.get(_LAST_GOOD) or "{}"))
        except (ValueError, ConfigError):
            return Settings()

    def adopt(self, settings: Settings) -> None:
        """Makes these the settings in force, and brings the stored feeds in line."""
        feeds = [feed.resolved_in(self.paths.config.parent) for feed in settings.feeds]
        built_in = self._built_in_for(settings)
        wanted = {feed.name: feed for feed in feeds + built_in}
        align(self.store, settings, wanted, self.clock())
        # Rebuilt from the values, so that no comment or unknown key is copied into the state.
        self.store.values.set(_LAST_GOOD, json.dumps(settings_table(settings)))
        for (
            warning
        ) in settings.warnings:  # such a rule never fits, and nothing else would show that
            if warning.cause.code == "comma-in-phrase" and not self.store.outbox.has(str(warning)):
                self.store.outbox.tell(
                    Message(str(warning), Problem("config-doubtful"), (warning,))
                )
        self.settings, self.feeds, self._built_in = settings, wanted, built_in

    @property
    def is_out_of_step(self) -> bool:
        """Whether the settings need adopting again.

        They do if a built-in source has come or gone, or another process has retired a feed.
        """
        built_in = self._built_in_for(self.settings)
        return built_in != self._built_in or len(self.states()) != len(self.feeds)

    def save(self, changes: ConfigEdits) -> Settings:
        """Writes the changes to the config, and adopts the new settings.

        Raises UserError. A renamed feed keeps its notices. A removed feed keeps only its unread
        notices, hidden, in case it is added again.
        """
        from tray.config.editing import save_changes  # tomlkit, which an idle tray never needs

        feeds = self.store.feeds
        with self.store.transaction():  # so that a running tray sees both changes as one
            settings = save_changes(self.paths.config, changes, self._parse)
            for state in filter(None, map(feeds.get, changes.removed)):
                self.store.marking.forget_all_but_unread(state.name)
                retire(self.store, forgotten(state), self.clock())
            for old, new in changes.renamed.items():
                if old != new and feeds.get(old):
                    feeds.rename(old, new)
            self.adopt(settings)
        return settings

    def feed_named(self, name: str) -> Feed:
        """Returns the feed with this name, or else the one shown under it. Raises UserError."""
        folded = name.strip().casefold()
        fitting = [feed for feed in self.feeds.values() if feed.name.casefold() == folded] or [
            feed
            for feed, state in self.states()
            if feed_label(feed.kind, state.label).casefold() == folded
        ]
        if len(fitting) > 1:
            choices = ", ".join(feed.name for feed in fitting)
            raise UserError(Problem("shared-feed-title", name=name, choices=choices))
        if not fitting:
            raise UserError(Problem("no-such-feed", name=name))
        return fitting[0]

    def names_for(self, wanted: str) -> list[str]:
        """Returns the name of the feed so named, or else of those with that title or group."""
        folded = wanted.strip().casefold()
        fitting = [name for name in self.feeds if name.casefold() == folded] or [
            feed.name
            for feed, state in self.states()
            if feed_label(feed.kind, state.label).casefold() == folded
            or (folded and feed.is_in(folded))
        ]
        return fitting or [self.feed_named(wanted).name]

    def states(self) -> list[tuple[Feed, FeedState]]:
        """Returns each active feed with its stored state.

        The same list object is returned for as long as nothing in it changes.
        """
        stored = self.store.feeds.all()
        if self._paired[0] is not self.feeds or self._paired[1] is not stored:
            self._paired = self.feeds, stored
            self._pairs = [
                (feed, state)
                for name, feed in self.feeds.items()
                if (state := stored.get(name)) and not state.retired_at
            ]
        return self._pairs

    def checks(self) -> list[tuple[Feed, FeedState | MachineSourceState]]:
        """Returns each source with the state of its checks, from whichever table holds it."""
        of_machine = self.store.machine_sources.all()
        return [(feed, of_machine.get(feed.name, state)) for feed, state in self.states()]

    def make_due(self, wanted: Callable[[CheckState], bool]) -> None:
        if any(wanted(state) for _, state in self.checks()):
            with self.store.transaction():
                for _, state in self.checks():
                    if wanted(state):
                        self.store.save_state(made_due(state))

    def _built_in_for(self, settings: Settings) -> list[Feed]:
        known = {kind.value: s.url for kind in SourceKind if (s := self.store.feeds.get(kind))}
        return built_in_feeds(settings, known)

    def _parse(self, text: str, path: Path) -> Settings:
        was_emptied = not text.strip() and path.exists()
        if was_emptied and self.last_good_settings().feeds:
            raise ConfigError(Problem("config-emptied").about(path))
        settings = parse_settings(text, path)
        if not all(feed.is_named for feed in settings.feeds):
            states = sorted(self.store.feeds.all().values(), key=lambda s: not s.retired_at)
            stored = {state.url: state.name for state in states}
            earlier = {
                f.url: stored.get(f.resolved_in(path.parent).url, "") for f in settings.feeds
            }
            settings = replace(settings, feeds=with_names(settings.feeds, earlier))
        return replace(settings, warnings=(*settings.warnings, *self._idle_rules(settings)))

    def _idle_rules(self, settings: Settings) -> Iterator[Problem]:
        if settings.rules:
            feeds = (*settings.feeds, *self._built_in_for(settings))
            names = {feed.name.casefold() for feed in feeds}
            for number, rule in enumerate(settings.rules, 1):
                for name in (name for name in rule.feeds if name.casefold() not in names):
                    yield Problem("rule-feed-unknown", number=number, name=name)

                for group in (g for g in rule.groups if not any(f.is_in(g) for f in feeds)):
                    yield Problem("rule-group-unknown", number=number, name=group)
