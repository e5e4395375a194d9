"""Stores the result of a check, in one transaction. This is the quick step after the reading."""

import logging
from dataclasses import dataclass, replace
from datetime import timedelta

from tray.feeds.documents import CheckCounts, store_document
from tray.feeds.results import FeedResult, after_answer, expiry_problem, unless_rolled_back
from tray.i18n.problem import Problem
from tray.machine.source import ScanResult
from tray.machine.storing import store_scan
from tray.machine.telling import follow_concerns
from tray.machine.updates import follow_updaters
from tray.model import schedule
from tray.model.checks import CheckReport, CheckResult, Failure, FailureKind, host_of
from tray.model.notices import DuplicateRole
from tray.profile.profile import Profile
from tray.service.machine_status import status_of
from tray.service.overlay import (
    judge_if_exploits_changed,
    judge_if_packages_changed,
    names_packages,
    package_judge,
)
from tray.service.statuses import AnyState, pace_for
from tray.store.duplicates import join_duplicates
from tray.store.memos import Message
from tray.store.records import FeedState, MachineSourceState
from tray.systems.fields import parse_day

log = logging.getLogger(__name__)
RETENTION = timedelta(days=90)
HISTORY_LASTS = timedelta(days=366)
_LAST_CLEARED = "last cleared"


@dataclass(frozen=True)
class StartedCheck:
    """A check as it began: its source's state and stamp, and where the request went."""

    state: AnyState
    address: str | None = None
    stamp: str | None = None
    local_only: bool = False


def store_result(profile: Profile, check: StartedCheck, result: CheckResult) -> CheckReport:
    store, name, now = profile.store, check.state.name, profile.clock()
    with store.transaction():
        note_retry_after(profile, check.address, result)
        if not (state := _unless_edited(profile, check)):
            return CheckReport(name)
        stamp = check.stamp if result.stamp is None else result.stamp
        state, counts = replace(state, local=state.local._replace(stamp=stamp)), CheckCounts()
        if isinstance(state, FeedState):
            state, result, counts = _store_feed(profile, state, FeedResult.of(result))
        elif isinstance(result, ScanResult) and result.scan:
            assert isinstance(check.state, MachineSourceState)
            was_exploited = store.findings.exploited() if result.scan.exploited else None
            state, written = store_scan(profile, state, check.state.evidence, result.scan)
            counts = CheckCounts(written.new, written.updated)
            if was_exploited is not None:
                judge_if_exploits_changed(profile, was_exploited)
            state = schedule.made_due(state) if result.needs_download else state
        if check.local_only:  # no server was asked, so its health and schedule stand
            state = schedule.after_scan(state, result.scan_failure or result.failure, now)
        else:
            state = _rescheduled(
                profile, schedule.after_scan(state, result.scan_failure, now), result.failure
            )
        store.save_state(state)
        if isinstance(result, ScanResult) and result.scan:
            is_first = isinstance(check.state, MachineSourceState) and not check.state.evidence
            is_first = is_first and state.kind.lists_advisories and not result.needs_download
            follow_concerns(profile, status_of(profile), is_first_scan=is_first)
            follow_updaters(profile)
        if isinstance(state, FeedState) and state.content.duplicate_role is not DuplicateRole.NONE:
            judge_if_packages_changed(profile)
            join_duplicates(store)
    if failure := result.failure or result.scan_failure:
        log.info("%s: %s", name, failure.problem)
    else:
        log.info("%s: checked, %d new, %d updated", name, counts.new, counts.updated)
    return CheckReport(name, counts.new, counts.updated)


def store_fault(profile: Profile, check: StartedCheck, problem: Problem) -> None:
    """Records a check as failed, after an unexpected error in storing its result.

    It writes as little as it can, since storing has just failed.
    """
    with profile.store.transaction():
        if state := _unless_edited(profile, check):
            state = replace(state, local=state.local._replace(stamp=check.stamp))
            profile.store.save_state(
                _rescheduled(profile, state, Failure(FailureKind.FATAL, problem))
            )


def note_retry_after(profile: Profile, address: str | None, result: CheckResult) -> None:
    if wait := result.retry_after:
        now = profile.clock()
        for host in filter(None, {host_of(address), host_of(wait.url)}):
            profile.store.deadlines.set_retry_after(host, now, now + wait.duration)


def forget_old(profile: Profile) -> None:
    """Deletes old notices, retired feeds and history from the store.

    Runs at most once a day, since it reads every old notice that is still unread.
    """
    store, now = profile.store, profile.clock()
    last, today = store.values.get(_LAST_CLEARED), now.date().isoformat()
    if last != today:
        # Count from the last clearing if that is earlier, so a clock far ahead deletes nothing.
        before = min(now, parse_day(last) or now) - RETENTION
        with store.transaction():
            store.marking.forget(before)
            store.feeds.forget_retired(before)
            store.history.forget(before + RETENTION - HISTORY_LASTS)
            store.values.set(_LAST_CLEARED, today)


def _unless_edited(profile: Profile, check: StartedCheck) -> AnyState | None:
    """Returns the source's current state, or None if it was removed or edited during the check."""
    state = profile.store.state_of(check.state.name) if check.state.name in profile.feeds else None
    if state is None or (isinstance(state, FeedState) and state.retired_at):
        return None
    return state if state.settings_hash == check.state.settings_hash else None


def _store_feed(
    profile: Profile, state: FeedState, result: FeedResult
) -> tuple[FeedState, CheckResult, CheckCounts]:
    counts, now = CheckCounts(), profile.clock()
    result = unless_rolled_back(state.content, result)
    judge = package_judge(profile) if names_packages(profile, state.name, result.document) else None
    if document := result.document:
        feed = profile.feeds[state.name]
        state, counts = store_document(profile, feed, state, document, result, judge)
        for warning in document.warnings:
            log.warning("%s: %s", state.name, warning)
    if judge:
        judge.judge_feed(state.name)
    expired = expiry_problem(state.content.expires, now)
    failure = result.failure or (Failure(FailureKind.FATAL, expired) if expired else None)
    return (
        after_answer(state, result, now),
        CheckResult(failure, scan_failure=judge.failure if judge else None),
        counts,
    )


def _rescheduled(profile: Profile, state: AnyState, failure: Failure | None) -> AnyState:
    now, pace = profile.clock(), pace_for(profile, state)
    if failure:
        return replace(state, schedule=schedule.after_failure(state.schedule, failure, pace, now))
    if isinstance(state, FeedState) and state.is_status_page and state.schedule.alerted:
        title = Problem("status-page-back", feed=state.label or state.name)
        profile.store.outbox.tell(Message(f"back {state.name}", title))
    return replace(state, schedule=schedule.after_success(state, pace, now, profile.random()))
