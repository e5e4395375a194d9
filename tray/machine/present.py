"""The machine and its data as they are now, from a few timestamps. Cheap enough for every look."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tray.base.files import digest
from tray.model.findings import Evidence
from tray.systems.interface import DataFile, PackageSystem, Release


@dataclass(frozen=True)
class CurrentStamps:
    """`machine` and `packages_stamp` are as in the Evidence."""

    system: PackageSystem[Any]
    release: Release
    machine: str
    packages_stamp: str
    is_busy: bool
    files: tuple[DataFile, ...]
    has_lost_data: bool

    @property
    def stamps(self) -> tuple[str, str, str]:
        return (
            self.machine,
            self.packages_stamp,
            data_stamp({f.origin: f.stamp for f in self.files}),
        )

    def is_judged_by(self, evidence: Evidence) -> bool:
        """Whether that scan read these very packages, and every file that there is now."""
        return self.stamps == (evidence.machine, evidence.packages_stamp, evidence.data_stamp)


def data_stamp(stamps: Mapping[str, str]) -> str:
    return digest(sorted(stamps.items()))
