"""The browsers whose makers publish no data that can be matched.

Nearly every release of them fixes flaws, so an update that waits is a finding, with no CVE.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tray.i18n.problem import Problem
from tray.model.findings import NO_ADVISORY, Advisory, Finding
from tray.systems.browsers.matcher import OLDEST_BUILD, BrowserMatcher, is_mozillas
from tray.systems.interface import (
    Caveat,
    Exposure,
    Note,
    PackageManager,
    Publisher,
    ReadInstalled,
    ScanSummary,
)


@dataclass(frozen=True)
class BrowserVendors(Publisher):
    managers: Sequence[PackageManager[Any]]
    id = "browser vendors"

    def matcher(self, read: ReadInstalled) -> "_WaitingUpdates":
        return _WaitingUpdates(lambda name: not is_mozillas(name), self.managers, read)

    @classmethod
    def stand_in(cls, source: str, cves: Sequence[str], *, has_fix: bool) -> Advisory:
        text = "Nearly every release of a browser fixes flaws, so this one probably does too."
        title = f"{source}: an update is waiting"
        return NO_ADVISORY._replace(title=title, summary=text, text=text)


class _WaitingUpdates(BrowserMatcher[None]):
    def unadvised(self, known: Iterable[Finding]) -> list[Exposure] | None:
        waiting = [b.exposure(b.update.version) for b in self.browsers if b.update.is_waiting]
        return waiting if self.browsers else None

    def recheck(self, finding: Finding) -> list[Exposure] | None:
        """Only a new version has fixed it. Otherwise the update has just left the lists."""
        same = self.same_as(finding)
        if not same or any(b.update.doubt and not b.update.doubt_since for b in same):
            return None
        behind = (b for b in same if b.update.is_waiting or b.package.version == finding.installed)
        return [each.exposure(finding.fixed) for each in behind]

    def caveats(self, scan: ScanSummary) -> Iterator[Caveat]:
        yield from self.without_repository()
        for package, update in self.browsers:
            if update.doubt:
                problem = Problem("update-unknown", package=package.title, why=update.doubt)
                yield package.unchecked(problem, update.doubt_since, update.cure)
            # A repository may go on being refreshed long after it has stopped building its browser.
            if update.built and not update.is_waiting:
                day = update.built.date().isoformat()
                problem = Problem("browser-build-old", package=package.title, day=day)
                yield package.unchecked(problem, update.built + OLDEST_BUILD)
        if self.browsers:
            names = ", ".join(each.title for each in self.browsers)
            yield Note(Problem("covers-browsers", names=names))


def find_browser_vendors(managers: Sequence[PackageManager[Any]]) -> BrowserVendors:
    return BrowserVendors(managers)
