"""How values are kept in columns. A decoder raises ValueError or TypeError for a damaged one."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from tray.formats.identity import Marks
from tray.model import Coverage, Exposure, Obstacle, PackageRule, VersionRange
from tray.problem import Problem

UNDECODABLE = (ValueError, TypeError, KeyError, AttributeError, OverflowError, OSError)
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


def encode_coverage(coverage: Coverage | None) -> str | None:
    if coverage is None:
        return None
    times = map(to_seconds, (coverage.data_from, coverage.supported_until))
    return to_json(
        [coverage.system, coverage.packages_read, *times, encode_problems(coverage.doubts)]
    )


def decode_coverage(text: str | None) -> Coverage | None:
    if text is None:
        return None
    system, packages_read, data_from, supported_until, doubts = json.loads(text)
    times = from_seconds(data_from), from_seconds(supported_until)
    return Coverage(system, packages_read, *times, decode_problems(doubts))


def decode_marks(text: str) -> Marks:
    return Marks(*map(str.__str__, json.loads(text)))


def decode_exposures(text: str | None) -> tuple[Exposure, ...]:
    return tuple(
        Exposure(package, installed, fixed, family, target, obstacle and Obstacle(obstacle))
        for package, installed, fixed, family, target, obstacle in (
            json.loads(text) if text else ()
        )
    )


def decode_rules(text: str | None) -> list[PackageRule]:
    def ranges(stored: Any) -> tuple[VersionRange, ...]:
        return tuple(VersionRange(slot, tuple(map(tuple, bounds))) for slot, bounds in stored)

    return [
        PackageRule(package, ranges(vulnerable), ranges(unaffected), repository, tuple(arches))
        for package, vulnerable, unaffected, repository, arches in json.loads(text or "[]")
    ]
