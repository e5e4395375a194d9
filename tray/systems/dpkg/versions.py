"""Version order, as dpkg has it."""

from functools import lru_cache


@lru_cache(maxsize=256)  # the packages of one source ask the same question in a row
def compare(one: str, other: str) -> int:
    from univers.debian import compare_versions  # brings attrs, which most trays never need

    return int(compare_versions(one, other))  # type: ignore[no-untyped-call]
