"""Version order, as dpkg has it."""

from functools import lru_cache


@lru_cache(maxsize=2048)  # the packages of one source all ask the same question
def compare(one: str, other: str) -> int:
    if one == other:
        return 0
    from univers.debian import compare_versions  # brings attrs, which most trays never need

    return int(compare_versions(one, other))  # type: ignore[no-untyped-call]
