"""What a scan is given: the stamps of the machine and its data, and the copies in the cache."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from tray.base.files import digest, joint_stamp
from tray.i18n.problem import Problem
from tray.machine.replacing import DataFileSummary
from tray.model.findings import Evidence
from tray.systems.interface import DataFile, Release


class LockHolder(NamedTuple):
    """A process that keeps anyone else from installing packages. `pid` is -1 if it is not known."""

    manager: str
    pid: int
    name: str


@dataclass(frozen=True)
class CurrentStamps:
    """The machine and its data as they are now. Cheap enough to work out at every look.

    `machine` and `packages_stamp` are as in the Evidence. `files` are by publisher, and the
    package `lists` by package manager.
    """

    release: Release | None
    machine: str
    packages_stamp: str
    is_busy: bool
    files: Mapping[str, Sequence[DataFile]]
    has_lost_data: bool = False
    root: Path = Path("/")
    lock_holders: tuple[LockHolder, ...] = ()
    lists: Mapping[str, Sequence[DataFile]] = field(default_factory=dict)

    @property
    def is_unsupported(self) -> bool:
        """Whether no publisher has advisories for the system's own packages."""
        return bool(self.release and not self.release.manager)

    @property
    def all_files(self) -> list[DataFile]:
        return list(chain(*self.lists.values(), *self.files.values()))

    @property
    def stamps(self) -> tuple[str, str, str]:
        data = data_stamp({file.origin: file.stamp for file in self.all_files})
        return self.machine, self.packages_stamp, data

    def is_judged_by(self, evidence: Evidence) -> bool:
        """Whether that scan read these very packages, and every file that there is now."""
        return self.stamps == (evidence.machine, evidence.packages_stamp, evidence.data_stamp)

    def fingerprint(self) -> str:
        """Costs a look at each file in a folder of advisories, and so is left to a full check."""
        folders = [file.path for file in self.all_files if file.path and file.path.is_dir()]
        return joint_stamp(path for each in folders for path in sorted(each.glob("*")))


def data_stamp(stamps: Mapping[str, str]) -> str:
    return digest(sorted(stamps.items()))


@dataclass(frozen=True)
class CachedFile:
    """`current` is when it was last known to be up to date. A scan adds its `contents`.

    `address` is a digest of the one that was asked first, if that may change.
    """

    digest: str
    current: datetime
    etag: str | None = None
    last_modified: str | None = None
    contents: DataFileSummary | None = None
    address: str = ""


@dataclass
class CacheEntry:
    """All that is known of one address. `seen` is the stamp of a local file when it was read."""

    kept: CachedFile | None = None
    arrival: CachedFile | None = None
    refused: CachedFile | None = (
        None  # kept until a later download is accepted, since it may have a hit
    )
    refusal: Problem | None = None
    refused_since: datetime | None = None
    seen: str = ""
    answered: datetime | None = None


def path_of(folder: Path, copy: CachedFile) -> Path:
    return folder / f"copy-{copy.digest}"


class CacheContents(NamedTuple):
    """`entries` are by origin."""

    folder: Path
    entries: Mapping[str, CacheEntry]
