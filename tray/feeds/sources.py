"""The sources of notices: a feed on the web or in a file, perhaps private, and Portage's news."""

import hashlib
import logging
import threading
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from http import HTTPStatus
from pathlib import Path
from typing import Protocol

from tray.base.child import in_child
from tray.base.errors import SecretError, UnreadableError
from tray.config.kinds import LARGEST_SIZE
from tray.config.settings import Auth, Feed
from tray.feeds.results import FeedResult
from tray.fetch import (
    NEVER_RETRY,
    Credentials,
    FatalError,
    Fetched,
    FetchError,
    Outcome,
    TooLargeError,
    Validators,
    fetch,
)
from tray.fetch.urls import as_https, https_origin
from tray.formats.parse import parse_feed
from tray.i18n.problem import Problem
from tray.model.checks import (
    CheckResult,
    Failure,
    FailureKind,
    SourceCheckInput,
    unreachable,
    unreadable,
)
from tray.model.notices import Document
from tray.store.records import FeedState, HttpState
from tray.systems.portage.layout import news_stamp
from tray.systems.portage.news import read_news


class NewsSource:
    """Reads Portage's news on this machine as a feed."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def address(self) -> None:
        return None

    def stamp(self) -> str:
        return news_stamp(self._root)

    def read(self, request: SourceCheckInput) -> CheckResult:
        return FeedResult(document=read_news(self._root))


class SecretStore(Protocol):
    """Keeps the passwords and tokens of private feeds.

    A secret belongs to a feed's name and origin. Every method blocks, and raises SecretError.
    """

    def get(self, feed: Feed) -> str:
        """Returns the feed's secret, and never prompts.

        The other methods run at the user's request, and may prompt.
        """

    def set(self, feed: Feed, secret: str) -> None: ...

    def delete(self, feed: Feed, *, keep: Feed | None = None) -> None:
        """Deletes the secrets under the feed's name, but for the one that `keep` uses."""

    def unlock(self) -> None: ...


def credentials_for(feed: Feed, secret: str) -> Credentials:
    if feed.auth is Auth.BASIC:
        return Credentials.basic(as_https(feed.url), feed.username, secret)
    return Credentials.bearer(as_https(feed.url), secret)


log = logging.getLogger(__name__)
_PARSING = threading.Lock()  # two at once are no quicker, and only crowd out the GUI thread
_LARGEST_PARSED_HERE = 2**20
_LONGEST_TRUST = timedelta(days=1)  # then a request without validators shows if they are frozen


class WebSource:
    """Fetches and parses a feed, from the web or from a file.

    `secret_of` is called only for a private feed, and raises SecretError.
    """

    def __init__(self, feed: Feed, state: FeedState, secret_of: Callable[[Feed], str]) -> None:
        self._feed = feed
        self._state = state
        self._secret_of = secret_of

    def address(self) -> str | None:
        url = self._state.http.moved_to or as_https(self._feed.url)
        return url if https_origin(url) else None

    def stamp(self) -> None:
        return None

    def read(self, request: SourceCheckInput) -> CheckResult:
        state = self._state
        try:
            return self.fetch_and_parse(request)
        except SecretError as error:
            return FeedResult(
                Failure(FailureKind.NO_SECRET, error.problem), moved_to=state.http.moved_to
            )
        except FetchError as error:
            failed = fetch_failure(error)
            is_lasting = isinstance(error, FatalError) and not error.retry_after
        except UnreadableError as error:
            failed, is_lasting = unreadable(error), not error.retryable
        # If the address that a feed moved to fails for good, try the configured address again.
        if state.http.moved_to and is_lasting:
            unmoved = state.http._replace(moved_to=None, etag=None, last_modified=None)
            return WebSource(self._feed, replace(state, http=unmoved), self._secret_of).read(
                request
            )
        return failed

    def fetch_and_parse(self, request: SourceCheckInput) -> FeedResult:
        """Fetches the feed, and parses it if it has changed.

        Raises SecretError, FetchError or UnreadableError.
        """
        feed, state = self._feed, self._state
        is_private = feed.auth is not Auth.NONE and self.address()
        # Given the http address, `fetch` can tell a site that lacks https from one that is down.
        url = feed.url.replace("https:", "http:", 1) if state.http.https_guessed else feed.url
        fetched = fetch(
            state.http.moved_to or url,
            validators=_validators_to_send(state.http, request.now),
            credentials=credentials_for(feed, self._secret_of(feed)) if is_private else None,
            retry=NEVER_RETRY if state.schedule.failures else None,
            max_size=feed.max_size,
            cancel=request.cancel,
            session=request.session,
            ca_file=feed.ca_file or None,
            unpack=True,
            upgrade=True,
            user_agent=feed.user_agent or None,
        )
        log.debug("%s: status %s, %d bytes", state.name, fetched.status, fetched.size)
        return _result_of(fetched, state, request)


def fetch_failure(error: FetchError) -> CheckResult:
    if isinstance(error, TooLargeError):
        can_grow = error.problem != Problem("too-large", limit=LARGEST_SIZE)
        code = "feed-too-large" if can_grow else "feed-at-ceiling"
        return CheckResult(Failure(FailureKind.FATAL, Problem(code, problem=error.problem)))
    if error.status == HTTPStatus.FORBIDDEN and error.problem.code == "http-status":
        return unreachable(
            error, Problem("http-status", status=403, meaning=Problem("feed-denied"))
        )
    return unreachable(error)


def _validators_to_send(http: HttpState, now: datetime) -> Validators:
    if not http.body_seen_at or abs(now - http.body_seen_at) >= _LONGEST_TRUST:
        return Validators()
    return Validators(
        None if http.etag_frozen else http.etag,
        None if http.last_modified_frozen else http.last_modified,
    )


def _result_of(fetched: Fetched, state: FeedState, request: SourceCheckInput) -> FeedResult:
    unchanged = FeedResult(max_age=fetched.max_age, moved_to=state.http.moved_to)
    if fetched.outcome is Outcome.NO_CONTENT:
        return unchanged
    if fetched.outcome is Outcome.NOT_MODIFIED:
        etag, last_modified = fetched.validators.etag, fetched.validators.last_modified
        return replace(
            unchanged,
            body_hash=state.content.body_hash,
            validators=Validators(
                etag or state.http.etag, last_modified or state.http.last_modified
            ),
            max_age=state.http.max_age if fetched.max_age is None else fetched.max_age,
        )
    body_hash = hashlib.sha256(fetched.body).hexdigest()
    is_known = body_hash == state.content.body_hash and not state.content.match_leniently
    return FeedResult(
        document=None if is_known else _parsed(fetched, request),
        body_hash=body_hash,
        saw_body=True,
        size=len(fetched.body),
        validators=fetched.validators,
        max_age=fetched.max_age,
        moved_to=fetched.moved_to or state.http.moved_to,
    )


def _parsed(fetched: Fetched, request: SourceCheckInput) -> Document:
    answer = fetched.body, fetched.url, fetched.content_type
    if len(fetched.body) > _LARGEST_PARSED_HERE:  # parsing it here could stall every thread
        return in_child(request.cancel, parse_feed, *answer)
    with _PARSING:
        return parse_feed(*answer)
