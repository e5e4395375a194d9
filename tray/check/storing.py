"""The quick half of a check: stores a result, in one transaction."""

import logging
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from tray.check import gaps, schedule
from tray.check.documents import Counts, store_document
from tray.check.judging import PackageJudge, judge_if_packages_changed
from tray.check.machine_state import store_facts, store_scan
from tray.config.settings import Feed
from tray.fetch.urls import https_origin
from tray.i18n.problem import Problem
from tray.machine.scan import Scan
from tray.model.notices import Document, DuplicateRole
from tray.profile.profile import Profile
from tray.sources.source import Failure, FailureKind, Result
from tray.store.duplicates import join_duplicates
from tray.store.records import Content, FeedState, Http
from tray.systems.dates import parse_day

log = logging.getLogger(__name__)
RETENTION = timedelta(days=90)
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


def host_of(url: str | None) -> str | None:
    origin = https_origin(url or "")
    return str(origin) if origin else None


def store_result(profile: Profile, check: Check, result: Result) -> CheckReport:
    store, feed = profile.store, check.feed
    changes, judge, now = Counts(), PackageJudge(profile), profile.clock()
    with store.transaction():
        note_retry_after(profile, check.address, result)
        state = store.feeds.get(feed.name)
        if state is None or state.retired_at or state.settings_hash != check.state.settings_hash:
            return CheckReport(feed.name)  # removed or edited meanwhile
        local = state.local._replace(stamp=check.stamp if result.stamp is None else result.stamp)
        state = replace(state, local=local)
        if result.scan:
            state, changes = store_scan(
                profile, feed, state, check.state.local.evidence, result.scan
            )
        if result.facts:
            state = store_facts(profile, state, result.facts)
        refusal = _rollback(state.content, result.document)
        document = None if refusal else result.document
        if document:
            state, changes = store_document(profile, feed, state, document, result, judge)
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
        if state.content.duplicate_role is not DuplicateRole.NONE:
            judge_if_packages_changed(profile)
            join_duplicates(store)
    report = CheckReport(feed.name, changes.new, changes.updated)
    _log(report, failure or scan_failure, document or result.scan)
    return report


def store_fault(profile: Profile, check: Check, problem: Problem) -> None:
    """Does as little as it can, since storing the result has just failed."""
    with profile.store.transaction():
        if state := profile.store.feeds.get(check.feed.name):
            failure = Failure(FailureKind.FATAL, problem)
            interval = profile.settings.interval_of(check.feed, state.content.genre)
            failed = schedule.after_failure(state, failure, interval, profile.clock())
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
    last, today = store.values.get(_LAST_CLEARED), now.date().isoformat()
    if last != today:
        # It goes by the day of the last time too, so that a clock that is far ahead loses nothing.
        before = min(now, parse_day(last) or now) - RETENTION
        with store.transaction():
            store.marking.forget(before)
            store.feeds.forget_retired(before)
            store.values.set(_LAST_CLEARED, today)


def _rollback(last: Content, document: Document | None) -> Failure | None:
    if document is None or last.serial is None:
        return None
    if document.serial is None:
        return Failure(FailureKind.FATAL, Problem("serial-lost"))
    if document.serial < last.serial:
        problem = Problem("serial-lower", serial=document.serial, accepted=last.serial)
        return Failure(FailureKind.FATAL, problem)
    return None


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
    now, interval = profile.clock(), profile.settings.interval_of(feed, state.content.genre)
    if not failure and (expired := schedule.expiry_problem(state.content.expires, now)):
        failure = Failure(FailureKind.FATAL, expired)
    if failure:
        return replace(state, schedule=schedule.after_failure(state, failure, interval, now))
    state = replace(state, history=gaps.without_old_gap(state.history, now))
    return schedule.after_success(state, interval, now, profile.random())


def _log(report: CheckReport, failure: Failure | None, read: Document | Scan | None) -> None:
    for warning in read.warnings if read else ():
        log.warning("%s: %s", report.feed, warning)
    if failure:
        log.info("%s: %s", report.feed, failure.problem)
    else:
        log.info("%s: checked, %d new, %d updated", report.feed, report.new, report.updated)
