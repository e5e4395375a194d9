"""Keeps the notices that a feed addresses to certain packages in step with those.

A Bentoo item may name the versions that it concerns. One about security is then also an advisory,
and what it hits are findings like any other.
"""

from collections.abc import Iterator, Sequence, Set
from functools import cached_property

from tray.base.errors import StoreError, UnreadableError
from tray.base.files import digest
from tray.base.logs import log_fault
from tray.feeds.results import expiry_problem
from tray.i18n.problem import Problem
from tray.machine.installed import ReadOnce
from tray.machine.matching import Comparison, difference_of
from tray.machine.notices import relevance_of
from tray.machine.recording import record
from tray.machine.summaries import refresh_summaries
from tray.model.checks import Failure, FailureKind
from tray.model.findings import Snapshot
from tray.model.notices import DuplicateRole, NoticeType, PackageRule, Relevance
from tray.model.schedule import after_scan
from tray.profile.aligning import PACKAGES_JUDGED, treat_again
from tray.profile.profile import Profile
from tray.store.duplicates import join_duplicates
from tray.store.intake import Conditional
from tray.store.revisions import with_relevance
from tray.systems.detection import Managers
from tray.systems.installation import Installation
from tray.systems.interface import Entry
from tray.systems.portage.gentoo import Overlay, Portage
from tray.systems.portage.installed import InstalledEbuilds
from tray.systems.portage.layout import has_portage, packages_stamp

_ORIGIN = "feed"


class PackageJudge:
    """Turns an unreadable package database into "can't tell", and remembers why."""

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
    def _managers(self) -> Managers:
        return Managers(self._installed.root, self._portage)

    def __call__(self, rules: Sequence[PackageRule], cves: Sequence[str]) -> Relevance | None:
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
        self, name: str, notices: Sequence[Conditional], earlier: Snapshot
    ) -> None:
        gentoo = Overlay((self._portage,))
        comparison = Comparison(
            name,
            gentoo,
            ReadOnce(self._profile.settings.system_root, self._profile.clock()),
            earlier,
        )
        security = (notice for notice in notices if notice.type is NoticeType.SECURITY)
        result = comparison.read(Entry(n.advisory.id, n.rules, n.describe) for n in security)
        comparison.conclude({_ORIGIN: result}, None)  # an item that has left the feed is withdrawn
        comparison.describe_packages(earlier, self._profile.clock())
        difference = difference_of(name, earlier, [comparison], [gentoo.id])
        refresh_summaries(self._profile, record(self._profile, difference, [_ORIGIN]).sources)


def overlay_doubts(profile: Profile) -> Iterator[Problem]:
    """A Bentoo feed holds the advisories for the overlay's packages."""
    if not has_portage(profile.settings.system_root):
        return
    if not is_judged(profile):
        yield Problem("scan-pending")
    for feed, state in profile.states():
        if feed.enabled and state.content.duplicate_role is DuplicateRole.LEADS:
            expired = expiry_problem(state.content.expires, profile.clock())
            yield from (p.about(feed.name) for p in (expired, state.local.scan_problem) if p)


def is_judged(profile: Profile) -> bool:
    """Whether every such notice has been judged since the packages last changed."""
    return (profile.store.values.get(PACKAGES_JUDGED) or "") == _stamp(profile)


def judge_if_exploits_changed(profile: Profile, was_exploited: Set[str]) -> None:
    if was_exploited != profile.store.findings.exploited():
        for name in profile.store.intake.feeds_with_conditions():
            PackageJudge(profile).judge_feed(name)


def judge_if_packages_changed(profile: Profile) -> None:
    """Makes no request, and covers disabled feeds too."""
    store, stamp = profile.store, _stamp(profile)
    if is_judged(profile):
        return
    with store.transaction():
        for name in store.intake.feeds_with_conditions():
            judge = PackageJudge(profile)
            try:
                judge.judge_feed(name)
            except StoreError:
                raise
            except Exception as error:  # noqa: BLE001 - this feed's failure, and no other's
                judge.problem = log_fault(name, error)
            if state := store.feeds.get(name):
                store.feeds.save(after_scan(state, judge.failure, profile.clock()))
        join_duplicates(store)
        store.values.set(PACKAGES_JUDGED, stamp)


def _stamp(profile: Profile) -> str:
    root, feeds = profile.settings.system_root, profile.store.intake.feeds_with_conditions()
    return digest(root, packages_stamp(root), feeds) if feeds else ""
