"""Tries a feed out before it is added. Stores nothing."""

from dataclasses import dataclass, replace
from datetime import datetime

from tray.base.errors import UnreadableError, UserError
from tray.config.settings import Auth, Feed
from tray.feeds.results import FeedResult
from tray.feeds.web import WebSource, fetch_failure
from tray.fetch import CancelToken, FetchError, Session
from tray.fetch.urls import as_https, https_origin, local_path, split_userinfo
from tray.formats.discovery import WebPageError
from tray.i18n.problem import Problem
from tray.model.checks import Failure, FailureKind, Request, unreadable
from tray.store.records import FeedState, Http
from tray.subscribe.draft import Row


@dataclass(frozen=True)
class Trial:
    """`row` has the address that was read in the end, which a web page may have pointed to."""

    row: Row
    result: FeedResult
    is_from_page: bool = False

    @property
    def error(self) -> UserError | None:
        """Why there is no document."""
        if self.result.document:
            return None
        if failure := self.result.failure:
            return UserError(failure.problem, failure.kind is FailureKind.RETRYABLE)
        return UserError(Problem("no-feed-sent"))


def try_feed(row: Row, secret: str | None, now: datetime, cancel: CancelToken) -> Trial:
    """One request for a feed. For a page, one more for each feed it links, until one reads."""
    with Session() as session:

        def read(candidate: Row) -> tuple[FeedResult, WebPageError | None]:
            feed = candidate.feed if secret else replace(candidate.feed, auth=Auth.NONE)
            state = FeedState(feed.name, feed.url, http=Http(https_guessed=candidate.https_guessed))
            source = WebSource(feed, state, lambda _: secret or "")
            try:
                return source.fetch_and_parse(Request(now, session, cancel)), None
            except FetchError as error:
                return FeedResult.of(fetch_failure(error)), None
            except UnreadableError as error:
                page = error if isinstance(error, WebPageError) else None
                return FeedResult.of(unreadable(error)), page

        result, page = read(row)
        if page is None:
            return Trial(row, result)
        trials = []
        for linked in _linked_feeds(row, page):
            trials.append(Trial(linked, read(linked)[0], is_from_page=True))
            if trials[-1].result.document or trials[-1].result.retry_after:
                return trials[-1]
        nothing = FeedResult(Failure(FailureKind.FATAL, Problem("no-feed-linked")))
        return trials[0] if trials else Trial(row, nothing)


def _linked_feeds(row: Row, page: WebPageError) -> list[Row]:
    def linked(url: str) -> Row:
        secure = split_userinfo(as_https(url))[0]
        feed: Feed = replace(row.feed, url=secure)
        if https_origin(secure) != https_origin(row.feed.url):  # a secret stays with its origin
            return Row(replace(feed, auth=Auth.NONE, username=""), row.saved)
        return replace(row, feed=feed, https_guessed=as_https(url) != url)

    # A page on the web must not lead us to a file on this computer.
    is_local = local_path(row.feed.url)
    return [linked(url) for url in page.feeds if is_local or not local_path(as_https(url))]
