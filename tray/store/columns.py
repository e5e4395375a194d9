"""How values are kept in columns. A decoder raises ValueError or TypeError for a damaged one."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache

from tray.i18n.problem import Problem

to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def to_seconds(moment: datetime | None) -> float | None:
    return moment.timestamp() if moment else None


def from_seconds(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


def encode_problem(problem: Problem | None) -> str | None:
    return problem.to_json() if problem else None


@lru_cache(maxsize=32)
def decode_problem(text: str | None) -> Problem | None:
    return None if text is None else Problem.from_json(text)


def encode_problems(problems: Sequence[Problem]) -> str:
    return "\n".join(problem.to_json() for problem in problems)


def decode_problems(text: str) -> tuple[Problem, ...]:
    return tuple(map(Problem.from_json, text.splitlines()))
