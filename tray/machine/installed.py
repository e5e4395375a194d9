"""Reads each package manager's packages once in a scan, and describes those with findings."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from tray.base.errors import UnreadableError
from tray.base.text import one_line
from tray.machine.mentions import fixed_builds
from tray.model.findings import (
    AutomaticInstall,
    Finding,
    FindingsSnapshot,
    Obstacle,
    PackageFact,
    PackageKey,
)
from tray.systems.installation import boot_time
from tray.systems.interface import InstalledPackage, InstalledPackages, InstalledT, PackageManager
from tray.systems.updaters import has_desktop_notifier


class InstalledPackagesCache:
    """Reads each package manager's installed packages at most once in a scan.

    `installed` has the results and `failures` the errors, both keyed by manager. `lists` has each
    manager's parsed package lists, by name.
    """

    def __init__(
        self, root: Path, now: datetime, lists: Mapping[str, Mapping[str, object]] | None = None
    ) -> None:
        self.root, self._now, self._lists = root, now, lists or {}
        self.installed: dict[str, InstalledPackages] = {}
        self.failures: dict[str, UnreadableError] = {}
        self._system_managers: set[str] = set()

    def __call__(self, manager: PackageManager[InstalledT], /) -> InstalledT:
        if not self.readable([manager]):
            raise self.failures[manager.id]
        return cast(InstalledT, self.installed[manager.id])

    def readable(self, managers: Iterable[PackageManager[Any]]) -> list[InstalledPackages]:
        wanted = {manager.id: manager for manager in managers}
        self._system_managers |= {name for name in wanted if wanted[name].has_shared_files}
        for name in [n for n in wanted if n not in self.installed and n not in self.failures]:
            try:
                manager, lists = wanted[name], self._lists.get(name)
                manager = manager.with_lists(lists) if lists else manager
                self.installed[name] = manager.read(self._now)
            except UnreadableError as error:
                self.failures[name] = error
        return [self.installed[name] for name in wanted if name in self.installed]

    def named(self, manager: str, name: str) -> Sequence[InstalledPackage]:
        return self.installed[manager].named(name) if manager in self.installed else ()

    def package_facts(
        self, findings: Iterable[Finding], earlier: FindingsSnapshot, now: datetime
    ) -> dict[PackageKey, PackageFact]:
        fixes, facts = defaultdict[PackageKey, dict[object, Finding]](dict), {}
        for each in findings:
            own = fixes[each.package_key]
            if each.has_fix:  # thousands of a kernel's flaws share a few fixes
                own[each.fixed, each.target, each.obstacle] = each
        for key, own in fixes.items():
            manager, name, _version = key
            fact = PackageFact(*key, automatic=self._automatic(own.values()))
            if own and all(each.target and not each.obstacle for each in own.values()):
                fact = fact._replace(has_notifier=self._has_notifier(manager))
            for package in self.named(manager, name)[:1]:
                description = one_line(package.description, 200)
                fact = fact._replace(title=package.title, description=description)
            since = earlier.packages.get(key, fact).since or now
            facts[key] = fact._replace(since=min(since, now) if own else None)
        return facts

    def recent_fixes(self, index: str) -> tuple[PackageKey, ...]:
        """Returns the security updates that were installed since the last boot.

        An update may have been installed before its advisory arrived. `index` is the text that
        `mentions.py` describes.
        """
        booted = boot_time()
        recent = [
            (package, installed.is_security_build(package))
            for installed in self.installed.values()
            for package in installed.packages
            if package.is_whole and (installed.installed_at(package) or booted) > booted
        ]
        named = fixed_builds(index, (package for package, _is_security in recent))
        return tuple(
            (package.manager, package.name, package.version)
            for package, is_security in recent
            if is_security or package in named
        )

    def _has_notifier(self, manager: str) -> bool:
        """Whether the desktop's own notifier tells the user of this manager's updates.

        All such notifiers know the system's own packages, but not all know the apps.
        """
        return manager in self._system_managers and self._is_notifier_running

    @cached_property
    def _is_notifier_running(self) -> bool:
        return has_desktop_notifier(self.root)

    def _automatic(self, fixes: Iterable[Finding]) -> AutomaticInstall | None:
        """Returns how a package's fixes get installed automatically.

        Returns None unless every one of them will be installed, with nothing in its way.
        """
        answers = {
            self.installed[each.manager].automatic(each)
            if each.target and each.obstacle in (None, Obstacle.NOT_OFFERED)
            else None
            for each in fixes
        }
        return None if None in answers else max(filter(None, answers), default=None)
