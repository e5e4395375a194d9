"""Reads pacman.conf and the files that it includes, by pacman's own rules."""

import os
from collections import defaultdict
from collections.abc import Iterator
from glob import glob
from pathlib import Path
from typing import NamedTuple

from tray.systems.installation import optional_text, under

_DEEPEST_INCLUDE = 10
_MOST_FILES = 200  # which only files that include each other exceed
_LARGEST_FILE = 2**20


class Repository(NamedTuple):
    """A repository in pacman.conf.

    `servers` are the addresses of its folders. pacman upgrades from it only if `gives_upgrades`.
    """

    name: str
    servers: tuple[str, ...]
    gives_upgrades: bool


class Settings(NamedTuple):
    """The settings from pacman.conf.

    The `repositories` are in pacman's order. `files` are those that the settings came from.
    """

    database: Path
    log: Path
    ignored: tuple[str, ...]
    ignored_groups: tuple[str, ...]
    repositories: tuple[Repository, ...]
    files: tuple[Path, ...]


def read_settings(root: Path) -> Settings:
    """Reads pacman.conf under this root, with the files that it includes.

    A file that can't be read counts as empty, and so shows as a missing repository.
    """
    files, section = list[Path](), ""
    sections = defaultdict[str, defaultdict[str, list[str]]](lambda: defaultdict(list))
    for line in _lines(root, root.absolute() / "etc/pacman.conf", files):
        if line.startswith("[") and line.endswith("]"):
            section = line[1:-1]
            sections.setdefault(section, defaultdict(list))
        elif section:
            key, _, value = line.partition("=")
            sections[section][key.strip()].append(value.strip())
    options = sections.pop("options", None) or defaultdict(list)
    architecture = next(iter(_words(options["Architecture"])), "auto")
    architecture = os.uname().machine if architecture == "auto" else architecture
    return Settings(
        _path(root, options["DBPath"], "/var/lib/pacman"),
        _path(root, options["LogFile"], "/var/log/pacman.log"),
        _words(options["IgnorePkg"]),
        _words(options["IgnoreGroup"]),
        tuple(
            Repository(
                name,
                tuple(
                    each.replace("$repo", name).replace("$arch", architecture).rstrip("/")
                    for each in keys["Server"]
                ),
                not keys["Usage"] or not {"All", "Upgrade"}.isdisjoint(_words(keys["Usage"])),
            )
            for name, keys in sections.items()
        ),
        tuple(dict.fromkeys(files)),
    )


def _lines(root: Path, path: Path, files: list[Path], depth: int = 0) -> Iterator[str]:
    """Yields a file's lines with each Include expanded, and adds every file read to `files`."""
    files.append(path)
    for line in map(str.strip, optional_text(root, path, _LARGEST_FILE).splitlines()):
        if not line or line.startswith("#"):
            continue
        key, _, value = map(str.strip, line.partition("="))
        if key != "Include":
            yield line
        elif depth < _DEEPEST_INCLUDE and len(files) < _MOST_FILES and value.isprintable():
            pattern = under(root.absolute(), Path("/", value)).relative_to(root.absolute())
            for name in sorted(glob(str(pattern), root_dir=root)):
                yield from _lines(root.absolute(), root.absolute() / name, files, depth + 1)


def _words(values: list[str]) -> tuple[str, ...]:
    return tuple(word for value in values for word in value.split())


def _path(root: Path, values: list[str], default: str) -> Path:
    """Returns a path setting under the root. If the setting is given twice, the first counts."""
    return under(root, Path("/", next(filter(str.isprintable, values), "") or default))
