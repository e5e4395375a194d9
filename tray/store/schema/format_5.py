"""Format 5: scans leave an inventory, publishers have ids, and one table follows the concerns.

The migrated record of the last scan has no stamps, so the verdict is unknown until a new scan. The
record keeps what that scan needs to avoid announcing anything twice.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from tray.base.codec import UNDECODABLE
from tray.store.columns import run_script

_SCRIPT = """
    CREATE TABLE inventories (
        source TEXT PRIMARY KEY REFERENCES machine_sources ON UPDATE CASCADE ON DELETE CASCADE,
        entries BLOB NOT NULL,  -- zlib, of JSON: a list of inventory.InventoryEntry
        mentions BLOB NOT NULL  -- zlib, of the text that machine/mentions.py describes
    );
    ALTER TABLE history ADD COLUMN has_flaws_left INTEGER NOT NULL DEFAULT 0;
    UPDATE findings SET publisher = CASE manager
        WHEN 'portage' THEN 'gentoo'
        WHEN 'rpm' THEN 'updateinfo'
        ELSE iif(EXISTS (SELECT 1 FROM machine_sources WHERE name = feed AND is_ubuntu(evidence)),
            'ubuntu', 'debian') END
        WHERE publisher = 'distribution';
    UPDATE machine_sources SET evidence = with_coverage(evidence), stamp = NULL;
    UPDATE findings SET remedy = '';  -- now JSON, as a plans.Cure; the next scan brings it back
    ALTER TABLE package_facts ADD COLUMN has_notifier INTEGER NOT NULL DEFAULT 0;
    DELETE FROM summaries;
    ALTER TABLE summaries ADD COLUMN is_automatic INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE summaries ADD COLUMN is_staged INTEGER NOT NULL DEFAULT 0;
    CREATE TABLE concerns (key TEXT PRIMARY KEY, since REAL NOT NULL, told REAL, tell_at REAL);
"""
_ENDED = "machine: no more fixes for "
_REPLACED = f"""
    DELETE FROM memos WHERE name IN ('summaries made by', 'reminders', 'restart told',
        'programs with old code') OR name GLOB 'updater first seen stalled: *';
    DELETE FROM messages WHERE delivered AND name GLOB '{_ENDED}*';
"""


def migrate(connection: sqlite3.Connection) -> None:
    for function in (is_ubuntu, with_coverage):
        connection.create_function(function.__name__, 1, function)
    run_script(connection, _SCRIPT)
    connection.executemany("REPLACE INTO concerns VALUES (?, ?, ?, ?)", [*_tellings(connection)])
    run_script(connection, _REPLACED)


def _tellings(connection: sqlite3.Connection) -> Iterator[tuple[object, ...]]:
    """Yields the rows that take the place of the reminders' clocks and of the one-time flags."""
    memos = dict(connection.execute("SELECT name, value FROM memos"))
    (now,) = connection.execute(
        "SELECT coalesce(max(last_attempt), 0) FROM machine_sources"
    ).fetchone()
    daily = weekly = restart = put_off = None
    with suppress(*UNDECODABLE):
        clocks = json.loads(memos["reminders"])
        daily, weekly, restart, put_off = (
            c and datetime.fromisoformat(c).timestamp() for c in clocks
        )
    tell_at = put_off and put_off + 86_400
    if daily:
        yield "exploited", daily, daily, tell_at
    if weekly or tell_at:
        yield "fix", weekly or now, weekly, tell_at
    if restart or memos.get("restart told"):
        yield "restart", restart or now, max(restart or now, weekly or 0), tell_at
    for manager in str(memos.get("stalled updaters", "")).split():
        yield f"updater {manager} stalled", now, now, None
    for (name,) in connection.execute(
        "SELECT name FROM messages WHERE name GLOB ?", [_ENDED + "*"]
    ):
        yield f"no-more-fixes {name.removeprefix(_ENDED)}", now, now, None


def is_ubuntu(evidence: str | None) -> bool:
    with suppress(*UNDECODABLE):
        return "Ubuntu " in json.loads(evidence or "")["machine"].rpartition("/")[2]
    return False


def with_coverage(evidence: str | None) -> str | None:
    """Converts the stored evidence to format 5, or returns None if it is unreadable.

    The date of the package lists goes to the first updater, which was the distribution's.
    """
    with suppress(*UNDECODABLE):
        old = json.loads(evidence or "")
        gaps = old.get("gaps", {})
        updaters = gaps.get("updaters", [])
        updaters[:1] = [[*each, gaps.get("lists_from")] for each in updaters[:1]]
        waiting: list[object] = [
            [*w[:4], [[], w[4]] if w[4] else None, *w[5:]] for w in gaps.get("waiting", [])
        ]
        coverage = {"unchecked": gaps.get("unjudged", []), "waiting": waiting}
        new = {"machine": old["machine"], "dates": old["dates"], "wanted": gaps.get("wanted", [])}
        new |= {"packages_stamp": "", "data_stamp": "", "coverage": coverage, "updaters": updaters}
        return json.dumps(new)
    return None
