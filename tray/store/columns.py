"""How values are kept in columns, and how a script runs. A decoder raises for a damaged value."""

import json
import sqlite3
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache

from tray.i18n.problem import Problem


def run_script(connection: sqlite3.Connection, script: str) -> None:
    """Runs several statements without ending the transaction, as `executescript` would."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            connection.execute(statement)
            statement = ""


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
