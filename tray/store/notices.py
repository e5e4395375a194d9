"""Notices as the user meets them: listed, read and announced."""

import json
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from tray.model import NoticeType, Severity
from tray.store.database import Database, Parameters, from_seconds
from tray.store.records import Cause, Selection, StoredNotice

# The index notices_unread serves a query only if that repeats these conditions word for word.
APPLIES = "matches AND NOT withdrawn AND filtered IS NULL"
_SHOWN = "twin IS NULL AND +feed IN (SELECT name FROM feeds WHERE retired_at IS NULL)"
_UNREAD = f"NOT read AND {APPLIES} AND {_SHOWN}"
_SELECT = f"""
    SELECT ref, feed, id, title, url, summary, type, severity, published, updated, dated, read,
        {APPLIES}, CASE WHEN withdrawn THEN 'withdrawn' ELSE coalesce(filtered, finding) END,
        revision, cause
    FROM notices
"""
_NEWEST_FIRST = "ORDER BY dated DESC, ref DESC"
_WITH_TWIN = "ref = :ref OR twin = :ref OR ref = (SELECT twin FROM notices WHERE ref = :ref)"
_MOST_SEARCH_WORDS = 16


class Notices:
    def __init__(self, database: Database) -> None:
        self._database = database

    def select(self, selection: Selection) -> list[StoredNotice]:
        parameters: dict[str, Any] = {"feed": selection.feed, "limit": selection.limit or -1}
        words = selection.search.split()[:_MOST_SEARCH_WORDS]
        # The ASCII part of a word needs one pass where its cases need several, so it goes first.
        parts = [max(re.findall("[!-~]*", word), key=len) for word in words]
        wanted = filter(None, dict.fromkeys((*parts, *words)))
        conditions = [_containing(word[:200], parameters) for word in wanted]
        conditions.append(_SHOWN)
        if selection.unread_only:
            conditions.append("NOT read")
        if not selection.inapplicable_too:
            conditions.append(APPLIES)
        if selection.feed:
            conditions.append("feed = :feed")

        def among(table: str, *more: str) -> list[StoredNotice]:
            where = " AND ".join((*more, *conditions))
            refs = f"SELECT ref FROM {table} WHERE {where} {_NEWEST_FIRST} LIMIT :limit"
            return self._where(f"ref IN ({refs})", parameters)

        if not words:
            return among("notices")
        # A common word fills the page from the newest few. For a rare one, reading the whole
        # table in the order it is stored is far quicker than by date.
        newest = among("notices", f"ref IN (SELECT ref FROM notices {_NEWEST_FIRST} LIMIT 1000)")
        return newest if len(newest) == selection.limit else among("notices NOT INDEXED")

    def get(self, ref: int) -> StoredNotice | None:
        """For a Portage news item that a feed also carries, the feed's version."""
        shown = "ref = (SELECT coalesce(twin, ref) FROM notices WHERE ref = ?)"
        return next(iter(self._where(f"{shown} AND {_SHOWN}", (ref,))), None)

    def with_id(self, notice_id: str) -> list[StoredNotice]:
        return self._where(f"id = ? AND {_SHOWN}", (notice_id,))

    def text(self, ref: int) -> str:
        rows = self._database.rows("SELECT text FROM notices WHERE ref = ?", (ref,))
        return rows[0][0] if rows else ""

    def unread_counts(self) -> dict[Severity, int]:
        query = f"SELECT severity, count(*) FROM notices WHERE {_UNREAD} GROUP BY severity"
        return {Severity(severity): count for severity, count in self._database.rows(query)}

    def still_unread(self, refs: Iterable[int]) -> set[int]:
        query = f"""
            SELECT asked.value FROM json_each(?) AS asked WHERE EXISTS (
                SELECT 1 FROM notices WHERE {_UNREAD} AND ref = (
                    SELECT coalesce(twin, ref) FROM notices WHERE ref = asked.value))
        """
        return {ref for (ref,) in self._database.rows(query, (json.dumps(list(refs)),))}

    def unannounced(self) -> list[StoredNotice]:
        return self._where(f"announced < revision AND {_UNREAD}")

    def mark_read(self, refs: Iterable[int], read: bool = True) -> None:
        """One that does not apply yet is still announced when it comes to."""
        self._database.write_each(
            f"""UPDATE notices SET read = :read,
                announced = CASE WHEN {APPLIES} THEN revision ELSE announced END
            WHERE {_WITH_TWIN if read else "ref = :ref"}""",
            [{"ref": ref, "read": read} for ref in refs],
        )

    def mark_all_read(self) -> int:
        with self._database.transaction():
            rows = self._database.rows(f"SELECT ref FROM notices WHERE {_UNREAD}")
            self.mark_read(ref for (ref,) in rows)
        return len(rows)

    def mark_announced(self, notices: Iterable[StoredNotice]) -> None:
        """Only the revision that was shown: a later one remains to be announced."""
        self._database.write_each(
            f"UPDATE notices SET announced = max(announced, :revision) WHERE {_WITH_TWIN}",
            [{"ref": notice.ref, "revision": notice.revision} for notice in notices],
        )

    def forget(self, left_before: datetime) -> None:
        self._database.write(
            f"DELETE FROM notices WHERE left_at < ? AND (read OR NOT ({APPLIES}))",
            (left_before.timestamp(),),
        )

    def _where(self, condition: str, parameters: Parameters = ()) -> list[StoredNotice]:
        query = f"{_SELECT} WHERE {condition} {_NEWEST_FIRST}"
        return [_notice(row) for row in self._database.stream(query, parameters)]


def _containing(word: str, parameters: dict[str, Any]) -> str:
    """LIKE ignores the case of ASCII letters only, so others are tried in their usual cases."""
    spellings = {word} if word.isascii() else {word, word.lower(), word.upper(), word.title()}
    tests = []
    for spelling in spellings:
        name = f"word{len(parameters)}"
        escaped = spelling.replace("!", "!!").replace("%", "!%").replace("_", "!_")
        parameters[name] = f"%{escaped}%"
        tests += [f"{column} LIKE :{name} ESCAPE '!'" for column in ("title", "id", "text")]
    return f"({' OR '.join(tests)})"


def _notice(row: tuple[Any, ...]) -> StoredNotice:
    ref, feed, notice_id, title, url, summary, kind, severity, published, updated = row[:10]
    dated, read, applies, reason, revision, cause = row[10:]
    return StoredNotice(
        ref,
        feed,
        notice_id,
        title,
        url,
        summary,
        NoticeType(kind),
        Severity(severity),
        from_seconds(published),
        from_seconds(updated),
        datetime.fromtimestamp(dated, UTC),
        bool(read),
        bool(applies),
        reason,
        revision,
        Cause(cause),
    )
