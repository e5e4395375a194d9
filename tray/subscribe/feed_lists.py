"""Imports and exports the list of feeds as OPML."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tray.config.naming import free_name
from tray.config.settings import Feed
from tray.errors import UnreadableError, UserError
from tray.fetch import FetchError, fetch
from tray.fetch.urls import has_userinfo, https_origin, redact
from tray.subscribe.adding import address_key

_LARGEST_OPML = 4 * 2**20


@dataclass(frozen=True)
class Import:
    feeds: list[Feed]
    skipped: list[str]


def import_opml(source: str | Path, existing: Sequence[Feed]) -> Import:
    """Makes no request for the feeds: each gets its quiet first check later."""
    from tray.formats.opml import read_opml

    try:
        outlines = read_opml(fetch(source, max_size=_LARGEST_OPML).body)
    except FetchError as error:
        raise UserError(str(error)) from None
    except UnreadableError as error:
        raise UserError(f"{redact(str(source))}: {error}") from None
    watched = {address_key(feed.url): feed.name for feed in existing}
    taken = {feed.name.casefold() for feed in existing}
    result = Import([], [])
    for title, url in outlines:
        if problem := _why_not(url, watched):
            result.skipped.append(f"{redact(title or url)}: {problem}")
        else:
            feed = Feed(free_name("" if title == url else title, url, taken), url)
            watched[address_key(url)] = feed.name
            taken.add(feed.name.casefold())
            result.feeds.append(feed)
    return result


def _why_not(url: str, watched: dict[object, str]) -> str | None:
    if not url:
        return "it has no feed address"
    if has_userinfo(url):
        return "its address holds a password; add it by itself, so that goes to the keyring"
    if url.lower().startswith("http:"):
        return f"plain http is not secure; try adding https:{redact(url)[5:]}"
    if not (https_origin(url) or (url.startswith("file:") and url.isprintable())):
        return "its address is not https"
    name = watched.get(address_key(url))
    return name and f"already watched, as {name}"


def export_opml(feeds: Iterable[Feed]) -> bytes:
    from tray.formats.opml import Outline, write_opml

    return write_opml(
        Outline(feed.name, Path(feed.url).as_uri() if os.path.isabs(feed.url) else feed.url)
        for feed in feeds
    )
