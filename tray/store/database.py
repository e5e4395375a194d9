"""Opens the SQLite file, runs statements, and says in words what went wrong."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from tray.errors import StoreError
from tray.files import locked, stamp
from tray.store.schema import FORMAT, MIGRATIONS

Parameters = Sequence[Any] | Mapping[str, Any]
_BUSY_SECONDS = 60
_PRAGMAS = (
    "page_size = 16384",  # a search reads the whole table
    "journal_mode = WAL",
    "synchronous = NORMAL",  # a power cut may lose the last commits, but only whole ones
    "foreign_keys = ON",
)
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class _DamagedError(StoreError):
    pass


def to_seconds(moment: datetime | None) -> float | None:
    return moment.timestamp() if moment else None


def from_seconds(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


class Database:
    """For use on one thread. With `signal_changes`, each commit nudges a running tray."""

    def __init__(self, path: Path, *, signal_changes: bool = False) -> None:
        self.path = path
        self.set_aside: Path | None = None
        self._signal_changes = signal_changes
        with self._in_words():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with locked(path.parent):  # one process at a time creates, migrates or replaces it
                try:
                    self._open()
                except _DamagedError:
                    self.set_aside = self._move_aside()
                    self._open()
            self._inode = path.stat().st_ino

    @property
    def replaced(self) -> bool:
        """Another process set the file aside, or the user deleted it."""
        found = stamp(self.path)
        return found is None or found[0] != self._inode

    def close(self) -> None:
        self._connection.close()

    def rows(self, statement: str, parameters: Parameters = ()) -> list[Any]:
        return list(self.stream(statement, parameters))

    def stream(self, statement: str, parameters: Parameters = ()) -> Iterator[Any]:
        with self._in_words():
            yield from self._connection.execute(statement, parameters)

    def write(self, statement: str, parameters: Parameters = ()) -> None:
        self.write_each(statement, [parameters])

    def write_each(self, statement: str, rows: Iterable[Parameters]) -> None:
        with self.transaction():
            self._connection.executemany(statement, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Takes the write lock first, so that what is read inside stays true. May be nested."""
        if self._connection.in_transaction:
            yield
            return
        changes = self._connection.total_changes
        with self._in_words(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield
        if self._signal_changes and self._connection.total_changes != changes:
            with suppress(OSError):
                os.utime(self.path)  # the tray watches it, and a commit only changes its log

    def _open(self) -> None:
        # Only if missing: closing any descriptor of an open database would drop SQLite's locks.
        with suppress(FileExistsError):
            os.close(os.open(self.path, os.O_CREAT | os.O_EXCL, 0o600))
        self._connection = sqlite3.connect(self.path, timeout=_BUSY_SECONDS, isolation_level=None)
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _prepare(self) -> None:
        ((version,),) = self.rows("PRAGMA user_version")
        if version > FORMAT:
            raise StoreError(f"{self.path} is from a newer release: upgrade notice-tray")
        foreign = version <= 0 and self.rows("SELECT 1 FROM sqlite_master LIMIT 1")
        if foreign or self.rows("PRAGMA quick_check(1)") != [("ok",)]:
            raise _DamagedError(f"{self.path} is damaged")
        for pragma in _PRAGMAS:
            self.rows(f"PRAGMA {pragma}")
        for number, script in enumerate(MIGRATIONS[version:], version + 1):
            self._connection.executescript(
                f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT"
            )

    def _move_aside(self) -> Path:
        names = (self.path.with_name(f"{self.path.name}.damaged-{n}") for n in count(1))
        target = next(name for name in names if not name.exists())
        for suffix in ("-wal", "-shm", ""):
            with suppress(FileNotFoundError):
                os.rename(f"{self.path}{suffix}", f"{target}{suffix}")
        return target

    @contextmanager
    def _in_words(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"can't use {self.path}: {error.strerror}") from error
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in _DAMAGE:
                raise _DamagedError(f"{self.path} is damaged", retryable=True) from error
            if not isinstance(error, sqlite3.OperationalError):
                raise
            problem = {
                sqlite3.SQLITE_FULL: "the disk is full",
                sqlite3.SQLITE_IOERR: "the disk is full or failing",
                sqlite3.SQLITE_READONLY: "it or its folder is read-only",
                sqlite3.SQLITE_CANTOPEN: "it can't be opened, or its folder is read-only",
                sqlite3.SQLITE_BUSY: "another program keeps it busy",
            }.get(code, "it does not hold what we expect")
            retryable = code == sqlite3.SQLITE_BUSY
            raise StoreError(f"can't use {self.path}: {problem}", retryable=retryable) from error
