"""Reads each package manager's packages once in a scan, and notes what they say of the findings."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, cast

from tray.base.errors import UnreadableError
from tray.base.text import one_line
from tray.i18n.problem import Problem
from tray.machine.matching import Comparison
from tray.model.findings import (
    Automatic,
    Ending,
    Finding,
    Obstacle,
    PackageFact,
    PackageKey,
    Snapshot,
)
from tray.systems.interface import InstalledPackage, Inventory, InventoryT, Matcher, PackageManager


class ReadOnce:
    """The Inventories of one scan. It remembers those that it has `read`, and its `failures`."""

    def __init__(self) -> None:
        self.read: dict[str, Inventory] = {}
        self.failures: dict[str, Problem] = {}

    def __call__(self, manager: PackageManager[InventoryT], /) -> InventoryT:
        if manager.id in self.failures:
            raise UnreadableError(self.failures[manager.id])
        try:
            if manager.id not in self.read:
                self.read[manager.id] = manager.inventory()
        except UnreadableError as error:
            self.failures[manager.id] = error.problem
            raise
        return cast(InventoryT, self.read[manager.id])

    def describe(
        self, comparison: Comparison, matcher: Matcher[Any], earlier: Snapshot, now: datetime
    ) -> None:
        """Adds the facts of each package that was found, and the new version of each fixed one."""
        fixes = defaultdict[PackageKey, dict[object, Finding]](dict)
        for each in comparison.found.findings.values():
            own = fixes[each.package_key]
            if each.has_fix:  # thousands of a kernel's flaws share a few fixes
                own[each.fixed, each.target, each.obstacle] = each
        for key, own in fixes.items():
            fact = PackageFact(*key, automatic=self._automatic(own.values()))
            for package in self._named(key)[:1]:
                description = one_line(package.description, 200)
                fact = fact._replace(title=matcher.title_of(package), description=description)
            since = earlier.packages.get(key, fact).since or now
            comparison.found.packages[key] = fact._replace(since=min(since, now) if own else None)
        for key in {
            old.package_key for old, why in comparison.ended.items() if why is Ending.FIXED
        }:
            comparison.installed.update((key, package.version) for package in self._named(key)[:1])

    def _named(self, key: PackageKey) -> Sequence[InstalledPackage]:
        """The installed packages of that name, with the one of that version first."""
        manager, name, version = key
        found = self.read[manager].named(name) if manager in self.read else ()
        return sorted((p for p in found if p.name == name), key=lambda p: p.version != version)

    def _automatic(self, fixes: Iterable[Finding]) -> Automatic | None:
        """Only if every one of a package's fixes will be installed, with nothing in its way."""
        answers = {
            self.read[each.manager].automatic(each)
            if each.target and each.obstacle in (None, Obstacle.NOT_OFFERED)
            else None
            for each in fixes
        }
        return None if None in answers else max(filter(None, answers), default=None)
