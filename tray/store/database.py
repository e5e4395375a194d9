"""Runs statements on the SQLite file, and turns what goes wrong into problems."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from tray.base.codec import UNDECODABLE
from tray.base.errors import DamagedStoreError, StoreError
from tray.base.files import stamp
from tray.i18n.problem import Problem

T = TypeVar("T")
Parameters = Sequence[Any] | Mapping[str, Any]
_BUSY = Problem("store-busy")
_REASONS = {
    sqlite3.SQLITE_FULL: Problem("disk-full"),
    sqlite3.SQLITE_IOERR: Problem("disk-failing"),
    sqlite3.SQLITE_READONLY: Problem("store-read-only"),
    sqlite3.SQLITE_CANTOPEN: Problem("store-unopened"),
    sqlite3.SQLITE_BUSY: _BUSY,
}


def format_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def damaged(path: Path) -> DamagedStoreError:
    return DamagedStoreError(Problem("store-damaged", path=str(path)), retryable=True)


@contextmanager
def store_errors(path: Path) -> Iterator[None]:
    def unusable(reason: Problem | str) -> StoreError:
        problem = Problem("store-unusable", path=str(path), reason=reason)
        return StoreError(problem, retryable=reason == _BUSY)

    try:
        yield
    except OSError as error:
        raise unusable(_BUSY if isinstance(error, TimeoutError) else str(error.strerror)) from error
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        is_bad_text = str(error).startswith("Could not decode")  # Python's own, so it has no code
        if is_bad_text or code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise damaged(path) from error
        if not isinstance(error, sqlite3.OperationalError):
            raise
        raise unusable(_REASONS.get(code, Problem("store-unexpected"))) from error


class Database:
    """A connection to the store's file, for use on one thread.

    Each commit wakes whoever watches the file. Writing is refused once a later release has upgraded
    the file past `writes_format`.
    """

    def __init__(self, path: Path, connection: sqlite3.Connection, writes_format: int = 0) -> None:
        self.path = path
        self._writes_format = writes_format
        self._connection = connection
        self._own_epoch = 0
        with store_errors(path):
            self._inode = path.stat().st_ino

    @classmethod
    def read_only(cls, path: Path) -> Self:
        """Opens the file for reading, in a process other than the one that has the store open."""
        with store_errors(path):
            return cls(path, sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True))

    @property
    def replaced(self) -> bool:
        """Whether another process has set the file aside, or the user has deleted or emptied it."""
        found = stamp(self.path)
        return found is None or found[0] != self._inode or not found[1]

    @property
    def epoch(self) -> tuple[int, int]:
        """A value that changes when anything but our own commits may have changed the data."""
        return self.rows("PRAGMA data_version")[0][0], self._own_epoch

    @property
    def generation(self) -> tuple[int, ...]:
        """A value that changes whenever the data may have changed, by our own writes too."""
        return *self.epoch, self._connection.total_changes

    def begin_epoch(self) -> None:
        """Makes whatever keeps rows in memory read them again."""
        self._own_epoch += 1

    def close(self) -> None:
        self._connection.close()

    def rows(self, statement: str, parameters: Parameters = ()) -> list[Any]:
        with store_errors(self.path):
            return self._connection.execute(statement, parameters).fetchall()

    def stream(
        self, statement: str, parameters: Parameters, decode: Callable[[Any], T]
    ) -> Iterator[T]:
        with store_errors(self.path):
            cursor = self._connection.execute(statement, parameters)
            with self.decoding():
                yield from map(decode, cursor)

    @contextmanager
    def decoding(self) -> Iterator[None]:
        try:
            yield
        except UNDECODABLE as error:
            raise damaged(self.path) from error

    def write(self, statement: str, parameters: Parameters = ()) -> None:
        self.write_each(statement, [parameters])

    def write_each(self, statement: str, rows: Iterable[Parameters]) -> None:
        with self.transaction():
            self._connection.executemany(statement, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Runs the block in a transaction, which may be nested.

        It takes the write lock first, so that what is read inside stays true.
        """
        if self._connection.in_transaction:
            yield
            return
        changes = self._connection.total_changes
        try:
            with store_errors(self.path), self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                self.refuse_if_upgraded()
                yield
        except BaseException:
            self.begin_epoch()
            raise
        if self._connection.total_changes != changes:
            self.wake_watchers()

    def refuse_if_upgraded(self) -> None:
        with store_errors(self.path):
            if format_of(self._connection) > self._writes_format:
                raise StoreError(Problem("restart-needed"))

    def verify(self) -> None:
        """Reads the whole file, and raises DamagedStoreError if a page or an index is unsound."""
        if self.rows("PRAGMA integrity_check(1)") != [("ok",)]:
            raise damaged(self.path)

    def wake_watchers(self) -> None:
        """Touches the file so that watchers notice a commit, which changes only SQLite's log."""
        with suppress(OSError):
            os.utime(self.path)
