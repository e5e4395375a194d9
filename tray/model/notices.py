"""Notices, and the documents that they come in."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple, Self

from tray.i18n.problem import Problem


class _Ranked(StrEnum):
    """A string enum whose members compare in the order declared, from mildest to worst."""

    rank: int

    def __init__(self, _value: str) -> None:
        self.rank = len(type(self).__members__)

    def __lt__(self, other: str) -> bool:
        return self.rank < (other if isinstance(other, _Ranked) else type(self)(other)).rank

    def __gt__(self, other: str) -> bool:
        return self.rank > (other if isinstance(other, _Ranked) else type(self)(other)).rank

    def __le__(self, other: str) -> bool:
        return not self > other

    def __ge__(self, other: str) -> bool:
        return not self < other

    @classmethod
    def named(cls, word: object) -> Self | None:
        return cls.__members__.get(word.strip().upper()) if isinstance(word, str) else None


class Severity(_Ranked):
    INFO = "info"
    WARNING = "warning"
    CRITICAL = "critical"


class NoticeType(_Ranked):
    ANNOUNCEMENT = "announcement"
    NEWS = "news"
    RELEASE = "release"
    SECURITY = "security"


class Health(_Ranked):
    """How a source's checks are going, from best to worst."""

    OK = "ok"
    PENDING = "pending"
    WAITING = "waiting"
    RETRYING = "retrying"
    FAILED = "failed"


class AttentionLevel(_Ranked):
    """How strongly the notices call for the user's attention."""

    NONE = "none"
    UNREAD = "unread"
    CRITICAL = "critical"


class SourceKind(StrEnum):
    """The kind of source that a feed reads.

    All but WEB are built in, and their value is also the feed's usual name.
    """

    WEB = "web"
    PORTAGE_NEWS = "portage-news"
    GLSA = "glsa"
    ADVISORIES = "advisories"
    EXPLOITED = "exploited"

    @property
    def is_of_machine(self) -> bool:
        """Whether `machine/` checks this kind of source. Its feed then only holds its notices."""
        return self.lists_advisories or self is SourceKind.EXPLOITED

    @property
    def lists_advisories(self) -> bool:
        return self in (SourceKind.GLSA, SourceKind.ADVISORIES)


class IncidentState(StrEnum):
    OPEN = "open"
    RESOLVED = "resolved"
    SCHEDULED = "scheduled"


WHILE_LISTED = "while listed: "  # begins the key of an incident that ends by leaving its feed


class Incident(NamedTuple):
    """What an entry of a status page says about an incident.

    Entries with the same `key` are updates of one incident, until one resolves it. `latest` is the
    text of the newest update, if the entry does not start with it. With `is_probe`, the entry comes
    from an automatic monitor, whose wording changes even when there is no news.
    """

    state: IncidentState
    key: str | None = None
    latest: str = ""
    is_probe: bool = False


class FeedGenre(StrEnum):
    """What a feed is, to judge by its content."""

    OTHER = "other"
    STATUS = "status"
    RELEASES = "releases"


class VersionRange(NamedTuple):
    """The versions in `slot` (any, if empty) for which every (operator, version) bound holds."""

    slot: str
    bounds: tuple[tuple[str, str], ...]


class AffectedVersions(NamedTuple):
    """A rule for which versions of a package a notice affects.

    It matches a version that is in some vulnerable range and in no unaffected one.
    """

    package: str
    vulnerable: tuple[VersionRange, ...]
    unaffected: tuple[VersionRange, ...] = ()
    repository: str = ""
    arches: tuple[str, ...] = ()


class AnnounceReason(StrEnum):
    """Why a notice is to be announced."""

    NEW = "new"
    FIRST_SCAN = "first-scan"
    UPDATED = "updated"
    ESCALATED = "escalated"
    RESOLVED = "resolved"
    REMINDER = "reminder"
    REOPENED = "reopened"  # a package has become vulnerable again
    EXPLOITED = "exploited"
    FIXABLE = "fixable"  # a flaw that had no fix has got one


class Relevance(NamedTuple):
    """Whether a notice concerns this machine, and why.

    `packages` are the source packages that it affects, and `exploited` are its exploited CVEs.
    """

    applies: bool
    reason: Problem | None
    packages: tuple[str, ...] = ()
    exploited: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Notice:
    """An entry as its publisher wrote it. All text is plain.

    `guid` is the publisher's id, which may be empty or shared. `titled` is false when the title
    was made from the text. A notice concerns everyone unless it has `affects`, which are judged
    whenever the packages change.
    """

    guid: str
    title: str
    url: str | None = None
    summary: str = ""
    text: str = ""
    type: NoticeType | None = None
    severity: Severity | None = None
    published: datetime | None = None
    updated: datetime | None = None
    affects: tuple[AffectedVersions, ...] | None = None
    titled: bool = True
    cves: tuple[str, ...] = ()
    incident: Incident | None = None

    @property
    def state(self) -> IncidentState | None:
        return self.incident.state if self.incident else None


class FeedCompleteness(StrEnum):
    """Whether a document lists only the recent entries, or all that are in force."""

    WINDOW = "window"  # the recent entries: one that is missing has only scrolled out
    WHOLE = "whole"  # all that are in force: one that is missing has been withdrawn


class DuplicateRole(StrEnum):
    """A source's role when two sources carry the same notice under the same id.

    The notice is shown once, under the source that leads.
    """

    NONE = "none"
    LEADS = "leads"
    FOLLOWS = "follows"


@dataclass(frozen=True)
class Document:
    """What a source holds at one moment.

    With `trusted_ids`, each guid names one notice for good. `skipped` are the ids of entries that
    could not be read, and so are not withdrawn. With `has_history`, what the first check finds is
    old, and is filed as read.
    """

    title: str
    notices: tuple[Notice, ...]
    warnings: tuple[Problem, ...] = ()
    extent: FeedCompleteness = FeedCompleteness.WINDOW
    trusted_ids: bool = False
    ids_name_advisories: bool = False
    has_history: bool = True
    duplicate_role: DuplicateRole = DuplicateRole.NONE
    skipped: frozenset[str] = frozenset()
    serial: int | None = None
    expires: datetime | None = None
    genre: FeedGenre = FeedGenre.OTHER
