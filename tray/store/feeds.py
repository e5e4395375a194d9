"""The state of each feed."""

from dataclasses import fields
from datetime import datetime
from typing import Any

from tray.model import Health
from tray.store.database import Database, from_seconds, to_seconds
from tray.store.records import FeedState

_COLUMNS = [column.name for column in fields(FeedState)]
_FLAGS = [column.name for column in fields(FeedState) if column.type is bool]
_TIMES = ("last_attempt", "last_success", "next_check", "expires")
_SELECT = f"SELECT {', '.join(_COLUMNS)} FROM feeds"
_SAVE = f"""
    INSERT INTO feeds ({", ".join(_COLUMNS)}) VALUES ({", ".join(f":{c}" for c in _COLUMNS)})
    ON CONFLICT (name) DO UPDATE SET {", ".join(f"{c} = :{c}" for c in _COLUMNS[1:])},
        retired_at = NULL
"""


class FeedStates:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, name: str) -> FeedState | None:
        rows = self._database.rows(f"{_SELECT} WHERE name = ?", (name,))
        return _state(rows[0]) if rows else None

    def active(self) -> dict[str, FeedState]:
        return self._where("retired_at IS NULL")

    def retired(self) -> dict[str, FeedState]:
        return self._where("retired_at IS NOT NULL")

    def save(self, state: FeedState) -> None:
        """Also brings a retired feed back."""
        times = {name: to_seconds(getattr(state, name)) for name in _TIMES}
        self._database.write(_SAVE, vars(state) | times)

    def retire(self, name: str, now: datetime) -> None:
        self._database.write(
            "UPDATE feeds SET retired_at = ? WHERE name = ?", (now.timestamp(), name)
        )

    def rename(self, old: str, new: str) -> None:
        self._database.write("UPDATE feeds SET name = ? WHERE name = ?", (new, old))

    def delete(self, name: str) -> None:
        """Its notices go with it."""
        self._database.write("DELETE FROM feeds WHERE name = ?", (name,))

    def forget_retired(self, before: datetime) -> None:
        self._database.write("DELETE FROM feeds WHERE retired_at < ?", (before.timestamp(),))

    def _where(self, condition: str) -> dict[str, FeedState]:
        return {row[0]: _state(row) for row in self._database.rows(f"{_SELECT} WHERE {condition}")}


def _state(row: tuple[Any, ...]) -> FeedState:
    values = dict(zip(_COLUMNS, row, strict=True))
    values |= {name: from_seconds(values[name]) for name in _TIMES}
    values |= {name: bool(values[name]) for name in _FLAGS}
    values["health"] = Health(values["health"])
    return FeedState(**values)
