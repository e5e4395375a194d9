"""What the store holds about feeds and notices."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from tray.model import (
    Coverage,
    Exposure,
    Health,
    IncidentState,
    NoticeType,
    Relevance,
    Severity,
    SourceKind,
    Twinning,
)
from tray.problem import Problem


@dataclass(frozen=True)
class FeedState:
    name: str
    url: str
    kind: SourceKind = SourceKind.WEB
    fingerprint: str = ""  # of the feed's settings, to notice an edit
    enabled: bool = True
    retired_at: datetime | None = None  # when it left the config; its notices are then hidden
    title: str = ""  # the feed's own
    label: str = ""  # what it is shown as
    twinning: Twinning = Twinning.NONE
    established: bool = False  # its first check is over

    health: Health = Health.PENDING
    problem: Problem | None = None
    package_problem: Problem | None = None  # why its notices could not be judged
    warnings: tuple[Problem, ...] = ()
    failures: int = 0
    fatal_streak: int = 0
    failing_for: float = 0  # seconds spent retrying; sleep and time offline don't count
    halted: bool = False
    needs_secret: bool = False
    alerted: bool = False  # the user was told that it is failing

    last_attempt: datetime | None = None
    last_success: datetime | None = None
    next_check: datetime | None = None
    max_age: int | None = None
    gap_at: datetime | None = None  # when it last held nothing that we knew
    haste: int = 0  # how many times gaps have halved its interval
    newest_at: datetime | None = None
    stale_after: datetime | None = None  # a silence until then would be unlike it

    etag: str | None = None
    last_modified: str | None = None
    etag_frozen: bool = False  # it stayed the same while the feed changed, so it is not sent
    last_modified_frozen: bool = False
    body_seen_at: datetime | None = None  # when the server last sent the whole body
    body_hash: str | None = None
    by_old_reader: bool = False  # its entries were last read by 0.1.0, which read some otherwise
    moved_to: str | None = None
    https_guessed: bool = False  # it was given as http, and has not yet answered over https
    serial: int | None = None
    expires: datetime | None = None
    stamp: str | None = None  # of the local files that it was last read from
    coverage: Coverage | None = None


class Cause(StrEnum):
    """Why a notice is to be announced."""

    NEW = "new"
    FIRST_SCAN = "first-scan"
    UPDATED = "updated"
    ESCALATED = "escalated"
    RESOLVED = "resolved"
    REMINDER = "reminder"


class NoticeState(NamedTuple):
    """Where a notice stands with the user and the machine.

    `revision` grows each time it deserves announcing again. `announced` is the last revision that
    the user was told of.
    """

    read: bool
    revision: int
    announced: int
    cause: Cause
    relevance: Relevance


class Treatment(NamedTuple):
    """What the feed's filters and the user's rules make of a notice."""

    left_out: Problem | None = None
    silent: bool = False
    severity: Severity | None = None


@dataclass(frozen=True, slots=True)
class StoredNotice:
    """A notice without its full text. `source` is what its feed is shown as."""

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
    dated: datetime = datetime.fromisoformat("1970-01-01T00:00Z")  # noqa: RUF009
    read: bool = False
    applies: bool = True
    reason: Problem | None = None
    revision: int = 1
    cause: Cause = Cause.NEW
    source: str = ""
    cves: tuple[str, ...] = ()
    state: IncidentState | None = None
    snoozed_until: datetime | None = None
    exposures: tuple[Exposure, ...] = ()
    silent: bool = False
    held: bool = False  # a pause or the quiet hours kept it back
    advisory: str | None = None  # equal for one advisory, whichever feed carries it

    @property
    def is_from_first_scan(self) -> bool:
        return self.cause is Cause.FIRST_SCAN and bool(self.exposures)

    @property
    def urgency(self) -> Severity:
        """An incident that is over is calm, however grave it was."""
        return Severity.INFO if self.state is IncidentState.RESOLVED else self.severity


class Order(StrEnum):
    DATE = "date"
    SEVERITY = "severity"
    FEED = "feed"
    TITLE = "title"
    STATE = "state"


class Horizon(NamedTuple):
    """How far the store had got at one moment."""

    last_ref: int
    moment: datetime


@dataclass(frozen=True)
class Selection:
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
    order: Order = Order.DATE
    descending: bool = True
    limit: int | None = None
    hidden_only: bool = False
    horizon: Horizon | None = None


class Pause(NamedTuple):
    """A `total` one holds critical security notices too."""

    until: datetime
    total: bool = False
