"""The order of rpm versions, and which of an advisory's builds fixes an installed package."""

import re
from functools import cmp_to_key, lru_cache
from typing import NamedTuple

from tray.systems.rpm.database import RpmPackage


@lru_cache(maxsize=2048)  # the packages of one source all ask the same question
def compare(one: str, other: str) -> int:
    """Orders two versions of the form `[epoch:]version-release`, as rpm does."""
    from univers.rpm import compare_rpm_versions  # a heavy library that few trays need

    return int(compare_rpm_versions(one, other))


_MODULE_BUILD = re.compile(r"\.module[+_].*")


class Build(NamedTuple):
    """One build of a package that an update lists. A module's build has a stream and a context."""

    version: str
    architecture: str
    stream: str = ""
    context: str = ""


class RpmFix(NamedTuple):
    """An advisory's builds of one package, and the repository that has them, if that is known."""

    name: str
    builds: list[Build]
    repository: str = ""


def missing_fix(package: RpmPackage, builds: list[Build]) -> str | None:
    """Returns the fixed version that the package lacks, if any.

    Raises ValueError if a build has no version.
    """
    if not all(each.version for each in builds):
        raise ValueError("a build has no version")
    builds = [each for each in builds if _is_of_stream(package, each)]
    # A package may become noarch, or cease to be.
    builds = [each for each in builds if each.architecture == package.architecture] or [
        each for each in builds if "noarch" in (each.architecture, package.architecture)
    ]
    own = [each for each in builds if each.context in ("", package.context)]
    newest = max((each.version for each in own or builds), key=cmp_to_key(compare), default=None)
    if newest is None:
        return None
    # A context changes when the module is rebuilt on a later platform, so another's build can
    # be the fix. But the numbers of two contexts' builds have no order.
    versions = (package.version, newest)
    ours, theirs = versions if own else (_MODULE_BUILD.sub("", each) for each in versions)
    return newest if compare(ours, theirs) < 0 else None


def _is_of_stream(package: RpmPackage, build: Build) -> bool:
    if build.stream or not _MODULE_BUILD.search(build.version):
        return build.stream == package.stream
    # Some errata leave a module's build untagged. Its version then has to show the stream.
    theirs, ours = (
        v.rpartition(":")[2].partition("-")[0] for v in (build.version, package.version)
    )
    stream = package.stream.partition(":")[2]
    return bool(stream) and (theirs == ours or f"{theirs}.".startswith(f"{stream}."))
