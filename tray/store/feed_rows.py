"""A feed's state as a row."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from datetime import datetime
from typing import Any

from tray.i18n.problem import Problem
from tray.model.findings import Evidence
from tray.model.notices import DuplicateRole, Genre, Health, SourceKind
from tray.store import columns
from tray.store.records import FeedState

_Codec = tuple[Callable[[Any], Any], Callable[[Any], Any]]


def _plain(*kinds: type) -> _Codec:
    def checked(value: object) -> object:
        if not isinstance(value, kinds):
            raise TypeError
        return value

    return (lambda value: value), checked


_CODECS: dict[object, _Codec] = {
    str: _plain(str),
    str | None: _plain(str, type(None)),
    int: _plain(int),
    int | None: _plain(int, type(None)),
    float: _plain(float, int),
    bool: (bool, bool),
    Health: (str, Health),
    SourceKind: (str, SourceKind),
    Genre: (str, Genre),
    DuplicateRole: (str, DuplicateRole),
    datetime | None: (columns.to_seconds, columns.from_seconds),
    Problem | None: (columns.encode_problem, columns.decode_problem),
    tuple[Problem, ...]: (columns.encode_problems, columns.decode_problems),
    Evidence | None: (columns.encode_evidence, columns.decode_evidence),
}
_PLAIN = {each.name: each.type for each in fields(FeedState) if each.type in _CODECS}
_GROUPS: dict[str, Any] = {f.name: f.type for f in fields(FeedState) if f.name not in _PLAIN}
_TYPES = _PLAIN | {k: v for group in _GROUPS.values() for k, v in group.__annotations__.items()}
COLUMNS = tuple(_TYPES)


def row_of(state: FeedState) -> dict[str, Any]:
    values = {name: getattr(state, name) for name in _PLAIN}
    for group in _GROUPS:
        values |= getattr(state, group)._asdict()
    return {name: _CODECS[_TYPES[name]][0](value) for name, value in values.items()}


def state_of(row: Sequence[Any]) -> FeedState:
    """`row` has the `COLUMNS` in their order."""
    values = {name: _CODECS[_TYPES[name]][1](v) for name, v in zip(COLUMNS, row, strict=True)}
    groups = {name: kind(*map(values.pop, kind._fields)) for name, kind in _GROUPS.items()}
    return FeedState(**values, **groups)
