"""Decides what a fresh document means for the notices that we have. Pure."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from tray.config.settings import Feed, Rule
from tray.feeds import incidents
from tray.formats import identity
from tray.formats.fingerprints import Fingerprint
from tray.formats.titles import advisory_key
from tray.model.notices import (
    AffectedVersions,
    AnnounceReason,
    Document,
    FeedCompleteness,
    FeedGenre,
    IncidentState,
    Notice,
    NoticeType,
    Relevance,
)
from tray.profile.treatment import treatment_of
from tray.store.intake import KnownEntry, NoticeRow
from tray.store.records import NoticeState
from tray.store.revisions import UNJUDGED, revised, with_relevance

# Tells from a notice's package rules and CVEs whether it applies here; None if that is unknown.
Judge = Callable[[Sequence[AffectedVersions], Sequence[str]], Relevance | None]
_FOR_EVERYONE = Relevance(True, None)


@dataclass(frozen=True)
class CheckContext:
    """What `reconcile` needs to know about a check, besides the document and the stored entries.

    `match_leniently` says that release 0.1.0 last read the feed, and `same_body` that it read this
    very body. `inherited` says, by id, whether bentoo-tray had marked a notice as read and as
    announced.
    """

    judge: Judge | None  # needed only for a notice that names packages
    taken_ids: identity.TakenIds
    now: datetime
    rules: Sequence[Rule] = ()
    first_check: bool = False
    expired: bool = False
    match_leniently: bool = False
    same_body: bool = False
    inherited: Mapping[str, tuple[bool, bool]] = field(default_factory=dict)


@dataclass
class Reconciliation:
    """The changes that a fresh document makes to a feed's stored notices.

    `has_gap` is true if the feed has moved on so far that entries may have come and gone unseen.
    """

    new: list[NoticeRow] = field(default_factory=list)
    kept: list[NoticeRow] = field(default_factory=list)
    left: list[int] = field(default_factory=list)
    resolved: list[KnownEntry] = field(default_factory=list)  # incidents that ended by leaving
    updated: int = 0
    has_gap: bool = False


def reconcile(
    feed: Feed,
    document: Document,
    entries: Sequence[tuple[Notice, Fingerprint]],
    known: Sequence[KnownEntry],
    context: CheckContext,
) -> Reconciliation:
    """Works out which entries are new, which are known, and which have left the feed.

    `entries` are the document's entries without repeats.
    """
    pairs = _pairs(document, [fingerprint for _, fingerprint in entries], known, context)
    is_status = document.genre is FeedGenre.STATUS
    if is_status:
        pairs = incidents.paired_by_incident(entries, known, pairs)
    result = Reconciliation()
    # Feeds list the newest first; storing the oldest first keeps that order among equal dates.
    for index, (notice, fingerprint) in reversed(list(enumerate(entries))):
        treatment = treatment_of(
            feed, context.rules, notice.title, notice.text, notice.url, notice.state
        )
        advisory = advisory_key(notice.guid if document.ids_name_advisories else notice.title)
        if index not in pairs:
            state = _first_state(feed, document, notice, context)
            new_id = identity.public_id(notice, fingerprint, context.taken_ids)
            result.new.append(NoticeRow(new_id, notice, fingerprint, state, treatment, advisory))
            continue
        stored = known[pairs[index]]
        is_reworded = _is_reworded(stored, notice, fingerprint, context)
        notice = incidents.unless_dug_up(notice, stored, is_reworded, context.now)
        state = _judged(stored.state, notice, feed, context.judge)
        if context.expired and stored.state.relevance.applies and not state.relevance.applies:
            continue  # an expired feed may be an old copy, so it can't call a notice off
        if (
            cause := None
            if context.same_body
            else _reason_to_repeat(feed, stored, notice, is_reworded)
        ):
            state = state if state.revision > stored.state.revision else revised(state, cause)
        result.updated += state.revision > stored.state.revision
        result.kept.append(NoticeRow(stored.id, notice, fingerprint, state, treatment, advisory))
    is_whole = document.extent is not FeedCompleteness.WINDOW
    # An empty feed of recent entries is more likely broken than emptied, unless it's a status page.
    if not context.expired and (entries or is_whole or is_status):
        present = set(pairs.values())
        result.left = [
            stored.ref
            for index, stored in enumerate(known)
            if (
                stored.listed
                and index not in present
                and stored.fingerprint.guid not in document.skipped
            )
        ]
    left = set(result.left)
    result.resolved = [
        each for each in known if each.ref in left and incidents.ends_by_leaving(each)
    ]
    result.updated += len(result.resolved)
    # A feed of one entry replaces it each time, which says nothing.
    is_all_new = len(entries) > 1 and not pairs and len(left) > len(result.resolved)
    result.has_gap = is_all_new and not is_whole and not context.first_check
    return result


def _pairs(
    document: Document,
    entries: Sequence[Fingerprint],
    known: Sequence[KnownEntry],
    context: CheckContext,
) -> dict[int, int]:
    stored = [
        identity.StoredFingerprint(each.fingerprint, each.listed, context.match_leniently)
        for each in known
    ]
    if document.trusted_ids:
        return identity.match_by_guid(entries, stored)
    return identity.match(entries, stored, same_body=context.same_body)


def _first_state(
    feed: Feed, document: Document, notice: Notice, context: CheckContext
) -> NoticeState:
    state = _judged(UNJUDGED, notice, feed, context.judge)
    if notice.guid in context.inherited:
        read, announced = context.inherited[notice.guid]
        return state._replace(read=read, announced=int(read or announced))
    if context.same_body:  # 0.1.0 overlooked it, but it is no newer than the rest
        return state._replace(read=True)
    if not context.first_check:
        return state
    is_threat = notice.type is NoticeType.SECURITY and state.relevance.applies
    is_current = is_threat or notice.state is IncidentState.OPEN or not document.has_history
    return state._replace(read=not is_current)


def _judged(state: NoticeState, notice: Notice, feed: Feed, judge: Judge | None) -> NoticeState:
    now = (
        _FOR_EVERYONE if notice.affects is None or not judge else judge(notice.affects, notice.cves)
    )
    return with_relevance(state, now, notice.type or feed.type or NoticeType.NEWS)


def _is_reworded(
    stored: KnownEntry, notice: Notice, now: Fingerprint, context: CheckContext
) -> bool:
    is_reworded = (now.title, now.words) != (stored.fingerprint.title, stored.fingerprint.words)
    if context.match_leniently:  # 0.1.0 read words differently, so require a later date too
        is_reworded &= bool(stored.updated and notice.updated and notice.updated > stored.updated)
    return is_reworded


def _reason_to_repeat(
    feed: Feed, stored: KnownEntry, notice: Notice, is_reworded: bool
) -> AnnounceReason | None:
    if (notice.severity or feed.severity) > (stored.own_severity or feed.severity):
        return AnnounceReason.ESCALATED
    is_open, is_resolved = (notice.state is s for s in (IncidentState.OPEN, IncidentState.RESOLVED))
    # With the same words, and listed all along, only our reading of it can have changed.
    if (
        stored.incident
        and notice.state is not stored.incident
        and (is_reworded or not stored.listed)
    ):
        if is_resolved and stored.incident is IncidentState.OPEN:
            return AnnounceReason.RESOLVED
        if is_open:
            return AnnounceReason.UPDATED
    if is_resolved and is_reworded and not stored.incident:  # its page tells only of the end
        return AnnounceReason.RESOLVED
    wants_updates = is_open if feed.announce_updates is None else feed.announce_updates
    if wants_updates and is_reworded and not (notice.incident and notice.incident.is_probe):
        return AnnounceReason.RESOLVED if is_resolved else AnnounceReason.UPDATED
    return None
