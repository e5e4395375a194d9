"""The one way in which findings are written."""

from collections.abc import Callable, Collection, Iterator, Sequence, Set
from typing import NamedTuple

from tray.machine.changes import Change, Exploited, Highest, changes
from tray.model.findings import Advisory, Difference, Ending, Finding, Obstacle
from tray.profile.profile import Profile
from tray.store import Store
from tray.store.machine.fixed_packages import FixedPackage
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
