"""Turns a publisher's advisories into findings, and says why each earlier finding has ended."""

from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from tray.model.findings import (
    NO_ADVISORY,
    Advisory,
    CveFact,
    Difference,
    Ending,
    Finding,
    PackageKey,
    Snapshot,
)
from tray.systems.interface import (
    Entry,
    Exposure,
    Matcher,
    Publisher,
)

PACKAGE_MANAGER = "package manager"  # the origin of the upgrades that only it knows of


@dataclass
class MatchResult:
    """What one data file says about this machine. `named` are all the advisories that it has."""

    hits: list[tuple[Advisory, list[Exposure]]] = field(default_factory=list)
    facts: dict[str, CveFact] = field(default_factory=dict)
    named: set[str] = field(default_factory=set)
    unreadable: set[str] = field(default_factory=set)
    flaws: set[tuple[str, str]] = field(default_factory=set)  # as in an Entry
    ratings: dict[tuple[str, str], str] = field(default_factory=dict)  # by advisory and CVE


class Comparison:
    """One publisher's part of a scan. `conclude` fills in what was `found` and has `ended`."""

    def __init__(
        self,
        feed: str,
        publisher: Publisher,
        matcher: Matcher[Any],
        earlier: Snapshot,
        unreadable_managers: Container[str] = (),
    ) -> None:
        self.installed: dict[PackageKey, str] = {}
        self.found = Snapshot()
        self.ended: dict[Finding, Ending] = {}
        self.has_second_witness = False
        self._feed, self._publisher, self._matcher = feed, publisher.id, matcher
        self._managers = {manager.id: manager for manager in publisher.managers}
        # The findings of a manager that can't be read stay as they are.
        own = (each for each in earlier.findings.values() if each.publisher == publisher.id)
        self._earlier = [each for each in own if each.manager not in unreadable_managers]
        self._known = {finding.advisory or finding.cve for finding in self._earlier}

    def read(self, entries: Iterable[Entry[Any]], result: MatchResult | None = None) -> MatchResult:
        """A `result` that is given keeps what was read before an error."""
        result = result or MatchResult()
        for entry in entries:
            exposures, is_readable = [], entry.fixes is not None
            for fix in entry.fixes or ():
                try:
                    exposures += self._matcher.exposures(fix)
                except ValueError:
                    is_readable = False
            (result.named if is_readable else result.unreadable).add(entry.id)
            result.flaws.update(entry.flaws)
            if exposures and (settled := self._settled(advisory := entry.describe(), exposures)):
                result.hits.append((advisory, settled))
                result.facts.update((fact.cve, fact) for fact in entry.facts())
                result.ratings.update(((entry.id, cve), rating) for cve, rating in entry.ratings)
        return result

    def conclude(self, results: Mapping[str, MatchResult], origins: Collection[str] | None) -> None:
        """`origins` are the files in use, read or not. None means that the release has changed."""
        self._add_hits(results)
        if (unadvised := self._matcher.unadvised(self.found.findings.values())) is not None:
            self._add(NO_ADVISORY, ("",), unadvised, PACKAGE_MANAGER)
            results, self.has_second_witness = {**results, PACKAGE_MANAGER: MatchResult()}, True
        named = set[str]().union(*(result.named for result in results.values()))
        for old in [each for each in self._earlier if each.key not in self.found.findings]:
            # With no file at all, as after `dnf clean all`, nothing has been given up on purpose.
            is_in_use = origins is not None and (
                not origins or old.origin in (*origins, PACKAGE_MANAGER)
            )
            if ending := self._ending(old, results.get(old.origin), named, is_in_use):
                self.ended[old] = ending

    def _ending(
        self, old: Finding, result: MatchResult | None, named: set[str], is_in_use: bool
    ) -> Ending | None:
        """None if it still stands, although the data no longer has it."""
        if not (exposures := self._recheck(old)):
            return Ending.FIXED
        is_unreadable = bool(result and {old.advisory, old.cve} & result.unreadable - {""})
        is_answered = (
            old.advisory in named and (result or not is_in_use) if old.advisory else result
        )
        if is_answered and not is_unreadable:
            return Ending.CORRECTED
        # A missing advisory does not prove that it was retracted, unless its file keeps them all.
        if is_in_use and (self._matcher.drops_advisories or not result or is_unreadable):
            stand_in = NO_ADVISORY._replace(id=old.advisory, rating=old.rating)
            self._add(stand_in, (old.cve,), exposures, old.origin)
            # It may go on with another installed version, and so under another key.
            return None if old.key in self.found.findings else Ending.CORRECTED
        return Ending.WITHDRAWN

    def _add_hits(self, results: Mapping[str, MatchResult]) -> None:
        """A flaw that has an advisory is not listed a second time without one."""
        found = self.found
        hits = [(origin, *hit) for origin, result in results.items() for hit in result.hits]
        for origin, advisory, exposures in (hit for hit in hits if hit[1].id):
            found.advisories.setdefault(advisory.id, advisory)
            self._add(advisory, advisory.cves or ("",), exposures, origin, results[origin].ratings)
        advised = {(f.package, f.installed, f.cve): f.fixed for f in found.findings.values()}
        spoken_for = set[tuple[str, str]]().union(*(each.flaws for each in results.values()))

        def is_news(hit: Exposure, cve: str) -> bool:
            """An advisory may have fixed a flaw in part, and a later version wholly."""
            if not hit.fixed:
                return (hit.source, cve) not in spoken_for
            known = advised.get((hit.package, hit.installed, cve))
            return not known or self._managers[hit.manager].compare(known, hit.fixed) < 0

        for origin, flaw, exposures in (hit for hit in hits if not hit[1].id):
            news = [each for each in exposures if is_news(each, flaw.cves[0])]
            self._add(flaw, flaw.cves, news, origin)
        cves = {finding.cve for finding in found.findings.values()}
        for result in results.values():
            found.facts.update(pair for pair in result.facts.items() if pair[0] in cves)

    def _settled(self, advisory: Advisory, exposures: list[Exposure]) -> list[Exposure]:
        """A half-installed package keeps the findings that it had, and gets no new ones."""
        if not self._matcher.unsettled or (advisory.id or advisory.cves[0]) in self._known:
            return exposures
        return [each for each in exposures if each.package not in self._matcher.unsettled]

    def _recheck(self, old: Finding) -> list[Exposure]:
        """A version that can't be ordered is not known to be fixed."""
        try:
            return self._matcher.recheck(old)
        except ValueError:
            return [Exposure(*(getattr(old, name) for name in Exposure._fields))]

    def _add(
        self,
        advisory: Advisory,
        cves: Iterable[str],
        exposures: Iterable[Exposure],
        origin: str,
        ratings: Mapping[tuple[str, str], str] | None = None,
    ) -> None:
        """Where an advisory names several fixes for one package, the highest counts."""
        findings = self.found.findings
        for manager, package, installed, fixed, source, *rest in exposures:
            compare = self._managers[manager].compare
            for cve in cves:
                key = self._feed, manager, package, installed, advisory.id, cve
                old = findings.get(key)
                if not old or (old.fixed and fixed and compare(fixed, old.fixed) > 0):
                    rating = (ratings and ratings.get((advisory.id, cve))) or advisory.rating
                    findings[key] = Finding._make(
                        (*key, source, fixed, *rest, rating, self._publisher, origin)
                    )


def difference_of(
    feed: str, earlier: Snapshot, comparisons: Iterable[Comparison], publishers: Container[str]
) -> Difference:
    """One of the `publishers` that has no comparison has failed, and keeps its findings."""
    now, installed = Snapshot(), dict[PackageKey, str]()
    ended = {
        f: Ending.WITHDRAWN for f in earlier.findings.values() if f.publisher not in publishers
    }
    for each in comparisons:
        now.findings.update(each.found.findings)
        now.advisories.update(each.found.advisories)
        now.facts.update(each.found.facts)
        now.packages.update(each.found.packages)
        ended |= each.ended
        installed |= each.installed
    return Difference(
        feed,
        [new for key, new in sorted(now.findings.items()) if new != earlier.findings.get(key)],
        ended,
        [new for new in now.advisories.values() if new != earlier.advisories.get(new.id)],
        [new for new in now.facts.values() if new != earlier.facts.get(new.cve)],
        [new for key, new in now.packages.items() if new != earlier.packages.get(key)],
        installed,
    )
