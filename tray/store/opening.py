"""Opens the store's file: creates it, migrates it, or rebuilds a damaged one."""

import os
import sqlite3
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from tray.base.errors import DamagedStoreError, StoreError
from tray.base.files import locked
from tray.i18n.problem import Problem
from tray.store import salvage
from tray.store.database import damaged, format_of, store_errors
from tray.store.migrating import keep_copy, migrate
from tray.store.schema import STEPS

_PRAGMAS = (
    "page_size = 16384",  # a search reads the whole table
    "cache_size = -512",  # KiB; the system caches the file too, and can take that memory back
    "journal_mode = WAL",
    "synchronous = NORMAL",  # a power cut may lose the last commits, but only whole ones
)


class OpenedStore(NamedTuple):
    """The connection to the store's file, and what happened while opening it.

    `set_aside` is where a damaged file was moved to, and `rescued` is how many notices were
    recovered from it.
    """

    connection: sqlite3.Connection
    is_new: bool = False
    set_aside: Path | None = None
    rescued: int | None = None


def open_file(path: Path, timeout: float, *, repair: bool) -> OpenedStore:
    """Opens the store's file, creating, migrating or rebuilding it as needed.

    The connection waits up to `timeout` seconds, now and later, for another process to finish
    writing.
    """
    with store_errors(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locked(path.parent):  # one process at a time creates, migrates or replaces it
            if not (repair and path.exists()):
                with suppress(DamagedStoreError):
                    return _connect(path, timeout)
            set_aside, rescued = _replace_damaged(path)
            return OpenedStore(_connect(path, timeout).connection, False, set_aside, rescued)


def _connect(path: Path, timeout: float) -> OpenedStore:
    # Only if missing: closing any descriptor of an open database would drop SQLite's locks.
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
    connection = sqlite3.connect(path, timeout=timeout, isolation_level=None)
    try:
        with store_errors(path):
            return OpenedStore(connection, is_new=_prepare(connection, path) == 0)
    except BaseException:
        connection.close()
        raise


def _prepare(connection: sqlite3.Connection, path: Path) -> int:
    """Sets the connection up, migrates an older file, and returns the format that it found."""
    found = format_of(connection)
    if found > len(STEPS):
        raise StoreError(Problem("store-too-new", path=str(path)))
    has_tables = connection.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchall()
    if found < 0 or bool(found) != bool(has_tables):
        raise damaged(path)
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}").fetchall()
    if found < len(STEPS):
        if found:
            keep_copy(connection, path)
        migrate(connection, path)
    connection.execute("PRAGMA foreign_keys = ON")
    return found


def _replace_damaged(path: Path) -> tuple[Path, int | None]:
    """Rebuilds a damaged store, and returns the old file's new path and the notices rescued.

    The new file is complete before the damaged one is moved.
    """
    rebuilt = path.with_name(f"{path.name}.rebuilt")
    rebuilt.unlink(missing_ok=True)
    rebuilt.touch(0o600)
    try:
        rescued = salvage.rebuild(path, rebuilt)
        names = (path.with_name(f"{path.name}.damaged-{n}") for n in count(1))
        set_aside = next(name for name in names if not name.exists())
        for suffix in ("-wal", "-shm", ""):
            with suppress(FileNotFoundError):
                os.rename(f"{path}{suffix}", f"{set_aside}{suffix}")
        if rescued is not None:
            os.rename(rebuilt, path)
    finally:
        rebuilt.unlink(missing_ok=True)
    return set_aside, rescued
