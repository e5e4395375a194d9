"""The one way to try feeds out and save them, for the dialogs and the commands alike."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Protocol, TypeVar

from tray.base.errors import SecretError, UserError
from tray.config.built_in import SWITCHES
from tray.config.changes import ConfigEdits
from tray.config.kinds import LARGEST_SIZE
from tray.config.settings import Auth, Feed, Settings
from tray.feeds.sources import SecretStore
from tray.fetch import CancelToken
from tray.i18n.problem import Problem
from tray.machine.following import follow_settings
from tray.model.checks import host_of
from tray.model.labels import until_time
from tray.model.schedule import made_due
from tray.profile.profile import Profile
from tray.service.storing import StartedCheck, note_retry_after, store_result
from tray.subscribe.draft import DraftFeed, SettingsDraft
from tray.subscribe.trial import FeedTrial, named, refuse_duplicate, size_limit_for, try_feed

T = TypeVar("T")


class OnProfile(Protocol):
    def __call__(self, action: Callable[[Profile], T], /) -> T:
        """Runs `action` on the thread that owns the profile, and waits for it."""


class SavedSettings(NamedTuple):
    """The settings after a save, and a warning if an unused secret could not be deleted."""

    settings: Settings
    warning: Problem | None = None


class Subscriptions:
    """Tries out, saves and removes feeds, together with their secrets.

    Every method blocks, on the network or the keyring, and raises UserError.
    """

    def __init__(self, on_profile: OnProfile, secrets: SecretStore) -> None:
        self._on_profile = on_profile
        self._secrets = secrets

    def try_out(self, row: DraftFeed, cancel: CancelToken | None = None) -> FeedTrial:
        """Fetches a feed on trial, without adding it.

        It honours and records a Retry-After, as a check does.
        """
        folder, now = self._on_profile(lambda p: (p.paths.config.parent, p.clock()))
        self._on_profile(partial(_honour_retry_after, url=row.feed.url))
        secret = row.secret
        if row.saved and row.keeps_secret and not secret:
            secret = self._secrets.get(row.saved)
        resolved = replace(row, feed=row.feed.resolved_in(folder))
        if not row.has_fixed_size:
            resolved = replace(resolved, feed=replace(resolved.feed, max_size=LARGEST_SIZE))
        trial = try_feed(resolved, secret, now, cancel or CancelToken())
        self._on_profile(
            lambda profile: note_retry_after(profile, trial.row.feed.url, trial.result)
        )
        own = row.feed
        if trial.is_from_page:  # only the address comes from the page
            row = replace(trial.row, feed=replace(trial.row.feed, ca_file=own.ca_file))
        is_too_large = trial.result.size > own.max_size
        limit = size_limit_for(trial.result.size) if is_too_large else own.max_size
        row = replace(row, feed=replace(row.feed, max_size=limit))
        return replace(trial, row=row, has_raised_size=is_too_large)

    def save(self, draft: SettingsDraft) -> SavedSettings:
        """Saves a draft, secrets first, so that no feed is checked without its secret."""
        try:
            self._store_secrets(draft.rows)
        except SecretError as error:
            raise UserError(Problem("secret-not-saved", problem=error.problem), True) from None
        settings = self._on_profile(partial(_apply, draft=draft))
        return SavedSettings(settings, self._delete_unused_secrets(draft.rows, draft.removed))

    def add(self, rows: Sequence[DraftFeed]) -> SavedSettings:
        draft = SettingsDraft(self._on_profile(lambda profile: profile.settings))
        draft.rows += rows
        return self.save(draft)

    def remove(self, feed: Feed) -> SavedSettings:
        """Removes a feed and its secret, or turns a built-in source off."""
        options = {SWITCHES[feed.kind]: False} if feed.is_built_in else {}
        settings = self._on_profile(lambda p: p.save(ConfigEdits(options, removed=[feed.name])))
        self._on_profile(follow_settings)
        return SavedSettings(settings, self._delete_unused_secrets([], [feed]))

    def set_secret(self, feed: Feed, secret: str) -> None:
        self._secrets.set(feed, secret)
        self._secrets.delete(feed, keep=feed)
        self._on_profile(lambda profile: profile.make_due(lambda state: state.name == feed.name))

    def _store_secrets(self, rows: Sequence[DraftFeed]) -> None:
        for row in rows:
            if row.secret and row.feed.auth is not Auth.NONE:
                self._secrets.set(row.feed, row.secret)
            elif row.saved and row.keeps_secret and row.saved.name != row.feed.name:
                self._secrets.set(row.feed, self._secrets.get(row.saved))

    def _delete_unused_secrets(
        self, rows: Sequence[DraftFeed], removed: Sequence[Feed]
    ) -> Problem | None:
        private = {row.feed.name: row.feed for row in rows if row.feed.auth is not Auth.NONE}
        edited = [row.saved for row in rows if row.saved and row.saved != row.feed]
        try:
            for feed in (*removed, *edited):
                successor = private.get(feed.name)
                is_used = successor and DraftFeed(successor, feed).keeps_secret
                if feed.auth is not Auth.NONE and not is_used:
                    self._secrets.delete(feed, keep=successor)
        except SecretError as error:
            return Problem("secret-not-deleted", problem=error.problem)
        return None


def accepted(row: DraftFeed, trial: FeedTrial | None, others: Sequence[Feed]) -> DraftFeed:
    """Returns the row ready to add, with a name and with what its trial read.

    Adding it thus costs one request in all. Raises UserError for a duplicate feed or a bad name.
    """
    result = trial.result if trial and trial.result.document else None
    if not row.saved or row.saved.url != row.feed.url:
        refuse_duplicate([row.feed.url, result.moved_to if result else None], others)
    title = result.document.title if result and result.document else ""
    feed = named(row.feed, title, others)
    return replace(row, feed=feed, first_result=result)


def _honour_retry_after(profile: Profile, url: str) -> None:
    now = profile.clock()
    if until := profile.store.deadlines.retry_afters(now).get(host_of(url) or ""):
        raise UserError(Problem("host-on-hold", until=until_time(until, now)), retryable=True)


def _apply(profile: Profile, draft: SettingsDraft) -> Settings:
    """Saves the draft's changes, and stores what the trials of its new feeds read.

    It is one transaction, so that a running tray never finds a new feed due and fetches it again.
    """
    with profile.store.transaction():
        settings = profile.save(draft.changes)
        follow_settings(profile)
        for row in draft.rows:
            feed, state = profile.feeds.get(row.feed.name), profile.store.feeds.get(row.feed.name)
            if feed is None or state is None:
                continue
            if row.first_result and not state.schedule.last_attempt:
                store_result(profile, StartedCheck(state), row.first_result)
            elif row.secret or row.https_guessed:
                guessed = row.https_guessed and not state.schedule.last_success
                http = state.http._replace(https_guessed=guessed)
                profile.store.feeds.save(replace(made_due(state), http=http))
    return settings
