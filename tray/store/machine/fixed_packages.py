"""The packages whose findings an upgrade has ended, until no program runs their old files."""

from collections.abc import Iterable
from typing import NamedTuple

from tray.store.database import Database


class FixedPackage(NamedTuple):
    """`source` is None if a restart has only finished a fix that was told before."""

    manager: str
    package: str
    source: str | None
    told: bool = False


class FixedPackages:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[FixedPackage]:
        rows = self._database.rows("SELECT * FROM fixed_packages ORDER BY package, manager")
        return [
            FixedPackage(manager, name, source, bool(told)) for manager, name, source, told in rows
        ]

    def save(self, packages: Iterable[FixedPackage]) -> None:
        self._database.write_each("REPLACE INTO fixed_packages VALUES (?, ?, ?, ?)", packages)

    def delete(self, packages: Iterable[FixedPackage]) -> None:
        query = "DELETE FROM fixed_packages WHERE (manager, package) = (?, ?)"
        self._database.write_each(query, (each[:2] for each in packages))
