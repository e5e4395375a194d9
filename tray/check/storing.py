"""The quick half of a check: stores a result, in one transaction."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from tray.check import gaps, schedule
from tray.check.judging import PackageJudge, is_judged, judge_feed
from tray.check.reconcile import CheckContext, Reconciliation, reconcile
from tray.config.naming import shown_name
from tray.config.settings import Feed
from tray.fetch.urls import https_origin
from tray.formats import identity
from tray.model import Document, Extent, Notice, Twinning
from tray.problem import Problem
from tray.profile.aligning import defaults_of
from tray.profile.profile import Profile
from tray.sources.source import Failure, FailureKind, Result
from tray.store.memos import Message
from tray.store.records import FeedState
from tray.store.twins import join_twins
from tray.systems.packed import PackedNotices

log = logging.getLogger(__name__)
RETENTION = timedelta(days=90)
_MOST_WARNINGS = 60  # a little above a feed reader's own limit, so that its closing ones stay
_LAST_CLEARED = "last cleared"


@dataclass(frozen=True)
class Check:
    """A check as it began: its feed, that feed's state and stamp, and where the request went."""

    feed: Feed
    state: FeedState
    address: str | None = None
    stamp: str | None = None
    local_only: bool = False


@dataclass(frozen=True)
class CheckReport:
    """`retry_after` is set when the feed was not checked, because its server asked us to wait."""

    feed: str
    new: int = 0
    updated: int = 0
    retry_after: datetime | None = None


class _Changes(NamedTuple):
    new: int = 0
    updated: int = 0
    has_gap: bool = False


def host_of(url: str | None) -> str | None:
    origin = https_origin(url or "")
    return str(origin) if origin else None


def store_result(profile: Profile, check: Check, result: Result) -> CheckReport:
    store, feed = profile.store, check.feed
    changes, judge = _Changes(), PackageJudge(profile.settings.system_root)
    with store.transaction():
        note_retry_after(profile, check.address, result)
        state = store.feeds.get(feed.name)
        if state is None or state.fingerprint != check.state.fingerprint:
            return CheckReport(feed.name)  # removed or edited meanwhile
        refusal = _rollback(state, result.document)
        document = None if refusal else result.document
        if document:
            state, changes = _store_document(profile, feed, state, document, result, judge)
        # Unless every stored notice was just judged with the document, they are judged here.
        is_due = not document or document.skipped or state.expires
        if is_due and not _verdicts_stand(profile, feed, state):
            judge_feed(profile, feed.name, judge)
        state = replace(
            state,
            stamp=check.stamp,
            coverage=result.coverage or state.coverage,
            package_problem=judge.problem,
        )
        failure = refusal or result.failure
        if check.local_only:  # no server was asked, so its health and schedule stand
            state = schedule.with_package_problem(state, failure.problem if failure else None)
        else:
            # The address that served a refused document is not one to move to.
            state = replace(state, moved_to=None if refusal else result.moved_to)
            state = state if failure else _with_validators(state, result, profile.clock())
            state = _rescheduled(profile, feed, state, failure)
        store.feeds.save(state)
        if state.twinning is not Twinning.NONE:
            join_twins(store)
    if document:
        _free_memory(profile, document.notices)
    report = CheckReport(feed.name, changes.new, changes.updated)
    _log(report, failure, document)
    return report


def store_fault(profile: Profile, check: Check, problem: Problem) -> None:
    """Does as little as it can, since storing the result has just failed."""
    with profile.store.transaction():
        if state := profile.store.feeds.get(check.feed.name):
            failure, interval = Failure(FailureKind.FATAL, problem), profile.settings.interval
            state = replace(state, stamp=check.stamp)
            profile.store.feeds.save(
                schedule.after_failure(state, failure, interval, profile.clock())
            )


def note_retry_after(profile: Profile, address: str | None, result: Result) -> None:
    if wait := result.retry_after:
        now = profile.clock()
        for host in filter(None, {host_of(address), host_of(wait.url)}):
            profile.store.deadlines.set_retry_after(host, now, now + wait.duration)


def forget_old(profile: Profile) -> None:
    """Does so once a day, since it reads every old notice that is still unread."""
    store, now = profile.store, profile.clock()
    if store.memos.get(_LAST_CLEARED) != (today := now.date().isoformat()):
        with store.transaction():
            store.marking.forget(now - RETENTION)
            store.feeds.forget_retired(now - RETENTION)
            store.memos.set(_LAST_CLEARED, today)


def _verdicts_stand(profile: Profile, feed: Feed, state: FeedState) -> bool:
    """Judging thousands of advisories again for nothing would cost as much as a scan."""
    return feed.kind.lists_advisories and not state.package_problem and is_judged(profile)


def _free_memory(profile: Profile, stored: Iterable[Notice]) -> None:
    if isinstance(stored, PackedNotices):
        profile.store.intake.free_cache()
        stored.discard()


def _rollback(state: FeedState, document: Document | None) -> Failure | None:
    if document is None or state.serial is None:
        return None
    if document.serial is None:
        return Failure(FailureKind.FATAL, Problem("serial-lost"))
    if document.serial < state.serial:
        problem = Problem("serial-lower", serial=document.serial, accepted=state.serial)
        return Failure(FailureKind.FATAL, problem)
    return None


def _store_notices(
    profile: Profile, feed: Feed, document: Document, context: CheckContext
) -> _Changes:
    intake = profile.store.intake
    entries = identity.distinct(document.notices, by_guid=document.trusted_ids)
    if document.trusted_ids:
        known = intake.known_by_id(feed.name, [notice.guid for notice, _ in entries])
    else:
        known = intake.known_like(feed.name, (marks for _, marks in entries))
    return _write(profile, feed, document, reconcile(feed, document, entries, known, context))


