"""Debian's security tracker as a publisher, for its stable releases and their descendants."""

from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import quote

from tray.i18n.problem import Problem
from tray.model.findings import DISTRIBUTION
from tray.model.notices import SourceKind
from tray.systems.dpkg import support
from tray.systems.dpkg.debian_matcher import DebianMatcher
from tray.systems.dpkg.manager import Apt, apt_of
from tray.systems.dpkg.releases import DEBIAN
from tray.systems.interface import Download, Inventories, Release

_PER_RELEASE = "https://security-tracker.debian.org/tracker/debsecan/release/1"
_LISTS = "https://salsa.debian.org/security-tracker-team/security-tracker/-/raw/master/data"


@dataclass(frozen=True)
class Debian:
    managers: tuple[Apt]

    id = DISTRIBUTION
    kind = SourceKind.ADVISORIES

    def release(self) -> Release:
        return self.managers[0].base.release(extended=True)

    def data(self) -> list[Download]:
        base = self.managers[0].base
        lists = f"{_LISTS}/DSA/list", f"{_LISTS}/DLA/list"
        downloads = [*map(Download, (*lists, f"{_PER_RELEASE}/{quote(base.codename, safe='')}"))]
        if support.installed_files(base.installation.root, base.number):
            return downloads
        absence = Problem("support-list-missing")
        return [*downloads, Download(support.URL + quote(base.number, safe=""), absence=absence)]

    def matcher(self, inventories: Inventories) -> DebianMatcher:
        return DebianMatcher(self.managers[0].base, inventories(self.managers[0]))


def find_debian(managers: Iterable[object]) -> Debian | None:
    apt = apt_of(managers, DEBIAN)
    return Debian((apt,)) if apt else None
