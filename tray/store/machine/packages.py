"""What is kept for each package: the summary of its findings, and that an upgrade has fixed it.

The summaries are a cache, so that a look at the affected packages reads no finding.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import datetime
from typing import NamedTuple, TypeVar

from tray.store.columns import to_json
from tray.store.database import Database


class FixedPackage(NamedTuple):
    """A package whose flaws were fixed, and whether the user has been `told`.

    `source` is the name that it is announced under, or None if no finding has ended just now. A
    package that `is_quiet` is not announced, since the user never heard that it needed the fix.
    """

    manager: str
    package: str
    source: str | None
    told: bool = False
    is_quiet: bool = False


class FixedPackages:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[FixedPackage]:
        rows = self._database.rows("SELECT * FROM fixed_packages ORDER BY package, manager")
        return [FixedPackage(row[0], row[1], row[2], bool(row[3]), bool(row[4])) for row in rows]

    def save(self, packages: Iterable[FixedPackage]) -> None:
        self._database.write_each("REPLACE INTO fixed_packages VALUES (?, ?, ?, ?, ?)", packages)

    def delete(self, packages: Iterable[FixedPackage]) -> None:
        query = "DELETE FROM fixed_packages WHERE (manager, package) = (?, ?)"
        self._database.write_each(query, (each[:2] for each in packages))


T = TypeVar("T")
MADE_BY = "summaries made by"  # without this memo, the summaries are rebuilt


class PackageSummary(NamedTuple):
    """The cached summary of one affected package's findings.

    `quiet_until` and `overdue_at` are in Unix seconds. `overdue_at` is None if there is no fix.
    """

    manager: str
    source: str
    section: str
    is_upgradable: bool
    is_exploited: bool
    needs_reboot: bool
    only_restart: bool
    quiet_until: float | None
    overdue_at: float | None
    package: str
    is_automatic: bool
    is_staged: bool


class PackageCounts(NamedTuple):
    """The numbers of affected packages, by what they need.

    All but `binaries` count source packages, as the user sees them. The `quiet` packages are left
    to the updater, the first of them until `quiet_until`. `overdue_at` is when the first fix
    becomes overdue. Both times are in Unix seconds. The `staged` packages are installed at the next
    boot.
    """

    affected: int = 0
    binaries: int = 0
    upgradable: int = 0
    exploited: int = 0
    needing_reboot: int = 0
    only_restart: int = 0
    exploited_with_fix: int = 0
    quiet: int = 0
    quiet_until: float | None = None
    overdue_at: float | None = None
    staged: int = 0
    accepted: int = 0
    unfixed: int = 0


class PackageSummaries:
    """Reads and writes the cached summaries of the affected packages."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._counted: tuple[object, PackageCounts] = None, PackageCounts()

    def packages(self, decode: Callable[[str], T]) -> Iterator[T]:
        return self._database.stream("SELECT package FROM summaries", (), lambda r: decode(r[0]))

    def counts(self) -> PackageCounts:
        """Returns the package counts, which are cached since the idle tray asks at every tick."""
        if self._counted[0] != (generation := self._database.generation):
            self._counted = generation, self._count()
        return self._counted[1]

    def needing_user(self, now: datetime) -> set[str]:
        """Returns the open source packages that neither the updater nor a mere restart fixes."""
        query = """SELECT DISTINCT source FROM summaries
            WHERE section = 'open' AND NOT only_restart AND coalesce(quiet_until, 0) <= ?"""
        return {source for (source,) in self._database.rows(query, (now.timestamp(),))}

    def left_to_updater(self, now: datetime) -> set[str]:
        query = (
            "SELECT DISTINCT source FROM summaries WHERE section = 'open' AND quiet_until NOTNULL"
        )
        return {source for (source,) in self._database.rows(query)} - self.needing_user(now)

    def _count(self) -> PackageCounts:
        query = """SELECT section, count(*), sum(binaries), sum(upgradable), sum(exploited),
                sum(reboot), sum(restart), sum(fixable), sum(quiet), min(until), min(overdue),
                sum(staged)
            FROM (SELECT section, count(*) AS binaries, max(is_upgradable) AS upgradable,
                max(is_exploited) AS exploited, max(needs_reboot) AS reboot,
                min(only_restart) AS restart, max(is_exploited AND overdue_at NOTNULL) AS fixable,
                min(quiet_until NOTNULL AND is_automatic) AS quiet, min(quiet_until) AS until,
                min(overdue_at) AS overdue, min(is_staged) AS staged
                FROM summaries GROUP BY section, manager, source)
            GROUP BY section"""
        sections = {section: counts for section, *counts in self._database.rows(query)}
        accepted, unfixed = (sections.get(name, [0])[0] for name in ("accepted", "unfixed"))
        return PackageCounts(*sections.get("open", ()))._replace(accepted=accepted, unfixed=unfixed)

    def wholly_accepted(self) -> set[tuple[str, str]]:
        """Returns each (manager, source package) that has accepted findings, and none open."""
        query = """SELECT manager, source FROM summaries WHERE section = 'accepted'
            EXCEPT SELECT manager, source FROM summaries WHERE section = 'open'"""
        return set(self._database.rows(query))

    def replace(self, sources: Collection[str] | None, summaries: Iterable[PackageSummary]) -> None:
        """Replaces the summaries of these source packages, or of all if `sources` is None."""
        self._database.write(
            "DELETE FROM summaries WHERE ?1 IS NULL OR source IN (SELECT value FROM json_each(?1))",
            (None if sources is None else to_json(list(sources)),),
        )
        self._database.write_each(
            "INSERT INTO summaries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", summaries
        )
