"""What the store holds about feeds and notices."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from tray.i18n.problem import Problem
from tray.model.checks import CheckState
from tray.model.findings import ScanEvidence
from tray.model.labels import feed_label
from tray.model.notices import (
    AnnounceReason,
    DuplicateRole,
    FeedGenre,
    IncidentState,
    NoticeType,
    Relevance,
    Severity,
    SourceKind,
)


class HttpState(NamedTuple):
    """What the server's answers mean for the next request."""

    etag: str | None = None
    last_modified: str | None = None
    etag_frozen: bool = False  # it stayed the same while the feed changed, so it is not sent
    last_modified_frozen: bool = False
    body_seen_at: datetime | None = None  # when the server last sent the whole body
    max_age: int | None = None
    moved_to: str | None = None
    https_guessed: bool = False  # it was given as http, and has not yet answered over https


class DocumentFacts(NamedTuple):
    """What the last document said about itself."""

    title: str = ""
    established: bool = False  # the first check is over
    duplicate_role: DuplicateRole = DuplicateRole.NONE
    warnings: tuple[Problem, ...] = ()
    body_hash: str | None = None
    serial: int | None = None
    expires: datetime | None = None
    match_leniently: bool = False  # 0.1.0 stored the entries, and read some of them differently
    genre: FeedGenre = FeedGenre.OTHER


class PublishingRate(NamedTuple):
    """How often the feed publishes, and whether entries were missed. `feeds/results.py` sets it."""

    gap_at: datetime | None = None  # when it last had no entry that we knew
    halvings: int = 0  # how many times gaps have halved its interval
    newest_at: datetime | None = None
    stale_after: datetime | None = None  # a longer silence is unusual for this feed


@dataclass(frozen=True)
class FeedState(CheckState):
    """Everything that is stored about a feed, apart from its notices.

    The plain fields follow the settings. `http`, `content` and `history` come from checks.
    """

    url: str
    kind: SourceKind = SourceKind.WEB
    enabled: bool = True
    retired_at: datetime | None = None  # when it left the config; its notices are then hidden
    label: str = ""  # what it is shown as
    http: HttpState = HttpState()
    content: DocumentFacts = DocumentFacts()
    history: PublishingRate = PublishingRate()

    @property
    def is_status_page(self) -> bool:
        return self.content.genre is FeedGenre.STATUS


@dataclass(frozen=True)
class MachineSourceState(CheckState):
    """One of the machine's sources: the health of its downloads, and what its last scan read."""

    kind: SourceKind
    root: str
    evidence: ScanEvidence | None = None


class NoticeState(NamedTuple):
    """Where a notice stands with the user and the machine.

    `revision` grows each time it deserves announcing again. `announced` is the last revision that
    the user was told of.
    """

    read: bool
    revision: int
    announced: int
    cause: AnnounceReason
    relevance: Relevance


class RuleOutcome(NamedTuple):
    """What the feed's filters and the user's rules make of a notice."""

    left_out: Problem | None = None
    silent: bool = False
    severity: Severity | None = None
    is_urgent: bool = False


@dataclass(frozen=True, slots=True)
class StoredNotice:
    """A notice without its full text. `source` is its feed's title, as JSON has it."""

    ref: int
    feed: str
    id: str
    title: str
    url: str | None = None
    summary: str = ""
    type: NoticeType = NoticeType.NEWS
    severity: Severity = Severity.INFO
    published: datetime | None = None
    updated: datetime | None = None
    # Its place in the list: when it was published, first seen or last revised.
    dated: datetime = datetime.fromisoformat("1970-01-01T00:00Z")
    read: bool = False
    applies: bool = True
    reason: Problem | None = None
    revision: int = 1
    cause: AnnounceReason = AnnounceReason.NEW
    source: str = ""
    cves: tuple[str, ...] = ()
    state: IncidentState | None = None
    snoozed_until: datetime | None = None
    packages: tuple[str, ...] = ()  # as in Relevance
    silent: bool = False
    deferred: bool = False  # a pause or the quiet hours kept it back
    advisory: str | None = None  # equal for one advisory, whichever feed carries it
    exploited: tuple[str, ...] = ()  # as in Relevance
    is_urgent: bool = False  # by a rule
    kind: SourceKind = SourceKind.WEB

    @property
    def shown_source(self) -> str:
        return feed_label(self.kind, self.source)

    @property
    def is_from_first_scan(self) -> bool:
        return self.cause is AnnounceReason.FIRST_SCAN and bool(self.packages)

    @property
    def urgency(self) -> Severity:
        """The severity to notify with, which is INFO for a resolved incident however grave."""
        return Severity.INFO if self.state is IncidentState.RESOLVED else self.severity


class NoticeOrder(StrEnum):
    """What a list of notices is sorted by."""

    DATE = "date"
    SEVERITY = "severity"
    FEED = "feed"
    TITLE = "title"
    STATE = "state"


class StorePosition(NamedTuple):
    """How far the store had got at one moment."""

    last_ref: int
    moment: datetime


@dataclass(frozen=True)
class NoticeFilter:
    """Which notices to list.

    Every word of `search` must be in the title, id, text, CVEs or feed's name. `severity` is the
    lowest one. `unread_only` leaves the snoozed out. `hidden_only` gives those that a rule or a
    feed's filter left out. `horizon` leaves out any that arrived, or were revised, after it.
    """

    unread_only: bool = False
    snoozed_only: bool = False
    inapplicable_too: bool = False
    feeds: tuple[str, ...] | None = None
    severity: Severity = Severity.INFO
    state: IncidentState | None = None
    search: str = ""
    order: NoticeOrder = NoticeOrder.DATE
    descending: bool = True
    limit: int | None = None
    hidden_only: bool = False
    horizon: StorePosition | None = None
    without_machine: bool = False


class Pause(NamedTuple):
    """A pause of notifications. A `total` pause holds back critical security notices too."""

    until: datetime
    total: bool = False
