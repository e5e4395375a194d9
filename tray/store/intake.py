"""Notices as a check meets them: recognised, written, judged and withdrawn."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from tray.formats.identity import Marks, lookup_keys
from tray.model import IncidentState, Notice, NoticeType, PackageRule, Relevance, Severity
from tray.store import columns
from tray.store.columns import to_json, to_seconds
from tray.store.database import Database
from tray.store.records import Cause, NoticeState, Treatment


class KnownEntry(NamedTuple):
    """`listed` if it was in the feed when that last had any entries."""

    ref: int
    id: str
    marks: Marks
    listed: bool
    state: NoticeState
    own_severity: Severity | None = None
    incident: IncidentState | None = None
    updated: datetime | None = None


class NoticeRow(NamedTuple):
    """A notice ready to be written. `advisory` is as in StoredNotice."""

    id: str
    notice: Notice
    marks: Marks
    state: NoticeState
    treatment: Treatment
    advisory: str | None


class Defaults(NamedTuple):
    """What a feed's settings give the entries that carry none of their own."""

    feed: str
    type: NoticeType
    severity: Severity


_STATE = ("read", "revision", "announced", "cause", "matches", "reason", "exposures")
_CONTENT = (
    *_STATE,
    *("left_out", "silent", "withdrawn", "left_at", "own_type", "own_severity", "type", "severity"),
    *("published", "updated", "marks", "id_key", "content_key", "affects", "advisory", "cves"),
    *("state", "url", "title", "summary", "text"),
)
_INSERT = f"""
    INSERT INTO notices ({", ".join(_CONTENT)}, feed, id, dated)
    VALUES ({", ".join("?" * (len(_CONTENT) + 3))})
"""
_UPDATE = f"""
    UPDATE notices SET dated = iif(revision < ?1, ?2, dated),
        snoozed_until = iif(revision < ?1, NULL, snoozed_until),
        {", ".join(f"{column} = ?" for column in _CONTENT)}
    WHERE feed = ? AND id = ?
"""
_KNOWN = f"""
    SELECT ref, id, marks, left_at IS NULL, own_severity, state, updated, {", ".join(_STATE)}
    FROM notices WHERE ref IN ({{}}) AND +feed = :feed ORDER BY ref
"""
# Left to itself, SQLite takes the index of all that the feed has ever had.
_LISTED = "SELECT ref FROM notices INDEXED BY notices_listed WHERE feed = :feed AND left_at IS NULL"
_NAMED = "SELECT ref FROM notices WHERE feed = :feed AND id IN (SELECT value FROM json_each(:ids))"


class StoredIds:
    """The public ids in one feed, with those given out since."""

    def __init__(self, database: Database, feed: str) -> None:
        self._database = database
        self._feed = feed
        self._given: set[str] = set()
        self._has_none = not database.rows("SELECT 1 FROM notices WHERE feed = ? LIMIT 1", (feed,))

    def __contains__(self, notice_id: object) -> bool:
        if notice_id in self._given or self._has_none:
            return notice_id in self._given
        query = "SELECT 1 FROM notices WHERE feed = ? AND id = ?"
        return bool(self._database.rows(query, (self._feed, notice_id)))

    def add(self, notice_id: str) -> None:
        self._given.add(notice_id)


