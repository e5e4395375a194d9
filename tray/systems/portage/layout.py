"""Finds Portage's files, and notices when they change."""

import os
from contextlib import suppress
from pathlib import Path

from tray.base.files import joint_stamp
from tray.systems.portage.news import NEWS_LISTS, unread_lists
from tray.systems.portage.packages import PACKAGE_DATABASE
from tray.systems.portage.repositories import (
    MAKE_CONFS,
    REPOS_CONF,
    SHIPPED_REPOS_CONF,
    USUAL_FOLDER,
    Repositories,
)


def advisory_folder(repositories: Repositories) -> Path:
    return repositories.location("gentoo") / "metadata/glsa"


def has_portage(root: Path) -> bool:
    return os.path.exists(root / PACKAGE_DATABASE)


def has_news(root: Path) -> bool:
    return os.path.isdir(root / NEWS_LISTS)


def has_advisories(root: Path) -> bool:
    """Also where Portage is set up but its tree is missing, so that this gets reported."""
    signs = (REPOS_CONF, SHIPPED_REPOS_CONF, MAKE_CONFS[-1], "etc/portage/make.profile")
    if any(os.path.lexists(root / sign) for sign in (*signs, "etc/gentoo-release")):
        return True
    may_have_tree = any(os.path.lexists(root / sign) for sign in (*MAKE_CONFS, USUAL_FOLDER))
    return may_have_tree and os.path.isdir(advisory_folder(Repositories(root)))


def packages_stamp(root: Path) -> str:
    """A merge or unmerge renames a folder within a category, which changes that category."""
    database = root / PACKAGE_DATABASE
    paths = [database]
    with suppress(OSError):
        paths += sorted(database.iterdir())
    return joint_stamp(paths)


def news_stamp(root: Path) -> str:
    paths = [root / NEWS_LISTS]
    with suppress(OSError):
        repositories = Repositories(root)
        for name, unread in unread_lists(root).items():
            paths += [unread, repositories.location(name) / "metadata/news"]
    return joint_stamp(paths)
