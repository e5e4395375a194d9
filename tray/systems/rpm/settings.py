"""The settings of dnf 4, dnf 5 and zypper: their repositories, and their main options."""

import configparser
from collections.abc import Iterable, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from glob import glob
from pathlib import Path
from typing import NamedTuple

from tray.base.files import joint_stamp
from tray.systems.installation import optional_text

# In the order in which they are read: a later one wins.
_FILES = (
    "usr/share/dnf5/libdnf.conf.d/*.conf",
    "etc/dnf/libdnf5.conf.d/*.conf",
    "etc/dnf/dnf.conf",
    "etc/zypp/zypp.conf",
    "usr/share/dnf5/repos.d/*.repo",
    "etc/distro.repos.d/*.repo",
    "etc/yum/repos.d/*.repo",
    "etc/yum.repos.d/*.repo",
    "etc/zypp/repos.d/*.repo",
)
_OVERRIDES = ("usr/share/dnf5/repos.override.d/*.repo", "etc/dnf/repos.override.d/*.repo")
_ADDING = ("exclude", "excludepkgs")  # each file adds to these
Options = Mapping[str, str]


class Settings(NamedTuple):
    """The main options of dnf or zypper, and those of each repository, enabled or not."""

    main: Options
    repositories: Mapping[str, Options]
    stamp: str

    @property
    def enabled(self) -> list[str]:
        return [name for name, each in self.repositories.items() if is_on(each, "enabled", True)]


def is_on(options: Options, key: str, default: bool) -> bool:
    return configparser.ConfigParser.BOOLEAN_STATES.get(options.get(key, "").lower(), default)


def words(options: Options, *keys: str) -> list[str]:
    return [word for key in keys for word in options.get(key, "").replace(",", " ").split()]


def settings_of(root: Path) -> Settings:
    files, overrides = _found(root, _FILES), _found(root, _OVERRIDES)
    return _read(root, files, overrides, joint_stamp(root / name for name in files + overrides))


def sections(root: Path, name: str) -> dict[str, dict[str, str]]:
    """Returns the options in each section of an INI file, as far as the file can be read."""
    parser = configparser.ConfigParser(interpolation=None, strict=False, default_section="\0")
    with suppress(configparser.Error):
        parser.read_string(optional_text(root, name))
    return {section: dict(parser[section]) for section in parser.sections()}


def _found(root: Path, patterns: Iterable[str]) -> tuple[str, ...]:
    return tuple(name for pattern in patterns for name in sorted(glob(pattern, root_dir=root)))


@lru_cache(maxsize=1)  # the tray asks every few seconds, and Red Hat's file has hundreds
def _read(root: Path, files: tuple[str, ...], overrides: tuple[str, ...], stamp: str) -> Settings:
    merged: dict[str, dict[str, str]] = {"main": {}}
    for file in files:
        for section, options in sections(root, file).items():
            known = merged.setdefault(section, {})
            added = {
                key: f"{known[key]} {options[key]}" for key in {*_ADDING} & {*known} & {*options}
            }
            known |= options | added
    main = merged.pop("main")
    for file in overrides:
        for pattern, options in sections(root, file).items():
            for name in merged:
                merged[name] |= options if fnmatchcase(name, pattern) else {}
    return Settings(main, merged, stamp)
