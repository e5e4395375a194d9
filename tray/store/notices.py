"""Finds notices for the lists, counts and notifications that the user sees."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from tray.i18n.problem import Problem
from tray.model.notices import AnnounceReason, IncidentState, NoticeType, Severity, SourceKind
from tray.store.columns import decode_problem, from_seconds, to_json
from tray.store.conditions import (
    APPLIES,
    OF_MACHINE,
    ONGOING,
    SHOWN,
    STATE,
    UNANNOUNCED,
    UNREAD,
    conditions_of,
)
from tray.store.database import Database, Parameters
from tray.store.records import NoticeFilter, NoticeOrder, StoredNotice, StorePosition

_LABEL = "(SELECT label FROM feeds WHERE name = feed)"
NOTICE_COLUMNS = f"""
    ref, feed, id, title, url, summary, type, severity, published, updated, dated, read,
    {APPLIES}, withdrawn AND matches, coalesce(left_out, reason), revision, cause, {_LABEL},
    cves, {STATE}, snoozed_until, packages, silent, deferred, advisory, exploited, urgent,
    (SELECT kind FROM feeds WHERE name = feed)
"""
_NEWEST_FIRST = "dated DESC, ref DESC"
_ORDERS = {
    NoticeOrder.SEVERITY: "CASE severity WHEN 'critical' THEN 2 WHEN 'warning' THEN 1 ELSE 0 END",
    NoticeOrder.FEED: f"{_LABEL} COLLATE NOCASE",
    NoticeOrder.TITLE: "title COLLATE NOCASE",
    NoticeOrder.STATE: (
        "CASE state WHEN 'open' THEN 3 WHEN 'scheduled' THEN 2 ELSE state NOTNULL END"
    ),
}
_NEWS_LASTS = timedelta(days=7)
_WITHDRAWN = Problem("withdrawn")


class Notices:
    """The read-only queries on stored notices."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def select(self, selection: NoticeFilter) -> list[StoredNotice]:
        where, parameters = conditions_of(selection)
        order = _order(selection)

        def among(table: str, condition: str = "1") -> list[StoredNotice]:
            refs = f"SELECT ref FROM {table} WHERE {condition} AND {where} ORDER BY {order}"
            limited = f"ref IN ({refs} LIMIT {selection.limit or -1:d})"
            return list(self._where(limited, parameters, order))

        if not selection.search.strip():
            return among("notices")
        # A common word fills the page from the newest few. For a rare one, reading the whole
        # table in the order it is stored is far quicker than by date.
        if order == _NEWEST_FIRST:
            few = f"ref IN (SELECT ref FROM notices ORDER BY {_NEWEST_FIRST} LIMIT 1000)"
            if len(newest := among("notices", few)) == selection.limit:
                return newest
        return among("notices NOT INDEXED")

    def stream(self, selection: NoticeFilter) -> Iterator[StoredNotice]:
        """Yields every notice that fits the selection, one at a time and whatever its limit."""
        return self._where(*conditions_of(selection), _order(selection))

    def horizon(self, now: datetime) -> StorePosition:
        return StorePosition(self._database.rows("SELECT max(ref) FROM notices")[0][0] or 0, now)

    def get(self, ref: int) -> StoredNotice | None:
        """Returns the notice with this ref or, for a hidden duplicate, the one that is shown."""
        shown = "ref = (SELECT coalesce(duplicate_of, ref) FROM notices WHERE ref = ?)"
        return next(self._where(f"{shown} AND {SHOWN}", (ref,)), None)

    def with_id(self, notice_id: str) -> list[StoredNotice]:
        return list(self._where(f"id = ? AND {SHOWN}", (notice_id,)))

    def text(self, ref: int) -> str:
        rows = self._database.rows("SELECT text FROM notices WHERE ref = ?", (ref,))
        return str(rows[0][0]) if rows else ""

    def words(self) -> Iterator[tuple[Any, ...]]:
        """Yields the ref, feed, title, text and state of each notice, newest first."""
        columns = "ref, feed, title, text, state"
        query = f"SELECT {columns} FROM notices WHERE {SHOWN} ORDER BY {_NEWEST_FIRST}"
        return self._database.stream(query, (), tuple)

    def count_unread(self) -> tuple[int, int, int]:
        """Returns the numbers of unread notices: all, the critical, and this machine's."""
        query = f"""SELECT count(*), total(severity = 'critical' AND state IS NOT 'resolved'),
            total({OF_MACHINE}) FROM notices WHERE {UNREAD}"""
        ((count, critical, of_machine),) = self._database.rows(query)
        return count, int(critical), int(of_machine)

    def still_unread(self, refs: Iterable[int]) -> set[int]:
        return self._those(refs, UNREAD)

    def still_unannounced(self, refs: Iterable[int]) -> set[int]:
        return self._those(refs, UNANNOUNCED)

    def unannounced(self) -> list[StoredNotice]:
        return list(self._where(UNANNOUNCED))

    def left_to_updater(self) -> dict[int, list[str]]:
        """Returns the source packages of each notice that is left to the updater, by its ref."""
        query = "SELECT ref, packages FROM notices WHERE left_to_updater AND NOT withdrawn"
        return {ref: (packages or "").splitlines() for ref, packages in self._database.rows(query)}

    def unheard_of(self, feed: str, ids: Iterable[str]) -> set[str]:
        """Returns those of the ids whose notices were left to the updater, silenced or hidden."""
        query = """SELECT id FROM notices WHERE feed = ? AND id IN (SELECT value FROM json_each(?))
            AND (left_to_updater OR silent OR left_out NOTNULL)"""
        return {name for (name,) in self._database.rows(query, (feed, to_json(list(ids))))}

    def about_packages(self) -> Iterator[StoredNotice]:
        """Returns the notices that apply to installed packages, whether read or not."""
        return self._where(f"packages NOTNULL AND {APPLIES} AND {SHOWN}")

    def told_elsewhere(self, notices: Iterable[StoredNotice], now: datetime) -> set[int]:
        """Returns the refs of the notices whose advisory another feed has recently shown.

        The other feed's notification must have been at least as urgent.
        """
        query = "SELECT shown_as FROM notices WHERE advisory = ? AND +feed != ? AND shown_at > ?"
        since = (now - _NEWS_LASTS).timestamp()
        return {
            notice.ref
            for notice in notices
            for (shown_as,) in self._database.rows(query, (notice.advisory, notice.feed, since))
            if notice.urgency <= (Severity.named(shown_as) or Severity.INFO)
        }

    def open_incidents(self) -> list[StoredNotice]:
        return list(self._where(f"{ONGOING} AND {APPLIES} AND {SHOWN}"))

    def _those(self, refs: Iterable[int], condition: str) -> set[int]:
        query = f"""
            SELECT asked.value FROM json_each(?) AS asked WHERE EXISTS (
                SELECT 1 FROM notices WHERE {condition} AND ref = (
                    SELECT coalesce(duplicate_of, ref) FROM notices WHERE ref = asked.value))
        """
        return {ref for (ref,) in self._database.rows(query, (to_json(list(refs)),))}

    def _where(
        self, condition: str, parameters: Parameters = (), order: str = _NEWEST_FIRST
    ) -> Iterator[StoredNotice]:
        query = f"SELECT {NOTICE_COLUMNS} FROM notices WHERE {condition} ORDER BY {order}"
        return self._database.stream(query, parameters, notice_of)


