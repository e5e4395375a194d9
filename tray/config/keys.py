"""The config keys: how each value is read and checked, and how it is written back.

A reader raises ValueError with words that follow the key's name. It never repeats the value,
which might be a secret put in the wrong place.
"""

import os
import re
from collections.abc import Callable, Iterable
from datetime import timedelta
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeVar

from tray.config.settings import Auth, Feed, LocalSource, Settings
from tray.config.units import format_duration, format_size, parse_duration, parse_size
from tray.fetch.urls import has_userinfo
from tray.model import NoticeType, Severity
from tray.text import one_line, printable

Choice = TypeVar("Choice", bound=StrEnum)
SHORTEST_INTERVAL = timedelta(minutes=5)
LARGEST_SIZE = 16 * 2**20
MUTABLE_TYPES = (NoticeType.RELEASE, NoticeType.NEWS, NoticeType.ANNOUNCEMENT)


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("must be text in quotes")
    if value != printable(value) or re.search(r"[\t\n]", value.strip()):
        raise ValueError("must not hold control characters")
    return value.strip()


def _flag(value: object) -> bool:
    if str(value).lower() not in ("true", "false"):
        raise ValueError("must be true or false")
    return str(value).lower() == "true"


def _words(value: object) -> tuple[str, ...]:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise ValueError('must be a list of words, such as ["one", "two"]')
    return tuple(filter(None, map(one_line, items)))


def _one_of(choices: Iterable[Choice]) -> Callable[[object], Choice]:
    known = {choice.value: choice for choice in choices}

    def read(value: object) -> Choice:
        if (word := str(value).strip().lower()) not in known:
            raise ValueError(f"must be one of {', '.join(known)}")
        return known[word]

    return read


def _mute(value: object) -> tuple[NoticeType, ...]:
    words = _words(value)
    if any(NoticeType.named(word) is NoticeType.SECURITY for word in words):
        raise ValueError("can't hold security: those notices are never muted")
    muted = set(map(_one_of(MUTABLE_TYPES), words))
    return tuple(kind for kind in MUTABLE_TYPES if kind in muted)


def _interval(value: object) -> timedelta:
    if (interval := parse_duration(str(value))) < SHORTEST_INTERVAL:
        raise ValueError("must be at least 5m")
    return interval


def _size(value: object) -> int:
    if not 0 < (size := parse_size(str(value))) <= LARGEST_SIZE:
        raise ValueError("must be above zero and at most 16MiB")
    return size


def _root(value: object) -> Path:
    if not (root := Path(os.path.expanduser(_text(value)))).is_absolute():
        raise ValueError("must be an absolute path")
    return root


def _name(value: object) -> str:
    if not 0 < len(name := _text(value)) <= 80:
        raise ValueError("must have 1 to 80 characters")
    if name.lower() in (source.value for source in LocalSource):
        raise ValueError("is reserved for Portage's own sources")
    return name


def _url(value: object) -> str:
    if not (url := _text(value)):
        raise ValueError("must not be empty")
    if has_userinfo(url):
        raise ValueError(
            'must not hold a user name or password: set auth = "basic" and username, '
            "then run `notice-tray secret`"
        )
    return url


# The keys of [gentoo] are the Settings fields with the prefix "gentoo_".
OPTION_KEYS: dict[str, Callable[[object], Any]] = {
    "interval": _interval,
    "mute": _mute,
    "downgrade_critical": _flag,
    "skip_metered": _flag,
    "system_root": _root,
}
GENTOO_KEYS: dict[str, Callable[[object], Any]] = {"news": _flag, "glsa": _flag}
FEED_KEYS: dict[str, Callable[[object], Any]] = {
    "name": _name,
    "url": _url,
    "interval": _interval,
    "severity": _one_of(Severity),
    "type": _one_of(NoticeType),
    "announce_updates": _flag,
    "include": _words,
    "exclude": _words,
    "max_size": _size,
    "auth": _one_of(Auth),
    "username": _text,
    "notify": _flag,
    "enabled": _flag,
}


def written(value: object) -> Any:
    """The value as config.toml spells it."""
    if isinstance(value, bool) or value is None:
        return value
    if isinstance(value, tuple):
        return [str(item) for item in value]
    if isinstance(value, timedelta):
        return format_duration(value)
    return format_size(value) if isinstance(value, int) else str(value)


def differences(old: object, new: object, keys: Iterable[str], prefix: str = "") -> dict[str, Any]:
    values = ((key, getattr(old, prefix + key), getattr(new, prefix + key)) for key in keys)
    return {key: written(after) for key, before, after in values if before != after}


def feed_table(feed: Feed) -> dict[str, Any]:
    """Only what differs from the defaults."""
    return differences(Feed("", ""), feed, FEED_KEYS)


def settings_table(settings: Settings) -> dict[str, Any]:
    return differences(Settings(), settings, OPTION_KEYS) | {
        "gentoo": differences(Settings(), settings, GENTOO_KEYS, "gentoo_"),
        "feed": [feed_table(feed) for feed in settings.feeds],
    }
