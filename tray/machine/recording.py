"""Writes findings to the store, with the history of their fixes. Nothing else records them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence, Set
from typing import NamedTuple

from tray.machine.changes import ExploitedCvesChange, NoticeChange, changes
from tray.model.findings import (
    Advisory,
    Finding,
    FindingEndReason,
    FindingsDiff,
    Obstacle,
    PackageKey,
)
from tray.profile.profile import Profile
from tray.store.machine.history import InstalledFix
from tray.store.machine.packages import FixedPackage
from tray.store.store import Store
from tray.systems.detection import PackageManagers

LAST_FIXED = "last fixed"


class RecordedScan(NamedTuple):
    """What recording a scan has changed, from which notices and summaries are then updated.

    `advisories` are those of the `changes`, by id. The summaries of `sources` are now outdated.
    """

    changes: list[NoticeChange]
    advisories: dict[str, Advisory]
    exploited: Set[str]
    sources: Collection[str] = ()


def record(
    profile: Profile,
    difference: FindingsDiff,
    known_origins: Collection[str],
    was_exploited: Set[str] | None = None,
) -> RecordedScan:
    """Stores a difference in the findings, notes the fixes, and returns what has changed.

    `was_exploited` is the earlier set of exploited CVEs, and is given when that set has changed.
    """
    feed, store, findings = difference.feed, profile.store, profile.store.findings
    now = findings.exploited()
    exploited = ExploitedCvesChange(now if was_exploited is None else was_exploited, now)
    turned = {*exploited.before} ^ now | {fact.cve for fact in difference.facts}
    touched = (*difference.findings, *difference.ended, *findings.of_cves(turned))
    reworded = {advisory.id: advisory for advisory in difference.advisories}
    ids = {*reworded, *(each.advisory for each in touched if each.advisory)}
    sources = {each.source for each in touched}
    described = findings.sources_of(each.package for each in difference.packages)
    earlier = list(findings.around(feed, ids, sources) if known_origins else findings.of_feed(feed))
    highest = PackageManagers(profile.settings.system_root).highest
    ends_acceptance = _ends_acceptance(store)
    found = list(changes(earlier, difference, known_origins, highest, exploited, ends_acceptance))
    advisories = findings.advisories(feed, (change.notice_id for change in found)) | reworded
    if fixes := list(_fixes(earlier, difference, now)):
        _note_fixes(profile, feed, fixes, _still_flawed(earlier, difference, now))
    findings.write(difference)
    return RecordedScan(
        found, advisories, now, sources | described | {each.source for each in earlier}
    )


def _ends_acceptance(store: Store) -> Callable[[Finding], bool]:
    """Returns a function that says whether a finding brings an accepted package back to the list.

    It does if the user had accepted all of the package's findings, and this flaw is not among them.
    """
    covered = {c[:3] for each in store.acceptances.all() for c in each.covered}
    settled = store.summaries.wholly_accepted() if covered else set()
    return lambda f: (
        (f.manager, f.source) in settled and (f.manager, f.source, f.flaw) not in covered
    )


class _Fix(NamedTuple):
    """A finding that a change of its package has ended, and how."""

    finding: Finding
    ending: FindingEndReason
    new_version: str | None = None
    only_finishes: bool = False

    @property
    def is_history(self) -> bool:
        """Whether this fix goes in the history of fixes.

        A restart does not: it only finishes a kernel's fix, which was counted when it was
        installed.
        """
        return (
            self.ending in (FindingEndReason.FIXED, FindingEndReason.REMOVED)
            and not self.only_finishes
        )


def _fixes(
    earlier: Sequence[Finding], difference: FindingsDiff, exploited: Set[str]
) -> Iterator[_Fix]:
    going_on = {(each.manager, each.source, each.flaw) for each in difference.findings}
    for old, ending in difference.ended.items():
        is_changed = ending in (
            FindingEndReason.FIXED,
            FindingEndReason.REMOVED,
            FindingEndReason.REPLACED,
        )
        if (
            is_changed
            and old.notice_id(exploited)
            and (old.manager, old.source, old.flaw) not in going_on
        ):
            new_version = difference.installed.get(old.package_key)
            yield _Fix(old, ending, new_version, old.obstacle is Obstacle.NEEDS_RESTART)
    not_yet = {(f.source, f.flaw) for f in earlier if f.obstacle is not Obstacle.NEEDS_RESTART}
    for new in difference.findings:
        if new.obstacle is Obstacle.NEEDS_RESTART and (new.source, new.flaw) in not_yet:
            yield _Fix(new, FindingEndReason.FIXED, new.fixed)


def _still_flawed(
    earlier: Sequence[Finding], difference: FindingsDiff, exploited: Set[str]
) -> set[tuple[str, str]]:
    """Returns the source packages, with their managers, that will still need an update."""
    later = {each.key: each for each in earlier if each not in difference.ended}
    later |= {each.key: each for each in difference.findings}
    return {
        (each.manager, each.source)
        for each in later.values()
        if each.notice_id(exploited)
        and not (each.is_kernel_tool or each.obstacle is Obstacle.NEEDS_RESTART)
    }


def _note_fixes(
    profile: Profile, feed: str, fixes: Sequence[_Fix], still_flawed: Set[tuple[str, str]]
) -> None:
    """Adds the fixes to the history, and saves their packages for the restart check.

    Every changed package is watched for programs that still run its old code, but only a complete
    fix is announced.
    """
    store, now = profile.store, profile.clock()
    facts = store.findings.packages({fix.finding.package for fix in fixes})
    by_package = defaultdict[PackageKey, list[_Fix]](list)
    for fix in fixes:
        by_package[fix.finding.package_key].append(fix)
    exploited, highest = (
        store.findings.exploited(),
        PackageManagers(profile.settings.system_root).highest,
    )
    ids = {fix.finding.notice_id(exploited) or "" for fix in fixes}
    unheard_of = store.notices.unheard_of(feed, ids)
    for key, own in by_package.items():
        manager, package, installed = key
        source, title = own[0].finding.source, facts[key].title if key in facts else ""
        has_flaws_left = (manager, source) in still_flawed
        is_fixed = not has_flaws_left and all(fix.ending is FindingEndReason.FIXED for fix in own)
        is_heard_of = any(fix.finding.notice_id(exploited) not in unheard_of for fix in own)
        counted = [fix for fix in own if fix.is_history]
        told_as = (title or source) if counted and is_fixed else None
        fixed = FixedPackage(manager, package, told_as, is_quiet=not (is_fixed and is_heard_of))
        store.fixed_packages.save([fixed])
        if counted:
            cves = {fix.finding.cve for fix in counted if not fix.finding.is_kernel_tool}
            named = tuple(sorted(cve for cve in cves if cve.startswith("CVE-")))
            new = highest(manager, (fix.new_version for fix in counted))
            names = manager, package, source, title
            store.history.add([InstalledFix(now, *names, installed, new, named, has_flaws_left)])
    if any(fix.ending is FindingEndReason.FIXED for fix in fixes):
        store.values.set(LAST_FIXED, now.isoformat())
