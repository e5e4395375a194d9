"""The quick half of a check: stores a result, in one transaction."""

import logging
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from tray.check import gaps, schedule
from tray.check.judging import PackageJudge, judge_if_packages_changed
from tray.check.reconcile import CheckContext, reconcile
from tray.config.naming import shown_name
from tray.config.settings import Feed
from tray.fetch.urls import https_origin
from tray.formats import identity
from tray.machine.recording import record
from tray.model import Document, Extent, Twinning
from tray.problem import Problem
from tray.profile.aligning import defaults_of
from tray.profile.profile import Profile
from tray.sources.advisory_notices import document_of
from tray.sources.source import Failure, FailureKind, Result
from tray.store.memos import Message
from tray.store.records import Content, FeedState, History, Http
from tray.store.twins import join_twins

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
    changes, judge, now = _Changes(), PackageJudge(profile), profile.clock()
    with store.transaction():
        note_retry_after(profile, check.address, result)
        state = store.feeds.get(feed.name)
        if state is None or state.retired_at or state.settings_hash != check.state.settings_hash:
            return CheckReport(feed.name)  # removed or edited meanwhile
        state, result = _store_scan(profile, state, check, result)
        refusal = _rollback(state.content, result.document)
        document = None if refusal else result.document
        if document:
            state, changes = _store_document(profile, feed, state, document, result, judge)
        if not feed.is_built_in:
            judge.judge_feed(feed.name)
        failure, scan_failure = refusal or result.failure, result.scan_failure or judge.failure
        if check.local_only:  # no server was asked, so its health and schedule stand
            state = schedule.after_scan(state, scan_failure or failure, now)
        else:
            # The address that served a refused document is not one to move to.
            http = state.http._replace(moved_to=None if refusal else result.moved_to)
            http = http if failure else _with_validators(http, state.content, result, now)
            state = schedule.after_scan(replace(state, http=http), scan_failure, now)
            state = _rescheduled(profile, feed, state, failure)
        store.feeds.save(state)
        if state.content.twinning is not Twinning.NONE:
            judge_if_packages_changed(profile)
            join_twins(store)
    report = CheckReport(feed.name, changes.new, changes.updated)
    _log(report, failure or scan_failure, document)
    return report


def store_fault(profile: Profile, check: Check, problem: Problem) -> None:
    """Does as little as it can, since storing the result has just failed."""
    with profile.store.transaction():
        if state := profile.store.feeds.get(check.feed.name):
            failure, interval = Failure(FailureKind.FATAL, problem), profile.settings.interval
            failed = schedule.after_failure(state.schedule, failure, interval, profile.clock())
            local = state.local._replace(stamp=check.stamp)
            profile.store.feeds.save(replace(state, schedule=failed, local=local))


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


def _store_scan(
    profile: Profile, state: FeedState, check: Check, result: Result
) -> tuple[FeedState, Result]:
    """Writes the findings, and gives the result a document with the notices that tell of them."""
    local = state.local._replace(stamp=check.stamp if result.stamp is None else result.stamp)
    if result.scan and local.evidence != check.state.local.evidence:
        local = local._replace(stamp=None)  # another process was quicker, so ours is out of date
    elif scan := result.scan:
        known = local.evidence.dates if local.evidence else ()
        changes = record(profile.store, scan.difference, known)
        document = document_of(scan.system, changes, scan.warnings, is_whole=not known)
        local, result = local._replace(evidence=scan.evidence), replace(result, document=document)
    return replace(state, local=local), result


def _rollback(last: Content, document: Document | None) -> Failure | None:
    if document is None or last.serial is None:
        return None
    if document.serial is None:
        return Failure(FailureKind.FATAL, Problem("serial-lost"))
    if document.serial < last.serial:
        problem = Problem("serial-lower", serial=document.serial, accepted=last.serial)
        return Failure(FailureKind.FATAL, problem)
    return None


def _store_notices(
    profile: Profile, feed: Feed, document: Document, context: CheckContext
) -> _Changes:
    intake, now = profile.store.intake, profile.clock()
    entries = identity.distinct(document.notices, by_guid=document.trusted_ids)
    if document.trusted_ids:
        ids = [*(notice.guid for notice, _ in entries), *document.ended]
        known = intake.known_by_id(feed.name, ids, listed_too=document.extent is not Extent.CHANGES)
    else:
        known = intake.known_like(feed.name, (fingerprint for _, fingerprint in entries))
    found = reconcile(feed, document, entries, known, context)
    intake.insert(defaults_of(feed), found.new, now)
    intake.update(defaults_of(feed), found.kept, now)
    intake.mark_left(found.left, now, withdrawn=document.extent is not Extent.WINDOW)
    return _Changes(len(found.new), found.updated, found.has_gap)


