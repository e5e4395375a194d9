"""Version order, as dpkg has it."""

from functools import lru_cache
from typing import Any


@lru_cache(maxsize=4096)  # the packages of one source all ask the same question
def compare(one: str, other: str) -> int:
    """Raises ValueError."""
    if one == other:
        return 0
    first, second, library = _parsed(one), _parsed(other), _library()
    # Most fixes change only the revision, and the library is slow to find that the rest is equal.
    if (first.epoch, first.upstream) == (second.epoch, second.upstream):
        return int(library.compare_strings(first.revision, second.revision))
    return int(library.compare_version_objects(first, second))


@lru_cache(maxsize=4096)
def _parsed(version: str) -> Any:
    return _library().Version.from_string(version)


def _library() -> Any:
    from univers import debian  # a heavy library that few trays need

    return debian
