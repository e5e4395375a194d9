"""What the publishers of browsers share: finding a program in whichever package manager has it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from tray.base.errors import UnreadableError
from tray.i18n.problem import Problem
from tray.model.findings import Finding, Obstacle, Unjudged
from tray.systems.interface import (
    Exposure,
    F,
    InstalledPackage,
    Inventories,
    Inventory,
    Matcher,
    PackageManager,
    Update,
)


class Browser(NamedTuple):
    """`product` is its publisher's name for it."""

    product: str
    package: InstalledPackage
    update: Update

    @property
    def title(self) -> str:
        return f"{self.product} ({self.package.kind})"

    def exposure(self, fixed: str | None) -> Exposure:
        manager, name, version, *_ = self.package
        obstacle = self.update.obstacle
        target = name if obstacle in (None, Obstacle.NOT_OFFERED, Obstacle.APP_OPEN) else None
        return Exposure(manager, name, version, fixed, name, target, obstacle, self.update.remedy)

    def unjudged(self, problem: Problem, since: datetime | None = None) -> Unjudged:
        manager, name, *_ = self.package
        return Unjudged(manager, name, name, problem, since=since, title=self.title)


class BrowserMatcher(Matcher[F]):
    """`products` has the name of each package's product. A manager that fails is left out."""

    def __init__(
        self,
        products: Mapping[str, str],
        managers: Sequence[PackageManager[Any]],
        inventories: Inventories,
    ) -> None:
        self.browsers: list[Browser] = []
        for manager in managers:
            with suppress(UnreadableError):  # the scan reports it
                inventory: Inventory = inventories(manager)
                self.browsers += [
                    Browser(product, package, inventory.update_of(package))
                    for name, product in products.items()
                    for package in inventory.named(name)
                    if package.kind
                ]

    def title_of(self, package: InstalledPackage) -> str:
        return next((each.title for each in self.browsers if each.package == package), "")

    def same_as(self, finding: Finding) -> Iterator[Browser]:
        return (each for each in self.browsers if each.package[:2] == finding.package_key[:2])

    def without_repository(self) -> Iterator[Unjudged]:
        for each in self.browsers:
            if each.update.obstacle is Obstacle.NO_REPOSITORY:
                yield each.unjudged(Problem("browser-no-repository", package=each.title))
