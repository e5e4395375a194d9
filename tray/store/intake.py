"""Notices as a check meets them: recognised, written, judged and withdrawn."""

import json
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from tray.config.settings import Feed
from tray.formats.identity import Marks
from tray.model import Notice, PackageRule, Severity, VersionRange
from tray.store.database import Database, to_seconds
from tray.store.records import Cause


class Standing(NamedTuple):
    """Where a notice stands with the user and the machine."""

    read: bool
    revision: int
    announced: int
    cause: Cause
    matches: bool
    finding: str | None


class KnownEntry(NamedTuple):
    ref: int
    id: str
    marks: Marks
    listed: bool
    own_severity: Severity | None
    standing: Standing


class Entry(NamedTuple):
    """A notice ready to be written."""

    id: str
    notice: Notice
    marks: Marks
    standing: Standing
    filtered: str | None


_STANDING = ", ".join(Standing._fields)
_CONTENT = (
    *Standing._fields,
    *("filtered", "withdrawn", "left_at", "own_type", "own_severity", "type", "severity"),
    *("published", "updated", "marks", "affects", "url", "title", "summary", "text"),
)
_INSERT = f"""
    INSERT INTO notices ({", ".join(_CONTENT)}, feed, id, dated)
    VALUES ({", ".join("?" * (len(_CONTENT) + 3))})
"""
_UPDATE = f"""
    UPDATE notices SET dated = iif(revision < ?, ?, dated),
        {", ".join(f"{column} = ?" for column in _CONTENT)}
    WHERE feed = ? AND id = ?
"""
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Entries:
    def __init__(self, database: Database) -> None:
        self._database = database

    def known(self, feed: str, reliable_ids: list[str] | None) -> list[KnownEntry]:
        """With `reliable_ids`, of those that have left the feed only the ones that now return."""
        query = f"""
            SELECT ref, id, marks, left_at IS NULL, own_severity, {_STANDING}
            FROM notices WHERE feed = :feed
                AND (:ids IS NULL OR left_at IS NULL OR id IN (SELECT value FROM json_each(:ids)))
            ORDER BY ref
        """
        return [
            KnownEntry(
                ref,
                notice_id,
                Marks(*json.loads(marks)),
                bool(listed),
                Severity.named(severity),
                _standing(standing),
            )
            for ref, notice_id, marks, listed, severity, *standing in self._database.stream(
                query,
                {"feed": feed, "ids": None if reliable_ids is None else _to_json(reliable_ids)},
            )
        ]

    def insert(self, feed: Feed, entries: Iterable[Entry], now: datetime) -> None:
        self._database.write_each(
            _INSERT,
            ((*_row(feed, e), min(e.notice.published or now, now).timestamp()) for e in entries),
        )

    def update(self, feed: Feed, entries: Iterable[Entry], now: datetime) -> None:
        """One that is to be announced again moves to the top of the list."""
        self._database.write_each(
            _UPDATE, ((e.standing.revision, now.timestamp(), *_row(feed, e)) for e in entries)
        )

    def mark_left(self, refs: Iterable[int], now: datetime, *, withdrawn: bool) -> None:
        self._database.write_each(
            "UPDATE notices SET left_at = coalesce(left_at, ?), withdrawn = ? WHERE ref = ?",
            [(now.timestamp(), withdrawn, ref) for ref in refs],
        )

    def conditional(self, feed: str) -> Iterator[tuple[int, list[PackageRule], Standing]]:
        """The notices in force that depend on what is installed."""
        query = f"""
            SELECT ref, affects, {_STANDING} FROM notices
            WHERE feed = ? AND affects IS NOT NULL AND NOT withdrawn
        """
        for ref, affects, *standing in self._database.stream(query, (feed,)):
            yield ref, [_rule(*rule) for rule in json.loads(affects)], _standing(standing)

    def set_standings(self, standings: Iterable[tuple[int, Standing]]) -> None:
        assignments = ", ".join(f"{column} = ?" for column in Standing._fields)
        self._database.write_each(
            f"UPDATE notices SET {assignments} WHERE ref = ?",
            [(*standing, ref) for ref, standing in standings],
        )

    def apply_settings(self, feed: Feed, filtered: Callable[[str, str], str | None]) -> None:
        query = "SELECT ref, title, text FROM notices WHERE feed = ?"
        self._database.write_each(
            """UPDATE notices SET filtered = ?, type = coalesce(own_type, ?),
                severity = coalesce(own_severity, ?) WHERE ref = ?""",
            [
                (filtered(title, text), feed.type, feed.severity, ref)
                for ref, title, text in self._database.stream(query, (feed.name,))
            ],
        )

    def inherit(self, records: Iterable[tuple[str, bool, bool]]) -> None:
        """Remembers what another program had read and announced, for when those ids turn up."""
        self._database.write_each("REPLACE INTO inherited VALUES (?, ?, ?)", records)

    def inherited(self) -> dict[str, tuple[bool, bool]]:
        rows = self._database.rows("SELECT id, read, announced FROM inherited")
        return {notice_id: (bool(read), bool(announced)) for notice_id, read, announced in rows}


def _row(feed: Feed, entry: Entry) -> tuple[Any, ...]:
    notice = entry.notice
    return (
        *entry.standing,
        entry.filtered,
        False,
        None,
        notice.type,
        notice.severity,
        notice.type or feed.type,
        notice.severity or feed.severity,
        to_seconds(notice.published),
        to_seconds(notice.updated),
        _to_json(entry.marks),
        None if notice.affects is None else _to_json(notice.affects),
        notice.url,
        notice.title,
        notice.summary,
        notice.text,
        feed.name,
        entry.id,
    )


def _standing(row: list[Any]) -> Standing:
    read, revision, announced, cause, matches, finding = row
    return Standing(bool(read), revision, announced, Cause(cause), bool(matches), finding)


def _rule(
    package: str, vulnerable: Any, unaffected: Any, repository: str, arches: Any
) -> PackageRule:
    def ranges(stored: Any) -> tuple[VersionRange, ...]:
        return tuple(VersionRange(slot, tuple(map(tuple, bounds))) for slot, bounds in stored)

    return PackageRule(package, ranges(vulnerable), ranges(unaffected), repository, tuple(arches))
