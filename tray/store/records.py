"""What the store holds about feeds and notices."""

from dataclasses import dataclass
from datetime import datetime, time
from enum import StrEnum

from tray.model import Health, NoticeType, Severity
from tray.text import one_line


@dataclass(frozen=True)
class FeedState:
    name: str
    url: str
    fingerprint: str = ""  # of the feed's settings, to notice an edit
    title: str = ""
    established: bool = False  # its quiet first check is over
    health: Health = Health.PENDING
    error: str | None = None
    package_error: str | None = None
    warnings: str = ""
    failures: int = 0
    fatal_streak: int = 0
    failing_for: float = 0  # seconds spent retrying; sleep and time offline don't count
    halted: bool = False
    needs_secret: bool = False
    alerted: bool = False
    last_attempt: datetime | None = None
    last_success: datetime | None = None
    next_check: datetime | None = None
    max_age: int | None = None
    etag: str | None = None
    last_modified: str | None = None
    body_hash: str | None = None
    moved_to: str | None = None
    serial: int | None = None
    expires: datetime | None = None


class Cause(StrEnum):
    """Why a notice is to be announced."""

    NEW = "new"
    UPDATED = "updated"
    ESCALATED = "escalated"


@dataclass(frozen=True, slots=True)
class StoredNotice:
    """A notice without its full text. `revision` grows each time it deserves announcing again."""

    ref: int
    feed: str
    id: str
    title: str
    url: str | None
    summary: str
    type: NoticeType
    severity: Severity
    published: datetime | None
    updated: datetime | None
    dated: datetime  # its place in the list: when it was published, first seen or last revised
    read: bool
    applies: bool
    reason: str | None
    revision: int
    cause: Cause

    @property
    def facts(self) -> str:
        moment = self.published or self.dated
        is_bare_date = moment.time() == time()  # which a local zone would move to the day before
        date = f"{moment:%-d %B %Y}" if is_bare_date else f"{moment.astimezone():%-d %B %Y, %H:%M}"
        return f"{self.severity.capitalize()} · {self.type} · {self.feed} · {date}"

    @property
    def relevance(self) -> str:
        """Why it does or does not apply, as a sentence."""
        if not self.applies:
            return f"Does not apply: {self.reason}"
        return f"Applies: {self.reason}" if self.reason else "Applies to everyone"

    def with_summary(self, text: str) -> str:
        """The full text, under the summary unless that only repeats its start."""
        repeats = one_line(text).startswith(self.summary.removesuffix("…"))
        return text if repeats else f"{self.summary}\n\n{text}".strip()


@dataclass(frozen=True)
class Selection:
    """Which notices to list. Every word of `search` must be in the title, id or text."""

    unread_only: bool = False
    inapplicable_too: bool = False
    feed: str | None = None
    search: str = ""
    limit: int | None = None
