"""What was fixed, and when."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from tray.base.codec import convert
from tray.store.database import Database


class InstalledFix(NamedTuple):
    """An upgrade or removal of a package that ended some of its flaws.

    `date` is when a scan saw the change. `new` is None if the package was removed. `cves` are the
    flaws that ended. With `has_flaws_left`, the package still needed another update at that time.
    """

    date: datetime
    manager: str
    package: str
    source: str
    title: str
    old: str
    new: str | None
    cves: tuple[str, ...]
    has_flaws_left: bool = False

    @property
    def outcome(self) -> str:
        """The result as one word. These words appear in the JSON output."""
        return "removed" if not self.new else "partly-fixed" if self.has_flaws_left else "fixed"


COLUMNS = ", ".join(InstalledFix._fields)


class FixHistory:
    def __init__(self, database: Database) -> None:
        self._database = database

    def newest_first(self, word: str = "", limit: int = -1) -> list[InstalledFix]:
        """Returns the fixes that have `word` in a name or a CVE, newest first."""
        query = f"""SELECT {COLUMNS} FROM history
            WHERE instr(lower(package || ' ' || source || ' ' || title || ' ' || cves), ?)
            ORDER BY date DESC, source, package LIMIT ?"""
        return list(self._database.stream(query, (word.lower(), limit), fix_of))

    def add(self, fixes: Iterable[InstalledFix]) -> None:
        rows = (
            fix._asdict() | {"date": fix.date.timestamp(), "cves": " ".join(fix.cves)}
            for fix in fixes
        )
        places = ", ".join(f":{name}" for name in InstalledFix._fields)
        self._database.write_each(f"INSERT INTO history ({COLUMNS}) VALUES ({places})", rows)

    def forget(self, before: datetime) -> None:
        self._database.write("DELETE FROM history WHERE date < ?", (before.timestamp(),))


def fix_of(row: Sequence[Any]) -> InstalledFix:
    *facts, cves, has_flaws_left = row
    return convert([*facts, cves.split(), has_flaws_left], InstalledFix)
