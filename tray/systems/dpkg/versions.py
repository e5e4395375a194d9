"""Version order, as dpkg has it."""

from functools import lru_cache
from typing import Any


@lru_cache(maxsize=2048)  # the packages of one source all ask the same question
def compare(one: str, other: str) -> int:
    if one == other:
        return 0
    from univers import debian  # brings attrs, which most trays never need

    library: Any = debian  # it has no type annotations
    first, second = map(library.Version.from_string, (one, other))
    # Most fixes change only the revision, and the library is slow to find that the rest is equal.
    if (first.epoch, first.upstream) == (second.epoch, second.upstream):
        return int(library.compare_strings(first.revision, second.revision))
    return int(library.compare_versions(first, second))
