"""Writes the findings, and keeps the summary of each affected package in step with them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence, Set
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from tray.base.codec import decode, encode
from tray.machine.changes import Change, Exploited, Highest, changes
from tray.machine.packages import (
    AffectedPackage,
    AssessmentContext,
    Section,
    assess,
    merged,
)
from tray.model.findings import Advisory, Difference, Ending, Finding, Obstacle
from tray.profile.profile import Profile
from tray.store import Store
from tray.store.machine.packages import FixedPackage, Summary
from tray.systems.detection import Managers


def context_of(profile: Profile, findings: Collection[Finding]) -> AssessmentContext:
    return _with_details(_general_knowledge(profile), profile.store, findings)


def refresh_summaries(profile: Profile, sources: Collection[str] | None) -> None:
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


LAST_FIXED = "last fixed"


class Recorded(NamedTuple):
    """`advisories` are those of the changes, by id. The summaries of `sources` are now outdated."""

    changes: list[Change]
    advisories: dict[str, Advisory]
    exploited: Set[str]
    highest: Highest
    sources: Collection[str] = ()


def record(
    profile: Profile,
    difference: Difference,
    known_origins: Collection[str],
    was_exploited: Set[str] | None = None,
) -> Recorded:
    """`was_exploited` is given when it is the exploited CVEs that have changed."""
    feed, store, findings = difference.feed, profile.store, profile.store.findings
    now = findings.exploited()
    exploited = Exploited(now if was_exploited is None else was_exploited, now)
    turned = {*exploited.before} ^ now | {fact.cve for fact in difference.facts}
    touched = (*difference.findings, *difference.ended, *findings.of_cves(turned))
    reworded = {advisory.id: advisory for advisory in difference.advisories}
    ids = {*reworded, *(each.advisory for each in touched if each.advisory)}
    sources = {each.source for each in touched}
    earlier = list(findings.around(feed, ids, sources) if known_origins else findings.of_feed(feed))
    highest = Managers(profile.settings.system_root).highest
    ends_acceptance = _ends_acceptance(store)
    found = list(changes(earlier, difference, known_origins, highest, exploited, ends_acceptance))
    advisories = findings.advisories(feed, (change.notice_id for change in found)) | reworded
    findings.write(difference)
    if fixed := set(_fixed(earlier, difference, now)):
        store.fixed_packages.save(sorted(fixed, key=lambda package: bool(package.source)))
        store.values.set(LAST_FIXED, profile.clock().isoformat())
    return Recorded(found, advisories, now, highest, sources | {each.source for each in earlier})


def _ends_acceptance(store: Store) -> Callable[[Finding], bool]:
    """For a flaw that no acceptance covers, in a package that had nothing open."""
    covered = {c[:3] for each in store.acceptances.all() for c in each.covered}
    settled = store.summaries.wholly_accepted() if covered else set()
    return lambda f: (
        (f.manager, f.source) in settled and (f.manager, f.source, f.flaw) not in covered
    )


def _fixed(
    earlier: Sequence[Finding], difference: Difference, exploited: Set[str]
) -> Iterator[FixedPackage]:
    """A kernel counts once its fix is installed, and again, as finished, after the restart."""
    going_on = {(each.source, each.flaw) for each in difference.findings}
    for old, ending in difference.ended.items():
        is_fixed = ending is Ending.FIXED and (old.source, old.flaw) not in going_on
        if is_fixed and old.notice_id(exploited):
            is_finished = old.obstacle is Obstacle.NEEDS_RESTART
            yield FixedPackage(old.manager, old.package, None if is_finished else old.source)
    not_yet = {(f.source, f.flaw) for f in earlier if f.obstacle is not Obstacle.NEEDS_RESTART}
    for new in difference.findings:
        if new.obstacle is Obstacle.NEEDS_RESTART and (new.source, new.flaw) in not_yet:
            yield FixedPackage(new.manager, new.package, new.source)
