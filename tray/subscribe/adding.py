"""From what a user typed to a feed that is fit to add."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from tray.check.status import until_words
from tray.config.keys import FEED_KEYS
from tray.config.naming import free_name
from tray.config.presets import preset_named
from tray.config.settings import Auth, Feed
from tray.errors import UnreadableError, UserError
from tray.fetch import CancelToken, FetchError, Session, fetch
from tray.fetch.urls import https_origin, local_path, split_userinfo
from tray.formats.discovery import WebPageError
from tray.profile.profile import Profile
from tray.sources.web import (
    Reading,
    credentials_for,
    failed_reading,
    fatal_reading,
    host_of,
    reading_of,
)
from tray.store.records import FeedState


@dataclass(frozen=True)
class Trial:
    """`feed` has the address that was read in the end, which a web page may have pointed to."""

    feed: Feed
    reading: Reading
    is_from_page: bool = False

    @property
    def problem(self) -> str:
        """Why there is no document."""
        return self.reading.failure.reason if self.reading.failure else "the server sent no feed"


def feed_from(typed: str) -> tuple[Feed, str | None]:
    """A feed, perhaps unnamed, for a preset's name or an address; and any password in it."""
    typed = typed.strip()
    if preset := preset_named(typed):
        return preset.feed, None
    if local_path(typed) and not typed.lower().startswith("file:"):
        path = os.path.expanduser(typed)
        looks_like_host = re.match(r"(?:[^/]*@)?(?:[\w-]+\.)+[\w-]+(?::\d+)?(?:/|$)", typed)
        is_file_name = re.fullmatch(r"[^/]*\.(?:json|xml|rss|atom|rdf|html?)", typed)
        if os.path.exists(path) or is_file_name or not looks_like_host:
            return Feed("", os.path.abspath(path)), None
        typed = f"https://{typed}"
    url, login = split_userinfo(typed)
    if login is None:
        return Feed("", url), None
    if not all(login):  # a lone word there is usually a token, so it can't go in the config
        raise UserError("give both a user name and a password, or use a bearer token")
    return Feed("", url, auth=Auth.BASIC, username=login[0]), login[1]


def refuse_if_held(profile: Profile, url: str) -> None:
    now = profile.clock()
    if until := profile.store.deadlines.holds(now).get(host_of(url) or ""):
        raise UserError(f"the server asked us to wait {until_words(until, now)}", retryable=True)


def try_feed(feed: Feed, secret: str | None, cancel: CancelToken | None = None) -> Trial:
    """One request for a feed, and one more for a page that links its feed. Stores nothing."""
    credentials = credentials_for(feed, secret) if secret and feed.auth is not Auth.NONE else None
    with Session() as session:

        def read(url: str) -> Reading:
            fetched = fetch(
                url, credentials=credentials, max_size=feed.max_size, cancel=cancel, session=session
            )
            return reading_of(fetched, FeedState(feed.name, url))

        try:
            try:
                return Trial(feed, read(feed.url))
            except WebPageError as page:
                feed = _linked_feed(feed, page)
                return Trial(feed, read(feed.url), is_from_page=True)
        except FetchError as error:
            return Trial(feed, failed_reading(error))
        except UnreadableError as error:
            return Trial(feed, fatal_reading(str(error)))


def _linked_feed(feed: Feed, page: WebPageError) -> Feed:
    # A page on the web must not lead us to a file on this computer.
    usable = [url for url in page.feeds if local_path(feed.url) or not local_path(url)]
    if not usable:
        raise UnreadableError(f"{page} It links to no feed")
    url = split_userinfo(next(filter(https_origin, usable), usable[0]))[0]
    if https_origin(url) == https_origin(feed.url):
        return replace(feed, url=url)
    return replace(feed, url=url, auth=Auth.NONE, username="")


def address_key(url: str) -> object:
    """Equal for two spellings of one address."""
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
            raise UserError(f"that feed is already watched, as {feed.name}")


def named(feed: Feed, title: str, others: Iterable[Feed]) -> Feed:
    """Names an unnamed feed from its title; refuses a name that is taken or not allowed."""
    taken = {other.name.casefold() for other in others}
    if feed.name.casefold() in taken:
        raise UserError(f"another feed is already named {feed.name}")
    try:
        return replace(feed, name=FEED_KEYS["name"](feed.name or free_name(title, feed.url, taken)))
    except ValueError as problem:
        raise UserError(f"the name {problem}") from None
