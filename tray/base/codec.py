"""Turns typed values into JSON and back. The type's annotations say what to expect."""

from typing import TypeVar

import msgspec

from tray.i18n.problem import Problem

T = TypeVar("T")
# What reading a damaged value may raise.
UNDECODABLE = (
    msgspec.MsgspecError,
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    OverflowError,
    OSError,
)
_ENCODER = msgspec.json.Encoder(enc_hook=Problem.to_json, order="deterministic")


def encode(value: object) -> str:
    return _ENCODER.encode(value).decode()


def decode(text: str | bytes, kind: type[T]) -> T:
    return msgspec.json.decode(text, type=kind, strict=False, dec_hook=_problem)


def convert(values: object, kind: type[T]) -> T:
    """Builds a `kind` from plain values. A date may be in Unix seconds, and a flag 0 or 1."""
    return msgspec.convert(values, kind, strict=False, dec_hook=_problem)


def _problem(_kind: type, text: str) -> Problem:
    return Problem.from_json(text)
