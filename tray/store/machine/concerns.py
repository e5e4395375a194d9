"""When each present concern was first seen, and last told. One that has ended has no row."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from tray.base.codec import convert
from tray.model.concerns import ConcernTimes
from tray.store.columns import to_seconds
from tray.store.database import Database

COLUMNS = "key, since, told, tell_at"


class ConcernTimesTable:
    """Stores when each concern was first seen, and when the user was last told of it."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> dict[str, ConcernTimes]:
        return dict(self._database.stream(f"SELECT {COLUMNS} FROM concerns", (), telling_of))

    def add(self, tellings: Mapping[str, ConcernTimes]) -> None:
        """Stores the times of new concerns, keeping any row that another process has just added."""
        rows = ((key, *map(to_seconds, each)) for key, each in tellings.items())
        self._database.write_each("INSERT OR IGNORE INTO concerns VALUES (?, ?, ?, ?)", rows)

    def forget(self, keys: Iterable[str]) -> None:
        self._database.write_each("DELETE FROM concerns WHERE key = ?", ([key] for key in keys))

    def mark_told(self, keys: Iterable[str], now: datetime) -> None:
        query = """INSERT INTO concerns VALUES (?1, ?2, ?2, NULL)
            ON CONFLICT (key) DO UPDATE SET told = ?2, tell_at = NULL"""
        self._database.write_each(query, ((key, now.timestamp()) for key in keys))

    def tell_at(self, keys: Iterable[str], when: datetime) -> None:
        query = "UPDATE concerns SET tell_at = ? WHERE key = ?"
        self._database.write_each(query, ((when.timestamp(), key) for key in keys))


def telling_of(row: Sequence[Any]) -> tuple[str, ConcernTimes]:
    return row[0], convert(row[1:], ConcernTimes)
