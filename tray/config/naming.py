"""Names feeds, and decides what they are shown as."""

import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from itertools import count
from pathlib import PurePath

from tray.base.text import one_line
from tray.config.kinds import RESERVED_NAMES
from tray.config.presets import preset_named
from tray.config.settings import Feed
from tray.fetch.urls import has_secret, https_origin, redact
from tray.formats.titles import short_title

_LONGEST = 40


def free_name(title: str, url: str, taken: Set[str]) -> str:
    """Returns an unused name that is easy to type, made from the title or else the address.

    `taken` holds the names in use, case-folded.
    """
    base = _slug(without_secrets(title)) or _address_slug(url)
    names = (base if number == 1 else f"{base}-{number}" for number in count(1))
    return next(n for n in names if n.casefold() not in taken and n not in RESERVED_NAMES)


def without_secrets(title: str) -> str:
    """Returns the title without any word that holds a secret.

    Some titles repeat the feed's address.
    """
    return " ".join(word for word in title.split() if not has_secret(word))


def with_names(feeds: Sequence[Feed], earlier: Mapping[str, str]) -> tuple[Feed, ...]:
    """Names the feeds that the config leaves unnamed.

    `earlier` has the name that each address had before. Keeping it keeps the feed's notices and
    secret with it, wherever it now stands in the file.
    """
    taken = {feed.name.casefold() for feed in feeds if feed.is_named}
    names = {}
    for position, feed in enumerate(feeds):
        name = "" if feed.is_named else earlier.get(feed.url, "")
        if _is_made_from(name, _address_slug(feed.url)) and name.casefold() not in taken:
            names[position] = name
            taken.add(name.casefold())
    for position, feed in enumerate(feeds):
        if not feed.is_named and position not in names:
            names[position] = free_name("", feed.url, taken)
            taken.add(names[position].casefold())
    return tuple(replace(f, name=names[n]) if n in names else f for n, f in enumerate(feeds))


def shown_name(feed: Feed, own_title: str) -> str:
    """Returns the name that a feed is shown under.

    A title in the config comes first. The feed's own title replaces a generated name, but never a
    name that the user chose.
    """
    if feed.title or not own_title or feed.is_built_in:
        return one_line(feed.title, 60) or feed.name
    is_made_up = preset_named(feed.name) or any(
        _is_made_from(feed.name, base) for base in (_slug(own_title), _address_slug(feed.url))
    )
    return (is_made_up and one_line(short_title(without_secrets(own_title)), 60)) or feed.name


def _is_made_from(name: str, base: str) -> bool:
    return bool(name) and base in (name, re.sub(r"-\d+$", "", name))


def _address_slug(url: str) -> str:
    origin = https_origin(url)
    source = origin.host.removeprefix("www.") if origin else PurePath(redact(url)).stem
    return _slug(source) or "feed"


def _slug(text: str) -> str:
    slug = "-".join(re.findall(r"\w+(?:\.\w+)*", text.lower()))
    return slug if len(slug) <= _LONGEST else slug[:_LONGEST].rsplit("-", 1)[0]
