"""Keeps the cache of affected packages in step with the findings, the facts and the acceptances."""

import json
from collections.abc import Collection, Iterable
from datetime import datetime

from tray.findings import Finding, Obstacle
from tray.machine.packages import (
    AffectedPackage,
    Assessed,
    Decision,
    Knowledge,
    Section,
    Threat,
    assess,
    merged,
)
from tray.model import Severity
from tray.profile.profile import Profile
from tray.store import Store
from tray.store.columns import from_seconds
from tray.store.summaries import Summary
from tray.systems.host import Host

_to_json = json.JSONEncoder(separators=(",", ":"), default=datetime.timestamp).encode


def knowledge_of(profile: Profile, findings: Collection[Finding]) -> Knowledge:
    stored = profile.store.findings
    advisories = {
        (feed, name): advisory
        for feed in {each.feed for each in findings}
        for name, advisory in stored.advisories(feed, {each.advisory for each in findings}).items()
    }
    facts = merged(stored.facts({each.cve for each in findings}))
    exploited = frozenset(cve for cve, fact in facts.items() if fact.exploited_since)
    highest = Host(profile.settings.system_root).highest
    return Knowledge(advisories, facts, exploited, profile.store.acceptances.all(), highest)


def refresh(profile: Profile, sources: Collection[str] | None) -> None:
    """Sums these source packages up anew, or with None all of them."""
    store = profile.store
    findings = list(store.findings.all() if sources is None else store.findings.of_sources(sources))
    known = knowledge_of(profile, findings)
    assessed = list(assess(findings, known))
    store.summaries.replace(sources, (_summary(each.package) for each in assessed))
    if accepted := _notices(assessed, Section.ACCEPTED, known):
        # An advisory may also hit another source package, which is not accepted.
        around = (store.findings.around(feed, [name], ()) for feed, name in accepted)
        wider = list(store.findings.of_sources({each.source for found in around for each in found}))
        known = knowledge_of(profile, wider + findings)
        still_open = _notices((*assessed, *assess(wider, known)), Section.OPEN, known)
        store.marking.accepted(accepted - still_open)


def cached_packages(store: Store) -> list[AffectedPackage]:
    return list(store.summaries.packages(_decoded))


def _notices(
    assessed: Iterable[Assessed], section: Section, known: Knowledge
) -> set[tuple[str, str]]:
    findings = (f for package, found in assessed if package.section is section for f in found)
    return {(each.feed, name) for each in findings if (name := each.notice_id(known.exploited))}


def _summary(package: AffectedPackage) -> Summary:
    return Summary(
        package.source,
        package.section,
        bool(package.targets),
        bool(package.threat.exploited_since),
        Obstacle.NEEDS_RESTART in package.obstacles,
        _to_json(package),
    )


def _decoded(text: str) -> AffectedPackage:
    name, installed, source, section, threat, flaws, fixed, *rest = json.loads(text)
    targets, obstacles, has_unfixed_flaw, decision = rest
    severity, rank, rating, since, score, vector, is_remote, newest, year = threat
    since, newest = from_seconds(since), from_seconds(newest)
    return AffectedPackage(
        name,
        installed,
        source,
        Section(section),
        Threat(Severity(severity), rank, rating, since, score, vector, is_remote, newest, year),
        flaws,
        fixed,
        tuple(targets),
        tuple(map(Obstacle, obstacles)),
        has_unfixed_flaw,
        decision and Decision(decision[0], decision[1], from_seconds(decision[2])),
    )
