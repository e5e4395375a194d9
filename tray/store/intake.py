"""The side of the notices table that a check uses: to recognise, write and withdraw entries."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from tray.base.codec import decode
from tray.formats.fingerprints import Fingerprint
from tray.formats.identity import lookup_keys
from tray.model.findings import Advisory
from tray.model.notices import (
    AffectedVersions,
    AnnounceReason,
    IncidentState,
    Notice,
    NoticeType,
    Relevance,
    Severity,
)
from tray.store import columns
from tray.store.columns import to_json, to_seconds
from tray.store.conditions import WATCHED
from tray.store.database import Database
from tray.store.machine.findings import advisory_of
from tray.store.records import NoticeState, RuleOutcome


class KnownEntry(NamedTuple):
    """A stored notice, with what a check needs to recognise it and see what has changed.

    It is `listed` if it was in the feed when the feed last had any entries.
    """

    ref: int
    id: str
    fingerprint: Fingerprint
    listed: bool
    state: NoticeState
    own_severity: Severity | None = None
    incident: IncidentState | None = None
    updated: datetime | None = None
    incident_key: str | None = None


class PackageDependentNotice(NamedTuple):
    """A notice that applies only if one of its `rules` matches an installed package."""

    ref: int
    rules: list[AffectedVersions]
    type: NoticeType
    state: NoticeState
    advisory: Advisory

    def describe(self) -> Advisory:
        return self.advisory


class NoticeRow(NamedTuple):
    """A notice ready to be written. `advisory` is as in StoredNotice."""

    id: str
    notice: Notice
    fingerprint: Fingerprint
    state: NoticeState
    treatment: RuleOutcome
    advisory: str | None


class NoticeDefaults(NamedTuple):
    """What a feed's settings give the entries that carry none of their own."""

    feed: str
    type: NoticeType
    severity: Severity


_STATE = ("read", "revision", "announced", "cause", "matches", "reason", "packages", "exploited")
_CONTENT = (
    *_STATE,
    *("left_out", "silent", "withdrawn", "left_at", "own_type", "own_severity", "type", "severity"),
    *("published", "updated", "fingerprint", "id_key", "content_key"),
    *("affects", "advisory", "cves"),
    *("urgent", "incident", "state", "url", "title", "summary", "text"),
)
_INSERT = f"""
    INSERT INTO notices ({", ".join(_CONTENT)}, feed, id, dated)
    VALUES ({", ".join("?" * (len(_CONTENT) + 3))})
"""
# A notice that is to be announced again moves to the top of the list, and wakes if it is snoozed.
_ON_REVISION = """dated = iif(revision < ?1, ?2, dated),
    snoozed_until = iif(revision < ?1, NULL, snoozed_until)"""
_UPDATE = (
    f"UPDATE notices SET {_ON_REVISION}, {' = ?, '.join(_CONTENT)} = ? WHERE feed = ? AND id = ?"
)
KNOWN_COLUMNS = f"""ref, id, fingerprint, left_at IS NULL, own_severity, state, updated,
    incident,     {", ".join(_STATE)}"""
CONDITIONAL_COLUMNS = f"""ref, affects, type, {", ".join(_STATE)},
    id, title, url, summary, text, coalesce(own_severity, ''), cves, published, updated, ''"""
# Left to itself, SQLite takes the index of all that the feed has ever had.
_LISTED = "SELECT ref FROM notices INDEXED BY notices_listed WHERE feed = :feed AND left_at IS NULL"
_NAMED = "SELECT ref FROM notices WHERE feed = :feed AND id IN (SELECT value FROM json_each(:ids))"


class StoredIds:
    """The public ids in use in one feed: those stored, and those added to this object."""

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


