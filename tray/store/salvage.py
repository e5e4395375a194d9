"""Rebuilds a damaged store from what can still be read of it."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from tray.base.codec import UNDECODABLE
from tray.model.notices import SourceKind
from tray.store import intake, notices, states
from tray.store.database import format_of
from tray.store.machine import acceptances, concerns, findings, history
from tray.store.machine.packages import MADE_BY
from tray.store.migrating import migrate
from tray.store.records import DocumentFacts, FeedState, MachineSourceState
from tray.store.schema import STEPS

_MOST_SKIPS = 100_000
# Each way in which rows are read: the table, the columns, and what decodes them.
_READERS: list[tuple[str, str, Callable[[Sequence[Any]], object]]] = [
    ("feeds", states.columns_of(FeedState), partial(states.state_of, FeedState)),
    (
        "machine_sources",
        states.columns_of(MachineSourceState),
        partial(states.state_of, MachineSourceState),
    ),
    ("notices", notices.NOTICE_COLUMNS, notices.notice_of),
    ("notices", intake.KNOWN_COLUMNS, intake.known_entry_of),
    ("notices", intake.CONDITIONAL_COLUMNS, intake.conditional_of),
    ("findings", findings.FINDING_COLUMNS, findings.finding_of),
    ("advisories", findings.ADVISORY_COLUMNS, findings.advisory_of),
    ("cve_facts", findings.FACT_COLUMNS, findings.fact_of),
    ("package_facts", findings.PACKAGE_COLUMNS, findings.package_of),
    ("concerns", concerns.COLUMNS, concerns.telling_of),
    ("history", history.COLUMNS, history.fix_of),
    ("acceptances", acceptances.COLUMNS, acceptances.acceptance_of),
]


def rebuild(damaged: Path, target: Path) -> int | None:
    """Copies what is readable in the `damaged` store into a new store at `target`.

    Returns the number of notices rescued, or None if no feed could be read.
    """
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
            _drop_unreadable(new)
            _start_afresh(new)
        (feeds, rescued), *_ = new.execute(
            "SELECT (SELECT count(*) FROM feeds), count(*) FROM notices"
        )
        return rescued if feeds else None


def _copy(old: sqlite3.Connection, new: sqlite3.Connection, table: str) -> None:
    names = [column[1] for column in new.execute(f"PRAGMA table_info({table})")]
    insert = (
        f"INSERT OR IGNORE INTO {table} ({', '.join(names)}) VALUES ({','.join('?' * len(names))})"
    )
    for row in _readable_rows(old, table, names):
        with suppress(sqlite3.IntegrityError):
            new.execute(insert, row)


def _readable_rows(old: sqlite3.Connection, table: str, names: list[str]) -> Iterator[list[Any]]:
    """Yields the rows of a table that can be read, passing a damaged page one row at a time."""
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


def _drop_unreadable(store: sqlite3.Connection) -> None:
    for table, columns, decode in _READERS:
        for number, *row in store.execute(f"SELECT rowid, {columns} FROM {table}").fetchall():
            try:
                decode(row)
            except UNDECODABLE:
                store.execute(f"DELETE FROM {table} WHERE rowid = ?", (number,))
    store.execute("DELETE FROM deadlines WHERE typeof(since) != 'real' OR typeof(until) != 'real'")
    store.execute("DELETE FROM messages WHERE NOT (json_valid(title) AND body LIKE '{%}')")
    store.execute("DELETE FROM markings")
    store.execute("DELETE FROM memos WHERE name = ?", (MADE_BY,))


def _start_afresh(store: sqlite3.Connection) -> None:
    """Makes the next checks read every feed in full and scan the packages, to restore lost data."""
    lost = "SELECT DISTINCT feed FROM notices WHERE feed NOT IN (SELECT name FROM feeds)"
    for (name,) in store.execute(lost).fetchall():
        kind = next((kind for kind in SourceKind if kind == name), SourceKind.WEB)
        row = states.row_of(FeedState(name, "", kind, content=DocumentFacts(established=True)))
        store.execute(states.saving("feeds", FeedState), row)
    store.execute(
        "UPDATE notices SET duplicate_of = NULL WHERE duplicate_of NOT IN (SELECT ref FROM notices)"
    )
    store.execute("""UPDATE feeds SET etag = NULL, last_modified = NULL, body_hash = NULL,
        stamp = NULL, next_check = NULL, settings_hash = ''""")
    store.execute("DELETE FROM machine_sources WHERE name NOT IN (SELECT name FROM feeds)")
    store.execute("DELETE FROM inventories")
    store.execute("UPDATE machine_sources SET stamp = NULL, evidence = NULL, next_check = NULL")
