"""The packages whose findings an upgrade has ended, until no program runs their old files."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from tray.store.columns import to_json
from tray.store.database import Database


class FixedPackage(NamedTuple):
    """`source` is None if a restart has only finished a fix that was told before."""

    package: str
    source: str | None
    told: bool = False


class FixedPackages:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[FixedPackage]:
        rows = self._database.rows("SELECT package, source, told FROM fixed_packages ORDER BY 1")
        return [FixedPackage(package, source, bool(told)) for package, source, told in rows]

    def save(self, packages: Iterable[FixedPackage]) -> None:
        self._database.write_each("REPLACE INTO fixed_packages VALUES (?, ?, ?)", packages)

    def delete(self, packages: Collection[str]) -> None:
        self._database.write(
            "DELETE FROM fixed_packages WHERE package IN (SELECT value FROM json_each(?))",
            (to_json(list(packages)),),
        )
