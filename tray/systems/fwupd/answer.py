"""What fwupd has said about the devices, in the form that is kept until it is asked again."""

from dataclasses import dataclass
from datetime import datetime, timedelta

METADATA_LASTS = timedelta(days=30)  # as for fwupdmgr itself


@dataclass(frozen=True)
class Device:
    """A device with firmware, as fwupd reports it.

    `issues` are the flaws that its waiting releases fix, and `newest` is the latest such release.
    `is_listed` says that it is in fwupd's metadata, and `is_pending` that it takes its update at
    the next boot. `error` is why it can't be updated just now. `seen` is when it was last
    connected.
    """

    id: str
    name: str
    version: str
    seen: datetime
    vendor: str = ""
    summary: str = ""
    is_listed: bool = False
    is_pending: bool = False
    needs_power: bool = False
    needs_restart: bool = False
    affects_encryption: bool = False
    error: str = ""
    newest: str | None = None
    issues: tuple[str, ...] = ()


@dataclass(frozen=True)
class FwupdReply:
    """The outcome of asking fwupd about its devices.

    `metadata_from` dates the oldest metadata, and is None if some was never fetched. If
    `is_answered` is false, the devices are those of the last answer.
    """

    asked: datetime
    is_answered: bool = False
    metadata_from: datetime | None = None
    devices: tuple[Device, ...] = ()

    @property
    def is_current(self) -> bool:
        dated = self.metadata_from
        return self.is_answered and dated is not None and abs(self.asked - dated) <= METADATA_LASTS
