"""Decides what a fresh document means for the notices that we have. Pure."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from tray.config.settings import Feed, Rule
from tray.formats import identity
from tray.formats.identity import Marks
from tray.formats.titles import advisory_key
from tray.model import Document, Extent, IncidentState, Notice, NoticeType, PackageRule, Verdict
from tray.problem import Problem
from tray.profile.treatment import treatment_of
from tray.store.intake import Entry, KnownEntry
from tray.store.records import Cause, NoticeState

Judge = Callable[[Sequence[PackageRule]], Verdict | None]  # None when it can't tell
_UNJUDGED = NoticeState(False, 1, 0, Cause.NEW, Verdict(False, Problem("unjudged")))
_FOR_EVERYONE = Verdict(True, None)


@dataclass(frozen=True)
class Circumstances:
    """`old_reader` and `same_body` say that 0.1.0 last read the feed, and that very body.

    `inherited` has, by id, whether bentoo-tray had a notice as read and as announced.
    """

    judge: Judge
    taken_ids: identity.TakenIds
    rules: Sequence[Rule] = ()
    first_check: bool = False
    expired: bool = False
    old_reader: bool = False
    same_body: bool = False
    inherited: Mapping[str, tuple[bool, bool]] = field(default_factory=dict)


@dataclass
class Reconciliation:
    """`has_gap` if the feed has moved on so far that entries may have passed through it unseen."""

    new: list[Entry] = field(default_factory=list)
    kept: list[Entry] = field(default_factory=list)
    left: list[int] = field(default_factory=list)
    updated: int = 0
    has_gap: bool = False


def reconcile(
    feed: Feed,
    document: Document,
    entries: Sequence[tuple[Notice, Marks]],
    known: Sequence[KnownEntry],
    given: Circumstances,
) -> Reconciliation:
    """`entries` are the document's distinct ones."""
    pairs = _pairs(document, [marks for _, marks in entries], known, given)
    result = Reconciliation()
    # Feeds list the newest first; storing the oldest first keeps that order among equal dates.
    for index, (notice, marks) in reversed(list(enumerate(entries))):
        treatment = treatment_of(feed, given.rules, notice.title, notice.text)
        advisory = advisory_key(notice.guid if feed.kind.lists_advisories else notice.title)
        if index not in pairs:
            state = _first_state(feed, document, notice, given)
            new_id = identity.public_id(notice, marks, given.taken_ids)
            result.new.append(Entry(new_id, notice, marks, state, treatment, advisory))
            continue
        stored = known[pairs[index]]
        state = _judged(stored.state, notice, given.judge)
        if given.expired and stored.state.verdict.applies and not state.verdict.applies:
            continue  # an expired feed may be an old copy, so it can't call a notice off
        if cause := _reason_to_repeat(feed, stored, notice, marks, given):
            state = _revised(state, cause)
            result.updated += 1
        result.kept.append(Entry(stored.id, notice, marks, state, treatment, advisory))
    is_whole = document.extent is Extent.WHOLE
    # A window that comes back empty is more likely broken than emptied.
    if not given.expired and (entries or is_whole):
        present = set(pairs.values())
        result.left = [
            stored.ref
            for index, stored in enumerate(known)
            if stored.listed and index not in present and stored.marks.guid not in document.skipped
        ]
    # A feed of one entry replaces it each time, which says nothing.
    is_all_new = len(entries) > 1 and not pairs and bool(result.left)
    result.has_gap = is_all_new and not is_whole and not given.first_check
    return result


def with_verdict(state: NoticeState, verdict: Verdict | None) -> NoticeState:
    """One that was filed away while it did not apply becomes unread when it comes to."""
    if verdict is None:
        return state
    comes_to_apply = verdict.applies and not state.verdict.applies
    read = state.read and not (comes_to_apply and state.announced < state.revision)
    return NoticeState(read, state.revision, state.announced, state.cause, verdict)


def _pairs(
    document: Document, entries: Sequence[Marks], known: Sequence[KnownEntry], given: Circumstances
) -> dict[int, int]:
    stored = [identity.Known(each.marks, each.listed, given.old_reader) for each in known]
    if document.trusted_ids:
        return identity.match_by_guid(entries, stored)
    return identity.match(entries, stored, same_body=given.same_body)


def _first_state(
    feed: Feed, document: Document, notice: Notice, given: Circumstances
) -> NoticeState:
    state = _judged(_UNJUDGED, notice, given.judge)
    if notice.guid in given.inherited:
        read, announced = given.inherited[notice.guid]
        return state._replace(read=read, announced=int(read or announced))
    if given.same_body:  # 0.1.0 overlooked it, but it is no newer than the rest
        return state._replace(read=True)
    if not given.first_check:
        return state
    is_threat = notice.type is NoticeType.SECURITY and state.verdict.applies
    if is_threat and feed.kind.lists_advisories:
        return state._replace(cause=Cause.FIRST_SCAN)
    is_current = is_threat or notice.state is IncidentState.OPEN or not document.has_history
    return state._replace(read=not is_current)


def _judged(state: NoticeState, notice: Notice, judge: Judge) -> NoticeState:
    if notice.affects is None:
        return with_verdict(state, notice.verdict or _FOR_EVERYONE)
    return with_verdict(state, judge(notice.affects))


def _reason_to_repeat(
    feed: Feed, stored: KnownEntry, notice: Notice, marks: Marks, given: Circumstances
) -> Cause | None:
    if given.same_body:
        return None
    if (notice.severity or feed.severity) > (stored.own_severity or feed.severity):
        return Cause.ESCALATED
    is_resolved = notice.state is IncidentState.RESOLVED
    if stored.incident and notice.state is not stored.incident:
        if is_resolved and stored.incident is IncidentState.OPEN:
            return Cause.RESOLVED
        if notice.state is IncidentState.OPEN:
            return Cause.UPDATED
    is_reworded = (marks.title, marks.words) != (stored.marks.title, stored.marks.words)
    if given.old_reader:  # the words may differ by the reader alone, so the date must agree
        is_reworded &= bool(stored.updated and notice.updated and notice.updated > stored.updated)
    if feed.announce_updates and is_reworded:
        return Cause.RESOLVED if is_resolved else Cause.UPDATED
    return None


def _revised(state: NoticeState, cause: Cause) -> NoticeState:
    """To a user who has never seen it, a changed notice is still a new one."""
    is_unseen = not state.read and not state.announced and cause is not Cause.RESOLVED
    return state._replace(
        read=False, revision=state.revision + 1, cause=state.cause if is_unseen else cause
    )
