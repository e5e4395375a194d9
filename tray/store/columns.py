"""How values are kept in columns. A decoder raises ValueError or TypeError for a damaged one."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from tray.formats.identity import Fingerprint
from tray.i18n.problem import Problem
from tray.model.findings import Evidence, Unjudged, Waiting
from tray.model.notices import PackageRule, VersionRange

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


def encode_evidence(evidence: Evidence | None) -> str | None:
    def rows(packages: Sequence[Unjudged]) -> list[object]:
        return [(n, s, why.to_json(), v, to_seconds(since)) for n, s, why, v, since in packages]

    if evidence is None:
        return None
    encoded = {
        "dates": {origin: to_seconds(day) for origin, day in evidence.dates.items()},
        "doubts": encode_problems(evidence.doubts),
        "failure": encode_problem(evidence.failure),
        "unjudged": rows(evidence.unjudged),
        "notes": encode_problems(evidence.notes),
        "remarks": rows(evidence.remarks),
        "lists_from": to_seconds(evidence.lists_from),
        "if_lists_are_old": encode_problem(evidence.if_lists_are_old),
    }
    return to_json(vars(evidence) | encoded)


def decode_evidence(text: str | None) -> Evidence | None:
    def package(name: str, source: str, why: str, version: str = "", since: Any = None) -> Unjudged:
        return Unjudged(name, source, Problem.from_json(why), version, from_seconds(since))

    if text is None:
        return None
    fields = json.loads(text)
    decoded = {
        "dates": {origin: from_seconds(day) for origin, day in fields["dates"].items()},
        "doubts": decode_problems(fields["doubts"]),
        "failure": decode_problem(fields["failure"]),
        "unjudged": tuple(package(*row) for row in fields["unjudged"]),
        "notes": decode_problems(fields["notes"]),
        "remarks": tuple(package(*row) for row in fields.get("remarks", ())),
        "waiting": tuple(Waiting(*row) for row in fields.get("waiting", ())),
        "lists_from": from_seconds(fields.get("lists_from")),
        "if_lists_are_old": decode_problem(fields.get("if_lists_are_old")),
    }
    return Evidence(**fields | decoded)


def decode_fingerprint(text: str) -> Fingerprint:
    return Fingerprint(*map(str.__str__, json.loads(text)))


def decode_rules(text: str | None) -> list[PackageRule]:
    def ranges(stored: Any) -> tuple[VersionRange, ...]:
        return tuple(VersionRange(slot, tuple(map(tuple, bounds))) for slot, bounds in stored)

    return [
        PackageRule(package, ranges(vulnerable), ranges(unaffected), repository, tuple(arches))
        for package, vulnerable, unaffected, repository, arches in json.loads(text or "[]")
    ]
