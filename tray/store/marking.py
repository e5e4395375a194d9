"""Marks notices as read, unread, snoozed or announced. The user's own markings can be undone."""

import json
from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from tray.model.notices import AnnounceReason
from tray.store.columns import from_seconds, to_json
from tray.store.conditions import APPLIES, OF_MACHINE, UNREAD, conditions_of
from tray.store.database import Database
from tray.store.records import NoticeFilter, StoredNotice

_MOST_UNDOS = 20
_CHOSEN = "(SELECT value FROM json_each(:refs))"
_WITH_DUPLICATES = f"""ref IN (SELECT value FROM json_each(:refs)
    UNION SELECT ref FROM notices WHERE duplicate_of IN {_CHOSEN}
    UNION SELECT duplicate_of FROM notices WHERE ref IN {_CHOSEN})"""
# A notice that does not apply yet stays unannounced, so it is announced once it does apply.
_SEEN = f"announced = iif({APPLIES}, revision, announced), deferred = 0"
_DONE_WITH = f"(read OR NOT ({APPLIES}))"


class Mark(StrEnum):
    READ = "read"
    UNREAD = "unread"
    SNOOZED = "snoozed"


class UndoRecord(NamedTuple):
    """A marking that can be undone: its kind, and how many notices it covered."""

    mark: Mark
    notices: int


