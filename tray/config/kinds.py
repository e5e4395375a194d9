"""The kinds of value that a key can hold: how each is read and checked, and written back."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import time, timedelta
from enum import Enum, StrEnum, auto
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from tray.base.errors import BadValueError
from tray.base.text import invisible_in, one_line, printable
from tray.config import units
from tray.fetch.urls import has_userinfo, local_path
from tray.i18n.language import N_
from tray.i18n.problem import Problem
from tray.model.labels import english_label
from tray.model.notices import NoticeType, SourceKind

Choice = TypeVar("Choice", bound=StrEnum)
SHORTEST_INTERVAL = timedelta(minutes=5)
LARGEST_SIZE = 16 * 2**20
RESERVED_NAMES = (SourceKind.PORTAGE_NEWS, SourceKind.GLSA)
# An address typed with no scheme, which would otherwise pass for a relative path.
BARE_LOGIN = re.compile(r"(?!file:)[^/:@\s]+:(?!//).*@[\w-]", re.IGNORECASE)


class EditorKind(Enum):
    """Which sort of field edits the value."""

    TEXT = auto()
    FLAG = auto()
    WORDS = auto()
    COMMAND = auto()
    ONE_OF = auto()
    SOME_OF = auto()


@dataclass(frozen=True)
class ValueType:
    """How one type of config value is read, written back and edited.

    `read` raises BadValueError. `choices` have labels that are not yet translated.
    """

    read: Callable[[object], Any]
    write: Callable[[Any], Any] = str
    shape: EditorKind = EditorKind.TEXT
    choices: Mapping[Any, str] = field(default_factory=dict)

    def written(self, value: object) -> Any:
        """Returns the value as config.toml spells it, or None if the key is to be left out."""
        return None if value is None else self.write(value)


class QuietHours(NamedTuple):
    """The daily span of quiet hours, in local time.

    An `end` before the `start` is on the next day.
    """

    start: time
    end: time

    def __str__(self) -> str:
        return f"{self.start:%H:%M}-{self.end:%H:%M}"


def one_of(choices: Mapping[Choice, str]) -> ValueType:
    known = {choice.value: choice for choice in choices}

    def read(value: object) -> Choice:
        if (word := str(value).strip().lower()) not in known:
            raise BadValueError(Problem("not-a-choice", choices=", ".join(known)))
        return known[word]

    return ValueType(read, str, EditorKind.ONE_OF, choices)


def some_of(choices: Mapping[Choice, str]) -> ValueType:
    def read(value: object) -> tuple[Choice, ...]:
        chosen = set(map(one_of(choices).read, _words(value)))
        return tuple(choice for choice in choices if choice in chosen)

    return ValueType(read, _listed, EditorKind.SOME_OF, choices)


def labelled(choices: Iterable[Choice]) -> dict[Choice, str]:
    return {choice: english_label(choice) for choice in choices}


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise BadValueError(Problem("not-text"))
    if value != printable(value) or re.search(r"[\t\n]", value.strip()):
        raise BadValueError(Problem("control-characters"))
    return value.strip()


def _header(value: object) -> str:
    if not (text := _text(value)).isascii():
        raise BadValueError(Problem("not-ascii"))
    return text


def _flag(value: object) -> bool:
    if str(value).lower() not in ("true", "false"):
        raise BadValueError(Problem("not-a-flag"))
    return str(value).lower() == "true"


def _words(value: object) -> tuple[str, ...]:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise BadValueError(Problem("not-words"))
    return tuple(filter(None, map(one_line, items)))


def _command(value: object) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(v, str) and "\0" not in v for v in value):
        raise BadValueError(Problem("not-a-command"))
    return tuple(value)


_MUTABLE = {
    NoticeType.RELEASE: N_("Mute re&leases"),
    NoticeType.NEWS: N_("Mute n&ews"),
    NoticeType.ANNOUNCEMENT: N_("Mute &announcements"),
}


def _muted_types(value: object) -> tuple[NoticeType, ...]:
    words = _words(value)
    if any(NoticeType.named(word) is NoticeType.SECURITY for word in words):
        raise BadValueError(Problem("security-muted"))
    return tuple(some_of(_MUTABLE).read(value))


def _interval(value: object) -> timedelta:
    if (interval := units.parse_duration(str(value))) < SHORTEST_INTERVAL:
        raise BadValueError(Problem("interval-too-short"))
    return interval


def _quiet_hours(value: object) -> QuietHours | None:
    if not (text := _text(value)):
        return None
    try:
        start, end = map(units.parse_time_of_day, re.split(r"[-–—]| to ", text))
    except (ValueError, BadValueError):
        raise BadValueError(Problem("not-quiet-hours")) from None
    if start == end:
        raise BadValueError(Problem("not-quiet-hours"))
    return QuietHours(start, end)


def _size(value: object) -> int:
    if not 0 < (size := units.parse_size(str(value))) <= LARGEST_SIZE:
        raise BadValueError(Problem("size-out-of-range"))
    return size


def _root(value: object) -> Path:
    if not (root := Path(os.path.expanduser(_text(value)))).is_absolute():
        raise BadValueError(Problem("not-absolute"))
    return root


def _name(value: object) -> str:
    if not 0 < len(name := _text(value)) <= 80:
        raise BadValueError(Problem("name-length"))
    if name.lower() in RESERVED_NAMES:
        raise BadValueError(Problem("name-reserved"))
    return name


def _address(value: object) -> str:
    if not (url := _text(value)):
        raise BadValueError(Problem("empty-value"))
    if invisible_in(url) and not local_path(url):
        raise BadValueError(Problem("not-an-address"))
    if has_userinfo(url) or BARE_LOGIN.match(url):
        raise BadValueError(Problem("password-in-address"))
    return url


def _addresses(value: object) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value]
    return tuple(_address(item) for item in items if _text(item))


def _listed(values: Iterable[object]) -> list[str]:
    return [str(value) for value in values]


TEXT = ValueType(_text)
HEADER = ValueType(_header)
FLAG = ValueType(_flag, bool, EditorKind.FLAG)
WORDS = ValueType(_words, _listed, EditorKind.WORDS)
COMMAND = ValueType(_command, _listed, EditorKind.COMMAND)
MUTED_TYPES = ValueType(_muted_types, _listed, EditorKind.SOME_OF, _MUTABLE)
INTERVAL = ValueType(_interval, units.format_duration)
QUIET_HOURS = ValueType(_quiet_hours)
SIZE = ValueType(_size, units.format_size)
ROOT = ValueType(_root)
NAME = ValueType(_name)
ADDRESS = ValueType(_address)
ADDRESS_OR_NONE = ValueType(lambda value: _text(value) and _address(value))
ADDRESSES = ValueType(_addresses, _listed, EditorKind.WORDS)
