"""Finds the packages that own some files, and from that the ones that are browsers."""

import os
from collections.abc import Collection
from contextlib import suppress
from glob import glob
from pathlib import Path

from tray.systems.browsers.declarations import declares_browser
from tray.systems.pacman.database import files_of

_DESCRIPTIONS = ("usr/share/applications/*.desktop", "usr/share/metainfo/*.xml")


def owners(database: Path, paths: Collection[str]) -> dict[str, str]:
    """Maps each path that a package owns to that package's folder in the database.

    Packages whose name resembles one of the file names are read first.
    """
    found, left, folders = dict[str, str](), set(paths), list[str]()
    names = " ".join(map(os.path.basename, paths)).lower()
    with suppress(OSError):
        folders = os.listdir(database / "local") if left else []
    for folder in sorted(folders, key=lambda each: each.partition("-")[0] not in names):
        if not left:
            break
        own = left.intersection(files_of(database, folder))
        found |= dict.fromkeys(own, folder)
        left -= own
    return found


def declared_browsers(root: Path, database: Path) -> set[str]:
    """Returns the folders of packages whose desktop entry or AppStream file declares a browser."""
    described = (f"/{name}" for each in _DESCRIPTIONS for name in glob(each, root_dir=root))
    return set(owners(database, [p for p in described if declares_browser(root, [p])]).values())
