"""Defines the publishers for browsers: Mozilla, and the makers that publish no usable data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tray.model.findings import NO_ADVISORY, Advisory
from tray.systems.browsers.names import is_mozillas
from tray.systems.interface import (
    Download,
    Matcher,
    PackageManager,
    Publisher,
    ReadInstalled,
)

ARCHIVE_URL = "https://github.com/mozilla/foundation-security-advisories/archive/HEAD.tar.gz"


@dataclass(frozen=True)
class Mozilla(Publisher):
    managers: Sequence[PackageManager[Any]]
    id = "mozilla"
    mirror_key = "mozilla_url"
    is_on_demand = True

    def data(self) -> list[Download]:
        return [Download(ARCHIVE_URL, on_demand=True)]

    def matcher(self, read: ReadInstalled) -> Matcher[Any]:
        from tray.systems.browsers.mozilla import MozillaMatcher

        return MozillaMatcher(self.managers, read)


@dataclass(frozen=True)
class BrowserVendors(Publisher):
    """Stands for the makers of all browsers but Mozilla's, which have no advisories to match."""

    managers: Sequence[PackageManager[Any]]
    id = "browser vendors"

    def matcher(self, read: ReadInstalled) -> Matcher[Any]:
        from tray.systems.browsers.vendors import WaitingUpdates

        return WaitingUpdates(lambda name: not is_mozillas(name), self.managers, read)

    @classmethod
    def stand_in(cls, source: str, cves: Sequence[str], *, has_fix: bool) -> Advisory:
        text = "Nearly every release of a browser fixes flaws, so this one probably does too."
        title = f"{source}: an update is waiting"
        return NO_ADVISORY._replace(title=title, summary=text, text=text)
