"""Imports and exports the list of feeds as OPML."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tray.base.errors import UnreadableError, UserError
from tray.base.text import one_line
from tray.config.naming import free_name, without_secrets
from tray.config.settings import Feed
from tray.fetch import FetchError, fetch
from tray.fetch.urls import as_https, has_secret, has_userinfo, https_origin, local_path, redact
from tray.formats.opml import Outline, read_opml, write_opml
from tray.formats.titles import short_title
from tray.i18n.language import counted, number
from tray.i18n.problem import Problem
from tray.subscribe.draft import DraftFeed
from tray.subscribe.trial import address_key

_LARGEST_OPML = 4 * 2**20


@dataclass(frozen=True)
class OpmlImport:
    """The feeds to add from an OPML file, and the reason for each entry that was skipped."""

    rows: list[DraftFeed]
    skipped: list[Problem]

    @property
    def summary(self) -> str:
        count = len(self.rows)
        return counted(
            "Imported {count} feed, skipped {skipped}.",
            "Imported {count} feeds, skipped {skipped}.",
            count,
            skipped=number(len(self.skipped)),
        )


def import_opml(source: str, existing: Sequence[Feed]) -> OpmlImport:
    """Reads an OPML file or address, and returns the feeds to add.

    Raises UserError. It makes no request for the feeds: each gets its quiet first check later.
    """
    try:
        outlines = read_opml(fetch(source, max_size=_LARGEST_OPML, unpack=True, upgrade=True).body)
    except FetchError as error:
        raise UserError(error.problem.about(error.url)) from None
    except UnreadableError as error:
        raise UserError(error.problem.about(redact(source))) from None
    is_local = local_path(as_https(source)) is not None
    watched = {address_key(feed.url): feed.name for feed in existing}
    taken = {feed.name.casefold() for feed in existing}
    result = OpmlImport([], [])
    for outline in outlines:
        url = as_https(outline.url)
        # Programs write the address where they have no title.
        title = "" if outline.title == outline.url else without_secrets(outline.title)
        if problem := _why_not(url, watched, is_local):
            result.skipped.append(problem.about(title or redact(url)))
            continue
        name, shown = free_name(title, url, taken), one_line(short_title(title), 60)
        feed = Feed(name, url, title="" if shown == name else shown, group=one_line(outline.group))
        watched[address_key(url)] = name
        taken.add(name.casefold())
        result.rows.append(DraftFeed(feed, https_guessed=url != outline.url))
    return result


def export_opml(feeds: Sequence[Feed]) -> tuple[bytes, list[Problem]]:
    """Returns the feeds as OPML, and a warning for each address that holds a secret."""

    def outline(feed: Feed) -> Outline:
        url = Path(feed.url).as_uri() if os.path.isabs(feed.url) else feed.url
        return Outline(feed.title or feed.name, url, feed.group)

    warnings = [Problem("export-has-secret", name=f.name) for f in feeds if has_secret(f.url)]
    return write_opml(map(outline, feeds)), warnings


def _why_not(url: str, watched: dict[object, str], is_local: bool) -> Problem | None:
    if not url:
        return Problem("outline-without-address")
    if has_userinfo(url):
        return Problem("outline-with-password")
    if url.lower().startswith("file:") and url.isprintable():
        if not is_local:
            return Problem("outline-local-file")
    elif not https_origin(url):
        return Problem("outline-not-https")
    name = watched.get(address_key(url))
    return Problem("outline-watched", name=name) if name else None