class NoticeMarker:
    """Changes whether notices are read, snoozed or announced, and deletes finished ones."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self, notices: Iterable[StoredNotice]) -> int:
        """Marks notices as read, and returns how many.

        A notice that has been revised since it was shown stays unread.
        """
        with self._database.transaction():
            return self._read(self._unrevised(notices))

    def read_all(self, selection: NoticeFilter | None = None) -> int:
        """Marks every unread notice in the selection as read, whatever the selection's limit."""
        selection = selection or NoticeFilter()
        where, parameters = conditions_of(selection)
        unread = "NOT read" if selection.snoozed_only else UNREAD
        with self._database.transaction():
            query = f"SELECT ref FROM notices WHERE {unread} AND {where}"
            return self._read([ref for (ref,) in self._database.rows(query, parameters)])

    def unread(self, notices: Iterable[StoredNotice]) -> int:
        """Marks notices as unread, without bringing a new notification."""
        refs = [notice.ref for notice in notices]
        return self._mark(Mark.UNREAD, refs, f"read = 0, snoozed_until = NULL, {_SEEN}")

    def snooze(self, notices: Iterable[StoredNotice], now: datetime, until: datetime) -> int:
        times = f"snoozed_at = {now.timestamp()}, snoozed_until = {until.timestamp()}"
        with self._database.transaction():
            return self._mark(Mark.SNOOZED, self._unrevised(notices), f"read = 0, {times}, {_SEEN}")

    def next_wake(self) -> datetime | None:
        query = "SELECT min(snoozed_until) FROM notices WHERE snoozed_until IS NOT NULL"
        return next(self._database.stream(query, (), lambda row: from_seconds(row[0])))

    def wake(self, now: datetime) -> None:
        """Makes the notices whose snooze is over due for announcing again."""
        moment = {"now": now.timestamp(), "cause": AnnounceReason.REMINDER}
        is_over = "snoozed_until <= :now"
        clock_went_back = "snoozed_until IS NOT NULL AND snoozed_at > :now + 1"
        probe = f"""SELECT 1 FROM notices WHERE snoozed_until IS NOT NULL
            AND ({is_over} OR {clock_went_back})"""
        if self._database.rows(f"{probe} LIMIT 1", moment):
            self._database.write(
                f"""UPDATE notices SET snoozed_until = :now + snoozed_until - snoozed_at,
                    snoozed_at = :now WHERE {clock_went_back}""",
                moment,
            )
            self._database.write(
                f"""UPDATE notices SET snoozed_until = NULL, revision = revision + 1,
                    cause = :cause, dated = :now WHERE {is_over}""",
                moment,
            )

    def last(self) -> UndoRecord | None:
        query = "SELECT kind, count FROM markings ORDER BY number DESC LIMIT 1"
        return next(self._database.stream(query, (), lambda r: UndoRecord(Mark(r[0]), r[1])), None)

    def undo(self) -> UndoRecord | None:
        """Undoes the last marking and returns it. A notice revised since then is left alone."""
        with self._database.transaction():
            undone = self.last()
            query = """SELECT value FROM json_each((SELECT earlier FROM markings
                WHERE number = (SELECT max(number) FROM markings) AND json_valid(earlier)))"""
            self._database.write_each(
                """UPDATE notices SET read = ?, snoozed_at = ?, snoozed_until = ?
                WHERE ref = ? AND revision = ?""",
                list(self._database.stream(query, (), lambda row: json.loads(row[0]))),
            )
            self._database.write(
                "DELETE FROM markings WHERE number = (SELECT max(number) FROM markings)"
            )
        return undone

    def announced(self, notices: Iterable[StoredNotice]) -> None:
        """Records that these revisions were announced. A later revision remains to be announced."""
        self._database.write_each(
            """UPDATE notices SET announced = max(announced, min(revision, :revision)), deferred = 0
            WHERE ref = :ref OR duplicate_of = :ref
                OR ref = (SELECT duplicate_of FROM notices WHERE ref = :ref)""",
            ({"ref": notice.ref, "revision": notice.revision} for notice in notices),
        )

    def accepted(self, notices: Iterable[tuple[str, str]]) -> None:
        """Marks notices as read because the user has accepted their risk.

        Each notice is given as its feed and its id.
        """
        self._database.write_each(
            f"""UPDATE notices SET read = 1, snoozed_until = NULL, {_SEEN}
            WHERE feed = ? AND id = ? AND NOT read""",
            notices,
        )

    def leave_to_updater(self, refs: Iterable[int]) -> None:
        """Marks notices as read and left to the automatic updater, until `take_from_updater`."""
        self._database.write_each(
            f"UPDATE notices SET left_to_updater = 1, read = 1, {_SEEN} WHERE ref = ?",
            [(ref,) for ref in refs],
        )

    def take_from_updater(self, refs: Iterable[int], now: datetime) -> None:
        """Makes notices that were left to the updater unread, and due to be announced.

        They are announced as new, unless they are already due for another reason.
        """
        self._database.write_each(
            """UPDATE notices SET left_to_updater = 0, read = 0, dated = ?, revision = revision + 1,
                cause = iif(announced < revision, cause, ?) WHERE ref = ?""",
            [(now.timestamp(), AnnounceReason.NEW, ref) for ref in refs],
        )

    def machine_seen(self) -> None:
        """Marks the machine's advisories as read, since the page This machine shows all they say.

        An advisory that is still to be announced stays unread.
        """
        self._database.write(
            f"""UPDATE notices SET read = 1
            WHERE {UNREAD} AND announced >= revision AND {OF_MACHINE}"""
        )

    def shown(self, notices: Iterable[StoredNotice], now: datetime) -> None:
        """Records that a notification showed these notices. Being muted or read does not count."""
        self._database.write_each(
            "UPDATE notices SET shown_as = ?, shown_at = ? WHERE ref = ?",
            ((notice.urgency, now.timestamp(), notice.ref) for notice in notices),
        )

    def defer(self, notices: Iterable[StoredNotice]) -> None:
        self._database.write_each(
            "UPDATE notices SET deferred = 1 WHERE ref = ?", [(notice.ref,) for notice in notices]
        )

    def forget(self, left_before: datetime) -> None:
        self._database.write(
            f"DELETE FROM notices WHERE left_at < ? AND {_DONE_WITH}",
            (left_before.timestamp(),),
        )

    def forget_all_but_unread(self, feed: str) -> None:
        self._database.write(f"DELETE FROM notices WHERE feed = ? AND {_DONE_WITH}", (feed,))

    def _unrevised(self, notices: Iterable[StoredNotice]) -> list[int]:
        query = """SELECT ref FROM json_each(?) AS shown CROSS JOIN notices
            WHERE ref = json_extract(value, '$[0]') AND revision <= json_extract(value, '$[1]')"""
        shown = to_json([(notice.ref, notice.revision) for notice in notices])
        return list({ref for (ref,) in self._database.rows(query, (shown,))})

    def _read(self, refs: list[int]) -> int:
        return self._mark(Mark.READ, refs, f"read = 1, snoozed_until = NULL, {_SEEN}")

    def _mark(self, mark: Mark, refs: list[int], assignments: str) -> int:
        if not refs:
            return 0
        chosen = {"refs": to_json(refs)}
        # A duplicate that was read at its own source stays read, or it would mark ours read again.
        rows = _WITH_DUPLICATES if mark is Mark.READ else f"ref IN {_CHOSEN}"
        query = f"""SELECT read, snoozed_at, snoozed_until, ref, revision
            FROM notices WHERE {rows}"""
        with self._database.transaction():
            before = self._database.rows(query, chosen)
            self._database.write(f"UPDATE notices SET {assignments} WHERE {rows}", chosen)
            if self._database.rows(query, chosen) != before:
                self._database.write(
                    "INSERT INTO markings VALUES (NULL, ?, ?, ?)",
                    (mark, len(refs), _to_json_by_row(before)),
                )
                self._database.write(
                    "DELETE FROM markings WHERE number <= (SELECT max(number) FROM markings) - ?",
                    (_MOST_UNDOS,),
                )
        return len(refs)


def _to_json_by_row(rows: list[tuple[object, ...]]) -> str:
    """Encodes the rows as a JSON list, one row at a time.

    One call for 50,000 rows would hold Python's global lock, and so stall the GUI thread.
    """
    return f"[{','.join(map(to_json, rows))}]"