class Intake:
    def __init__(self, database: Database) -> None:
        self._database = database

    def known_like(self, feed: str, marks: Iterable[Marks]) -> list[KnownEntry]:
        """The listed entries, and of those that have left only the ones that may now return."""
        keys = [lookup_keys(each) for each in marks]
        refs = f"""{_LISTED}
            UNION ALL SELECT ref FROM notices WHERE id_key IN (SELECT value FROM json_each(:ids))
            UNION ALL SELECT ref FROM notices
                WHERE content_key IN (SELECT value FROM json_each(:contents))"""
        ids, contents = (to_json([pair[which] for pair in keys]) for which in (0, 1))
        return self._known(refs, {"feed": feed, "ids": ids, "contents": contents})

    def known_by_id(self, feed: str, ids: Sequence[str]) -> list[KnownEntry]:
        """The listed entries, and those with these ids."""
        return self._known(f"{_LISTED} UNION ALL {_NAMED}", {"feed": feed, "ids": to_json(ids)})

    def known_among(self, feed: str, ids: Sequence[str]) -> list[KnownEntry]:
        return self._known(_NAMED, {"feed": feed, "ids": to_json(ids)})

    def listed_except(self, feed: str, ids: Sequence[str]) -> list[int]:
        query = f"{_LISTED} AND id NOT IN (SELECT value FROM json_each(:ids))"
        return [ref for (ref,) in self._database.rows(query, {"feed": feed, "ids": to_json(ids)})]

    def taken_ids(self, feed: str) -> StoredIds:
        return StoredIds(self._database, feed)

    def insert(self, defaults: Defaults, entries: Iterable[NoticeRow], now: datetime) -> None:
        self._database.write_each(
            _INSERT,
            (
                (*_row(defaults, e), min(e.notice.published or now, now).timestamp())
                for e in entries
            ),
        )

    def update(self, defaults: Defaults, entries: Iterable[NoticeRow], now: datetime) -> None:
        """One that is to be announced again moves to the top of the list, and wakes if snoozed."""
        self._database.write_each(
            _UPDATE, ((e.state.revision, now.timestamp(), *_row(defaults, e)) for e in entries)
        )

    def mark_left(self, refs: Iterable[int], now: datetime, *, withdrawn: bool) -> None:
        self._database.write_each(
            "UPDATE notices SET left_at = coalesce(left_at, ?), withdrawn = ? WHERE ref = ?",
            [(now.timestamp(), withdrawn, ref) for ref in refs],
        )

    def free_cache(self) -> None:
        """After storing many notices, most of which nothing will read soon."""
        self._database.rows("PRAGMA shrink_memory")

    def recent_dates(self, feed: str, count: int) -> list[datetime]:
        """The distinct dates of its newest entries, newest first."""
        query = """SELECT DISTINCT dated FROM (
            SELECT dated FROM notices WHERE feed = ? ORDER BY dated DESC LIMIT ?) ORDER BY 1 DESC"""
        dates = self._database.stream(query, (feed, count), lambda r: columns.from_seconds(r[0]))
        return list(filter(None, dates))

    def feeds_with_conditions(self) -> list[str]:
        query = """SELECT DISTINCT feed FROM notices INDEXED BY notices_conditional
            WHERE affects IS NOT NULL AND NOT withdrawn"""
        return [name for (name,) in self._database.rows(query)]

    def conditional(self, feed: str) -> Iterator[tuple[int, list[PackageRule], NoticeState]]:
        """The notices in force that depend on what is installed."""
        query = f"""
            SELECT ref, affects, {", ".join(_STATE)} FROM notices INDEXED BY notices_conditional
            WHERE feed = ? AND affects IS NOT NULL AND NOT withdrawn
        """
        return self._database.stream(
            query, (feed,), lambda row: (row[0], columns.decode_rules(row[1]), _state(*row[2:]))
        )

    def set_states(self, states: Iterable[tuple[int, NoticeState]]) -> None:
        rows = [(*_state_row(state), ref) for ref, state in states]
        if rows:
            assignments = ", ".join(f"{column} = ?" for column in _STATE)
            self._database.write_each(f"UPDATE notices SET {assignments} WHERE ref = ?", rows)

    def treat_again(
        self, defaults: Defaults, treatment_of: Callable[[str, str], Treatment], *, quietly: bool
    ) -> None:
        """Follows a change of settings. `quietly`, what comes back into view does not pop up."""
        query = """SELECT ref, title, text, own_type, own_severity, left_out, silent, type, severity
            FROM notices WHERE feed = ?"""
        changed = []
        for ref, title, text, own_type, own_severity, *before in self._database.stream(
            query, (defaults.feed,), tuple
        ):
            left_out, silent, severity = treatment_of(title, text)
            after = [columns.encode_problem(left_out), silent, own_type or defaults.type]
            after.append(severity or own_severity or defaults.severity)
            if after != before:
                changed.append((*after, quietly and before[0] is not None, ref))
        self._database.write_each(
            """UPDATE notices SET left_out = ?, silent = ?, type = ?, severity = ?,
                announced = iif(? AND matches, revision, announced) WHERE ref = ?""",
            changed,
        )

    def inherit(self, records: Iterable[tuple[str, bool, bool]]) -> None:
        """Remembers what another program had read and announced, for when those ids turn up."""
        self._database.write_each("REPLACE INTO inherited VALUES (?, ?, ?)", records)

    def inherited(self) -> dict[str, tuple[bool, bool]]:
        rows = self._database.rows("SELECT id, read, announced FROM inherited")
        return {notice_id: (bool(read), bool(announced)) for notice_id, read, announced in rows}

    def _known(self, refs: str, parameters: dict[str, Any]) -> list[KnownEntry]:
        return list(self._database.stream(_KNOWN.format(refs), parameters, _known_entry))


def _known_entry(row: Sequence[Any]) -> KnownEntry:
    ref, notice_id, marks, listed, severity, incident, updated, *state = row
    return KnownEntry(
        ref,
        notice_id,
        columns.decode_marks(marks),
        bool(listed),
        _state(*state),
        severity and Severity(severity),
        incident and IncidentState(incident),
        columns.from_seconds(updated),
    )


def _state(
    read: int, revision: int, announced: int, cause: str, matches: int, reason: str, exposures: str
) -> NoticeState:
    relevance = Relevance(
        bool(matches), columns.decode_problem(reason), columns.decode_exposures(exposures)
    )
    return NoticeState(bool(read), int(revision), int(announced), Cause(cause), relevance)


def _state_row(state: NoticeState) -> tuple[Any, ...]:
    applies, reason, exposures = state.relevance
    encoded = to_json(exposures) if applies and exposures else None
    return *state[:-1], applies, columns.encode_problem(reason), encoded


def _row(defaults: Defaults, entry: NoticeRow) -> tuple[Any, ...]:
    notice, treatment = entry.notice, entry.treatment
    return (
        *_state_row(entry.state),
        columns.encode_problem(treatment.left_out),
        treatment.silent,
        False,
        None,
        notice.type,
        notice.severity,
        notice.type or defaults.type,
        treatment.severity or notice.severity or defaults.severity,
        to_seconds(notice.published),
        to_seconds(notice.updated),
        to_json(entry.marks),
        *lookup_keys(entry.marks),
        None if notice.affects is None else to_json(notice.affects),
        entry.advisory,
        " ".join(notice.cves),
        notice.state,
        notice.url,
        notice.title,
        notice.summary,
        notice.text,
        defaults.feed,
        entry.id,
    )
