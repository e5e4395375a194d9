"""Finds browsers in whichever package manager has them, for the publishers of browsers."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from tray.i18n.problem import Problem
from tray.model.findings import Finding, Obstacle
from tray.model.inventory import UncheckedPackage
from tray.systems.browsers.names import product_of
from tray.systems.interface import (
    BrowserUpdate,
    BuildOrigin,
    F,
    InstalledPackage,
    Matcher,
    PackageManager,
    ReadInstalled,
    VulnerablePackage,
)

# Every browser has had several releases with fixes in that time.
OLDEST_BUILD = timedelta(days=120)


class Browser(NamedTuple):
    """A browser or Thunderbird that the distribution's advisories don't cover."""

    package: InstalledPackage
    update: BrowserUpdate

    @property
    def title(self) -> str:
        return self.package.title

    def exposure(self, fixed: str | None, *, is_offered: bool = True) -> VulnerablePackage:
        package = self.package
        obstacle = self.update.obstacle if is_offered else self.update.beyond
        is_upgradable = obstacle in (None, Obstacle.NOT_OFFERED, Obstacle.APP_OPEN)
        return VulnerablePackage(
            package.manager,
            package.name,
            package.version,
            fixed,
            package.source,
            package.name if is_upgradable else None,
            obstacle,
            self.update.remedy,
        )


def old_browser(package: InstalledPackage, built: datetime | None) -> Iterator[UncheckedPackage]:
    """Yields a doubt about the distribution's own browser, which begins once the build is old.

    The distribution's advisories for a browser may come years late.
    """
    if built and package.builder is BuildOrigin.DISTRIBUTION and product_of(package.name):
        problem = Problem("browser-old", package=package.name, day=built.date().isoformat())
        yield package.unchecked(problem, built + OLDEST_BUILD)


class BrowserMatcher(Matcher[F]):
    """The base of the browser matchers. It covers those whose package name passes `is_ours`."""

    def __init__(
        self,
        is_ours: Callable[[str], bool],
        managers: Sequence[PackageManager[Any]],
        read: ReadInstalled,
    ) -> None:
        self._is_ours = is_ours
        self.browsers = [
            Browser(package, installed.update_of(package))
            for installed in read.readable(managers)
            for package in installed.packages
            if package.is_whole and self.speaks_for(package)
        ]

    def speaks_for(self, package: InstalledPackage) -> bool:
        return package.is_browser and self._is_ours(package.name)

    def same_as(self, finding: Finding) -> list[Browser]:
        wanted = finding.manager, finding.package
        return [b for b in self.browsers if (b.package.manager, b.package.name) == wanted]

    def without_repository(self) -> Iterator[UncheckedPackage]:
        for each in self.browsers:
            if each.update.obstacle is Obstacle.NO_REPOSITORY:
                yield each.package.unchecked(Problem("browser-no-repository", package=each.title))