def _store_document(
    profile: Profile,
    feed: Feed,
    state: FeedState,
    document: Document,
    result: Result,
    judge: PackageJudge,
) -> tuple[FeedState, _Changes]:
    intake, last, history, http = profile.store.intake, state.content, state.history, state.http
    context = CheckContext(
        judge,
        intake.taken_ids(feed.name),
        profile.settings.rules,
        first_check=not last.established,
        expired=bool(schedule.expiry_problem(document.expires, profile.clock())),
        match_leniently=last.match_leniently,
        same_body=last.match_leniently and result.body_hash == last.body_hash,
        inherited=intake.inherited() if document.trusted_ids else {},
    )
    changes = _store_notices(profile, feed, document, context)
    if changes.has_gap and last.body_hash:  # it has none just after its address was changed
        history = _note_gap(profile, feed, state)
    if document.extent is Extent.WINDOW:
        history = gaps.with_dates(history, intake.recent_dates(feed.name, gaps.HISTORY))
    if (changes.new or changes.updated) and result.body_hash != last.body_hash:
        http = _with_frozen_validators(http, result)
    content = Content(
        document.title,
        established=True,
        twinning=document.twinning,
        warnings=_first_of(document.warnings),
        body_hash=result.body_hash,
        serial=document.serial,
        expires=document.expires,
        match_leniently=last.match_leniently and not document.notices,
    )
    label = shown_name(feed, document.title)
    return replace(state, label=label, content=content, history=history, http=http), changes


def _first_of(warnings: tuple[Problem, ...]) -> tuple[Problem, ...]:
    if (more := len(warnings) - _MOST_WARNINGS) > 0:
        return (*warnings[:_MOST_WARNINGS], Problem("more-warnings", count=more))
    return warnings


def _note_gap(profile: Profile, feed: Feed, state: FeedState) -> History:
    if feed.notify and not gaps.has_recent_gap(state.history, profile.clock()):
        title = Problem("gap-title", feed=state.label)
        profile.store.memos.tell(Message(f"gap {feed.name}", title, (Problem("gap-advice"),)))
    return gaps.after_gap(state.history, profile.clock())


def _with_frozen_validators(http: Http, result: Result) -> Http:
    """The feed has changed, so a validator that has not would hide its next change too."""
    if result.validators is None:
        return http
    etag, modified = result.validators.etag, result.validators.last_modified
    return http._replace(
        etag_frozen=http.etag_frozen or bool(etag and etag == http.etag),
        last_modified_frozen=http.last_modified_frozen
        or bool(modified and modified == http.last_modified),
    )


def _with_validators(http: Http, stored: Content, result: Result, now: datetime) -> Http:
    http = http._replace(max_age=result.max_age)
    # They must describe the body that is stored, which another process may have just replaced.
    if result.validators is None or not stored.body_hash or result.body_hash != stored.body_hash:
        return http
    return http._replace(
        etag=result.validators.etag,
        last_modified=result.validators.last_modified,
        body_seen_at=now if result.saw_body else http.body_seen_at,
    )


def _rescheduled(
    profile: Profile, feed: Feed, state: FeedState, failure: Failure | None
) -> FeedState:
    now, interval = profile.clock(), profile.settings.interval_of(feed)
    if not failure and (expired := schedule.expiry_problem(state.content.expires, now)):
        failure = Failure(FailureKind.FATAL, expired)
    if failure:
        return replace(
            state, schedule=schedule.after_failure(state.schedule, failure, interval, now)
        )
    state = replace(state, history=gaps.without_old_gap(state.history, now))
    return schedule.after_success(state, interval, now, profile.random())


def _log(report: CheckReport, failure: Failure | None, document: Document | None) -> None:
    for warning in document.warnings if document else ():
        log.warning("%s: %s", report.feed, warning)
    if failure:
        log.info("%s: %s", report.feed, failure.problem)
    else:
        log.info("%s: checked, %d new, %d updated", report.feed, report.new, report.updated)
