"""What was fixed, and when."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from tray.base.codec import convert
from tray.store.database import Database


class InstalledFix(NamedTuple):
    """`date` is when a scan saw it. `new` is None if the package was removed."""

    date: datetime
    manager: str
    package: str
    source: str
    title: str
    old: str
    new: str | None
    cves: tuple[str, ...]


COLUMNS = ", ".join(InstalledFix._fields)


class FixHistory:
    def __init__(self, database: Database) -> None:
        self._database = database

    def newest_first(self, word: str = "", limit: int = -1) -> list[InstalledFix]:
        """Those with that `word` in a name or a CVE."""
        query = f"""SELECT {COLUMNS} FROM history
            WHERE instr(lower(package || ' ' || source || ' ' || title || ' ' || cves), ?)
            ORDER BY date DESC, source, package LIMIT ?"""
        return list(self._database.stream(query, (word.lower(), limit), fix_of))

    def add(self, fixes: Iterable[InstalledFix]) -> None:
        rows = ((fix.date.timestamp(), *fix[1:-1], " ".join(fix.cves)) for fix in fixes)
        self._database.write_each("INSERT INTO history VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def forget(self, before: datetime) -> None:
        self._database.write("DELETE FROM history WHERE date < ?", (before.timestamp(),))


def fix_of(row: Sequence[Any]) -> InstalledFix:
    return convert([*row[:-1], row[-1].split()], InstalledFix)
