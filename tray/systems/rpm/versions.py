"""Version order, as rpm has it."""

from functools import lru_cache


@lru_cache(maxsize=2048)  # the packages of one source all ask the same question
def compare(one: str, other: str) -> int:
    """Of two `[epoch:]version-release`."""
    from univers.rpm import compare_rpm_versions  # a heavy library that few trays need

    return int(compare_rpm_versions(one, other))


def joined(epoch: str, version: str, release: str) -> str:
    return f"{version}-{release}" if epoch in ("", "0") else f"{epoch}:{version}-{release}"
