"""Checks the browsers whose makers publish no data that can be matched.

Nearly every release of such a browser fixes flaws, so a waiting update is a finding, with no CVE.
"""

from collections.abc import Iterable, Iterator

from tray.i18n.problem import Problem
from tray.model.findings import Finding
from tray.systems.browsers.matcher import OLDEST_BUILD, BrowserMatcher
from tray.systems.interface import (
    Caveat,
    CoverageNote,
    ScanSummary,
    VulnerablePackage,
)


class WaitingUpdates(BrowserMatcher[None]):
    """The matcher that reports a browser as vulnerable whenever an update waits for it."""

    def unadvised(self, known: Iterable[Finding]) -> list[VulnerablePackage] | None:
        waiting = [b.exposure(b.update.version) for b in self.browsers if b.update.is_waiting]
        return waiting if self.browsers else None

    def recheck(self, finding: Finding) -> list[VulnerablePackage] | None:
        """Returns the builds of the finding's browser that are still behind, or None if unknown.

        Only a new installed version counts as fixed. Otherwise the update has merely vanished from
        the package lists.
        """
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
            yield CoverageNote(Problem("covers-browsers", names=names))
