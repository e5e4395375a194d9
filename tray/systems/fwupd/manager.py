"""fwupd as a package manager, whose packages are the devices."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from glob import glob
from pathlib import Path
from typing import Any, Self

from tray.base.codec import UNDECODABLE, decode, encode
from tray.base.errors import UnreadableError
from tray.base.files import digest, joint_stamp
from tray.i18n.problem import Problem
from tray.model.findings import AutomaticInstall, Finding
from tray.model.inventory import Doubt
from tray.model.plans import CHECK_AGAIN, Cure, Step, StepPhase
from tray.model.schedule import DAY
from tray.systems.becoming_root import cure
from tray.systems.fields import compare_numbers
from tray.systems.fwupd import FWUPD
from tray.systems.fwupd.answer import Device, FwupdReply
from tray.systems.installation import optional_text
from tray.systems.interface import (
    LISTS_LAST,
    BuildOrigin,
    Caveat,
    CoverageNote,
    DataFileStats,
    InstalledPackage,
    InstalledPackages,
    PackageManager,
    ServiceQuery,
)

# fwupd writes these when it installs an update, and when it has fetched new metadata.
_WRITTEN = ("var/lib/fwupd/pending.db", "var/lib/fwupd/metadata/*/*")
_REMEMBERED_FOR = timedelta(days=30)  # a device with a flaw that is unplugged, such as a dock
_DEVICE_ID = re.compile(r"[0-9a-f]{40}")


class InstalledFirmware(InstalledPackages):
    """The devices that fwupd has reported, as packages. `devices` has them by package name."""

    def __init__(self, root: Path, answer: FwupdReply) -> None:
        self._root, self.answer = root, answer
        alike = Counter(each.name for each in answer.devices)
        self.devices = {
            each.name if alike[each.name] == 1 else f"{each.name} {each.id[:6]}": each
            for each in answer.devices
        }
        self._packages = [
            InstalledPackage(
                FWUPD,
                name,
                each.version,
                name,
                each.summary,
                BuildOrigin.OTHER,
                origin=f"{each.vendor} (firmware)" if each.vendor else "firmware",
                title=f"{name} (firmware)",
                update_waits=bool(each.newest) if each.newest or self.is_covered(each) else None,
            )
            for name, each in self.devices.items()
        ]

    @property
    def packages(self) -> list[InstalledPackage]:
        return self._packages

    def is_covered(self, device: Device) -> bool:
        return self.answer.is_current and device.is_listed

    def remedy(self, device: Device) -> Cure | None:
        """Returns the command that updates the device, with cautions, or None for an invalid id.

        fwupdmgr asks for the password itself, if the device needs one.
        """
        if not _DEVICE_ID.fullmatch(device.id):
            return None
        cautions = {
            Problem("firmware-unplugged"): device.seen != self.answer.asked,
            Problem("firmware-blocked", why=device.error): device.error,
            Problem("firmware-power"): device.needs_power,
            Problem("firmware-restart"): device.needs_restart,
            Problem("firmware-recovery-key"): device.affects_encryption,
        }
        step = Step(FWUPD, StepPhase.ALONE, ("fwupdmgr", "update", device.id), needs_root=False)
        return cure(self._root, step)._replace(cautions=tuple(c for c in cautions if cautions[c]))

    def automatic(self, finding: Finding) -> AutomaticInstall | None:
        device = self.devices.get(finding.package)
        return AutomaticInstall.AT_RESTART if device and device.is_pending else None

    def caveats(self) -> Iterator[Caveat]:
        """Yields a note on whether firmware is covered, and a doubt for when the answer ages.

        Firmware that can't be checked counts as not covered, and does not change the verdict on the
        packages.
        """
        answer = self.answer
        if not answer.is_answered:
            yield CoverageNote(Problem("firmware-no-answer"))
        elif answer.is_current:
            yield CoverageNote(Problem("covers-firmware"))
            # Only a machine on which no check has run for weeks gets here.
            old = Problem("firmware-answer-old", day=answer.asked.date().isoformat())
            yield Doubt(old, since=answer.asked + LISTS_LAST, cure=CHECK_AGAIN)
        elif answer.metadata_from:
            yield CoverageNote(
                Problem("firmware-data-old", day=answer.metadata_from.date().isoformat())
            )
        else:
            yield CoverageNote(Problem("firmware-data-none"))


@dataclass(frozen=True)
class Fwupd(PackageManager[InstalledFirmware]):
    """fwupd as a package manager. `answer` is its saved reply, set by `with_lists`."""

    root: Path
    answer: FwupdReply | None = None
    id = FWUPD

    def stamp(self) -> str:
        """Returns a constant, since a scan reads only the saved answer, which has its own stamp."""
        return ""

    def package_lists(self) -> Sequence[ServiceQuery]:
        written = sorted(name for each in _WRITTEN for name in glob(each, root_dir=self.root))
        boot = optional_text(self.root, "proc/sys/kernel/random/boot_id")
        stamp = digest(boot, joint_stamp(self.root / name for name in written))
        return [ServiceQuery(FWUPD, stamp, self._ask)]

    def read_list(self, name: str, path: Path, stats: DataFileStats) -> FwupdReply:
        stats.entries, stats.kinds = 1, {FWUPD}
        try:
            return decode(path.read_bytes(), FwupdReply)
        except UNDECODABLE as error:
            raise UnreadableError(Problem("advisories-damaged")) from error

    def with_lists(self, lists: Mapping[str, Any]) -> Self:
        return replace(self, answer=lists.get(FWUPD))

    def read(self, now: datetime) -> InstalledFirmware:
        if not self.answer:
            raise UnreadableError(Problem("firmware-not-asked"))
        return InstalledFirmware(self.root, self.answer)

    def compare(self, one: str, other: str) -> int:
        return compare_versions(one, other)

    def upgrade_steps(self, targets: Sequence[str], *, only: bool) -> list[Step]:
        return []

    def _ask(self, kept: bytes, now: datetime) -> bytes:
        """Returns the encoded answer to keep: a new one from fwupd, or the `kept` one.

        A call starts the daemon. So an answer less than a day old is reused, unless it is not
        current or names an issue that may have been fixed since.
        """
        last = FwupdReply(now)
        with suppress(*UNDECODABLE):
            last = decode(kept, FwupdReply)
        is_settled = last.is_current and not any(each.issues for each in last.devices)
        if is_settled and timedelta() <= now - last.asked < DAY:
            return kept
        from tray.systems.fwupd.daemon import ask  # loads jeepney, which a scan does not need

        return encode(_following(last, ask(self.root, now) or FwupdReply(now))).encode()


def compare_versions(one: str, other: str) -> int:
    with suppress(ValueError):
        return int(one, 0) - int(other, 0)  # some makers count in hexadecimal
    return compare_numbers(one, other)


def _following(last: FwupdReply, new: FwupdReply) -> FwupdReply:
    """Returns the new reply, with the known flaws that fwupd is silent about carried over.

    Silence is no fix: fwupd may not have answered, or the device may be unplugged.
    """
    if not new.is_answered:
        return replace(new, devices=tuple(replace(each, seen=new.asked) for each in last.devices))
    devices, known = {each.id: each for each in new.devices}, {each.id for each in last.devices}
    for old in (each for each in last.devices if each.issues):
        # A device gets another id at another port.
        alike = (
            d
            for d in new.devices
            if d.id not in known and (d.vendor, d.name) == (old.vendor, old.name)
        )
        if not (same := devices.get(old.id) or next(alike, None)):
            if new.asked - old.seen < _REMEMBERED_FOR:
                devices[old.id] = old
        elif same.version == old.version and not same.issues:
            is_taken_back = (
                new.is_current and same.is_listed and not (same.is_pending or same.error)
            )
            if not is_taken_back:
                devices[same.id] = replace(same, newest=old.newest, issues=old.issues)
    return replace(new, devices=tuple(devices.values()))
