"""The one way in which findings are written, with the history of their fixes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence, Set
from typing import NamedTuple

from tray.machine.changes import Change, Exploited, Highest, changes
from tray.model.findings import Advisory, Difference, Ending, Finding, Obstacle, PackageKey
from tray.profile.profile import Profile
from tray.store.machine.history import InstalledFix
from tray.store.machine.packages import FixedPackage
from tray.store.store import Store
from tray.systems.detection import Managers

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
    described = findings.sources_of(each.package for each in difference.packages)
    earlier = list(findings.around(feed, ids, sources) if known_origins else findings.of_feed(feed))
    highest = Managers(profile.settings.system_root).highest
    ends_acceptance = _ends_acceptance(store)
    found = list(changes(earlier, difference, known_origins, highest, exploited, ends_acceptance))
    advisories = findings.advisories(feed, (change.notice_id for change in found)) | reworded
    if fixes := list(_fixes(earlier, difference, now)):
        _note_fixes(profile, difference, fixes)
    findings.write(difference)
    return Recorded(
        found, advisories, now, highest, sources | described | {each.source for each in earlier}
    )


def _ends_acceptance(store: Store) -> Callable[[Finding], bool]:
    """For a flaw that no acceptance covers, in a package that had nothing open."""
    covered = {c[:3] for each in store.acceptances.all() for c in each.covered}
    settled = store.summaries.wholly_accepted() if covered else set()
    return lambda f: (
        (f.manager, f.source) in settled and (f.manager, f.source, f.flaw) not in covered
    )


class _Fix(NamedTuple):
    """A restart `only_finishes` the fix of a kernel, which has counted since it was installed."""

    finding: Finding
    new_version: str | None
    only_finishes: bool = False


def _fixes(
    earlier: Sequence[Finding], difference: Difference, exploited: Set[str]
) -> Iterator[_Fix]:
    going_on = {(each.source, each.flaw) for each in difference.findings}
    for old, ending in difference.ended.items():
        is_fixed = ending is Ending.FIXED and (old.source, old.flaw) not in going_on
        if is_fixed and old.notice_id(exploited):
            new_version = difference.installed.get(old.package_key)
            is_beside = new_version == old.installed  # a new kernel has another package's name
            yield _Fix(
                old, old.fixed if is_beside else new_version, old.obstacle is Obstacle.NEEDS_RESTART
            )
    not_yet = {(f.source, f.flaw) for f in earlier if f.obstacle is not Obstacle.NEEDS_RESTART}
    for new in difference.findings:
        if new.obstacle is Obstacle.NEEDS_RESTART and (new.source, new.flaw) in not_yet:
            yield _Fix(new, new.fixed)


def _note_fixes(profile: Profile, difference: Difference, fixes: Sequence[_Fix]) -> None:
    store, now = profile.store, profile.clock()
    facts = store.findings.packages({fix.finding.package for fix in fixes})
    by_package = defaultdict[PackageKey, list[_Fix]](list)
    for fix in fixes:
        by_package[fix.finding.package_key].append(fix)
    exploited, highest = store.findings.exploited(), Managers(profile.settings.system_root).highest
    ids = {fix.finding.notice_id(exploited) or "" for fix in fixes}
    unheard_of = store.notices.unheard_of(difference.feed, ids)
    for key, own in by_package.items():
        manager, package, installed = key
        source, title = own[0].finding.source, facts[key].title if key in facts else ""
        counted_now = [fix for fix in own if not fix.only_finishes]
        is_quiet = all(fix.finding.notice_id(exploited) in unheard_of for fix in own)
        told_as = (title or source) if counted_now else None
        store.fixed_packages.save([FixedPackage(manager, package, told_as, is_quiet=is_quiet)])
        if counted_now:
            cves = sorted(
                {
                    f.cve
                    for f, *_ in counted_now
                    if f.cve.startswith("CVE-") and not f.is_kernel_tool
                }
            )
            new = highest(manager, (fix.new_version for fix in counted_now))
            store.history.add(
                [InstalledFix(now, manager, package, source, title, installed, new, tuple(cves))]
            )
    store.values.set(LAST_FIXED, now.isoformat())
