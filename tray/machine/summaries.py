"""Keeps the summary of each affected package in step with its findings, facts and acceptances."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from tray.base.codec import decode, encode
from tray.config.settings import AnnounceMode
from tray.machine.packages import (
    AffectedPackage,
    AssessmentContext,
    PackageSection,
    SourcePackage,
    assess,
    merged,
)
from tray.model.findings import AutomaticInstall, Finding, Obstacle
from tray.profile.profile import Profile
from tray.store.columns import to_seconds
from tray.store.machine.packages import PackageSummary
from tray.store.store import Store
from tray.systems.detection import PackageManagers

STALLED = "stalled updaters"  # the stored value that lists those updaters' package managers
LEFT_TO_UPDATER = timedelta(days=3)
OVERDUE_AFTER = timedelta(days=7)


def context_of(profile: Profile, findings: Collection[Finding]) -> AssessmentContext:
    return _with_details(_general_knowledge(profile), profile.store, findings)


def refresh_summaries(profile: Profile, sources: Collection[str] | None) -> None:
    """Rebuilds the stored summaries of these source packages, or of all if `sources` is None."""
    store, summaries = profile.store, list[PackageSummary]()
    notices = defaultdict[PackageSection, set[tuple[str, str]]](set)
    outdated = store.findings.sources() if sources is None else set(sources)
    for package, told_by in _assess(profile, outdated):
        summaries.append(_summary(package, profile.settings.advisories_announce))
        notices[package.section] |= told_by
    store.summaries.replace(sources, summaries)
    if accepted := notices[PackageSection.ACCEPTED]:
        # An advisory may also hit another source package, which is not accepted.
        around = (store.findings.around(feed, [name], ()) for feed, name in accepted)
        others = {each.source for found in around for each in found} - outdated
        for package, told_by in _assess(profile, others):
            if package.section is PackageSection.OPEN:
                notices[PackageSection.OPEN] |= told_by
        store.marking.accepted(accepted - notices[PackageSection.OPEN])


def cached_packages(store: Store) -> list[AffectedPackage]:
    return list(store.summaries.packages(partial(decode, kind=AffectedPackage)))


def _assess(
    profile: Profile, sources: set[str]
) -> Iterator[tuple[AffectedPackage, set[tuple[str, str]]]]:
    """Yields each affected package, with the feed and id of each of its notices.

    It reads one source package at a time, since a process keeps much of its peak memory.
    """
    general = _general_knowledge(profile)
    for source in sorted(sources):
        findings = list(profile.store.findings.of_sources([source]))
        known = _with_details(general, profile.store, findings)
        for package, found in assess(findings, known):
            yield package, {(f.feed, name) for f in found if (name := f.notice_id(known.exploited))}


def _general_knowledge(profile: Profile) -> AssessmentContext:
    """Returns the part of the AssessmentContext that is the same for all findings."""
    highest = PackageManagers(profile.settings.system_root).highest
    stalled = (profile.store.values.get(STALLED) or "").split()
    return AssessmentContext({}, {}, frozenset(), profile.store.acceptances.all(), highest, stalled)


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
    packages = store.findings.packages({each.package for each in findings})
    return replace(
        general, advisories=advisories, facts=facts, exploited=exploited, packages=packages
    )


def is_overdue(source: SourcePackage, announce: AnnounceMode, now: datetime, *, soon: bool) -> bool:
    """Whether a fix for this source package has needed the user for a week or more.

    With `soon`, a fix that has needed the user for less than a week counts too.
    """
    wait = timedelta() if soon else OVERDUE_AFTER
    dates = (_needs_user_from(each, announce) for each in source.binaries if each.has_fix)
    return any(date and date + wait <= now for date in dates)


def unless_late(package: AffectedPackage, now: datetime) -> AffectedPackage:
    """Returns the package, marked as late if the updater has had its time to install the fix.

    A late fix is no longer said to install by itself.
    """
    is_scheduled = package.automatic is AutomaticInstall.SCHEDULED
    is_late = is_scheduled and package.since and package.since + LEFT_TO_UPDATER <= now
    return package._replace(automatic=None, is_late=True) if is_late else package


def _needs_user_from(package: AffectedPackage, announce: AnnounceMode) -> datetime | None:
    has_help = package.automatic or package.is_late or package.has_notifier
    is_quiet = has_help and announce is AnnounceMode.NEEDED and not package.threat.exploited_since
    return package.since + LEFT_TO_UPDATER if package.since and is_quiet else package.since


def _summary(package: AffectedPackage, announce: AnnounceMode) -> PackageSummary:
    told_at = _needs_user_from(package, announce)
    is_quiet = told_at != package.since
    overdue_at = told_at + OVERDUE_AFTER if told_at and package.has_fix else None
    return PackageSummary(
        package.manager,
        package.source,
        package.section,
        package.is_upgradable,
        bool(package.threat.exploited_since),
        Obstacle.NEEDS_RESTART in package.obstacles,
        package.only_needs_restart,
        to_seconds(told_at if is_quiet else None),
        to_seconds(overdue_at),
        encode(package),
        bool(package.automatic),
        package.automatic is AutomaticInstall.AT_RESTART,
    )