def _order(selection: NoticeFilter) -> str:
    if selection.order is NoticeOrder.DATE:
        return _NEWEST_FIRST if selection.descending else "dated, ref"
    return f"{_ORDERS[selection.order]} {'DESC' * selection.descending}, {_NEWEST_FIRST}"


def notice_of(row: Sequence[Any]) -> StoredNotice:
    ref, feed, notice_id, title, url, summary, kind, severity, published, updated = row[:10]
    dated, read, applies, withdrawn, reason, revision, cause, source, cves, state = row[10:20]
    snoozed_until, packages, silent, deferred, advisory, exploited, urgent, feed_kind = row[20:]
    return StoredNotice(
        ref,
        feed,
        notice_id,
        str.__str__(title),
        url and str.__str__(url),
        str.__str__(summary),
        NoticeType(kind),
        Severity(severity),
        from_seconds(published),
        from_seconds(updated),
        datetime.fromtimestamp(dated, UTC),
        bool(read),
        bool(applies),
        _WITHDRAWN if withdrawn else decode_problem(reason),
        int(revision),
        AnnounceReason(cause),
        source or feed,
        tuple(cves.split()),
        state and IncidentState(state),
        from_seconds(snoozed_until),
        tuple((packages or "").splitlines()),
        bool(silent),
        bool(deferred),
        advisory,
        tuple(exploited.split()),
        bool(urgent),
        SourceKind(feed_kind or SourceKind.WEB),
    )
