"""The request, result and stored state of a check, shared by the feeds and the machine."""

from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import NamedTuple, Protocol

from tray.base.errors import UserError
from tray.fetch import CancelToken, FatalError, FetchError, Session
from tray.fetch.urls import https_origin
from tray.i18n.problem import Problem
from tray.model.notices import Health

_LONGEST_WAIT = timedelta(days=1)
_WAIT_WITHOUT_RETRY_AFTER = timedelta(minutes=1)


class Schedule(NamedTuple):
    """How a source's checks have gone, and when the next is due. `model/schedule.py` writes it."""

    health: Health = Health.PENDING
    problem: Problem | None = None
    failures: int = 0
    early_failures: int = 0  # failed checks that ran before they were due, such as manual ones
    fatal_streak: int = 0
    failing_for: float = 0  # seconds spent retrying; sleep and time offline don't count
    halted: bool = False
    needs_secret: bool = False
    alerted: bool = False  # the user was told that the source is failing
    last_attempt: datetime | None = None
    last_success: datetime | None = None
    next_check: datetime | None = None


class LocalReadState(NamedTuple):
    """How the last reading of this machine's files and packages went.

    A failed reading is retried with its own backoff, apart from that of the downloads.
    """

    stamp: str | None = None  # of the files, when they were last read
    scan_problem: Problem | None = None
    scan_health: Health = Health.OK
    scan_failures: int = 0
    rescan_at: datetime | None = None


@dataclass(frozen=True)
class CheckState:
    """The part of a source's stored state that every source has."""

    name: str
    _: KW_ONLY
    settings_hash: str = ""  # shows when the source's settings have been edited
    schedule: Schedule = field(default_factory=Schedule)
    local: LocalReadState = field(default_factory=LocalReadState)

    @property
    def is_status_page(self) -> bool:
        return False


class FailureKind(Enum):
    """The sort of failure that a check had, which decides when the source is tried again."""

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
    """A request by the server that answered at `url` to be left alone for `duration`."""

    url: str
    duration: timedelta


@dataclass(frozen=True)
class SourceCheckInput:
    """What a source is given to run one check.

    With `local_only`, files on this machine have changed, and no server may be asked. With `asked`,
    the user requested the check, as opposed to its merely being due.
    """

    now: datetime
    session: Session
    cancel: CancelToken
    local_only: bool = False
    asked: bool = False


@dataclass(frozen=True)
class CheckResult:
    """How a check went. Each kind of source adds what it has read.

    `failure` is that of the download, and `scan_failure` that of reading this machine. `stamp`
    replaces the one that the source had when the check began.
    """

    failure: Failure | None = None
    retry_after: RetryAfter | None = None
    scan_failure: Failure | None = None
    stamp: str | None = None


@dataclass(frozen=True)
class CheckReport:
    """The number of new and updated notices that one check of a feed found.

    `retry_after` is set when the feed was not checked, because its server asked us to wait.
    """

    feed: str
    new: int = 0
    updated: int = 0
    retry_after: datetime | None = None


class Source(Protocol):
    """Something that can be checked, such as a feed or this machine.

    An instance is made for one check, from the source's state at that moment.
    """

    def address(self) -> str | None:
        """Returns the URL of the next request, or None if the source reads only this machine."""

    def stamp(self) -> str | None:
        """Returns a cheap value that changes whenever the source's local files change.

        Returns None if the source depends on no local files, or while they are being changed.
        """

    def read(self, request: SourceCheckInput) -> CheckResult:
        """Runs the check and returns its result. May raise UserError.

        It blocks, can run on any thread, and writes nothing to the store.
        """


def unreadable(error: UserError) -> CheckResult:
    kind = FailureKind.RETRYABLE if error.retryable else FailureKind.FATAL
    return CheckResult(Failure(kind, error.problem))


def unreachable(error: FetchError, problem: Problem | None = None) -> CheckResult:
    """Returns the result of a check whose download failed, with any wait that the server wants.

    A given `problem` replaces the error's own.
    """
    if not isinstance(error, FatalError):
        kind = FailureKind.RETRYABLE
    else:
        kind = FailureKind.GONE if error.status == 410 else FailureKind.FATAL
    wait = timedelta(seconds=min(error.retry_after, _LONGEST_WAIT.total_seconds()))
    if error.status == 429:
        wait = wait or _WAIT_WITHOUT_RETRY_AFTER
    retry_after = RetryAfter(error.responses[-1].url, wait) if wait and error.responses else None
    return CheckResult(Failure(kind, problem or error.problem), retry_after)


def host_of(url: str | None) -> str | None:
    origin = https_origin(url or "")
    return str(origin) if origin else None
