"""pacman as a package manager. It is never run: its files say all that is needed."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from glob import escape, glob
from pathlib import Path
from typing import Any, Self

from tray.base.errors import UnreadableError
from tray.base.files import digest, joint_stamp
from tray.i18n.problem import Problem
from tray.model.plans import Step
from tray.systems.installation import Installation, was_just_written
from tray.systems.interface import Data, DataFileStats, FileFormat, PackageManager
from tray.systems.pacman import PACMAN, database, lock, log, mirrors, upgrades
from tray.systems.pacman.database import PackageList
from tray.systems.pacman.installed import UPGRADE, InstalledWithPacman
from tray.systems.pacman.ownership import owners
from tray.systems.pacman.settings import Settings, read_settings


@dataclass(frozen=True)
class Pacman(PackageManager[InstalledWithPacman]):
    """pacman as a package manager. `lists` are the repositories' lists, set by `with_lists`."""

    installation: Installation
    lists: Mapping[str, PackageList] = field(default_factory=dict)

    id = PACMAN
    has_shared_files = True

    @cached_property
    def settings(self) -> Settings:
        return read_settings(self.installation.root)

    def stamp(self) -> str:
        """Returns a value that changes with pacman's settings, databases, lock or the kernel.

        Each upgrade replaces a package's folder, and pacman's lock comes and goes with it.
        """
        folder = self.settings.database
        files = joint_stamp([*self.settings.files, folder, folder / "local", folder / "sync"])
        return digest(self.installation.kernel, files, bool(self.lock_holders()))

    def is_busy(self) -> bool:
        folder = self.settings.database
        written = folder / lock.LOCK, folder / "local", folder / "sync", self.settings.log
        return bool(self.lock_holders()) and was_just_written(*written)

    def lock_holders(self) -> list[int]:
        return lock.lock_holders(self.installation.root, self.settings.database)

    def package_lists(self) -> Sequence[Data]:
        return list(mirrors.package_lists(self.installation.root, self.settings))

    def read_list(self, name: str, path: Path, stats: DataFileStats) -> PackageList:
        """Parses a repository's list. Raises UnreadableError if it is damaged or wrongly empty.

        Only a main repository must have packages. A testing or third-party one may have none.
        """
        found = database.read_list(path, stats.now)
        if mirrors.is_never_empty(name) and not len(found):
            raise UnreadableError(Problem("list-empty"))
        stats.format = FileFormat(has_end_mark=not mirrors.is_never_empty(name))
        stats.entries, stats.kinds = len(found) or 1, {name}
        return found

    def with_lists(self, lists: Mapping[str, Any]) -> Self:
        return replace(self, lists=lists)

    def read(self, now: datetime) -> InstalledWithPacman:
        return InstalledWithPacman(self.installation, self.settings, self.lists, now)

    def compare(self, one: str, other: str) -> int:
        return upgrades.compare(one, other)

    def upgrade_steps(self, targets: Sequence[str], *, only: bool) -> list[Step]:
        return [UPGRADE] if targets else []

    def last_upgrade(self) -> datetime | None:
        return log.last_runs(self.settings.log).upgraded

    def files_of(self, package: str) -> Iterable[str]:
        folder = self.settings.database
        for name in glob(f"{escape(package)}-*", root_dir=folder / "local"):
            if name.rsplit("-", 2)[0] == package:
                yield from (f for f in database.files_of(folder, name) if not f.endswith(os.sep))

    def owned(self, paths: Collection[str]) -> set[str]:
        return set(owners(self.settings.database, paths))
