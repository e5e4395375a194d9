"""The makers of devices as a publisher: a waiting release that names an issue is a finding."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tray.base.text import one_line
from tray.model.findings import NO_ADVISORY, Advisory, Finding, Obstacle
from tray.systems.fwupd import FWUPD
from tray.systems.fwupd.answer import Device
from tray.systems.fwupd.manager import Fwupd, InstalledFirmware, compare_versions
from tray.systems.interface import (
    InstalledPackage,
    Matcher,
    Publisher,
    ReadInstalled,
    VulnerablePackage,
)


@dataclass(frozen=True)
class FirmwareMakers(Publisher):
    """The publisher whose findings are the security issues named by waiting firmware releases."""

    managers: tuple[Fwupd]
    id = "firmware makers"

    def matcher(self, read: ReadInstalled) -> "_WaitingReleases":
        return _WaitingReleases(read(self.managers[0]))

    @classmethod
    def stand_in(cls, source: str, cves: Sequence[str], *, has_fix: bool) -> Advisory:
        text = ", ".join(cves) or "Its maker names a security issue that this update fixes."
        title = one_line(f"{source}: a firmware update fixes security issues")
        return NO_ADVISORY._replace(title=title, summary=one_line(text), text=text)


class _WaitingReleases(Matcher[None]):
    def __init__(self, installed: InstalledFirmware) -> None:
        self._installed = installed

    def speaks_for(self, package: InstalledPackage) -> bool:
        device = self._installed.devices.get(package.name) if package.manager == FWUPD else None
        return bool(device and self._installed.is_covered(device))

    def unadvised(self, known: Iterable[Finding]) -> list[VulnerablePackage]:
        devices = self._installed.devices.items()
        return [self._exposure(name, device) for name, device in devices if device.issues]

    def recheck(self, finding: Finding) -> list[VulnerablePackage] | None:
        """Judges a finding's device again. Only a newer installed version counts as fixed.

        Returns None, for not known, if the device is gone, or if its version has changed without
        going up and the issue is no longer named, as when the maker takes a release back.
        """
        if not (device := self._installed.devices.get(finding.package)):
            return None
        is_behind = device.version == finding.installed or finding.cve in device.issues
        if is_behind:
            return [self._exposure(finding.package, device)]
        return [] if compare_versions(device.version, finding.installed) > 0 else None

    def _exposure(self, name: str, device: Device) -> VulnerablePackage:
        found = VulnerablePackage(
            FWUPD, name, device.version, device.newest, name, name, flaws=device.issues
        )
        if device.is_pending:
            return found
        remedy = self._installed.remedy(device)
        return found._replace(target=None, obstacle=Obstacle.FIRMWARE, remedy=remedy)
