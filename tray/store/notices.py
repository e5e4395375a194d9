"""Finds notices, as the user meets them."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar, cast

from tray.model import Exposure, IncidentState, NoticeType, Severity
from tray.problem import Problem
from tray.store.columns import decode_exposures, decode_problem, from_seconds, to_json
from tray.store.conditions import APPLIES, SHOWN, UNANNOUNCED, UNREAD, WATCHED, conditions_of
from tray.store.database import Database, Parameters
from tray.store.records import Cause, Horizon, Order, Selection, StoredNotice

T = TypeVar("T")
_LABEL = "(SELECT label FROM feeds WHERE name = feed)"
_SELECT = f"""
    SELECT ref, feed, id, title, url, summary, type, severity, published, updated, dated, read,
        {APPLIES}, withdrawn AND matches, coalesce(left_out, reason), revision, cause, {_LABEL},
        cves, state, snoozed_until, exposures, silent, held, advisory
    FROM notices
"""
_NEWEST_FIRST = "dated DESC, ref DESC"
_ORDERS = {
    Order.SEVERITY: "CASE severity WHEN 'critical' THEN 2 WHEN 'warning' THEN 1 ELSE 0 END",
    Order.FEED: f"{_LABEL} COLLATE NOCASE",
    Order.TITLE: "title COLLATE NOCASE",
    Order.STATE: "CASE state WHEN 'open' THEN 3 WHEN 'scheduled' THEN 2 ELSE state NOTNULL END",
}
# Read or not, and whatever the user's rules make of it: the package is vulnerable all the same.
_EXPOSING = f"exposures IS NOT NULL AND NOT withdrawn AND type = 'security' AND {WATCHED}"
_WITHDRAWN = Problem("withdrawn")


class Notices:
    def __init__(self, database: Database) -> None:
        self._database = database

    def select(self, selection: Selection) -> list[StoredNotice]:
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

    def stream(self, selection: Selection) -> Iterator[StoredNotice]:
        """All that fit, one at a time."""
        return self._where(*conditions_of(selection), _order(selection))

    def horizon(self, now: datetime) -> Horizon:
        return Horizon(self._database.rows("SELECT max(ref) FROM notices")[0][0] or 0, now)

    def get(self, ref: int) -> StoredNotice | None:
        """For one that hides behind its twin, that twin."""
        shown = "ref = (SELECT coalesce(twin, ref) FROM notices WHERE ref = ?)"
        return next(self._where(f"{shown} AND {SHOWN}", (ref,)), None)

    def with_id(self, notice_id: str) -> list[StoredNotice]:
        return list(self._where(f"id = ? AND {SHOWN}", (notice_id,)))

    def text(self, ref: int) -> str:
        rows = self._database.rows("SELECT text FROM notices WHERE ref = ?", (ref,))
        return str(rows[0][0]) if rows else ""

    def words(self) -> Iterator[tuple[int, str, str, str]]:
        """The ref, feed, title and text of each notice, newest first."""
        query = f"SELECT ref, feed, title, text FROM notices WHERE {SHOWN} ORDER BY {_NEWEST_FIRST}"
        return self._database.stream(query, (), lambda row: (row[0], row[1], row[2], row[3]))

    def count_unread(self) -> tuple[int, int]:
        """How many in all, and how many of those are urgent."""
        query = f"""SELECT count(*), total(severity = 'critical' AND state IS NOT 'resolved')
            FROM notices WHERE {UNREAD}"""
        ((count, urgent),) = self._database.rows(query)
        return count, int(urgent)

    def still_unread(self, refs: Iterable[int]) -> set[int]:
        return self._those(refs, UNREAD)

    def still_unannounced(self, refs: Iterable[int]) -> set[int]:
        return self._those(refs, UNANNOUNCED)

    def unannounced(self) -> list[StoredNotice]:
        """A first scan can find over a thousand, which the tray would keep the memory of. Its
        notification only counts packages, so they come as outlines: see `in_full`.
        """
        shared: dict[Any, Any] = {}
        return [
            _outline(notice, shared) if notice.is_from_first_scan else notice
            for notice in self._where(UNANNOUNCED)
        ]

    def in_full(self, notice: StoredNotice) -> StoredNotice:
        """With the link, summary, dates, reason and CVEs that an outline lacks."""
        if not notice.is_from_first_scan:
            return notice
        return next(self._where("ref = ?", (notice.ref,)), notice)

    def told_elsewhere(self, notices: Iterable[StoredNotice]) -> set[int]:
        """The refs of those whose advisory the user has heard of through another feed."""
        query = """SELECT 1 FROM notices WHERE advisory = ? AND +feed != ?
            AND announced AND left_out IS NULL AND NOT silent LIMIT 1"""
        return {
            notice.ref
            for notice in notices
            if notice.advisory and self._database.rows(query, (notice.advisory, notice.feed))
        }

    def open_incidents(self) -> list[StoredNotice]:
        return list(self._where(f"state = 'open' AND left_at IS NULL AND {APPLIES} AND {SHOWN}"))

    def exposing(self) -> list[StoredNotice]:
        """The security notices that hit an installed package."""
        return list(self._where(_EXPOSING, order="+dated DESC, ref DESC"))

    def exposed_package_count(self) -> int:
        query = f"""SELECT count(DISTINCT json_extract(value, '$[0]')) FROM
            (SELECT exposures FROM notices WHERE {_EXPOSING} AND json_valid(exposures)) AS hit,
            json_each(hit.exposures)"""
        return int(self._database.rows(query)[0][0])

    def _those(self, refs: Iterable[int], condition: str) -> set[int]:
        query = f"""
            SELECT asked.value FROM json_each(?) AS asked WHERE EXISTS (
                SELECT 1 FROM notices WHERE {condition} AND ref = (
                    SELECT coalesce(twin, ref) FROM notices WHERE ref = asked.value))
        """
        return {ref for (ref,) in self._database.rows(query, (to_json(list(refs)),))}

    def _where(
        self, condition: str, parameters: Parameters = (), order: str = _NEWEST_FIRST
    ) -> Iterator[StoredNotice]:
        query = f"{_SELECT} WHERE {condition} ORDER BY {order}"
        return self._database.stream(query, parameters, _notice)


def _order(selection: Selection) -> str:
    if selection.order is Order.DATE:
        return _NEWEST_FIRST if selection.descending else "dated, ref"
    return f"{_ORDERS[selection.order]} {'DESC' * selection.descending}, {_NEWEST_FIRST}"


def _outline(notice: StoredNotice, shared: dict[Any, Any]) -> StoredNotice:
    def once(value: T) -> T:
        return cast(T, shared.setdefault(value, value))

    return StoredNotice(
        notice.ref,
        once(notice.feed),
        notice.id,
        notice.title,
        type=notice.type,
        severity=notice.severity,
        revision=notice.revision,
        cause=notice.cause,
        source=once(notice.source),
        exposures=tuple(Exposure._make(map(once, each)) for each in notice.exposures),
        silent=notice.silent,
        held=notice.held,
        advisory=notice.advisory,
    )


def _notice(row: Sequence[Any]) -> StoredNotice:
    ref, feed, notice_id, title, url, summary, kind, severity, published, updated = row[:10]
    dated, read, applies, withdrawn, reason, revision, cause, source, cves, state = row[10:20]
    snoozed_until, exposures, silent, held, advisory = row[20:]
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
        Cause(cause),
        source or feed,
        tuple(cves.split()),
        state and IncidentState(state),
        from_seconds(snoozed_until),
        decode_exposures(exposures),
        bool(silent),
        bool(held),
        advisory,
    )
