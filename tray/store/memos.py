"""Small things to remember: named values, messages to give once, and calls of the hook."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from tray.i18n.problem import Problem
from tray.store.columns import decode_problems, encode_problems
from tray.store.database import Database

ABOUT_MACHINE = "machine: "  # begins the name of a message that leads to This machine


class Message(NamedTuple):
    """A notification that stands for no notice. `name` identifies it in the outbox."""

    name: str
    title: Problem
    lines: tuple[Problem, ...] = ()


class KeyValues:
    """Stores small strings by name."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, name: str) -> str | None:
        rows = self._database.rows("SELECT value FROM memos WHERE name = ?", (name,))
        return rows[0][0] if rows else None

    def moment(self, name: str) -> datetime | None:
        try:
            return datetime.fromisoformat(self.get(name) or "")
        except ValueError:
            return None

    def set(self, name: str, value: str) -> None:
        if self.get(name) != value:
            self._database.write("REPLACE INTO memos VALUES (?, ?)", (name, value))


class Outbox:
    """The queue of notifications that stand for no notice."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def tell_once(self, message: Message) -> None:
        self._insert("INSERT OR IGNORE", message)

    def tell(self, message: Message) -> None:
        """Queues a message, even if one with that name has been delivered before."""
        self._insert("REPLACE", message)

    def has(self, name: str) -> bool:
        """Returns whether a message with this name was ever queued, delivered or not."""
        return bool(self._database.rows("SELECT 1 FROM messages WHERE name = ?", (name,)))

    def undelivered(self) -> list[Message]:
        return list(
            self._database.stream(
                "SELECT name, title, body FROM messages WHERE NOT delivered",
                (),
                lambda row: Message(row[0], Problem.from_json(row[1]), decode_problems(row[2])),
            )
        )

    def mark_delivered(self, name: str) -> None:
        self._database.write("UPDATE messages SET delivered = 1 WHERE name = ?", (name,))

    def _insert(self, verb: str, message: Message) -> None:
        self._database.write(
            f"{verb} INTO messages VALUES (?, ?, ?, 0)",
            (message.name, message.title.to_json(), encode_problems(message.lines)),
        )


class HookQueue:
    """The notices, as JSON, that the user's `on_notice` program has yet to be given."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, notices: Iterable[str]) -> None:
        self._database.write_each("INSERT INTO hook_calls VALUES (NULL, ?)", ([n] for n in notices))

    def first(self) -> tuple[int, str] | None:
        rows = self._database.rows("SELECT number, notice FROM hook_calls ORDER BY number LIMIT 1")
        return rows[0] if rows else None

    def remove(self, number: int) -> None:
        self._database.write("DELETE FROM hook_calls WHERE number = ?", (number,))
