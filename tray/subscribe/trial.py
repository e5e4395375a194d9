"""From what a user typed to a feed that has been tried out, and is fit to add. Stores nothing."""

import math
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from urllib.parse import urlsplit

from tray.base.errors import BadValueError, UnreadableError, UserError
from tray.config.kinds import BARE_LOGIN, LARGEST_SIZE, NAME
from tray.config.naming import free_name
from tray.config.presets import preset_named
from tray.config.settings import Auth, Feed
from tray.config.units import format_size
from tray.feeds.results import FeedResult
from tray.feeds.sources import WebSource, fetch_failure
from tray.fetch import CancelToken, FetchError, Session
from tray.fetch.urls import as_https, https_origin, local_path, split_userinfo
from tray.formats.discovery import WebPageError
from tray.i18n.language import _
from tray.i18n.problem import Problem
from tray.model.checks import Failure, FailureKind, SourceCheckInput, unreadable
from tray.store.records import FeedState, HttpState
from tray.subscribe.draft import DraftFeed

_HOST = re.compile(r"[^/]*@|(?:[\w-]+\.)+[\w-]+(?::\d+)?(?:[/?]|$)|[\w-]+(?::\d+(?:/|$)|/.*\?)")
_FILE_NAME = re.compile(r"[^/:]*\.(?:json|xml|rss|atom|rdf|html?)(?:\.gz)?")


def row_from(typed: str, root: Path) -> DraftFeed:
    """Turns a typed preset name, address or path into a draft feed, which may be unnamed.

    A password in the address becomes the row's secret.
    """
    typed = typed.strip()
    if preset := preset_named(typed):
        return DraftFeed(preset.on(root).feed)
    if local_path(as_https(typed)) and not typed.lower().startswith("file:"):
        path = os.path.expanduser(typed)
        is_address = BARE_LOGIN.match(typed) or (
            _HOST.match(typed) and not _FILE_NAME.fullmatch(typed)
        )
        if os.path.exists(path) or not is_address:
            return DraftFeed(Feed("", os.path.abspath(path)))
        typed = f"https://{typed}"
    url, login = split_userinfo(as_https(typed))
    row = DraftFeed(Feed("", url), https_guessed=as_https(typed) != typed)
    if login is None:
        return row
    if not all(login):  # a lone word there is usually a token, so it can't go in the config
        raise UserError(Problem("half-a-login"))
    return replace(row, feed=Feed("", url, auth=Auth.BASIC, username=login[0]), secret=login[1])


def address_key(url: str) -> object:
    """Returns a value that is equal for two spellings of one address."""
    url = as_https(url)
    if path := local_path(url):
        return os.path.normpath(path)
    if origin := https_origin(url):
        parts = urlsplit(url)
        return origin, parts.path.rstrip("/"), parts.query
    return url


def refuse_duplicate(urls: Iterable[str | None], feeds: Iterable[Feed]) -> None:
    keys = {address_key(url) for url in urls if url}
    for feed in feeds:
        if address_key(feed.url) in keys:
            raise UserError(Problem("already-watched", name=feed.name))


def named(feed: Feed, title: str, others: Iterable[Feed]) -> Feed:
    """Names an unnamed feed from its title; refuses a name that is taken or not allowed."""
    taken = {other.name.casefold() for other in others}
    if feed.name.casefold() in taken:
        raise UserError(Problem("name-taken", name=feed.name))
    try:
        return replace(feed, name=NAME.read(feed.name or free_name(title, feed.url, taken)))
    except BadValueError as error:
        raise UserError(Problem("bad-name", rule=error.problem)) from None


@dataclass(frozen=True)
class FeedTrial:
    """The outcome of trying a feed out.

    `row` has the address that was read in the end, which a web page may have pointed to.
    """

    row: DraftFeed
    result: FeedResult
    is_from_page: bool = False
    has_raised_size: bool = False

    @property
    def size_words(self) -> str | None:
        """A sentence saying that the feed's `max_size` was raised, or None if it was not."""
        words = _("This feed is large, so its max_size is now {size}.")
        return (
            words.format(size=format_size(self.row.feed.max_size)) if self.has_raised_size else None
        )

    @property
    def error(self) -> UserError | None:
        """The reason why the trial read no document, or None if it read one."""
        if self.result.document:
            return None
        if failure := self.result.failure:
            return UserError(failure.problem, failure.kind is FailureKind.RETRYABLE)
        return UserError(Problem("no-feed-sent"))


def size_limit_for(size: int) -> int:
    """Returns a limit in whole MiB that leaves the feed room to double."""
    return min(math.ceil(2 * size / 2**20) * 2**20, LARGEST_SIZE)


def try_feed(row: DraftFeed, secret: str | None, now: datetime, cancel: CancelToken) -> FeedTrial:
    """Reads a feed once. Given a web page, it tries each linked feed until one can be read."""
    with Session() as session:

        def read(candidate: DraftFeed) -> tuple[FeedResult, WebPageError | None]:
            feed = candidate.feed if secret else replace(candidate.feed, auth=Auth.NONE)
            state = FeedState(
                feed.name, feed.url, http=HttpState(https_guessed=candidate.https_guessed)
            )
            source = WebSource(feed, state, lambda _: secret or "")
            try:
                return source.fetch_and_parse(SourceCheckInput(now, session, cancel)), None
            except FetchError as error:
                return FeedResult.of(fetch_failure(error)), None
            except UnreadableError as error:
                page = error if isinstance(error, WebPageError) else None
                return FeedResult.of(unreadable(error)), page

        result, page = read(row)
        if page is None:
            return FeedTrial(row, result)
        trials = []
        for linked in _linked_feeds(row, page):
            trials.append(FeedTrial(linked, read(linked)[0], is_from_page=True))
            if trials[-1].result.document or trials[-1].result.retry_after:
                return trials[-1]
        nothing = FeedResult(Failure(FailureKind.FATAL, Problem("no-feed-linked")))
        return trials[0] if trials else FeedTrial(row, nothing)


def _linked_feeds(row: DraftFeed, page: WebPageError) -> list[DraftFeed]:
    def linked(url: str) -> DraftFeed:
        secure = split_userinfo(as_https(url))[0]
        feed: Feed = replace(row.feed, url=secure)
        if https_origin(secure) != https_origin(row.feed.url):  # a secret stays with its origin
            return DraftFeed(replace(feed, auth=Auth.NONE, username=""), row.saved)
        return replace(row, feed=feed, https_guessed=as_https(url) != url)

    # A page on the web must not lead us to a file on this computer.
    is_local = local_path(row.feed.url)
    return [linked(url) for url in page.feeds if is_local or not local_path(as_https(url))]