class NoticeWriter:
    """Reads and writes notices on behalf of checks and scans."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def known_like(self, feed: str, fingerprint: Iterable[Fingerprint]) -> list[KnownEntry]:
        """Returns the stored entries that these fingerprints could match.

        Those are all the listed entries, and any that has left the feed but shares a lookup key.
        """
        keys = [lookup_keys(each) for each in fingerprint]
        refs = f"""{_LISTED}
            UNION ALL SELECT ref FROM notices WHERE id_key IN (SELECT value FROM json_each(:ids))
            UNION ALL SELECT ref FROM notices
                WHERE content_key IN (SELECT value FROM json_each(:contents))"""
        ids, contents = (to_json([pair[which] for pair in keys]) for which in (0, 1))
        return self._known(refs, {"feed": feed, "ids": ids, "contents": contents})

    def known_by_id(self, feed: str, ids: Sequence[str], *, listed_too: bool) -> list[KnownEntry]:
        refs = f"{_LISTED} UNION ALL {_NAMED}" if listed_too else _NAMED
        return self._known(refs, {"feed": feed, "ids": to_json(ids)})

    def shown(self, feed: str, ids: Sequence[str]) -> dict[str, Severity]:
        """Returns, by id, the severity with which a notification showed each of these notices.

        A notice is left out if it was never shown, or is due to be announced again.
        """
        query = f"""SELECT id, shown_as FROM notices
            WHERE ref IN ({_NAMED}) AND shown_as NOTNULL AND announced = revision"""
        parameters = {"feed": feed, "ids": to_json(ids)}
        return dict(self._database.stream(query, parameters, lambda r: (r[0], Severity(r[1]))))

    def pass_on_shown(self, feed: str, followers: Iterable[tuple[str, str]]) -> None:
        """Marks notices as shown, because the notification of another notice covered them.

        Each pair is the id of a notice, and the id of the notice that covered it.
        """
        self._database.write_each(
            """UPDATE notices SET (shown_as, shown_at) = (
                SELECT shown_as, shown_at FROM notices WHERE feed = ?1 AND id = ?3)
            WHERE feed = ?1 AND id = ?2 AND announced = revision""",
            ((feed, *pair) for pair in followers),
        )

    def taken_ids(self, feed: str) -> StoredIds:
        return StoredIds(self._database, feed)

    def insert(self, defaults: NoticeDefaults, entries: Iterable[NoticeRow], now: datetime) -> None:
        rows = (
            (*_row(defaults, e), min(e.notice.published or now, now).timestamp()) for e in entries
        )
        self._database.write_each(_INSERT, rows)

    def update(self, defaults: NoticeDefaults, entries: Iterable[NoticeRow], now: datetime) -> None:
        self._database.write_each(
            _UPDATE, ((e.state.revision, now.timestamp(), *_row(defaults, e)) for e in entries)
        )

    def mark_left(self, refs: Iterable[int], now: datetime, *, withdrawn: bool) -> None:
        self._database.write_each(
            "UPDATE notices SET left_at = coalesce(left_at, ?), withdrawn = ? WHERE ref = ?",
            [(now.timestamp(), withdrawn, ref) for ref in refs],
        )

    def withdraw_all(self, feed: str, now: datetime) -> None:
        listed = self._database.rows(_LISTED, {"feed": feed})
        self.mark_left((ref for (ref,) in listed), now, withdrawn=True)

    def recent_dates(self, feed: str, count: int) -> list[datetime]:
        """Returns the distinct dates of a feed's newest entries, newest first."""
        query = """SELECT DISTINCT dated FROM (
            SELECT dated FROM notices WHERE feed = ? ORDER BY dated DESC LIMIT ?) ORDER BY 1 DESC"""
        dates = self._database.stream(query, (feed, count), lambda r: columns.from_seconds(r[0]))
        return list(filter(None, dates))

    def feeds_with_conditions(self) -> list[str]:
        query = f"""SELECT DISTINCT feed FROM notices INDEXED BY notices_conditional
            WHERE affects IS NOT NULL AND NOT withdrawn AND {WATCHED} ORDER BY feed"""
        return [name for (name,) in self._database.rows(query)]

    def exploited_cves(self) -> set[str]:
        """Returns the CVEs that are marked as exploited in any notice that is not withdrawn."""
        query = "SELECT exploited FROM notices WHERE exploited != '' AND NOT withdrawn"
        return {cve for (cves,) in self._database.rows(query) for cve in cves.split()}

    def conditional(self, feed: str) -> list[PackageDependentNotice]:
        """Returns a feed's notices that depend on what is installed, and are not withdrawn."""
        query = f"""SELECT {CONDITIONAL_COLUMNS} FROM notices INDEXED BY notices_conditional
            WHERE feed = ? AND affects IS NOT NULL AND NOT withdrawn"""
        return list(self._database.stream(query, (feed,), conditional_of))

    def set_states(self, states: Iterable[tuple[int, NoticeState]], now: datetime) -> None:
        self._database.write_each(
            f"UPDATE notices SET {_ON_REVISION}, {' = ?, '.join(_STATE)} = ? WHERE ref = ?",
            [(state.revision, now.timestamp(), *_state_row(state), ref) for ref, state in states],
        )

    def treat_again(
        self,
        defaults: NoticeDefaults,
        treat: Callable[[str, str, str | None, str | None], RuleOutcome],
        *,
        quietly: bool,
    ) -> None:
        """Applies changed filters, rules and defaults to a feed's stored notices.

        With `quietly`, a notice that comes back into view brings no notification.
        """
        query = """SELECT ref, title, text, url, own_type, own_severity, exploited, state,
            left_out, silent, urgent, type, severity FROM notices WHERE feed = ?"""
        changed = []
        for ref, title, text, url, *rest in self._database.stream(query, (defaults.feed,), tuple):
            own_type, own_severity, exploited, state, *before = rest
            left_out, silent, ruled, urgent = _heard(treat(title, text, url, state), exploited)
            own = Severity.named(own_severity) or defaults.severity
            after = [columns.encode_problem(left_out), silent, urgent, own_type or defaults.type]
            after.append(_severity(exploited, state, ruled, own))
            if after != before:
                changed.append((*after, quietly and before[0] is not None, ref))
        self._database.write_each(
            """UPDATE notices SET left_out = ?, silent = ?, urgent = ?, type = ?, severity = ?,
                announced = iif(? AND matches, revision, announced) WHERE ref = ?""",
            changed,
        )

    def retype(self, defaults: NoticeDefaults) -> None:
        self._database.write(
            "UPDATE notices SET type = ? WHERE feed = ? AND own_type IS NULL",
            (defaults.type, defaults.feed),
        )

    def resolve(self, entries: Sequence[KnownEntry], now: datetime) -> None:
        """Marks incidents that ended by leaving their feed as resolved, and due to be announced."""
        states = {
            each.ref: each.state._replace(read=False, cause=AnnounceReason.RESOLVED)
            for each in entries
        }
        revised = ((ref, s._replace(revision=s.revision + 1)) for ref, s in states.items())
        self.set_states(revised, now)
        refs = [(each.ref,) for each in entries]
        self._database.write_each("UPDATE notices SET state = 'resolved' WHERE ref = ?", refs)

    def inherit(self, records: Iterable[tuple[str, bool, bool]]) -> None:
        """Remembers what another program had read and announced, for when those ids turn up."""
        self._database.write_each("REPLACE INTO inherited VALUES (?, ?, ?)", records)

    def inherited(self) -> dict[str, tuple[bool, bool]]:
        rows = self._database.rows("SELECT id, read, announced FROM inherited")
        return {notice_id: (bool(read), bool(announced)) for notice_id, read, announced in rows}

    def _known(self, refs: str, parameters: dict[str, Any]) -> list[KnownEntry]:
        query = f"SELECT {KNOWN_COLUMNS} FROM notices WHERE ref IN ({refs}) AND +feed = :feed"
        return list(self._database.stream(f"{query} ORDER BY ref", parameters, known_entry_of))


