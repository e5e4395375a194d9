"""Keeps the cache of affected packages in step with the findings, the facts and the acceptances."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

from tray.base.codec import decode, encode
from tray.machine.packages import (
    AffectedPackage,
    AssessmentContext,
    Section,
    assess,
    merged,
)
from tray.model.findings import Finding, Obstacle
from tray.profile.profile import Profile
from tray.store import Store
from tray.store.machine.summaries import Summary
from tray.systems.detection import Managers


def context_of(profile: Profile, findings: Collection[Finding]) -> AssessmentContext:
    return _with_details(_general_knowledge(profile), profile.store, findings)


def refresh(profile: Profile, sources: Collection[str] | None) -> None:
    """Sums these source packages up anew, or with None all of them."""
    store, summaries = profile.store, list[Summary]()
    notices = defaultdict[Section, set[tuple[str, str]]](set)
    outdated = store.findings.sources() if sources is None else set(sources)
    for package, told_by in _assess(profile, outdated):
        summaries.append(_summary(package))
        notices[package.section] |= told_by
    store.summaries.replace(sources, summaries)
    if accepted := notices[Section.ACCEPTED]:
        # An advisory may also hit another source package, which is not accepted.
        around = (store.findings.around(feed, [name], ()) for feed, name in accepted)
        others = {each.source for found in around for each in found} - outdated
        for package, told_by in _assess(profile, others):
            if package.section is Section.OPEN:
                notices[Section.OPEN] |= told_by
        store.marking.accepted(accepted - notices[Section.OPEN])


def cached_packages(store: Store) -> list[AffectedPackage]:
    return list(store.summaries.packages(partial(decode, kind=AffectedPackage)))


def _assess(
    profile: Profile, sources: set[str]
) -> Iterator[tuple[AffectedPackage, set[tuple[str, str]]]]:
    """Each affected package, with the feed and id of its notices.

    It reads one source package at a time, since a process keeps much of its peak memory.
    """
    general = _general_knowledge(profile)
    for source in sorted(sources):
        findings = list(profile.store.findings.of_sources([source]))
        known = _with_details(general, profile.store, findings)
        for package, found in assess(findings, known):
            yield package, {(f.feed, name) for f in found if (name := f.notice_id(known.exploited))}


def _general_knowledge(profile: Profile) -> AssessmentContext:
    """The part that is the same for all findings."""
    highest = Managers(profile.settings.system_root).highest
    return AssessmentContext({}, {}, frozenset(), profile.store.acceptances.all(), highest)


def _with_details(
    general: AssessmentContext, store: Store, findings: Collection[Finding]
) -> AssessmentContext:
    ids = {each.advisory for each in findings}
    advisories = {
        (feed, name): advisory
        for feed in {each.feed for each in findings}
        for name, advisory in store.findings.advisories(feed, ids).items()
    }
    facts = merged(store.findings.facts({each.cve for each in findings}))
    exploited = frozenset(cve for cve, fact in facts.items() if fact.exploited_since)
    return replace(general, advisories=advisories, facts=facts, exploited=exploited)


def _summary(package: AffectedPackage) -> Summary:
    return Summary(
        package.manager,
        package.source,
        package.section,
        bool(package.targets),
        bool(package.threat.exploited_since),
        Obstacle.NEEDS_RESTART in package.obstacles,
        encode(package),
    )
