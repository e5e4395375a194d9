"""Version order, after section 3.3 of Gentoo's Package Manager Specification."""

import operator
import re
from functools import lru_cache
from typing import NamedTuple

VERSION = r"([0-9]+(?:\.[0-9]+)*)([a-z]?)((?:_(?:alpha|beta|pre|rc|p)[0-9]*)*)(?:-r([0-9]+))?"
_VERSION = re.compile(VERSION)
_LONGEST = 255  # a version is part of a file name
_SUFFIX_ORDER = {"alpha": -4, "beta": -3, "pre": -2, "rc": -1, "p": 1}
_NO_MORE_SUFFIXES = (0, 0)  # after every pre-release suffix, and before _p
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
}


class Version(NamedTuple):
    """A parsed version, which compares as the specification orders versions."""

    major: int
    minors: tuple[tuple[int, str], ...]
    letter: str
    suffixes: tuple[tuple[int, int], ...]
    revision: int


def is_version(text: str) -> bool:
    return len(text) <= _LONGEST and bool(_VERSION.fullmatch(text))


@lru_cache(maxsize=256)
def parse_version(text: str) -> Version:
    found = _VERSION.fullmatch(text)
    if not found:
        raise ValueError(f"{text!r} is not a version")
    major, *minors = found[1].split(".")
    suffixes = [
        (_SUFFIX_ORDER[name], int(number or 0))
        for name, number in re.findall(r"_([a-z]+)([0-9]*)", found[3])
    ]
    return Version(
        int(major),
        # A leading zero makes a component a decimal fraction, below every whole number.
        tuple((0, part.rstrip("0")) if part[0] == "0" else (int(part), "") for part in minors),
        found[2],
        (*suffixes, _NO_MORE_SUFFIXES),
        int(found[4] or 0),
    )


def satisfies(version: str, relation: str, bound: str) -> bool:
    """Whether `version` compares to `bound` as `relation` says, such as "<" or ">=".

    With "~" before the relation, the two must also differ in nothing but their revision. "=*" asks
    whether `version` starts with the whole components of `bound`.
    """
    if relation == "=*":
        rest = version.removeprefix(bound)
        splits_a_component = rest[:1].isalnum() and rest[0].isdigit() == bound[-1].isdigit()
        return version.startswith(bound) and not splits_a_component
    ours, theirs = parse_version(version), parse_version(bound)
    if relation.startswith("~") and ours[:-1] != theirs[:-1]:
        return False
    return bool(COMPARISONS[relation.removeprefix("~")](ours, theirs))