def _store_batches(
    profile: Profile, feed: Feed, document: Document, notices: PackedNotices, context: CheckContext
) -> _Changes:
    """Gives what `_store_notices` would, since a trusted id alone says which notice is which."""
    intake, new, updated = profile.store.intake, 0, 0
    left = set(intake.listed_except(feed.name, [*document.skipped]))
    for batch in notices.batches_from_last():  # the order in which `reconcile` stores them
        entries = identity.distinct(batch, by_guid=True)
        known = intake.known_among(feed.name, [notice.guid for notice in batch])
        context = replace(context, taken_ids={stored.id for stored in known})
        changes = _write(
            profile, feed, document, reconcile(feed, document, entries, known, context)
        )
        new, updated = new + changes.new, updated + changes.updated
        left.difference_update(stored.ref for stored in known)
    _write(profile, feed, document, Reconciliation(left=list(left)))
    return _Changes(new, updated)


def _write(profile: Profile, feed: Feed, document: Document, found: Reconciliation) -> _Changes:
    intake, now = profile.store.intake, profile.clock()
    intake.insert(defaults_of(feed), found.new, now)
    intake.update(defaults_of(feed), found.kept, now)
    intake.mark_left(found.left, now, withdrawn=document.extent is Extent.WHOLE)
    return _Changes(len(found.new), found.updated, found.has_gap)


def _store_document(
    profile: Profile,
    feed: Feed,
    state: FeedState,
    document: Document,
    result: Result,
    judge: PackageJudge,
) -> tuple[FeedState, _Changes]:
    intake = profile.store.intake
    context = CheckContext(
        judge,
        intake.taken_ids(feed.name),
        profile.settings.rules,
        first_check=not state.established,
        expired=bool(schedule.expiry_problem(document.expires, profile.clock())),
        old_reader=state.by_old_reader,
        same_body=state.by_old_reader and result.body_hash == state.body_hash,
        inherited=intake.inherited() if document.trusted_ids else {},
    )
    # What 0.1.0 stored may be under other ids, so that is matched all at once.
    if isinstance(document.notices, PackedNotices) and not state.by_old_reader:
        changes = _store_batches(profile, feed, document, document.notices, context)
    else:
        changes = _store_notices(profile, feed, document, context)

    if changes.has_gap and state.body_hash:  # it has none just after its address was changed
        state = _note_gap(profile, feed, state)
    if document.extent is Extent.WINDOW:
        state = gaps.with_history(state, intake.recent_dates(feed.name, gaps.HISTORY))
    if (changes.new or changes.updated) and result.body_hash != state.body_hash:
        state = _with_frozen_validators(state, result)
    state = replace(
        state,
        established=True,
        title=document.title,
        label=shown_name(feed, document.title),
        twinning=document.twinning,
        warnings=_first_of(document.warnings),
        serial=document.serial,
        expires=document.expires,
        body_hash=result.body_hash,
        by_old_reader=state.by_old_reader and not document.notices,
    )
    return state, changes


def _first_of(warnings: tuple[Problem, ...]) -> tuple[Problem, ...]:
    if (more := len(warnings) - _MOST_WARNINGS) > 0:
        return (*warnings[:_MOST_WARNINGS], Problem("more-warnings", count=more))
    return warnings


def _note_gap(profile: Profile, feed: Feed, state: FeedState) -> FeedState:
    if feed.notify and not gaps.has_recent_gap(state, profile.clock()):
        title = Problem("gap-title", feed=state.label)
        profile.store.memos.tell(Message(f"gap {feed.name}", title, (Problem("gap-advice"),)))
    return gaps.after_gap(state, profile.clock())


def _with_frozen_validators(state: FeedState, result: Result) -> FeedState:
    """The feed has changed, so a validator that has not would hide its next change too."""
    if result.validators is None:
        return state
    etag, modified = result.validators.etag, result.validators.last_modified
    return replace(
        state,
        etag_frozen=state.etag_frozen or bool(etag and etag == state.etag),
        last_modified_frozen=state.last_modified_frozen
        or bool(modified and modified == state.last_modified),
    )


def _with_validators(state: FeedState, result: Result, now: datetime) -> FeedState:
    state = replace(state, max_age=result.max_age)
    # They must describe the body that is stored, which another process may have just replaced.
    if result.validators is None or not state.body_hash or result.body_hash != state.body_hash:
        return state
    return replace(
        state,
        etag=result.validators.etag,
        last_modified=result.validators.last_modified,
        body_seen_at=now if result.saw_body else state.body_seen_at,
    )


def _rescheduled(
    profile: Profile, feed: Feed, state: FeedState, failure: Failure | None
) -> FeedState:
    now, interval = profile.clock(), profile.settings.interval_of(feed)
    if not failure and (expired := schedule.expiry_problem(state.expires, now)):
        failure = Failure(FailureKind.FATAL, expired)
    if failure:
        return schedule.after_failure(state, failure, interval, now)
    return schedule.after_success(gaps.without_old_gap(state, now), interval, now, profile.random())


def _log(report: CheckReport, failure: Failure | None, document: Document | None) -> None:
    for warning in document.warnings if document else ():
        log.warning("%s: %s", report.feed, warning)
    if failure:
        log.info("%s: %s", report.feed, failure.problem)
    else:
        log.info("%s: checked, %d new, %d updated", report.feed, report.new, report.updated)
