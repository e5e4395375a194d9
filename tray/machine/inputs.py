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
from tray.model.findings import ScanEvidence
from tray.systems.interface import DataFile, Release


class LockHolder(NamedTuple):
    """A process that keeps anyone else from installing packages. `pid` is -1 if it is not known."""

    manager: str
    pid: int
    name: str


@dataclass(frozen=True)
class ScanInputStamps:
    """A summary of the machine and its data files as they are now, cheap to work out often.

    `machine` and `packages_stamp` are as in ScanEvidence. `files` are keyed by publisher, and the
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

    def is_judged_by(self, evidence: ScanEvidence) -> bool:
        """Whether the scan behind `evidence` read exactly the current packages and data files."""
        return self.stamps == (evidence.machine, evidence.packages_stamp, evidence.data_stamp)

    def fingerprint(self) -> str:
        """Returns a joint stamp of the files inside the folders of advisories.

        It has to look at every file, and so is left to a full check.
        """
        folders = [file.path for file in self.all_files if file.path and file.path.is_dir()]
        return joint_stamp(path for each in folders for path in sorted(each.glob("*")))


def data_stamp(stamps: Mapping[str, str]) -> str:
    return digest(sorted(stamps.items()))


@dataclass(frozen=True)
class CachedFile:
    """One copy of a data file in the cache, named by the `digest` of its content.

    `current` is when it was last known to be up to date. A scan adds its `contents`. `address` is a
    digest of the URL that was asked first, if that URL may change.
    """

    digest: str
    current: datetime
    etag: str | None = None
    last_modified: str | None = None
    contents: DataFileSummary | None = None
    address: str = ""


@dataclass
class CacheEntry:
    """What the cache holds for one address: the kept copy, a new arrival and a rejected one.

    `seen` is the stamp of a local file when it was read.
    """

    kept: CachedFile | None = None
    arrival: CachedFile | None = None
    refused: CachedFile | None = (
        None  # kept until a later download is accepted, since it may name an installed package
    )
    refusal: Problem | None = None
    refused_since: datetime | None = None
    seen: str = ""
    answered: datetime | None = None


def path_of(folder: Path, copy: CachedFile) -> Path:
    return folder / f"copy-{copy.digest}"


class CacheContents(NamedTuple):
    """The cache's folder and its entries, keyed by origin, as a scan is given them."""

    folder: Path
    entries: Mapping[str, CacheEntry]
