"""Finds the `updateinfo` files that dnf, PackageKit, rpm-ostree and zypper have downloaded."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from glob import glob
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tray.base.errors import UnreadableError
from tray.base.files import Stamp, digest, stamp
from tray.i18n.problem import Problem
from tray.model.plans import Cure
from tray.systems.fields import modified
from tray.systems.interface import DataFile
from tray.systems.rpm.database import joined
from tray.systems.rpm.settings import Settings
from tray.systems.xml_records import records

_HASHED = r"(?P<name>.+?)(?:-[0-9a-f]{16})?"
_WITH_RELEASE = r"(?P<name>.+)-(?P<release>\d+)[\d.]*-[a-z]\w*"
# Where each program keeps a folder for each repository, and how it names that.
_CACHES = {
    "var/cache/dnf": _HASHED,
    "var/cache/libdnf5": _HASHED,
    "var/cache/dnf5daemon-server": _HASHED,
    "var/cache/PackageKit/*/metadata": _WITH_RELEASE,  # or, from Fedora 44, with a hash
    "var/cache/rpm-ostree/repomd": _WITH_RELEASE,
    "var/cache/zypp/raw": r"(?P<name>.+)",
}
_UPDATEINFO = re.compile(r"updateinfo.*\.xml(?:\.(?:gz|xz|bz2|zst|zstd|zck))?$", re.IGNORECASE)
BUILT_FOR = re.compile(r"(?:[.+_](?:fc|el)|^(?:lp|bp)?(?=1[56]\d\.|1[56]\d{4}\.))(\d\d?)")
_PRIMARY = re.compile(r"primary\.xml")
_ENOUGH_PACKAGES = 30


class _Cache(NamedTuple):
    refreshed: datetime
    path: Path


def cached_files(
    root: Path, settings: Settings, release: str, own: Sequence[str], refresh: Cure
) -> list[DataFile]:
    """Returns each enabled repository's freshest `updateinfo` file for this major `release`.

    Only the distribution's own repositories are required for an all-clear. They are those that
    match the first pattern in `own` that matches any repository.
    """
    caches, absences = defaultdict[str, list[_Cache]](list), dict[str, str]()
    for name, folder, named_release in _folders(root):
        if settings.repositories and name not in settings.enabled:
            continue
        cache = _freshest(folder, _UPDATEINFO)
        if (
            named_release or (cache and _release_of(cache.path, stamp(cache.path))) or release
        ) != release:
            absences.setdefault(name, "errata-other-release")
        elif cache:
            caches[name].append(cache)
        else:
            absences[name] = "errata-none"
    names = sorted(settings.enabled if settings.repositories else {*caches, *absences})
    vouching = own_repositories(names, own, settings)

    def file_of(name: str) -> DataFile:
        file = DataFile(name, name, required_for_clear=name in vouching, refresh=refresh)
        if not caches[name]:
            code = absences.get(name, "errata-not-cached")
            return file._replace(absence=Problem(code, repository=name, command=refresh.command))
        refreshed, path = max(caches[name])
        return file._replace(
            name=str(path), path=path, stamp=f"{path} {stamp(path)}", current=refreshed
        )

    return list(map(file_of, names))


def own_repositories(
    names: Sequence[str], patterns: Sequence[str], settings: Settings
) -> list[str]:
    fitting = ([n for n in names if is_repository(n, each, settings)] for each in patterns)
    return next(filter(None, fitting), [])


def is_repository(name: str, pattern: str, settings: Settings) -> bool:
    """Whether the repository's id matches the pattern. Source and debug repositories never do.

    A renamed BaseOS or AppStream is also recognised by its title or its address.
    """
    options = settings.repositories.get(name, {})
    described = " ".join(options.get(key, "") for key in ("name", "baseurl", "mirrorlist"))
    is_standard = re.search(r"(?i)baseos|appstream", name)
    parts = [] if is_standard else re.findall(r"(?i)baseos|appstream", described)
    return not re.search(r"(?i)source|debug", name) and any(
        re.fullmatch(pattern, each, re.IGNORECASE) for each in (name, *parts)
    )


class PackageList(NamedTuple):
    """The versions of each package in one repository, and when that was last refreshed."""

    builds: dict[str, list[str]]
    refreshed: datetime


def package_list(root: Path, repository: str) -> PackageList | None:
    """Reads a repository's freshest cached list. Returns None if it is missing or unreadable."""
    if not (cache := _package_lists(root).get(repository)):
        return None
    builds = defaultdict[str, list[str]](list)
    try:
        for _, package in records(cache.path, "metadata", {"package"}):
            version = package.find("{*}version")
            if version is not None and package.findtext("{*}arch") not in ("src", "nosrc"):
                parts = (version.get(key, "") for key in ("epoch", "ver", "rel"))
                builds[package.findtext("{*}name", "")].append(joined(*parts))
    except UnreadableError:
        return None
    return PackageList(builds, cache.refreshed)


def caches_stamp(root: Path) -> str:
    """Returns a value that changes when any repository's package list is refreshed.

    A vendor's repository has no errata, so only this shows that it was refreshed.
    """
    return digest(sorted(_package_lists(root).items()))


def _package_lists(root: Path) -> dict[str, _Cache]:
    """Returns the freshest cached package list of each repository."""
    found = ((name, _freshest(folder, _PRIMARY)) for name, folder, _release in _folders(root))
    return dict(sorted((name, cache) for name, cache in found if cache))


def _folders(root: Path) -> Iterator[tuple[str, Path, str | None]]:
    """Yields each cache's repository, its folder, and its release if the folder's name gives it."""
    for cache, naming in _CACHES.items():
        for found in glob(f"{cache}/*/repodata", root_dir=root):
            folder = root / found
            has_hash = naming is _WITH_RELEASE and re.search(r"-[0-9a-f]{16}$", folder.parent.name)
            if parts := re.fullmatch(_HASHED if has_hash else naming, folder.parent.name):
                yield parts["name"], folder, parts.groupdict().get("release")


def _freshest(folder: Path, kind: re.Pattern[str]) -> _Cache | None:
    """Returns the folder's newest file of this kind, dated by the newest file of any kind.

    A refresh that finds nothing new touches only some other file in the folder.
    """
    try:
        files = [(when, name) for name in os.listdir(folder) if (when := modified(folder / name))]
    except OSError:
        return None
    wanted = [(when, name) for when, name in files if kind.search(name)]
    return _Cache(max(files)[0], folder / max(wanted)[1]) if wanted else None


@lru_cache(maxsize=64)
def _release_of(path: Path, _stamp: Stamp) -> str | None:
    """Returns the release that most of the file's first packages were built for.

    The folder can't tell, since dnf names it with a hash in place of the release.
    """
    releases = Counter[str]()
    with suppress(UnreadableError):  # the scan reports an unreadable file
        for _, package in islice(records(path, "updates", {"package"}), _ENOUGH_PACKAGES):
            releases.update(BUILT_FOR.findall(package.get("release", ""))[:1])
    return releases.most_common(1)[0][0] if releases else None
