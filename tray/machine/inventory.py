"""Gives every installed package its status, at the end of a scan. Pure."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from tray.base.text import one_line
from tray.i18n.problem import Problem
from tray.model.inventory import (
    Coverage,
    Doubt,
    InventoryCount,
    InventoryEntry,
    InventoryStatus,
    UncheckedPackage,
    WaitingUpgrade,
)
from tray.systems.interface import BuildOrigin, Caveat, CoverageNote, InstalledPackage


class PublisherCoverage(NamedTuple):
    """Which packages one publisher covers in a scan, and whether it has data to check them.

    Without `has_data`, from its own files or from the package manager, it checks nothing.
    """

    publisher: str
    speaks_for: Callable[[InstalledPackage], bool]
    has_data: bool


def take_inventory(
    packages: Iterable[InstalledPackage],
    judges: Sequence[PublisherCoverage],
    caveats: Sequence[Caveat],
) -> tuple[list[InventoryEntry], Coverage]:
    unchecked = [each for each in caveats if isinstance(each, UncheckedPackage)]
    waiting = [each for each in caveats if isinstance(each, WaitingUpgrade)]
    remarks = {each.package: each.problem for each in caveats if isinstance(each, CoverageNote)}
    doubted = {(each.manager, each.package) for each in unchecked}
    entries = []
    for package in packages:
        entries.append(entry := _entry(package, judges, remarks.get(package.name)))
        is_unclaimed = entry.status is InventoryStatus.UNCHECKED and not entry.publisher
        if is_unclaimed and package.is_whole and (entry.manager, entry.name) not in doubted:
            unchecked.append(package.unchecked(Problem("unknown-builder", package=package.name)))
    # The running kernel may have no package, and must still be accounted for.
    present = {(each.manager, each.name) for each in entries}
    absent = {(u.manager, u.package): u for u in unchecked if (u.manager, u.package) not in present}
    entries += [InventoryEntry(*key, u.installed, u.source) for key, u in absent.items()]
    named = {(each.manager, each.package) for each in unchecked}
    named |= {(each.manager, each.package) for each in waiting}
    alike = Counter(
        (e.manager, e.name if (e.manager, e.name) in named else "", e.publisher, e.status)
        for e in entries
    )
    return entries, Coverage(
        tuple(InventoryCount(*key, packages=count) for key, count in alike.items()),
        tuple(dict.fromkeys(each for each in caveats if isinstance(each, Doubt))),
        tuple(unchecked),
        tuple(waiting),
    )


def _entry(
    package: InstalledPackage, judges: Sequence[PublisherCoverage], remark: Problem | None
) -> InventoryEntry:
    judge, status = (
        next((j for j in judges if j.speaks_for(package)), None),
        InventoryStatus.UNCHECKED,
    )
    if package.is_whole and judge and judge.has_data:
        status = InventoryStatus.CHECKED
    elif (
        package.is_whole
        and package.builder is BuildOrigin.OTHER
        and not (judge or package.is_browser)
    ):
        status = InventoryStatus.NOT_COVERED
    return InventoryEntry(
        package.manager,
        package.name,
        package.version,
        package.source,
        status,
        judge.publisher if judge else "",
        one_line(package.origin, 200),
        package.update_waits,
        package.title,
        package.is_browser,
        remark,
        package.is_placeholder,
    )
