"""Rebuilds a damaged store from what can still be read of it."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from tray.formats.identity import lookup_keys, marks_of
from tray.model import IncidentState, Notice, NoticeType, Severity
from tray.store import columns
from tray.store.columns import UNDECODABLE
from tray.store.feed_rows import DECODERS, row_of
from tray.store.migrating import format_of, migrate
from tray.store.records import Cause, FeedState
from tray.store.schema import STEPS

_MOST_SKIPS = 100_000
Decoder = Callable[[Any], object]


def _optional(decode: Decoder) -> Decoder:
    return lambda value: value is None or decode(value)


_TEXT: Decoder = str.__str__
_NUMBER: Decoder = int.__int__
# For each column of a notice, what tells a sound value, and what replaces a damaged one.
_NOTICE_COLUMNS: dict[str, tuple[Decoder, object]] = {
    **dict.fromkeys(("title", "summary", "text", "cves"), (_TEXT, "")),
    **dict.fromkeys(("url", "advisory"), (_optional(_TEXT), None)),
    **dict.fromkeys(("published", "updated", "snoozed_until"), (columns.from_seconds, None)),
    **dict.fromkeys(("reason", "left_out"), (columns.decode_problem, None)),
    **dict.fromkeys(("revision", "announced"), (_NUMBER, 1)),
    "dated": (lambda seconds: datetime.fromtimestamp(seconds, UTC), 0),
    "cause": (Cause, Cause.NEW),
    "type": (NoticeType, NoticeType.NEWS),
    "severity": (Severity, Severity.WARNING),
    "own_type": (_optional(NoticeType), None),
    "own_severity": (_optional(Severity), None),
    "state": (_optional(IncidentState), None),
    "affects": (columns.decode_rules, None),
    "exposures": (columns.decode_exposures, None),
}


def rebuild(damaged: Path, target: Path) -> int | None:
    """The number of notices that `target` has in the end; None if no feed could be read."""
    with (
        closing(sqlite3.connect(f"{damaged.absolute().as_uri()}?mode=ro", uri=True)) as old,
        closing(sqlite3.connect(target, isolation_level=None)) as new,
    ):
        old.text_factory = lambda data: data.decode(errors="replace")
        try:
            version = format_of(old)
            old.execute("SELECT count(*) FROM sqlite_master").fetchall()
        except sqlite3.DatabaseError:
            return None
        if not 0 < version <= len(STEPS):
            return None
        new.execute("PRAGMA page_size = 16384")
        migrate(new, target, version)
        with new:
            new.execute("BEGIN")
            for (table,) in new.execute(
                "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
            ).fetchall():
                _copy(old, new, table)
        migrate(new, target)
        with new:
            new.execute("BEGIN")
            _mend(new)
        (feeds, notices), *_ = new.execute(
            "SELECT (SELECT count(*) FROM feeds), count(*) FROM notices"
        )
        return notices if feeds else None


def _copy(old: sqlite3.Connection, new: sqlite3.Connection, table: str) -> None:
    names = [column[1] for column in new.execute(f"PRAGMA table_info({table})")]
    insert = (
        f"INSERT OR IGNORE INTO {table} ({', '.join(names)}) VALUES ({','.join('?' * len(names))})"
    )
    for row in _readable_rows(old, table, names):
        with suppress(sqlite3.IntegrityError):
            new.execute(insert, row)


def _readable_rows(old: sqlite3.Connection, table: str, names: list[str]) -> Iterator[list[Any]]:
    """Goes on behind a damaged page, one row number at a time."""
    query = f"SELECT rowid, {', '.join(names)} FROM {table} WHERE rowid >= ? ORDER BY rowid LIMIT 1"
    position, skips = 0, 0
    while skips < _MOST_SKIPS:
        try:
            found = old.execute(query, (position,)).fetchall()
        except sqlite3.DatabaseError:
            position, skips = position + 1, skips + 1
            continue
        if not found:
            return
        number, *row = found[0]
        position = max(position, number) + 1
        yield row


def _mend(store: sqlite3.Connection) -> None:
    store.row_factory = sqlite3.Row
    lost = "SELECT DISTINCT feed FROM notices WHERE feed NOT IN (SELECT name FROM feeds)"
    for (name,) in store.execute(lost).fetchall():
        row = row_of(FeedState(name, "", established=True))
        marks = ", ".join("?" * len(row))
        store.execute(f"INSERT INTO feeds ({', '.join(row)}) VALUES ({marks})", [*row.values()])
    defaults = row_of(FeedState("", ""))
    _replace_undecodable(store, "feeds", {n: (d, defaults[n]) for n, d in DECODERS.items()})
    _replace_undecodable(store, "notices", _NOTICE_COLUMNS)
    _remake_marks(store)
    store.execute("UPDATE notices SET twin = NULL WHERE twin NOT IN (SELECT ref FROM notices)")
    # Every feed is read in full at once, which puts right whatever was replaced above.
    store.execute("""UPDATE feeds SET etag = NULL, last_modified = NULL, body_hash = NULL,
        stamp = NULL, next_check = NULL, fingerprint = ''""")
    store.execute("DELETE FROM deadlines WHERE typeof(since) != 'real' OR typeof(until) != 'real'")
    store.execute("DELETE FROM messages WHERE NOT (json_valid(title) AND body LIKE '{%}')")
    store.execute("DELETE FROM markings")
    store.row_factory = None


def _replace_undecodable(
    store: sqlite3.Connection, table: str, checks: dict[str, tuple[Decoder, object]]
) -> None:
    damaged = [
        (column, replacement, row["number"])
        for row in store.execute(f"SELECT rowid AS number, * FROM {table}")
        for column, (decode, replacement) in checks.items()
        if not _decodes(decode, row[column])
    ]
    for column, replacement, number in damaged:
        store.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (replacement, number))


def _remake_marks(store: sqlite3.Connection) -> None:
    query = "SELECT ref, feed, marks, id, title, url, text, published FROM notices"
    for row in [r for r in store.execute(query) if not _decodes(columns.decode_marks, r["marks"])]:
        published = columns.from_seconds(row["published"])
        marks = marks_of(
            Notice(row["id"], row["title"], row["url"], "", row["text"], published=published)
        )
        store.execute(
            "UPDATE notices SET marks = ?, id_key = ?, content_key = ? WHERE ref = ?",
            (columns.to_json(marks), *lookup_keys(marks), row["ref"]),
        )
        # These marks may differ from the lost ones, so the next check must match leniently.
        store.execute("UPDATE feeds SET by_old_reader = 1 WHERE name = ?", (row["feed"],))


def _decodes(decode: Decoder, value: object) -> bool:
    try:
        decode(value)
    except UNDECODABLE:
        return False
    return True
