"""Reads each package manager's packages once in a scan, and describes those with findings."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, cast

from tray.base.errors import UnreadableError
from tray.base.text import one_line
from tray.model.findings import Automatic, Finding, Obstacle, PackageFact, PackageKey, Snapshot
from tray.systems.interface import Installed, InstalledPackage, InstalledT, PackageManager


class ReadOnce:
    """Remembers, by manager, what is `installed` and the `failures` to read that."""

    def __init__(self) -> None:
        self.installed: dict[str, Installed] = {}
        self.failures: dict[str, UnreadableError] = {}

    def __call__(self, manager: PackageManager[InstalledT], /) -> InstalledT:
        if not self.readable([manager]):
            raise self.failures[manager.id]
        return cast(InstalledT, self.installed[manager.id])

    def readable(self, managers: Iterable[PackageManager[Any]]) -> list[Installed]:
        wanted = {manager.id: manager for manager in managers}
        for name in [n for n in wanted if n not in self.installed and n not in self.failures]:
            try:
                self.installed[name] = wanted[name].read()
            except UnreadableError as error:
                self.failures[name] = error
        return [self.installed[name] for name in wanted if name in self.installed]

    def named(self, manager: str, name: str) -> Sequence[InstalledPackage]:
        return self.installed[manager].named(name) if manager in self.installed else ()

    def package_facts(
        self, findings: Iterable[Finding], earlier: Snapshot, now: datetime
    ) -> dict[PackageKey, PackageFact]:
        fixes, facts = defaultdict[PackageKey, dict[object, Finding]](dict), {}
        for each in findings:
            own = fixes[each.package_key]
            if each.has_fix:  # thousands of a kernel's flaws share a few fixes
                own[each.fixed, each.target, each.obstacle] = each
        for key, own in fixes.items():
            manager, name, _version = key
            fact = PackageFact(*key, automatic=self._automatic(own.values()))
            for package in self.named(manager, name)[:1]:
                description = one_line(package.description, 200)
                fact = fact._replace(title=package.title, description=description)
            since = earlier.packages.get(key, fact).since or now
            facts[key] = fact._replace(since=min(since, now) if own else None)
        return facts

    def _automatic(self, fixes: Iterable[Finding]) -> Automatic | None:
        """Only if every one of a package's fixes will be installed, with nothing in its way."""
        answers = {
            self.installed[each.manager].automatic(each)
            if each.target and each.obstacle in (None, Obstacle.NOT_OFFERED)
            else None
            for each in fixes
        }
        return None if None in answers else max(filter(None, answers), default=None)
