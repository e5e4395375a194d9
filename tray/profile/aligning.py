"""Brings the stored feeds in line with the settings."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from functools import partial

from tray.config.keys import table_of
from tray.config.naming import shown_name
from tray.config.settings import Feed, Settings
from tray.model.notices import FeedGenre, Health
from tray.profile.treatment import treatment_of
from tray.store.duplicates import join_duplicates
from tray.store.intake import NoticeDefaults
from tray.store.machine.packages import MADE_BY
from tray.store.records import DocumentFacts, FeedState
from tray.store.store import Store

PACKAGES_JUDGED = "packages last judged"
_RULES = "rules in force"


def align(store: Store, settings: Settings, wanted: Mapping[str, Feed], now: datetime) -> None:
    hashes = {name: _settings_hash(feed) for name, feed in wanted.items()}
    rules = json.dumps(list(map(table_of, settings.rules)))

    def is_in_line() -> bool:
        active = {name: s for name, s in store.feeds.all().items() if not s.retired_at}
        return active.keys() == wanted.keys() and all(
            (state.settings_hash, state.enabled, state.kind)
            == (hashes[name], wanted[name].enabled, wanted[name].kind)
            for name, state in active.items()
        )

    rules_changed = (store.values.get(_RULES) or "[]") != rules
    if is_in_line() and not rules_changed:
        return
    with store.transaction():
        _follow_renames(store, wanted)
        for name, feed in wanted.items():
            state = _state_for(store, feed)
            is_edited = state.settings_hash != hashes[name]
            if state.url and state.url != feed.url:
                forget_findings(store, name)
            state = after_edit(state, feed.url) if is_edited else state
            label = shown_name(feed, state.content.title)
            active = replace(state, enabled=feed.enabled, label=label, retired_at=None)
            store.feeds.save(replace(active, settings_hash=hashes[name]))
            # A retired feed has missed any change of the rules.
            if is_edited or rules_changed or state.retired_at:
                treat_again(store, feed, settings, quietly=rules_changed or not is_edited)
        for state in list(store.feeds.all().values()):
            if state.name not in wanted and not state.retired_at:
                retire(store, state, now)
        store.values.set(_RULES, rules)
        join_duplicates(store)


def treat_again(store: Store, feed: Feed, settings: Settings, *, quietly: bool) -> None:
    treat = partial(treatment_of, feed, settings.rules)
    state = store.feeds.get(feed.name)
    defaults = defaults_of(feed, state.content.genre if state else FeedGenre.OTHER)
    store.intake.treat_again(defaults, treat, quietly=quietly)


def defaults_of(feed: Feed, genre: FeedGenre) -> NoticeDefaults:
    return NoticeDefaults(feed.name, feed.type_as(genre), feed.severity)


def after_edit(state: FeedState, url: str) -> FeedState:
    """Returns a feed's state after an edit of its settings.

    A failing feed becomes due, since any edit may be the cure. A new URL also discards what was
    learnt from the old URL.
    """
    if url != state.url:
        # A name that is used again may be for another feed, whose history is no news.
        established = state.content.established and not state.retired_at
        state = replace(forgotten(state), url=url, retired_at=state.retired_at)
        return replace(state, content=state.content._replace(established=established))
    if state.schedule.health is Health.OK:
        return state
    return replace(state, schedule=state.schedule._replace(halted=False, next_check=None))


def forgotten(state: FeedState) -> FeedState:
    """Returns the state without what checks have found, except what stored notices still need."""
    content = DocumentFacts(state.content.title, match_leniently=state.content.match_leniently)
    return FeedState(state.name, state.url, state.kind, content=content)


def retire(store: Store, state: FeedState, now: datetime) -> None:
    """Marks a feed as no longer in the config.

    Its notices are hidden, and kept for a while. Its findings are deleted at once.
    """
    forget_findings(store, state.name)
    store.feeds.save(replace(state, retired_at=now))


def forget_findings(store: Store, name: str) -> None:
    store.findings.forget(name)
    for memo in (MADE_BY, PACKAGES_JUDGED):
        store.values.set(memo, "")


def _follow_renames(store: Store, wanted: Mapping[str, Feed]) -> None:
    """Renames the stored feeds that were renamed in the file, matching by kind and address."""

    def is_claimed(state: FeedState) -> bool:
        return state.name in wanted and wanted[state.name].kind is state.kind

    unclaimed = {(s.kind, s.url): s.name for s in store.feeds.all().values() if not is_claimed(s)}
    for feed in reversed([*wanted.values()]):  # a built-in one, listed last, may free its name
        state = store.feeds.get(feed.name)
        is_own = state and is_claimed(state) and not (state.retired_at and state.url != feed.url)
        if not is_own and (old_name := unclaimed.pop((feed.kind, feed.url), None)):
            store.feeds.rename(old_name, feed.name)


def _state_for(store: Store, feed: Feed) -> FeedState:
    state = store.feeds.get(feed.name)
    if state and state.kind is not feed.kind:
        store.feeds.delete(feed.name)
        state = None
    return state or FeedState(feed.name, feed.url, feed.kind)


def _settings_hash(feed: Feed) -> str:
    return hashlib.sha256(json.dumps(table_of(feed)).encode()).hexdigest()[:16]
