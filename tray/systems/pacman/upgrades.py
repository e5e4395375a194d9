"""Works out what `pacman -Su` would do with an installed package, from the repositories' lists."""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from tray.systems.pacman.database import Package, PackageList, Replacement
from tray.systems.pacman.settings import Settings


def compare(one: str, other: str) -> int:
    """Orders two versions as pacman does. Raises ValueError."""
    if one == other:
        return 0
    from univers.arch import vercmp  # a heavy library that few trays need

    return int(vercmp(one, other))


class RepositoryBuild(NamedTuple):
    """The build that a repository has for an installed package, which may have another name."""

    repository: str
    package: Package
    is_upgrade: bool
    is_held: bool

    @property
    def is_due(self) -> bool:
        return self.is_upgrade and not self.is_held


class UpgradeFinder:
    """Finds the build that pacman would pick for each installed package.

    `lists` are by repository. A repository with no list is passed over.
    """

    def __init__(self, settings: Settings, lists: Mapping[str, PackageList]) -> None:
        self._settings = settings
        names = (each.name for each in settings.repositories if each.gives_upgrades)
        self._lists = {name: lists[name] for name in names if name in lists}

    def offer(self, installed: Package) -> RepositoryBuild | None:
        """Returns the build that pacman would pick, or None if no repository has one.

        The first repository that has the package or replaces it wins, even with an older build.
        """
        held = None
        for repository, offered in self._lists.items():
            for new in self._replacing(installed, offered):
                if not self._is_held(installed, new):
                    return RepositoryBuild(repository, new, True, False)
                held = held or RepositoryBuild(repository, new, True, True)
            if same := offered.get(installed.name):
                is_upgrade = compare(same.version, installed.version) > 0
                return RepositoryBuild(repository, same, is_upgrade, self._is_held(installed, same))
        return held

    def versions(self, name: str) -> list[str]:
        """Returns the package's versions in all repositories, even those an earlier one hides."""
        return [found.version for each in self._lists.values() if (found := each.get(name))]

    def _replacing(self, installed: Package, offered: PackageList) -> Iterator[Package]:
        for each in offered.replacements.get(installed.name, ()):
            if each.by.name != installed.name and _fits(installed.version, each):
                yield each.by

    def _is_held(self, *packages: Package) -> bool:
        names, groups = self._settings.ignored, self._settings.ignored_groups
        return any(
            any(fnmatchcase(each.name, pattern) for pattern in names)
            or any(fnmatchcase(group, pattern) for group in each.groups for pattern in groups)
            for each in packages
        )


def _fits(version: str, replacement: Replacement) -> bool:
    if not replacement.relation:
        return True
    order = compare(version, replacement.version)
    return ("<" if order < 0 else ">" if order > 0 else "=") in replacement.relation
