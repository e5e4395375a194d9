"""Stores the state of each feed and, in a table of its own, of each of the machine's sources."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import fields
from datetime import datetime
from typing import Any, Generic, TypeVar

from tray.base.codec import convert, encode
from tray.i18n.problem import Problem
from tray.model.checks import CheckState
from tray.model.findings import ScanEvidence
from tray.store.columns import encode_problems
from tray.store.database import Database

State = TypeVar("State", bound=CheckState)


class StateTable(Generic[State]):
    """A table of the states of feeds, or of the machine's sources, by name.

    The states are kept in memory, so that one check costs the same however many feeds there are. A
    state that has not changed is always the same object. So is the mapping from `all`, as long as
    no state has changed. Each field of a named tuple inside a state is a column of that name.
    """

    def __init__(self, database: Database, table: str, kind: type[State]) -> None:
        self._database, self._table, self._kind = database, table, kind
        self._save = saving(table, kind)
        self._states: dict[str, State] = {}
        self._rows: dict[str, tuple[Any, ...]] = {}
        self._loaded_in: object = None

    def all(self) -> Mapping[str, State]:
        if (epoch := self._database.epoch) != self._loaded_in:
            rows = self._database.rows(f"SELECT {columns_of(self._kind)} FROM {self._table}")
            with self._database.decoding():
                self._states = {row[0]: self._decoded(row) for row in rows}
            self._rows, self._loaded_in = {row[0]: row for row in rows}, epoch
        return self._states

    def get(self, name: str) -> State | None:
        return self.all().get(name)

    def save(self, state: State) -> None:
        if state != self.get(state.name):
            row = row_of(state)
            self._database.write(self._save, row)
            self._rows[state.name] = row
            self._states = self._states | {state.name: state}

    def rename(self, old: str, new: str) -> None:
        """Renames a state, replacing any state that already has the new name."""
        self.delete(new)
        self._change(f"UPDATE {self._table} SET name = ? WHERE name = ?", new, old)

    def delete(self, name: str) -> None:
        """Deletes a state and whatever refers to it, such as a feed's notices."""
        self._change(f"DELETE FROM {self._table} WHERE name = ?", name)

    def forget_retired(self, before: datetime) -> None:
        self._change(f"DELETE FROM {self._table} WHERE retired_at < ?", before.timestamp())

    def _decoded(self, row: tuple[Any, ...]) -> State:
        is_known = self._rows.get(row[0]) == row
        return self._states[row[0]] if is_known else state_of(self._kind, row)

    def _change(self, statement: str, *parameters: object) -> None:
        self._database.write(statement, parameters)
        self._database.begin_epoch()  # the change may cascade to the other table


def columns_of(kind: type) -> str:
    return ", ".join(name for field, group in _layout(kind) for name in group or [field])


def saving(table: str, kind: type) -> str:
    """Returns the SQL that inserts or updates a row.

    SQL's REPLACE would delete whatever refers to the old row.
    """
    names = columns_of(kind).split(", ")
    return f"""INSERT INTO {table} ({columns_of(kind)}) VALUES ({", ".join("?" * len(names))})
        ON CONFLICT (name) DO UPDATE SET {", ".join(f"{n} = excluded.{n}" for n in names[1:])}"""


def row_of(state: CheckState) -> tuple[Any, ...]:
    parts = ((getattr(state, field), group) for field, group in _layout(type(state)))
    return tuple(_cell(value) for part, group in parts for value in (part if group else [part]))


def state_of(kind: type[State], row: Sequence[Any]) -> State:
    cells = dict(zip(columns_of(kind).split(", "), row, strict=True))
    if "warnings" in cells:
        cells["warnings"] = cells["warnings"].splitlines()
    if cells.get("evidence"):
        cells["evidence"] = json.loads(cells["evidence"])
    values = {
        f: [cells[name] for name in group] if group else cells[f] for f, group in _layout(kind)
    }
    return convert(values, kind)


def _layout(kind: type) -> list[tuple[str, tuple[str, ...]]]:
    """Returns the name of each field, with the names inside it if it is a named tuple."""
    return [(each.name, getattr(each.type, "_fields", ())) for each in fields(kind)]


def _cell(value: object) -> object:
    match value:
        case datetime():
            return value.timestamp()
        case Problem():
            return value.to_json()
        case tuple():
            return encode_problems(value)
        case ScanEvidence():
            return encode(value)
    return value
