"""Brings a store to today's format, wholly or not at all."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from tray.base.errors import StoreError
from tray.i18n.problem import Problem
from tray.store.database import format_of
from tray.store.schema import STEPS


def migrate(connection: sqlite3.Connection, path: Path, target: int | None = None) -> None:
    """Upgrades the store to the format `target`, or else the newest, in one transaction.

    Foreign keys are off meanwhile, or a step that rebuilds a table would delete every row that
    refers to it. They are checked afterwards instead.
    """
    connection.execute("PRAGMA foreign_keys = OFF")  # has no effect inside a transaction
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        orphans = _orphans(connection)
        for step in STEPS[format_of(connection) : target]:
            step(connection)
        if _orphans(connection) > orphans:
            raise StoreError(Problem("migration-failed", path=str(path)))
        connection.execute(f"PRAGMA user_version = {target or len(STEPS)}")


def keep_copy(connection: sqlite3.Connection, path: Path) -> None:
    """Copies the store before a migration, so the release that wrote it can still open the copy."""
    copy = path.with_name(f"{path.name}.format-{format_of(connection)}")
    unfinished = copy.with_name(f"{copy.name}.partial")
    unfinished.unlink(missing_ok=True)
    unfinished.touch(0o600)
    try:
        with closing(sqlite3.connect(unfinished)) as target:
            connection.backup(target)
        os.replace(unfinished, copy)
    finally:
        unfinished.unlink(missing_ok=True)


def _orphans(connection: sqlite3.Connection) -> int:
    return len(connection.execute("PRAGMA foreign_key_check").fetchall())
