"""Where the two wings meet: a change in the machine's findings becomes notices in a feed."""

import logging
from collections.abc import Collection, Sequence, Set
from dataclasses import replace

from tray import __version__
from tray.feeds.documents import Counts, store_document
from tray.feeds.results import FeedResult
from tray.i18n.problem import Problem
from tray.machine import accepting
from tray.machine.listing import FindingsByPackage, with_findings, with_packages
from tray.machine.recording import Recorded, record
from tray.machine.scan import Scan
from tray.machine.status import MachineStatus, current_status, stored_status
from tray.machine.summaries import refresh_summaries
from tray.machine.updates import follow_updaters, leave_to_updater
from tray.model.findings import CveFact, Difference, Evidence
from tray.model.notices import Extent
from tray.profile.profile import Profile
from tray.service.machine_notices import document_of
from tray.service.overlay import PackageJudge, overlay_doubts
from tray.store.machine.packages import MADE_BY
from tray.store.records import MachineSourceState

log = logging.getLogger(__name__)


def status_of(profile: Profile, stored: MachineStatus | None = None) -> MachineStatus:
    status = current_status(profile, stored or stored_status(profile))
    return status.despite(*overlay_doubts(profile)) if status.is_watched else status


def machine_of(profile: Profile) -> MachineStatus:
    """With its packages listed."""
    return with_packages(profile, status_of(profile))


def machine_in_full(
    profile: Profile, problem: Problem | None = None
) -> tuple[MachineStatus, FindingsByPackage]:
    """`problem` is what has kept the store from being brought up to date."""
    return with_findings(profile, status_of(profile).despite(problem))


def store_scan(
    profile: Profile, state: MachineSourceState, began_with: Evidence | None, scan: Scan
) -> tuple[MachineSourceState, Counts]:
    if state.evidence != began_with:  # another process was quicker, so our scan is out of date
        return replace(state, local=state.local._replace(stamp=None)), Counts()
    for warning in scan.evidence.warnings:
        log.warning("%s: %s", state.name, warning)
    if scan.exploited:
        _store_catalog(profile, state.name, scan.exploited)
    known = began_with.dates if began_with else ()
    counts = _tell(profile, state.name, record(profile, scan.difference, known), known)
    return replace(state, evidence=scan.evidence), counts


def follow_the_clock(profile: Profile) -> None:
    """Ends the snoozes and acceptances that are over. Also rebuilds the summaries if need be."""
    store = profile.store
    store.marking.wake(profile.clock())
    if store.values.get(MADE_BY) != __version__:
        with store.transaction():
            _follow_exploits(profile, store.intake.exploited_cves())
            refresh_summaries(profile, None)
            store.values.set(MADE_BY, __version__)
    accepting.follow_ends(profile)
    follow_updaters(profile)


def _store_catalog(profile: Profile, name: str, facts: Sequence[CveFact]) -> None:
    findings = profile.store.findings
    changed = set(findings.facts_of_feed(name).values()) ^ set(facts)
    was_exploited = findings.exploited()
    findings.replace_facts(name, facts)
    _follow_exploits(profile, was_exploited)
    refresh_summaries(profile, {each.source for each in findings.of_cves(f.cve for f in changed)})


def _follow_exploits(profile: Profile, was_exploited: Set[str]) -> None:
    store = profile.store
    if was_exploited == store.findings.exploited():
        return
    for name in store.intake.feeds_with_conditions():
        PackageJudge(profile).judge_feed(name)
    for name, state in store.machine_sources.all().items():
        if state.evidence and state.kind.lists_advisories:
            known = state.evidence.dates or [""]  # with none, every notice would be rewritten
            _tell(profile, name, record(profile, Difference(name), known, was_exploited), known)


def _tell(
    profile: Profile, name: str, recorded: Recorded, known_origins: Collection[str]
) -> Counts:
    feed, state, counts = profile.feeds.get(name), profile.store.feeds.get(name), Counts()
    if feed and state:
        document = document_of(recorded, Extent.CHANGES if known_origins else Extent.WHOLE)
        state, counts = store_document(
            profile, feed, state, document, FeedResult(), PackageJudge(profile)
        )
        profile.store.feeds.save(state)
    refresh_summaries(profile, recorded.sources)
    leave_to_updater(profile)
    return counts
