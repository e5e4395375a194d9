"""The seam between a check and whatever it reads."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import Protocol

from tray.base.errors import UserError
from tray.fetch import CancelToken, FatalError, FetchError, Session, Validators
from tray.i18n.problem import Problem
from tray.machine.data_sets import Facts
from tray.machine.scan import Scan
from tray.model.notices import Document
from tray.store.records import FeedState

_LONGEST_WAIT = timedelta(days=1)
_WAIT_WITHOUT_RETRY_AFTER = timedelta(minutes=1)


class FailureKind(Enum):
    RETRYABLE = auto()
    FATAL = auto()
    GONE = auto()
    NO_SECRET = auto()


@dataclass(frozen=True)
class Failure:
    kind: FailureKind
    problem: Problem


@dataclass(frozen=True)
class RetryAfter:
    """The server that answered at `url` must be left alone for a while."""

    url: str
    duration: timedelta


@dataclass(frozen=True)
class Request:
    """With `local_only`, files on this machine have changed, and no server may be asked.

    With `asked`, the user wants this check, and it is not only due.
    """

    state: FeedState
    now: datetime
    session: Session
    cancel: CancelToken
    local_only: bool = False
    asked: bool = False


@dataclass(frozen=True)
class Result:
    """With no `document`, the notices have not changed.

    `body_hash` stands for what the document was made from, and comes back in the next request's
    state. A `scan` becomes a document when it is stored. It may come with a `failure`, if it read a
    kept copy. `stamp` replaces the one that the source had when the check began.
    """

    failure: Failure | None = None
    document: Document | None = None
    body_hash: str | None = None
    saw_body: bool = False  # the server sent all of it, and not only word that it is unchanged
    validators: Validators | None = None
    max_age: int | None = None
    moved_to: str | None = None
    retry_after: RetryAfter | None = None
    scan: Scan | None = None
    facts: Facts | None = None
    scan_failure: Failure | None = None
    stamp: str | None = None


class Source(Protocol):
    def address(self, state: FeedState) -> str | None:
        """Where its next request goes; None if it reads only this machine."""

    def stamp(self) -> str | None:
        """Cheap, and different whenever the local files that it depends on have changed.

        None if it depends on none, or while they are being changed.
        """

    def read(self, request: Request) -> Result:
        """Blocks, on any thread, and writes nothing to the store. May raise UserError."""


def unreadable(error: UserError) -> Result:
    kind = FailureKind.RETRYABLE if error.retryable else FailureKind.FATAL
    return Result(Failure(kind, error.problem))


def unreachable(error: FetchError) -> Result:
    if not isinstance(error, FatalError):
        kind = FailureKind.RETRYABLE
    else:
        kind = FailureKind.GONE if error.status == 410 else FailureKind.FATAL
    wait = timedelta(seconds=min(error.retry_after, _LONGEST_WAIT.total_seconds()))
    if error.status == 429:
        wait = wait or _WAIT_WITHOUT_RETRY_AFTER
    retry_after = RetryAfter(error.responses[-1].url, wait) if wait and error.responses else None
    return Result(Failure(kind, error.problem), retry_after=retry_after)
