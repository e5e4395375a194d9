"""A feed's state as a row."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from datetime import datetime
from typing import Any

from tray.model import Coverage, Health, SourceKind, Twinning
from tray.problem import Problem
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
    Twinning: (str, Twinning),
    datetime | None: (columns.to_seconds, columns.from_seconds),
    Problem | None: (columns.encode_problem, columns.decode_problem),
    tuple[Problem, ...]: (columns.encode_problems, columns.decode_problems),
    Coverage | None: (columns.encode_coverage, columns.decode_coverage),
}
_ENCODERS = {each.name: _CODECS[each.type][0] for each in fields(FeedState)}
DECODERS = {each.name: _CODECS[each.type][1] for each in fields(FeedState)}


def row_of(state: FeedState) -> dict[str, Any]:
    return {name: encode(getattr(state, name)) for name, encode in _ENCODERS.items()}


def state_of(row: Sequence[Any]) -> FeedState:
    """`row` has the columns in the order of `DECODERS`."""
    return FeedState(*(decode(value) for decode, value in zip(DECODERS.values(), row, strict=True)))
