"""Small things to remember: named values, and messages that the user gets once."""

from typing import NamedTuple

from tray.store.database import Database


class Message(NamedTuple):
    name: str
    title: str
    body: str


class Memos:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, name: str) -> str | None:
        rows = self._database.rows("SELECT value FROM memos WHERE name = ?", (name,))
        return rows[0][0] if rows else None

    def set(self, name: str, value: str) -> None:
        if self.get(name) != value:
            self._database.write("REPLACE INTO memos VALUES (?, ?)", (name, value))

    def tell_once(self, message: Message) -> None:
        self._database.write("INSERT OR IGNORE INTO messages VALUES (?, ?, ?, 0)", message)

    def undelivered(self) -> list[Message]:
        query = "SELECT name, title, body FROM messages WHERE NOT delivered"
        return [Message(*row) for row in self._database.rows(query)]

    def mark_delivered(self, name: str) -> None:
        self._database.write("UPDATE messages SET delivered = 1 WHERE name = ?", (name,))