def conditional_of(row: Sequence[Any]) -> PackageDependentNotice:
    ref, affects, kind, *rest = row
    state, advisory = _state(*rest[: len(_STATE)]), advisory_of(rest[len(_STATE) :])
    return PackageDependentNotice(
        ref, decode(affects or "[]", list[AffectedVersions]), NoticeType(kind), state, advisory
    )


def known_entry_of(row: Sequence[Any]) -> KnownEntry:
    ref, notice_id, fingerprint, listed, severity, incident, updated, key, *state = row
    return KnownEntry(
        ref,
        notice_id,
        decode(fingerprint, Fingerprint),
        bool(listed),
        _state(*state),
        severity and Severity(severity),
        incident and IncidentState(incident),
        columns.from_seconds(updated),
        key,
    )


def _state(*row: Any) -> NoticeState:
    read, revision, announced, cause, matches, reason, packages, exploited = row
    lists = tuple((packages or "").splitlines()), tuple(exploited.split())
    relevance = Relevance(bool(matches), columns.decode_problem(reason), *lists)
    return NoticeState(bool(read), int(revision), int(announced), AnnounceReason(cause), relevance)


def _state_row(state: NoticeState) -> tuple[Any, ...]:
    applies, reason, packages, exploited = state.relevance
    lists = "\n".join(packages) or None, " ".join(exploited)
    return *state[:-1], applies, columns.encode_problem(reason), *lists


def _heard(treatment: RuleOutcome, exploited: object) -> RuleOutcome:
    """Returns the outcome, neither hidden nor silenced if a flaw on this machine is exploited."""
    return treatment._replace(left_out=None, silent=False) if exploited else treatment


def _severity(
    exploited: object, state: str | None, ruled: Severity | None, own: Severity
) -> Severity:
    """Returns a notice's severity after the rules.

    An exploited flaw is always critical. `own` is the entry's severity, or else its feed's.
    """
    least = Severity.WARNING if state == IncidentState.OPEN else Severity.INFO
    return Severity.CRITICAL if exploited else ruled or max(own, least)


def _row(defaults: NoticeDefaults, entry: NoticeRow) -> tuple[Any, ...]:
    notice, treatment = entry.notice, _heard(entry.treatment, entry.state.relevance.exploited)
    own_severity = notice.severity or defaults.severity
    return (
        *_state_row(entry.state),
        columns.encode_problem(treatment.left_out),
        treatment.silent,
        False,
        None,
        notice.type,
        notice.severity,
        notice.type or defaults.type,
        _severity(entry.state.relevance.exploited, notice.state, treatment.severity, own_severity),
        to_seconds(notice.published),
        to_seconds(notice.updated),
        to_json(entry.fingerprint),
        *lookup_keys(entry.fingerprint),
        None if notice.affects is None else to_json(notice.affects),
        entry.advisory,
        " ".join(notice.cves),
        treatment.is_urgent,
        notice.incident and notice.incident.key,
        notice.state,
        notice.url,
        notice.title,
        notice.summary,
        notice.text,
        defaults.feed,
        entry.id,
    )
