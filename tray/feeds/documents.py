"""Stores the notices of a parsed feed. Every document reaches the store this way."""

from dataclasses import replace
from typing import NamedTuple

from tray.config.naming import shown_name
from tray.config.settings import Feed
from tray.feeds.incidents import latest_updates
from tray.feeds.reconcile import CheckContext, Judge, reconcile
from tray.feeds.results import (
    HISTORY,
    FeedResult,
    after_gap,
    expiry_problem,
    has_recent_gap,
    with_dates,
)
from tray.formats import identity
from tray.i18n.problem import Problem, first_warnings
from tray.model.notices import Document, FeedCompleteness, FeedGenre
from tray.profile.aligning import defaults_of, treat_again
from tray.profile.profile import Profile
from tray.store.memos import Message
from tray.store.records import DocumentFacts, FeedState, HttpState, PublishingRate


class CheckCounts(NamedTuple):
    """How many notices a check added and updated, and whether it may have missed entries."""

    new: int = 0
    updated: int = 0
    has_gap: bool = False


def _store_notices(
    profile: Profile, feed: Feed, document: Document, context: CheckContext
) -> CheckCounts:
    intake, now = profile.store.intake, profile.clock()
    notices, defaults = document.notices, defaults_of(feed, document.genre)
    updates = latest_updates(notices, now) if document.genre is FeedGenre.STATUS else notices
    entries = identity.distinct(updates, by_guid=document.trusted_ids)
    if document.trusted_ids:
        ids = [notice.guid for notice, _ in entries]
        known = intake.known_by_id(feed.name, ids, listed_too=True)
    else:
        known = intake.known_like(feed.name, (fingerprint for _, fingerprint in entries))
    found = reconcile(feed, document, entries, known, context)
    intake.insert(defaults, found.new, now)
    intake.update(defaults, found.kept, now)
    intake.resolve(found.resolved, now)
    if found.resolved:  # a rule may depend on the state
        treat_again(profile.store, feed, profile.settings, quietly=False)
    intake.mark_left(found.left, now, withdrawn=document.extent is not FeedCompleteness.WINDOW)
    return CheckCounts(len(found.new), found.updated, found.has_gap)


def store_document(
    profile: Profile,
    feed: Feed,
    state: FeedState,
    document: Document,
    result: FeedResult,
    judge: Judge | None,
) -> tuple[FeedState, CheckCounts]:
    intake, last, history, http = profile.store.intake, state.content, state.history, state.http
    # A status page keeps its genre while it lists no incident, as does any feed while it is empty.
    if document.genre is FeedGenre.OTHER and (
        last.genre is FeedGenre.STATUS or not document.notices
    ):
        document = replace(document, genre=last.genre)
    if document.genre is not last.genre:
        intake.retype(defaults_of(feed, document.genre))
    context = CheckContext(
        judge,
        intake.taken_ids(feed.name),
        profile.clock(),
        profile.settings.rules,
        first_check=not last.established,
        expired=bool(expiry_problem(document.expires, profile.clock())),
        match_leniently=last.match_leniently,
        same_body=last.match_leniently and result.body_hash == last.body_hash,
        inherited=intake.inherited() if document.trusted_ids else {},
    )
    changes = _store_notices(profile, feed, document, context)
    if changes.has_gap and last.body_hash:  # no hash just after a change of address
        history = _note_gap(profile, feed, state)
    if document.extent is FeedCompleteness.WINDOW:
        history = with_dates(history, intake.recent_dates(feed.name, HISTORY))
    if (changes.new or changes.updated) and result.body_hash != last.body_hash:
        http = _with_frozen_validators(http, result)
    content = DocumentFacts(
        document.title,
        established=True,
        duplicate_role=document.duplicate_role,
        warnings=first_warnings(document.warnings),
        body_hash=result.body_hash,
        serial=document.serial,
        expires=document.expires,
        match_leniently=last.match_leniently and not document.notices,
        genre=document.genre,
    )
    label = shown_name(feed, document.title)
    return replace(state, label=label, content=content, history=history, http=http), changes


def _note_gap(profile: Profile, feed: Feed, state: FeedState) -> PublishingRate:
    if feed.notify and not has_recent_gap(state.history, profile.clock()):
        title = Problem("gap-title", feed=state.label)
        profile.store.outbox.tell(Message(f"gap {feed.name}", title, (Problem("gap-advice"),)))
    return after_gap(state.history, profile.clock())


def _with_frozen_validators(http: HttpState, result: FeedResult) -> HttpState:
    """Marks an ETag or Last-Modified as frozen if it stayed the same while the feed changed.

    Sending such a validator would hide the feed's next change too.
    """
    if result.validators is None:
        return http
    etag, modified = result.validators.etag, result.validators.last_modified
    return http._replace(
        etag_frozen=http.etag_frozen or bool(etag and etag == http.etag),
        last_modified_frozen=http.last_modified_frozen
        or bool(modified and modified == http.last_modified),
    )
