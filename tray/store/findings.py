"""The findings and their advisories."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from tray.findings import Advisory, Difference, Finding, Obstacle, Snapshot
from tray.store.columns import from_seconds, to_json, to_seconds
from tray.store.database import Database, Parameters

FINDING_COLUMNS = ", ".join(Finding._fields)
ADVISORY_COLUMNS = ", ".join(Advisory._fields)
_KEY = "(feed, package, installed, advisory, cve) = (?, ?, ?, ?, ?)"
_GIVEN = "(SELECT value FROM json_each(?2))"


class Findings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> Iterator[Finding]:
        return self._where("1", ())

    def snapshot(self, feed: str) -> Snapshot:
        findings = {each.key: each for each in self._where("feed = ?", (feed,))}
        return Snapshot(findings, self.advisories(feed, {f.advisory for f in findings.values()}))

    def of_advisories(self, feed: str, ids: Collection[str]) -> Iterator[Finding]:
        return self._where(f"feed = ?1 AND advisory IN {_GIVEN}", (feed, to_json(list(ids))))

    def advisories(self, feed: str, ids: Iterable[str]) -> dict[str, Advisory]:
        query = f"SELECT {ADVISORY_COLUMNS} FROM advisories WHERE feed = ?1 AND id IN {_GIVEN}"
        found = self._database.stream(query, (feed, to_json(list(ids))), advisory_of)
        return {advisory.id: advisory for advisory in found}

    def advisory_ids(self, feed: str) -> list[str]:
        query = "SELECT id FROM advisories WHERE feed = ?"
        return [advisory for (advisory,) in self._database.rows(query, (feed,))]

    def count_packages(self) -> int:
        return int(self._database.rows("SELECT count(DISTINCT package) FROM findings")[0][0])

    def write(self, difference: Difference) -> None:
        database, feed = self._database, difference.feed
        with database.transaction():
            ended = (finding.key for finding in difference.ended)
            database.write_each(f"DELETE FROM findings WHERE {_KEY}", ended)
            database.write_each(_replacing("findings", Finding._fields), difference.findings)
            database.write_each(
                _replacing("advisories", ("feed", *Advisory._fields)),
                ((feed, *_advisory_row(advisory)) for advisory in difference.advisories),
            )
            if difference.ended:
                database.write(
                    """DELETE FROM advisories WHERE feed = ?1
                    AND id NOT IN (SELECT advisory FROM findings WHERE feed = ?1)""",
                    (feed,),
                )

    def forget(self, feed: str) -> None:
        for table in ("findings", "advisories"):
            self._database.write(f"DELETE FROM {table} WHERE feed = ?", (feed,))

    def _where(self, condition: str, parameters: Parameters) -> Iterator[Finding]:
        query = f"SELECT {FINDING_COLUMNS} FROM findings WHERE {condition}"
        return self._database.stream(query, parameters, finding_of)


def finding_of(row: Sequence[Any]) -> Finding:
    finding = Finding(*row)
    return finding._replace(obstacle=Obstacle(finding.obstacle)) if finding.obstacle else finding


def advisory_of(row: Sequence[Any]) -> Advisory:
    advisory, title, url, summary, text, rating, cves, *dates = row
    published, updated = map(from_seconds, dates)
    cves = tuple(cves.split())
    return Advisory(advisory, title, url, summary, text, rating, cves, published, updated)


def _advisory_row(advisory: Advisory) -> tuple[object, ...]:
    *words, cves, published, updated = advisory
    return *words, " ".join(cves), to_seconds(published), to_seconds(updated)


def _replacing(table: str, columns: Sequence[str]) -> str:
    return f"REPLACE INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
