"""The slow half of a check: reaches a feed and parses it. Stores nothing, so any thread will do."""

import hashlib
import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

from tray.check.schedule import DAY, Failure, FailureKind
from tray.config.settings import Auth, Feed, LocalSource
from tray.errors import SecretError, UnreadableError
from tray.fetch import (
    NEVER_RETRY,
    CancelToken,
    Credentials,
    FatalError,
    Fetched,
    FetchError,
    Outcome,
    Session,
    TooLargeError,
    Validators,
    fetch,
)
from tray.fetch.urls import https_origin
from tray.formats.parse import parse_feed
from tray.logs import log_fault
from tray.model import Document
from tray.store.records import FeedState
from tray.systems.portage.news import read_news

log = logging.getLogger(__name__)
_PARSING = threading.Lock()  # two at once are no quicker, and only crowd out the GUI thread
SecretSource = Callable[[Feed], str]  # raises SecretError


@dataclass(frozen=True)
class Reading:
    """With no `failure` and no `document`, nothing has changed."""

    failure: Failure | None = None
    document: Document | None = None
    body_hash: str | None = None
    validators: Validators | None = None
    max_age: int | None = None
    moved_to: str | None = None
    retry_after: float = 0
    answered_by: str | None = None  # the URL whose server sent that Retry-After

    @property
    def hold(self) -> timedelta:
        """How long the host must be left alone."""
        return timedelta(seconds=min(self.retry_after, DAY.total_seconds()))


def fatal_reading(reason: str) -> Reading:
    return Reading(Failure(FailureKind.FATAL, reason))


def address_of(feed: Feed, state: FeedState) -> str:
    """Where the feed's next request goes."""
    return state.moved_to or feed.url


def host_of(url: str) -> str | None:
    origin = https_origin(url)
    return str(origin) if origin else None


def credentials_for(feed: Feed, secret: str) -> Credentials:
    if feed.auth is Auth.BASIC:
        return Credentials.basic(feed.url, feed.username, secret)
    return Credentials.bearer(feed.url, secret)


def reading_of(fetched: Fetched, state: FeedState) -> Reading:
    """Raises UnreadableError."""
    log.debug("%s: status %s, %d bytes", state.name, fetched.status, fetched.size)
    unchanged = Reading(max_age=fetched.max_age, moved_to=state.moved_to)
    if fetched.outcome is Outcome.NO_CONTENT:
        return unchanged
    if fetched.outcome is Outcome.NOT_MODIFIED:
        max_age = state.max_age if fetched.max_age is None else fetched.max_age
        return replace(
            unchanged, body_hash=state.body_hash, validators=fetched.validators, max_age=max_age
        )
    body_hash = hashlib.sha256(fetched.body).hexdigest()
    document = None
    if body_hash != state.body_hash:
        with _PARSING:
            document = parse_feed(fetched.body, fetched.url, fetched.content_type)
    return Reading(
        document=document,
        body_hash=body_hash,
        validators=fetched.validators,
        max_age=fetched.max_age,
        moved_to=fetched.moved_to or state.moved_to,
    )


def failed_reading(error: FetchError) -> Reading:
    kind = FailureKind.FATAL if isinstance(error, FatalError) else FailureKind.RETRYABLE
    advice = "; raise the feed's max_size (up to 16MiB)" if isinstance(error, TooLargeError) else ""
    is_gone = kind is FailureKind.FATAL and error.status == 410
    return Reading(
        Failure(FailureKind.GONE if is_gone else kind, error.reason + advice),
        retry_after=error.retry_after,
        answered_by=error.responses[-1].url if error.responses else None,
    )


class Reader:
    """`delegate_scan` may get changed advisories stored some other way, and says if it did."""

    def __init__(
        self, secret_of: SecretSource, delegate_scan: Callable[[], bool] = lambda: False
    ) -> None:
        self._delegate_scan = delegate_scan
        self.cancel = CancelToken()
        self._secret_of = secret_of

    def read(self, feed: Feed, state: FeedState, session: Session) -> Reading:
        """Never raises: whatever goes wrong is this feed's failure, and no other's."""
        try:
            if source := feed.local_source:
                return self._read_portage(source, Path(feed.url), state)
            return self._read_feed(feed, state, session)
        except SecretError as error:
            return Reading(Failure(FailureKind.NO_SECRET, str(error)), moved_to=state.moved_to)
        except UnreadableError as error:
            return fatal_reading(str(error))
        except Exception as error:  # noqa: BLE001
            return crashed(feed, error)

    def _read_portage(self, source: LocalSource, root: Path, state: FeedState) -> Reading:
        if source is LocalSource.NEWS:
            return Reading(document=read_news(root))
        from tray.systems.portage.glsa import Advisories

        advisories = Advisories(root)
        fingerprint = advisories.fingerprint()
        if fingerprint == state.body_hash or self._delegate_scan():
            return Reading()
        return Reading(document=advisories.read(), body_hash=fingerprint)

    def _read_feed(self, feed: Feed, state: FeedState, session: Session) -> Reading:
        is_private = feed.auth is not Auth.NONE and https_origin(feed.url)
        credentials = credentials_for(feed, self._secret_of(feed)) if is_private else None
        try:
            fetched = fetch(
                address_of(feed, state),
                validators=Validators(state.etag, state.last_modified),
                credentials=credentials,
                retry=NEVER_RETRY if state.failures else None,
                max_size=feed.max_size,
                cancel=self.cancel,
                session=session,
            )
            return reading_of(fetched, state)
        except FetchError as error:
            failed = failed_reading(error)
            lasting = isinstance(error, FatalError) and not error.retry_after
        except UnreadableError as error:
            failed, lasting = fatal_reading(str(error)), True
        if state.moved_to and lasting:  # the verdict on the feed belongs to its configured URL
            unmoved = replace(state, moved_to=None, etag=None, last_modified=None)
            return self._read_feed(feed, unmoved, session)
        return failed


def crashed(feed: Feed, error: Exception) -> Reading:
    return fatal_reading(str(log_fault(feed.name, error)))
