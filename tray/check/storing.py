"""The quick half of a check: stores a reading, in one transaction."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from tray.check import schedule
from tray.check.reconcile import reconcile, with_verdict
from tray.check.schedule import Failure, FailureKind
from tray.config.settings import Feed, LocalSource
from tray.errors import UnreadableError
from tray.model import Document, PackageRule, Verdict
from tray.profile.profile import Profile
from tray.sources.web import Reading, address_of, host_of
from tray.store.records import FeedState
from tray.store.twins import join_twins
from tray.systems.portage.machine import Machine

log = logging.getLogger(__name__)
RETENTION = timedelta(days=90)


@dataclass(frozen=True)
class CheckReport:
    """`held_until` is set when the feed was not checked, because its server asked us to wait."""

    feed: str
    new: int = 0
    updated: int = 0
    held_until: datetime | None = None


class _Judge:
    """Turns an unreadable package database into "can't tell", and remembers why."""

    def __init__(self, profile: Profile) -> None:
        self.problem: str | None = None
        self._machine = Machine(profile.settings.system_root)

    def __call__(self, rules: Sequence[PackageRule]) -> Verdict | None:
        try:
            return self._machine.judge(rules)
        except UnreadableError as error:
            self.problem = str(error)
            return None


def store_reading(profile: Profile, feed: Feed, asked: FeedState, reading: Reading) -> CheckReport:
    """`asked` is the feed's state when the reading began."""
    store, now = profile.store, profile.clock()
    report, judge = CheckReport(feed.name), _Judge(profile)
    with store.transaction():
        note_retry_after(profile, address_of(feed, asked), reading)
        state = store.feeds.get(feed.name)
        if state is None or state.fingerprint != asked.fingerprint:
            return report  # removed or edited meanwhile
        failure = reading.failure or _rollback(state, reading.document)
        if reading.document and not failure:
            state = _with_document(state, reading.document, reading.body_hash)
            report = _store_notices(profile, feed, state, reading.document, judge)
            state = replace(state, established=True)
        # Only a whole document that can't expire is sure to have had all its notices judged.
        if failure or not reading.document or reading.document.skipped or state.expires:
            _judge_again(profile, feed, judge)
        moved_to = reading.moved_to if failure is reading.failure else None  # not to a rollback
        state = replace(state, package_error=judge.problem, moved_to=moved_to)
        if not failure:
            state = _with_validators(state, reading)
            if expired := schedule.expiry_problem(state.expires, now):
                failure = Failure(FailureKind.FATAL, expired)
        interval = profile.settings.interval_of(feed)
        if failure:
            store.feeds.save(schedule.after_failure(state, failure, interval, now))
        else:
            store.feeds.save(schedule.after_success(state, interval, now, profile.random()))
        if reading.document and reading.document.trusted_ids:
            join_twins(store)
    _log(report, failure, reading)
    return report


def note_retry_after(profile: Profile, url: str, reading: Reading) -> None:
    if reading.retry_after:
        now = profile.clock()
        for host in filter(None, {host_of(url), host_of(reading.answered_by or "")}):
            profile.store.deadlines.hold(host, now, now + reading.hold)


def judge_afresh(profile: Profile) -> None:
    """Follows a change in the installed packages, with no request."""
    judge = _Judge(profile)
    with profile.store.transaction():
        for feed, state in profile.states():
            if feed.enabled and (state.serial is not None or feed.local_source):
                judge.problem = None
                _judge_again(profile, feed, judge)
                if judge.problem != state.package_error:
                    alerted = state.alerted and bool(judge.problem or state.failures)
                    state = replace(state, package_error=judge.problem, alerted=alerted)
                    profile.store.feeds.save(state)


def forget_old(profile: Profile) -> None:
    long_ago = profile.clock() - RETENTION
    profile.store.notices.forget(long_ago)
    profile.store.feeds.forget_retired(long_ago)


def _rollback(state: FeedState, document: Document | None) -> Failure | None:
    if document is None or state.serial is None:
        return None
    if document.serial is None:
        return Failure(FailureKind.FATAL, "refused as a rollback: the feed has lost its serial")
    if document.serial < state.serial:
        serials = f"serial {document.serial} is lower than {state.serial}"
        return Failure(FailureKind.FATAL, f"refused as a rollback: {serials}")
    return None


def _with_document(state: FeedState, document: Document, body_hash: str | None) -> FeedState:
    return replace(
        state,
        title=document.title,
        warnings="\n".join(map(str, document.warnings[:50])),
        serial=document.serial,
        expires=document.expires,
        body_hash=body_hash,
    )


def _with_validators(state: FeedState, reading: Reading) -> FeedState:
    state = replace(state, max_age=reading.max_age)
    # They must describe the body that is stored, which another process may have just replaced.
    if reading.validators is None or not state.body_hash or reading.body_hash != state.body_hash:
        return state
    return replace(
        state, etag=reading.validators.etag, last_modified=reading.validators.last_modified
    )


def _store_notices(
    profile: Profile, feed: Feed, state: FeedState, document: Document, judge: _Judge
) -> CheckReport:
    entries, now = profile.store.entries, profile.clock()
    result = reconcile(
        feed,
        document,
        entries.known(
            feed.name, [n.guid for n in document.notices] if document.trusted_ids else None
        ),
        judge,
        quiet=not state.established and feed.local_source is not LocalSource.NEWS,
        expired=bool(schedule.expiry_problem(state.expires, now)),
        inherited=entries.inherited() if document.trusted_ids else {},
    )
    entries.insert(feed, result.new, now)
    entries.update(feed, result.kept, now)
    entries.mark_left(result.left, now, withdrawn=document.trusted_ids)
    return CheckReport(feed.name, len(result.new), result.updated)


def _judge_again(profile: Profile, feed: Feed, judge: _Judge) -> None:
    changed = [
        (ref, judged)
        for ref, rules, standing in profile.store.entries.conditional(feed.name)
        if (judged := with_verdict(standing, judge(rules))) != standing
    ]
    profile.store.entries.set_standings(changed)


def _log(report: CheckReport, failure: Failure | None, reading: Reading) -> None:
    for warning in reading.document.warnings if reading.document else ():
        log.warning("%s: %s", report.feed, warning)
    if failure:
        log.info("%s: %s", report.feed, failure.reason)
    else:
        log.info("%s: checked, %d new, %d updated", report.feed, report.new, report.updated)
