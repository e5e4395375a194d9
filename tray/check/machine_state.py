"""Stores what is learnt about this machine, with the notices that tell of it."""

from collections.abc import Collection, Set
from dataclasses import replace

from tray import __version__
from tray.check.documents import Counts, store_document
from tray.check.judging import PackageJudge
from tray.config.settings import Feed
from tray.i18n.problem import Problem
from tray.machine import accepting, summaries
from tray.machine.data_sets import Facts
from tray.machine.recording import Recorded, record
from tray.machine.replacing import FRESH_FOR
from tray.machine.scan import Scan
from tray.model.findings import Difference, Evidence
from tray.model.notices import Extent
from tray.profile.profile import Profile
from tray.sources.advisory_notices import document_of
from tray.sources.source import Result
from tray.store.records import FeedState
from tray.store.summaries import MADE_BY


def store_scan(
    profile: Profile, feed: Feed, state: FeedState, began_with: Evidence | None, scan: Scan
) -> tuple[FeedState, Counts]:
    if state.local.evidence != began_with:  # another process was quicker, so ours is out of date
        return replace(state, local=state.local._replace(stamp=None)), Counts()
    known = began_with.dates if began_with else ()
    recorded = record(profile, scan.difference, known)
    state = replace(state, local=state.local._replace(evidence=scan.evidence))
    state = replace(state, content=state.content._replace(title=scan.system))
    return _tell(profile, feed, state, recorded, scan.warnings, known)


def store_facts(profile: Profile, state: FeedState, read: Facts) -> FeedState:
    findings = profile.store.findings
    changed = set(findings.facts_of_feed(state.name).values()) ^ set(read.facts)
    was_exploited = findings.exploited()
    findings.replace_facts(state.name, read.facts)
    _follow_exploits(profile, was_exploited)
    summaries.refresh(profile, {each.source for each in findings.of_cves(f.cve for f in changed)})
    stale_after = read.dated + FRESH_FOR if read.dated else None
    return replace(
        state, history=state.history._replace(newest_at=read.dated, stale_after=stale_after)
    )


def follow_the_clock(profile: Profile) -> None:
    """Ends the snoozes and acceptances that are over. Also rebuilds the summaries if need be."""
    store = profile.store
    store.marking.wake(profile.clock())
    if store.values.get(MADE_BY) != __version__:
        with store.transaction():
            _follow_exploits(profile, store.intake.exploited_cves())
            summaries.refresh(profile, None)
            store.values.set(MADE_BY, __version__)
    accepting.follow_ends(profile)


def _follow_exploits(profile: Profile, was_exploited: Set[str]) -> None:
    store = profile.store
    if was_exploited == store.findings.exploited():
        return
    for name in store.intake.feeds_with_conditions():
        PackageJudge(profile).judge_feed(name)
    for feed, state in profile.states():
        if evidence := state.local.evidence:
            known = evidence.dates or [""]  # with none, every notice would be rewritten
            recorded = record(profile, Difference(feed.name), known, was_exploited)
            store.feeds.save(
                _tell(profile, feed, state, recorded, state.content.warnings, known)[0]
            )


def _tell(
    profile: Profile,
    feed: Feed,
    state: FeedState,
    recorded: Recorded,
    warnings: tuple[Problem, ...],
    known_origins: Collection[str],
) -> tuple[FeedState, Counts]:
    extent = Extent.CHANGES if known_origins else Extent.WHOLE
    document = document_of(state.content.title, recorded, warnings, extent)
    stored = store_document(profile, feed, state, document, Result(), PackageJudge(profile))
    summaries.refresh(profile, recorded.sources)
    return stored
