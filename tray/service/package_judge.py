"""Compares the versions that a Bentoo item names with the installed packages."""

from collections.abc import Sequence
from functools import cached_property

from tray.base.errors import UnreadableError
from tray.i18n.problem import Problem
from tray.machine.installed import InstalledPackagesCache
from tray.machine.matching import PublisherComparison, difference_of
from tray.machine.notices import relevance_of
from tray.machine.recording import record
from tray.machine.summaries import refresh_summaries
from tray.model.checks import Failure, FailureKind
from tray.model.findings import FindingsSnapshot
from tray.model.notices import AffectedVersions, NoticeType, Relevance
from tray.profile.aligning import treat_again
from tray.profile.profile import Profile
from tray.store.intake import PackageDependentNotice
from tray.store.revisions import with_relevance
from tray.systems.detection import PackageManagers
from tray.systems.installation import Installation
from tray.systems.interface import AdvisoryEntry
from tray.systems.portage.gentoo import Overlay, Portage
from tray.systems.portage.installed import InstalledEbuilds

_ORIGIN = "feed"


class PackageJudge:
    """Decides whether notices that name packages apply to this machine.

    If the package database can't be read, the answer is None, and `problem` says why.
    """

    def __init__(self, profile: Profile) -> None:
        self.problem: Problem | None = None
        self._profile = profile
        self._installed = InstalledEbuilds(profile.settings.system_root)

    @property
    def failure(self) -> Failure | None:
        return Failure(FailureKind.FATAL, self.problem) if self.problem else None

    @cached_property
    def _portage(self) -> Portage:
        return Portage(Installation.at(self._installed.root))

    @cached_property
    def _managers(self) -> PackageManagers:
        return PackageManagers(self._installed.root, self._portage)

    def __call__(self, rules: Sequence[AffectedVersions], cves: Sequence[str]) -> Relevance | None:
        try:
            hits = [hit for rule in rules for hit in self._installed.exposures(rule)]
            facts = self._profile.store.findings.facts(cves) if hits else ()
            return relevance_of(
                hits, self._managers, {fact.cve for fact in facts if fact.exploited_since}
            )
        except UnreadableError as error:
            self.problem = error.problem
            return None

    def judge_feed(self, name: str) -> None:
        store = self._profile.store
        notices, earlier = store.intake.conditional(name), store.findings.snapshot(name)
        states = [
            (n, with_relevance(n.state, self(n.rules, n.advisory.cves), n.type)) for n in notices
        ]
        changed = [(notice.ref, state) for notice, state in states if state != notice.state]
        store.intake.set_states(changed, self._profile.clock())
        if changed and (feed := self._profile.feeds.get(name)):  # being exploited sets the severity
            treat_again(store, feed, self._profile.settings, quietly=False)
        if (notices or earlier.findings) and not self.problem:
            self._record_findings(name, notices, earlier)

    def _record_findings(
        self, name: str, notices: Sequence[PackageDependentNotice], earlier: FindingsSnapshot
    ) -> None:
        gentoo = Overlay((self._portage,))
        comparison = PublisherComparison(
            name,
            gentoo,
            InstalledPackagesCache(self._profile.settings.system_root, self._profile.clock()),
            earlier,
        )
        security = (notice for notice in notices if notice.type is NoticeType.SECURITY)
        result = comparison.read(
            AdvisoryEntry(n.advisory.id, n.rules, n.describe) for n in security
        )
        comparison.conclude({_ORIGIN: result}, None)  # an item that has left the feed is withdrawn
        comparison.describe_packages(earlier, self._profile.clock())
        difference = difference_of(name, earlier, [comparison], [gentoo.id])
        refresh_summaries(self._profile, record(self._profile, difference, [_ORIGIN]).sources)
