"""The browsers whose makers publish no data that can be matched.

Nearly every release of them fixes flaws, so an update that waits is a finding, with no CVE.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tray.i18n.problem import Problem
from tray.model.findings import CoverageGaps, Finding
from tray.systems.browsers.matcher import BrowserMatcher
from tray.systems.interface import (
    DataFileStats,
    Download,
    Entry,
    Exposure,
    Inventories,
    PackageManager,
    ScanSummary,
)

VENDORS = "browser vendors"
_PACKAGES = {
    "Google Chrome": "google-chrome-stable google-chrome-beta google-chrome-unstable"
    " com.google.Chrome",
    "Chromium": "chromium org.chromium.Chromium io.github.ungoogled_software.ungoogled_chromium",
    "Microsoft Edge": "microsoft-edge-stable microsoft-edge-beta microsoft-edge-dev"
    " com.microsoft.Edge",
    "Brave": "brave-browser brave-browser-beta brave com.brave.Browser",
    "Vivaldi": "vivaldi-stable vivaldi-snapshot vivaldi com.vivaldi.Vivaldi",
    "Opera": "opera-stable opera-beta opera-developer opera com.opera.Opera",
}
_PRODUCTS = {name: product for product, names in _PACKAGES.items() for name in names.split()}


@dataclass(frozen=True)
class BrowserVendors:
    managers: Sequence[PackageManager[Any]]
    id = VENDORS
    kind = None

    def release(self) -> None:
        return None

    def data(self) -> list[Download]:
        return []

    def matcher(self, inventories: Inventories) -> "_WaitingUpdates":
        return _WaitingUpdates(_PRODUCTS, self.managers, inventories)


class _WaitingUpdates(BrowserMatcher[None]):
    def entries(self, path: Path, stats: DataFileStats) -> Iterator[Entry[None]]:
        return iter(())

    def unadvised(self, known: Iterable[Finding]) -> list[Exposure] | None:
        waiting = [
            each.exposure(each.update.version) for each in self.browsers if each.update.is_waiting
        ]
        return waiting if self.browsers else None

    def recheck(self, finding: Finding) -> list[Exposure]:
        """Only a new version has fixed it. Otherwise the update has just left the lists."""
        same = (each for each in self.same_as(finding) if each.package.version == finding.installed)
        return [each.exposure(finding.fixed) for each in same]

    def gaps(self, scan: ScanSummary) -> CoverageGaps:
        unknown = (
            each.unjudged(
                Problem("update-unknown", package=each.title, why=why), each.update.doubt_since
            )
            for each in self.browsers
            if (why := each.update.doubt)
        )
        names = ", ".join(each.title for each in self.browsers)
        notes = (Problem("covers-browsers", names=names),) if names else ()
        return CoverageGaps(unjudged=(*self.without_repository(), *unknown), notes=notes)


def find_browser_vendors(managers: Sequence[PackageManager[Any]]) -> BrowserVendors:
    return BrowserVendors(managers)
