"""Defines the Debian and Ubuntu publishers: which release each covers, and where its data is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from tray.i18n.problem import Problem
from tray.model.findings import Advisory
from tray.model.notices import SourceKind
from tray.systems.dpkg import support
from tray.systems.dpkg.manager import Apt
from tray.systems.dpkg.releases import DEBIAN, UBUNTU, UNSTABLE, pro_services_off
from tray.systems.interface import (
    Download,
    Matcher,
    Publisher,
    ReadInstalled,
    Release,
)

_TRACKER = "https://security-tracker.debian.org/tracker"
_PER_RELEASE = f"{_TRACKER}/debsecan/release/1"
_LISTS = "https://salsa.debian.org/security-tracker-team/security-tracker/-/raw/master/data"


@dataclass(frozen=True)
class Debian(Publisher):
    managers: tuple[Apt]

    id = DEBIAN
    mirror_key = "urls"
    kind = SourceKind.ADVISORIES

    def release(self) -> Release:
        return self.managers[0].base.release(extended=True)

    def data(self) -> list[Download]:
        base = self.managers[0].base
        if base.rolling:  # testing and unstable get no advisories
            suite = "sid" if base.rolling == UNSTABLE else base.codename
            return [Download(f"{_PER_RELEASE}/{suite}")]
        lists = f"{_LISTS}/DSA/list", f"{_LISTS}/DLA/list"
        downloads = [*map(Download, (*lists, f"{_PER_RELEASE}/{quote(base.codename, safe='')}"))]
        if support.installed_files(base.installation.root, base.number):
            return downloads
        absence = Problem("support-list-missing")
        return [*downloads, Download(support.URL + quote(base.number, safe=""), absence=absence)]

    def matcher(self, read: ReadInstalled) -> Matcher[Any]:
        from tray.systems.dpkg.debian import DebianMatcher

        return DebianMatcher(self.managers[0].base, read(self.managers[0]))

    @classmethod
    def stand_in(cls, source: str, cves: Sequence[str], *, has_fix: bool) -> Advisory:
        url = f"{_TRACKER}/source-package/{quote(source, safe='')}" if cves else None
        return super().stand_in(source, cves, has_fix=has_fix)._replace(url=url)


@dataclass(frozen=True)
class Ubuntu(Publisher):
    managers: tuple[Apt]

    id = UBUNTU
    mirror_key = "urls"
    kind = SourceKind.ADVISORIES

    def release(self) -> Release:
        off = pro_services_off(self.managers[0].installation.root)
        return self.managers[0].base.release(extended=off is not None and "esm-infra" not in off)

    def data(self) -> list[Download]:
        name = f"com.ubuntu.{self.managers[0].base.codename}.usn.oval.xml.bz2"
        return [Download(f"https://security-metadata.canonical.com/oval/{name}")]

    def matcher(self, read: ReadInstalled) -> Matcher[Any]:
        from tray.systems.dpkg.ubuntu import UbuntuMatcher

        return UbuntuMatcher(self.managers[0].base, read(self.managers[0]))


def publisher_of(managers: Iterable[object]) -> Publisher:
    apt = next(each for each in managers if isinstance(each, Apt))
    return Debian((apt,)) if apt.base.distribution == DEBIAN else Ubuntu((apt,))
