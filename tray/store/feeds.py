"""The state of each feed."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from tray.store.database import Database
from tray.store.feed_rows import COLUMNS, row_of, state_of
from tray.store.records import FeedState

_SAVE = f"""
    INSERT INTO feeds ({", ".join(COLUMNS)}) VALUES ({", ".join(f":{c}" for c in COLUMNS)})
    ON CONFLICT (name) DO UPDATE SET {", ".join(f"{c} = :{c}" for c in COLUMNS if c != "name")}
"""


class FeedStates:
    """Keeps them in memory, so that one check costs the same however many feeds there are.

    A state that has not changed is always the same object. So is what `all` gives, as long as no
    state has changed.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._states: dict[str, FeedState] = {}
        self._rows: dict[str, tuple[Any, ...]] = {}
        self._loaded_in: object = None

    def all(self) -> Mapping[str, FeedState]:
        """The retired ones too."""
        if (epoch := self._database.epoch) != self._loaded_in:
            rows = self._database.rows(f"SELECT {', '.join(COLUMNS)} FROM feeds")
            with self._database.decoding():
                self._states = {
                    row[0]: self._states[row[0]] if self._rows.get(row[0]) == row else state_of(row)
                    for row in rows
                }
            self._rows, self._loaded_in = {row[0]: row for row in rows}, epoch
        return self._states

    def get(self, name: str) -> FeedState | None:
        return self.all().get(name)

    def save(self, state: FeedState) -> None:
        if state != self.get(state.name):
            row = row_of(state)
            self._database.write(_SAVE, row)
            self._rows[state.name] = tuple(row.values())
            self._states = self._states | {state.name: state}

    def rename(self, old: str, new: str) -> None:
        """Replaces any feed that has the new name."""
        self._change("DELETE FROM feeds WHERE name = ?", new)
        self._change("UPDATE feeds SET name = ? WHERE name = ?", new, old)

    def delete(self, name: str) -> None:
        """Its notices go with it."""
        self._change("DELETE FROM feeds WHERE name = ?", name)

    def forget_retired(self, before: datetime) -> None:
        self._change("DELETE FROM feeds WHERE retired_at < ?", before.timestamp())

    def _change(self, statement: str, *parameters: object) -> None:
        self._database.write(statement, parameters)
        self._loaded_in = None
