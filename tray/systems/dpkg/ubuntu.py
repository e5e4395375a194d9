"""Canonical as a publisher, for Ubuntu and the distributions that use its packages."""

from collections.abc import Iterable
from dataclasses import dataclass

from tray.model.findings import DISTRIBUTION
from tray.model.notices import SourceKind
from tray.systems.dpkg.manager import Apt, apt_of
from tray.systems.dpkg.releases import UBUNTU, pro_services_off
from tray.systems.dpkg.ubuntu_matcher import UbuntuMatcher
from tray.systems.interface import Download, Inventories, Release


@dataclass(frozen=True)
class Ubuntu:
    managers: tuple[Apt]

    id = DISTRIBUTION
    kind = SourceKind.ADVISORIES

    def release(self) -> Release:
        off = pro_services_off(self.managers[0].installation.root)
        return self.managers[0].base.release(extended=off is not None and "esm-infra" not in off)

    def data(self) -> list[Download]:
        name = f"com.ubuntu.{self.managers[0].base.codename}.usn.oval.xml.bz2"
        return [Download(f"https://security-metadata.canonical.com/oval/{name}")]

    def matcher(self, inventories: Inventories) -> UbuntuMatcher:
        return UbuntuMatcher(self.managers[0].base, inventories(self.managers[0]))


def find_ubuntu(managers: Iterable[object]) -> Ubuntu | None:
    apt = apt_of(managers, UBUNTU)
    return Ubuntu((apt,)) if apt else None
