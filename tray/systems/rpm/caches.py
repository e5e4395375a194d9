"""Finds the `updateinfo` files that dnf and zypper have downloaded."""

import os
import re
from datetime import datetime
from glob import glob
from pathlib import Path

from tray.stamps import stamp
from tray.systems.dates import modified
from tray.systems.installation import optional_text
from tray.systems.interface import DataFile

_CACHES = ("var/cache/dnf", "var/cache/libdnf5", "var/cache/zypp/raw")
_SETTINGS = ("etc/yum.repos.d", "etc/zypp/repos.d", "etc/dnf/repos.override.d")
_UPDATEINFO = re.compile(r"updateinfo.*\.xml(?:\.(?:gz|xz|bz2|zst|zstd|zck))?$", re.IGNORECASE)
_ENABLED = re.compile(r"(?mi)^enabled[ \t]*=[ \t]*(\w+)")


def cached_files(root: Path) -> list[DataFile]:
    """The freshest file of each repository that is not disabled."""
    enabled = _repositories(root)
    freshest: dict[str, tuple[datetime, Path]] = {}
    for cache in _CACHES:
        for name in glob("*/repodata", root_dir=root / cache):
            repository = re.sub(r"(?:-[0-9a-f]{16})?/repodata$", "", name)
            if enabled.get(repository, True) and (found := _updateinfo(root / cache / name)):
                freshest[repository] = max(found, freshest.get(repository, found))
    # A repository that was removed leaves its cache behind, whose age then means nothing.
    return [
        DataFile(name, str(path), path, repr(stamp(path)), when, name in enabled or not enabled)
        for name, (when, path) in sorted(freshest.items())
    ]


def _updateinfo(folder: Path) -> tuple[datetime, Path] | None:
    """A refresh that finds nothing new touches some other file of the folder."""
    try:
        files = [(when, name) for name in os.listdir(folder) if (when := modified(folder / name))]
    except OSError:
        return None
    wanted = [(when, name) for when, name in files if _UPDATEINFO.search(name)]
    return (max(files)[0], folder / max(wanted)[1]) if wanted else None


def _repositories(root: Path) -> dict[str, bool]:
    """Whether each is enabled."""
    enabled: dict[str, bool] = {}
    for folder in _SETTINGS:
        for name in sorted(glob("*.repo", root_dir=root / folder)):
            for section in f"\n{optional_text(root, f'{folder}/{name}')}".split("\n[")[1:]:
                repository, _, settings = section.partition("]")
                if setting := _ENABLED.search(settings):
                    enabled[repository] = setting[1].lower() not in ("0", "false", "no", "off")
                enabled.setdefault(repository, True)
    return enabled
