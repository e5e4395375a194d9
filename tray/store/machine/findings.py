"""The findings, their advisories, and the facts about their CVEs."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from tray.base.codec import convert, decode, encode
from tray.model.findings import (
    Advisory,
    CveFact,
    Finding,
    FindingsDiff,
    FindingsSnapshot,
    PackageFact,
    PackageKey,
)
from tray.model.plans import Cure
from tray.store.columns import to_json, to_seconds
from tray.store.database import Database, Parameters

FINDING_COLUMNS = ", ".join(Finding._fields)
ADVISORY_COLUMNS = ", ".join(Advisory._fields)
FACT_COLUMNS = ", ".join(CveFact._fields)
PACKAGE_COLUMNS = ", ".join(PackageFact._fields)
_KEY = "(feed, manager, package, installed, advisory, cve) = (?, ?, ?, ?, ?, ?)"
_REMEDY = Finding._fields.index("remedy")
_GIVEN = "(SELECT value FROM json_each(?2))"


class Findings:
    """Reads and writes the flaws that scans have found in the installed packages."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> Iterator[Finding]:
        return self._where("1", ())

    def of_feed(self, feed: str) -> Iterator[Finding]:
        return self._where("feed = ?", (feed,))

    def snapshot(self, feed: str) -> FindingsSnapshot:
        findings = {each.key: each for each in self.of_feed(feed)}
        advisories = self.advisories(feed, {each.advisory for each in findings.values()})
        query = f"SELECT {PACKAGE_COLUMNS} FROM package_facts WHERE feed = ?"
        packages = {each.key: each for each in self._database.stream(query, (feed,), package_of)}
        return FindingsSnapshot(findings, advisories, self.facts_of_feed(feed), packages)

    def packages(self, names: Iterable[str]) -> dict[PackageKey, PackageFact]:
        query = f"SELECT {PACKAGE_COLUMNS} FROM package_facts WHERE package IN {_GIVEN}"
        found = self._database.stream(query, (None, to_json(list(names))), package_of)
        return {each.key: each for each in found}

    def around(self, feed: str, ids: Iterable[str], sources: Iterable[str]) -> Iterator[Finding]:
        """Returns a feed's findings that belong to any of these advisories or source packages."""
        condition = f"""feed = ?1
            AND (advisory IN {_GIVEN} OR source IN (SELECT value FROM json_each(?3)))"""
        return self._where(condition, (feed, to_json(list(ids)), to_json(list(sources))))

    def advisories(self, feed: str, ids: Iterable[str]) -> dict[str, Advisory]:
        query = f"SELECT {ADVISORY_COLUMNS} FROM advisories WHERE feed = ?1 AND id IN {_GIVEN}"
        found = self._database.stream(query, (feed, to_json(list(ids))), advisory_of)
        return {advisory.id: advisory for advisory in found}

    def of_sources(self, sources: Iterable[str]) -> Iterator[Finding]:
        return self._where(f"source IN {_GIVEN}", (None, to_json(list(sources))))

    def of_cves(self, cves: Iterable[str]) -> Iterator[Finding]:
        return self._where(f"cve IN {_GIVEN}", (None, to_json(list(cves))))

    def named(self, name: str) -> Iterator[Finding]:
        """Returns the findings of the package, source package or CVE with this name."""
        return self._where("? IN (package, source, cve)", (name,))

    def advisory_ids(self) -> list[str]:
        return [name for (name,) in self._database.rows("SELECT DISTINCT id FROM advisories")]

    def of_advisory(self, advisory: str) -> Iterator[Finding]:
        return self._where("advisory = ?", (advisory,))

    def sources(self) -> set[str]:
        return {source for (source,) in self._database.rows("SELECT DISTINCT source FROM findings")}

    def sources_of(self, packages: Iterable[str]) -> set[str]:
        query = f"SELECT DISTINCT source FROM findings WHERE package IN {_GIVEN}"
        return {source for (source,) in self._database.rows(query, (None, to_json(list(packages))))}

    def sources_with(self, word: str) -> set[str]:
        """Returns the source packages with `word` in a name, description, advisory id or CVE."""
        query = """SELECT DISTINCT source FROM findings
            WHERE instr(lower(source || ' ' || package || ' ' || advisory || ' ' || cve), ?1)
            OR package IN (SELECT package FROM package_facts
                WHERE instr(lower(title || ' ' || description), ?1))"""
        return {source for (source,) in self._database.rows(query, (word.lower(),))}

    def facts_of_feed(self, feed: str) -> dict[str, CveFact]:
        query = f"SELECT {FACT_COLUMNS} FROM cve_facts WHERE feed = ?"
        return {fact.cve: fact for fact in self._database.stream(query, (feed,), fact_of)}

    def facts(self, cves: Iterable[str]) -> Iterator[CveFact]:
        """Returns the facts about these CVEs, one record from each feed that knows the CVE."""
        query = f"SELECT {FACT_COLUMNS} FROM cve_facts WHERE cve IN {_GIVEN}"
        return self._database.stream(query, (None, to_json(list(cves))), fact_of)

    def exploited(self) -> set[str]:
        query = "SELECT cve FROM cve_facts WHERE exploited_since IS NOT NULL"
        return {cve for (cve,) in self._database.rows(query)}

    def write(self, difference: FindingsDiff) -> None:
        database, feed = self._database, difference.feed
        with database.transaction():
            ended = (finding.key for finding in difference.ended)
            database.write_each(f"DELETE FROM findings WHERE {_KEY}", ended)
            rows = map(_finding_row, difference.findings)
            self._replace("findings", Finding._fields, rows, key_length=6)
            advisories = ((feed, *_advisory_row(each)) for each in difference.advisories)
            self._replace("advisories", ("feed", *Advisory._fields), advisories, key_length=2)
            self._write_facts(feed, difference.facts)
            packages = ((feed, *each[:-1], to_seconds(each.since)) for each in difference.packages)
            self._replace("package_facts", ("feed", *PackageFact._fields), packages, key_length=4)
            if difference.ended:
                database.write(
                    """DELETE FROM package_facts WHERE feed = ?1 AND (manager, package, installed)
                    NOT IN (SELECT manager, package, installed FROM findings WHERE feed = ?1)""",
                    (feed,),
                )
                database.write(
                    """DELETE FROM cve_facts WHERE feed = ?1
                    AND cve NOT IN (SELECT cve FROM findings WHERE feed = ?1)""",
                    (feed,),
                )
                database.write(
                    """DELETE FROM advisories WHERE feed = ?1
                    AND id NOT IN (SELECT advisory FROM findings WHERE feed = ?1)""",
                    (feed,),
                )

    def replace_facts(self, feed: str, facts: Iterable[CveFact]) -> None:
        self._database.write("DELETE FROM cve_facts WHERE feed = ?", (feed,))
        self._write_facts(feed, facts)

    def forget(self, feed: str) -> None:
        for table in ("findings", "advisories", "cve_facts", "package_facts"):
            self._database.write(f"DELETE FROM {table} WHERE feed = ?", (feed,))

    def _write_facts(self, feed: str, facts: Iterable[CveFact]) -> None:
        rows = ((feed, *fact[:-1], to_seconds(fact.exploited_since)) for fact in facts)
        self._replace("cve_facts", ("feed", *CveFact._fields), rows, key_length=2)

    def _replace(
        self, table: str, columns: Sequence[str], rows: Iterable[tuple[Any, ...]], key_length: int
    ) -> None:
        """Writes rows, replacing any with the same key, which is the first `key_length` columns.

        SQL's REPLACE takes over twice as long here: with foreign keys, it journals every row.
        """
        by_key = {row[:key_length]: row for row in rows}
        key = " AND ".join(f"{column} = ?" for column in columns[:key_length])
        names, places = ", ".join(columns), ", ".join("?" * len(columns))
        self._database.write_each(f"DELETE FROM {table} WHERE {key}", by_key)
        self._database.write_each(
            f"INSERT INTO {table} ({names}) VALUES ({places})", by_key.values()
        )

    def _where(self, condition: str, parameters: Parameters) -> Iterator[Finding]:
        query = f"SELECT {FINDING_COLUMNS} FROM findings WHERE {condition}"
        values: dict[object, object] = {}  # most repeat in thousands of rows, so keep one of each

        def shared(row: Sequence[Any]) -> Finding:
            return finding_of([values.setdefault(value, value) for value in row])

        return self._database.stream(query, parameters, shared)


def finding_of(row: Sequence[Any]) -> Finding:
    finding = convert([*row[:_REMEDY], None, *row[_REMEDY + 1 :]], Finding)
    return finding._replace(remedy=_remedy_of(row[_REMEDY])) if row[_REMEDY] else finding


@lru_cache(maxsize=8)  # all of a package's findings have the same remedy
def _remedy_of(text: str) -> Cure:
    return decode(text, Cure)


def _finding_row(finding: Finding) -> tuple[object, ...]:
    remedy = encode(finding.remedy) if finding.remedy else ""
    return *finding[:_REMEDY], remedy, *finding[_REMEDY + 1 :]


def package_of(row: Sequence[Any]) -> PackageFact:
    return convert(row, PackageFact)


def advisory_of(row: Sequence[Any]) -> Advisory:
    return convert([*row[:6], row[6].split(), *row[7:]], Advisory)


def fact_of(row: Sequence[Any]) -> CveFact:
    return convert(row, CveFact)


def _advisory_row(advisory: Advisory) -> tuple[object, ...]:
    *words, cves, published, updated, advice = advisory
    return *words, " ".join(cves), to_seconds(published), to_seconds(updated), advice
