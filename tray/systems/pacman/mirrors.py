"""Says where each repository's list is fetched from, and whose repository it is."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from tray.base.files import stamp
from tray.fetch.urls import https_origin, local_path
from tray.i18n.problem import Problem
from tray.systems.installation import under
from tray.systems.interface import DataFile, Download
from tray.systems.pacman.settings import Repository, Settings

_MOST_MIRRORS = 5
_ARCH, _ARTIX = ("core", "extra"), ("system", "world")  # what each system can't do without
_NEVER_EMPTY = re.compile(
    r"core|extra|multilib|system|world|cachyos-(?:core|extra)-.*|(?:core|extra)-x86-64-v\d"
)
_OF_DISTRIBUTION = re.compile(
    r"(?:core|extra|multilib|community|system|world|galaxy|lib32)(?:-(?:testing|staging|gremlins"
    r"|goblins))?|testing|gremlins|(?:gnome|kde)-unstable|alarm|endeavouros|garuda|cachyos.*"
)


def is_distributions(repository: str) -> bool:
    return bool(_OF_DISTRIBUTION.fullmatch(repository))


def is_never_empty(repository: str) -> bool:
    return bool(_NEVER_EMPTY.fullmatch(repository))


def has_own_builds(repository: Repository) -> bool:
    """Whether the repository is a folder of the user's own builds, which knows of no update."""
    is_local = all(each.startswith("file:") for each in repository.servers)
    return is_local and not is_distributions(repository.name)


def pacemaker_of(repository: str) -> str | None:
    """Returns the repository whose newest build shows how current this one's mirror is.

    That is a large repository, which gets new builds daily. None if there is no such repository.
    """
    large = repository.replace("core", "extra").replace("system", "world")
    return large if is_never_empty(repository) and repository != "multilib" else None


def package_lists(root: Path, settings: Settings) -> Iterator[Download | DataFile]:
    names = {each.name for each in settings.repositories}
    needed = _ARTIX if names.intersection(_ARTIX) else _ARCH
    for name in (name for name in needed if name not in names):
        yield _absent(name, Problem("pacman-repository-off", repository=name))
    for each in settings.repositories:
        if each.gives_upgrades:
            yield _source(root, settings, each)
        elif each.name in needed:
            yield _absent(each.name, Problem("pacman-repository-off", repository=each.name))


def system_copy(settings: Settings, repository: str) -> Path:
    return settings.database / "sync" / f"{repository}.db"


def _source(root: Path, settings: Settings, repository: Repository) -> Download | DataFile:
    """Returns where to get a repository's list: a local file, HTTPS mirrors or pacman's copy.

    A folder among the servers is often only a cache of packages, and then has no list.
    """
    name = repository.name
    urls = [f"{server}/{name}.db" for server in repository.servers]
    paths = (local_path(url) for url in urls if url.startswith("file:"))
    files = [path if os.path.exists(path) else under(root, path) for path in filter(None, paths)]
    secure = list(dict.fromkeys(url for url in urls if url.startswith("https:")))
    secure = [url for url in secure[:_MOST_MIRRORS] if https_origin(url)]
    is_local_first = bool(urls) and urls[0].startswith("file:")
    present = [path for path in files if os.path.exists(path)]
    if files and (not secure or (is_local_first and present)):
        return Download(str((present or files)[0]), list_name=name)
    if secure:
        return Download(secure[0], tuple(secure[1:]), list_name=name)
    if is_distributions(name):
        return _absent(name, Problem("mirror-not-https", repository=name))
    # Its packages are not covered anyway, so pacman's last copy will do to tell their origin.
    copy = system_copy(settings, name)
    file = DataFile(f"list {name}", name, copy, repr(stamp(copy)), list_name=name)
    return file._replace(required_for_clear=False)


def _absent(name: str, problem: Problem) -> DataFile:
    return DataFile(f"list {name}", name, absence=problem, list_name=name)
