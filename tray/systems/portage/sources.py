"""Finds Portage's files, and notices when they change."""

import os
from contextlib import suppress
from pathlib import Path

from tray.files import stamp
from tray.systems.portage.news import NEWS_LISTS, unread_lists
from tray.systems.portage.packages import PACKAGE_DATABASE
from tray.systems.portage.repositories import Repositories

INJECTED = "var/lib/portage/glsa_injected"


def advisory_folder(repositories: Repositories) -> Path:
    return repositories.location("gentoo") / "metadata/glsa"


def has_portage(root: Path) -> bool:
    return os.path.exists(root / PACKAGE_DATABASE)


def has_news(root: Path) -> bool:
    return os.path.isdir(root / NEWS_LISTS)


def has_advisories(root: Path) -> bool:
    return os.path.isdir(advisory_folder(Repositories(root)))


def packages_stamp(root: Path) -> object:
    """A merge or unmerge renames a folder within a category, which changes that category."""
    database = root / PACKAGE_DATABASE
    paths = [database]
    with suppress(OSError):
        paths += sorted(database.iterdir())
    return [stamp(path) for path in paths]


def news_stamp(root: Path) -> object:
    paths = [root / NEWS_LISTS]
    with suppress(OSError):
        repositories = Repositories(root)
        for name, unread in unread_lists(root).items():
            paths += [unread, repositories.location(name) / "metadata/news"]
    return [stamp(path) for path in paths]


def advisories_stamp(root: Path) -> object:
    """A sync replaces files by renaming, which changes their folder."""
    return [stamp(advisory_folder(Repositories(root))), stamp(root / INJECTED)]
