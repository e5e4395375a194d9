"""The risks that the user has accepted."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from tray.base.codec import convert
from tray.model.findings import Acceptance
from tray.store.columns import from_seconds, to_json, to_seconds
from tray.store.database import Database

COLUMNS = ", ".join(Acceptance._fields)


class Acceptances:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Acceptance]:
        """Returns the acceptances that have not lapsed, newest first."""
        return self._where("NOT lapsed")

    def next_end(self) -> datetime | None:
        query = "SELECT min(until) FROM acceptances WHERE NOT lapsed"
        return next(self._database.stream(query, (), lambda row: from_seconds(row[0])))

    def out_of_step(self, now: datetime) -> list[Acceptance]:
        """Returns the acceptances whose `lapsed` flag disagrees with the clock.

        Either their end has just come, or they lapsed while the clock was ahead.
        """
        return self._where("lapsed != (until <= ?)", now.timestamp())

    def follow(self, now: datetime) -> None:
        query = "UPDATE acceptances SET lapsed = until <= ? WHERE until NOTNULL"
        self._database.write(query, (now.timestamp(),))

    def save(self, acceptance: Acceptance) -> None:
        """Stores an acceptance, replacing any earlier one with the same name and manager."""
        *words, since, until, covered = acceptance
        row = *words, to_seconds(since), to_seconds(until), to_json(sorted(covered))
        self._database.write(f"REPLACE INTO acceptances ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)", row)

    def delete(self, acceptance: Acceptance) -> None:
        query = "DELETE FROM acceptances WHERE (name, manager) = (?, ?)"
        self._database.write(query, acceptance[:2])

    def _where(self, condition: str, *parameters: object) -> list[Acceptance]:
        query = f"SELECT {COLUMNS} FROM acceptances WHERE {condition} ORDER BY since DESC"
        return list(self._database.stream(query, parameters, acceptance_of))


def acceptance_of(row: Sequence[Any]) -> Acceptance:
    return convert([*row[:-1], json.loads(row[-1])], Acceptance)
