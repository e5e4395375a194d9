"""Stores a scan: its inventory, its findings, and the notices that tell of them."""

import logging
from collections.abc import Collection, Sequence, Set
from dataclasses import replace

from tray.machine.notices import NoticeCounts, write_notices
from tray.machine.recording import record
from tray.machine.scan import ScanOutput
from tray.machine.summaries import refresh_summaries
from tray.machine.updates import leave_to_updater
from tray.model.findings import CveFact, FindingsDiff, ScanEvidence
from tray.profile.profile import Profile
from tray.store.machine.packages import FixedPackage
from tray.store.records import MachineSourceState

log = logging.getLogger(__name__)


def store_scan(
    profile: Profile, state: MachineSourceState, began_with: ScanEvidence | None, scan: ScanOutput
) -> tuple[MachineSourceState, NoticeCounts]:
    if state.evidence != began_with:  # another process was quicker, so our scan is out of date
        return replace(state, local=state.local._replace(stamp=None)), NoticeCounts()
    for warning in scan.evidence.warnings:
        log.warning("%s: %s", state.name, warning)
    if scan.exploited:
        _store_catalog(profile, state.name, scan.exploited)
    if scan.inventory:
        profile.store.inventories.save(state.name, scan.inventory)
    counts = _store_difference(profile, scan.difference, began_with.dates if began_with else ())
    earlier = set(began_with.recent_fixes if began_with else ())
    watched = {each[:2] for each in profile.store.fixed_packages.all()}
    profile.store.fixed_packages.save(
        FixedPackage(*key[:2], source=None, is_quiet=True)
        for key in scan.evidence.recent_fixes
        if key not in earlier and key[:2] not in watched
    )
    return replace(state, evidence=scan.evidence), counts


def follow_exploits(profile: Profile, was_exploited: Set[str]) -> None:
    """Updates the notices after a change in which flaws are known to be exploited."""
    if was_exploited == profile.store.findings.exploited():
        return
    for name, state in profile.store.machine_sources.all().items():
        if state.evidence and state.kind.lists_advisories:
            known = state.evidence.dates or [""]  # with none, every notice would be rewritten
            _store_difference(profile, FindingsDiff(name), known, was_exploited)


def _store_catalog(profile: Profile, name: str, facts: Sequence[CveFact]) -> None:
    findings = profile.store.findings
    changed = set(findings.facts_of_feed(name).values()) ^ set(facts)
    was_exploited = findings.exploited()
    findings.replace_facts(name, facts)
    follow_exploits(profile, was_exploited)
    refresh_summaries(profile, {each.source for each in findings.of_cves(f.cve for f in changed)})


def _store_difference(
    profile: Profile,
    difference: FindingsDiff,
    known_origins: Collection[str],
    was_exploited: Set[str] | None = None,
) -> NoticeCounts:
    recorded, counts = record(profile, difference, known_origins, was_exploited), NoticeCounts()
    if feed := profile.feeds.get(difference.feed):
        counts = write_notices(profile, feed, recorded, is_whole=not known_origins)
    refresh_summaries(profile, recorded.sources)
    leave_to_updater(profile)
    return counts
