"""From what a user typed to a feed that is fit to add."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from tray.base.errors import BadValueError, UserError
from tray.config.kinds import BARE_LOGIN, NAME
from tray.config.naming import free_name
from tray.config.presets import preset_named
from tray.config.settings import Auth, Feed
from tray.fetch.urls import as_https, https_origin, local_path, split_userinfo
from tray.i18n.problem import Problem
from tray.subscribe.draft import Row

_HOST = re.compile(r"[^/]*@|(?:[\w-]+\.)+[\w-]+(?::\d+)?(?:[/?]|$)|[\w-]+(?::\d+(?:/|$)|/.*\?)")
_FILE_NAME = re.compile(r"[^/:]*\.(?:json|xml|rss|atom|rdf|html?)(?:\.gz)?")


def row_from(typed: str, root: Path) -> Row:
    """A feed, perhaps unnamed, for a preset's name or an address; with any password in that."""
    typed = typed.strip()
    if preset := preset_named(typed):
        return Row(preset.on(root).feed)
    if local_path(as_https(typed)) and not typed.lower().startswith("file:"):
        path = os.path.expanduser(typed)
        is_address = BARE_LOGIN.match(typed) or (
            _HOST.match(typed) and not _FILE_NAME.fullmatch(typed)
        )
        if os.path.exists(path) or not is_address:
            return Row(Feed("", os.path.abspath(path)))
        typed = f"https://{typed}"
    url, login = split_userinfo(as_https(typed))
    row = Row(Feed("", url), https_guessed=as_https(typed) != typed)
    if login is None:
        return row
    if not all(login):  # a lone word there is usually a token, so it can't go in the config
        raise UserError(Problem("half-a-login"))
    return replace(row, feed=Feed("", url, auth=Auth.BASIC, username=login[0]), secret=login[1])


def address_key(url: str) -> object:
    """Equal for two spellings of one address."""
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
