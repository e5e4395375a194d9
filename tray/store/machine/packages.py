"""What is kept for each package: the summary of its findings, and that an upgrade has fixed it.

The summaries are a cache, so that a look at the affected packages reads no finding.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple, TypeVar

from tray.store.columns import to_json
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


T = TypeVar("T")
MADE_BY = "summaries made by"  # the memo without which they are rebuilt


class Summary(NamedTuple):
    manager: str
    source: str
    section: str
    is_upgradable: bool
    is_exploited: bool
    needs_reboot: bool
    package: str


class PackageCounts(NamedTuple):
    """All count source packages, as the user sees them, but for `binaries`."""

    affected: int = 0
    binaries: int = 0
    upgradable: int = 0
    exploited: int = 0
    needing_reboot: int = 0
    accepted: int = 0
    unfixed: int = 0


class Summaries:
    def __init__(self, database: Database) -> None:
        self._database = database

    def packages(self, decode: Callable[[str], T]) -> Iterator[T]:
        return self._database.stream("SELECT package FROM summaries", (), lambda r: decode(r[0]))

    def counts(self) -> PackageCounts:
        query = """SELECT section, count(*), sum(binaries), sum(upgradable), sum(exploited),
                sum(reboot)
            FROM (SELECT section, count(*) AS binaries, max(is_upgradable) AS upgradable,
                max(is_exploited) AS exploited, max(needs_reboot) AS reboot
                FROM summaries GROUP BY section, manager, source)
            GROUP BY section"""
        sections = {section: counts for section, *counts in self._database.rows(query)}
        accepted, unfixed = (sections.get(name, [0])[0] for name in ("accepted", "unfixed"))
        return PackageCounts(*sections.get("open", ()))._replace(accepted=accepted, unfixed=unfixed)

    def wholly_accepted(self) -> set[tuple[str, str]]:
        """The source packages that have something accepted, and nothing open."""
        query = """SELECT manager, source FROM summaries WHERE section = 'accepted'
            EXCEPT SELECT manager, source FROM summaries WHERE section = 'open'"""
        return set(self._database.rows(query))

    def replace(self, sources: Collection[str] | None, summaries: Iterable[Summary]) -> None:
        """Those of these source packages, or with None all of them."""
        self._database.write(
            "DELETE FROM summaries WHERE ?1 IS NULL OR source IN (SELECT value FROM json_each(?1))",
            (None if sources is None else to_json(list(sources)),),
        )
        self._database.write_each("INSERT INTO summaries VALUES (?, ?, ?, ?, ?, ?, ?)", summaries)
