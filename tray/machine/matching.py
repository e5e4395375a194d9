"""Turns a publisher's advisories into findings, and says why each earlier finding has ended."""

from collections.abc import Collection, Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from tray.i18n.problem import Problem
from tray.machine.installed import InstalledPackagesCache
from tray.machine.mentions import line_of
from tray.model.findings import (
    NO_ADVISORY,
    Advisory,
    CveFact,
    Finding,
    FindingEndReason,
    FindingsDiff,
    FindingsSnapshot,
    PackageKey,
)
from tray.model.inventory import UncheckedPackage
from tray.systems.interface import (
    AdvisoryEntry,
    AdvisoryMention,
    BuildOrigin,
    InstalledPackage,
    NamedPackage,
    ParsedExtract,
    Publisher,
    Record,
    VulnerablePackage,
)

PACKAGE_MANAGER = "package manager"  # the origin of upgrades that no data file knows of


@dataclass
class MatchResult:
    """What one data file says about this machine. `named` has its readable advisory ids."""

    hits: list[tuple[Advisory, list[VulnerablePackage]]] = field(default_factory=list)
    facts: dict[str, CveFact] = field(default_factory=dict)
    named: set[str] = field(default_factory=set)
    unreadable: set[str] = field(default_factory=set)
    flaws: set[tuple[str, str]] = field(default_factory=set)  # as in an AdvisoryEntry
    ratings: dict[tuple[str, str], str] = field(default_factory=dict)  # by advisory and CVE
    mentions: list[str] = field(default_factory=list)  # its lines in the index for `why`
    others: list[CveFact | ParsedExtract | Problem] = field(default_factory=list)
    package_list: object = None  # if the file is one, as its package manager has parsed it


class PublisherComparison:
    """Compares one publisher's advisories with the installed packages, during a scan.

    `conclude` fills in what was `found` and what has `ended`. `installed` gets the version that
    each fixed package now has.
    """

    def __init__(
        self,
        feed: str,
        publisher: Publisher,
        read: InstalledPackagesCache,
        earlier: FindingsSnapshot,
    ) -> None:
        """Sets up the publisher's matcher. Raises UnreadableError."""
        self.matcher = publisher.matcher(read)
        self.installed: dict[PackageKey, str] = {}
        self.found = FindingsSnapshot()
        self.ended: dict[Finding, FindingEndReason] = {}
        self.has_second_witness = False
        self._feed, self._publisher, self._read = feed, publisher.id, read
        self._managers = {manager.id: manager for manager in publisher.managers}
        self._earlier = [f for f in earlier.findings.values() if f.publisher == publisher.id]

    def read(
        self, records: Iterable[Record[Any]], result: MatchResult | None = None
    ) -> MatchResult:
        """Matches a data file's records against the installed packages, and returns the result.

        A `result` that is passed in keeps what was read before an error.
        """
        result = result or MatchResult()
        for record in records:
            if isinstance(record, AdvisoryEntry):
                self._match(record, result)
            elif isinstance(record, AdvisoryMention):
                result.mentions.append(line_of(self._publisher, *record))
            else:
                result.others.append(record)
        return result

    def conclude(
        self,
        results: Mapping[str, MatchResult],
        origins: Collection[str] | None,
        failing: Container[str] = (),
    ) -> None:
        """Turns the files' results into findings, and decides which earlier findings have ended.

        `origins` are the files in use, read or not. With None, no finding is kept whose advisory is
        missing. The `failing` package managers could not give a full list of their waiting
        upgrades.
        """
        self._add_hits(results)
        if (unadvised := self.matcher.unadvised(self.found.findings.values())) is not None:
            for each in filter(self._is_whole, unadvised):
                self._add(NO_ADVISORY, each.flaws or ("",), [each], PACKAGE_MANAGER)
            results, self.has_second_witness = {**results, PACKAGE_MANAGER: MatchResult()}, True
        named = set[str]().union(*(result.named for result in results.values()))
        for old in [each for each in self._earlier if each.key not in self.found.findings]:
            # With no file at all, as after `dnf clean all`, nothing has been given up on purpose.
            is_in_use = origins is not None and (
                not origins or old.origin in (*origins, PACKAGE_MANAGER)
            )
            is_unanswered = old.origin == PACKAGE_MANAGER and old.manager in failing
            result = None if is_unanswered else results.get(old.origin)
            if ending := self._ending(old, result, named, is_in_use):
                self.ended[old] = ending

    def discount_fixes(self, unchecked: Iterable[UncheckedPackage]) -> None:
        """Changes FIXED to REPLACED for unchecked packages, which are not known to be fixed."""
        doubted = {(each.manager, each.source) for each in unchecked}
        for old, ending in self.ended.items():
            if ending is FindingEndReason.FIXED and (old.manager, old.source) in doubted:
                self.ended[old] = FindingEndReason.REPLACED

    def _match(self, entry: AdvisoryEntry[Any], result: MatchResult) -> None:
        exposures, subjects, is_readable = (
            list[VulnerablePackage](),
            list[NamedPackage](),
            entry.fixes is not None,
        )
        for fix in entry.fixes or ():
            subjects += self.matcher.subjects(fix) if entry.id else ()
            try:
                exposures += filter(self._is_whole, self.matcher.exposures(fix))
            except ValueError:
                is_readable = False
        (result.named if is_readable else result.unreadable).add(entry.id)
        result.flaws.update(entry.flaws)
        if subjects:
            result.mentions.append(line_of(self._publisher, (entry.id, *entry.cves), subjects))
        if exposures:
            result.hits.append((entry.describe(), exposures))
            result.facts.update((fact.cve, fact) for fact in entry.facts())
            result.ratings.update(((entry.id, cve), rating) for cve, rating in entry.ratings)

    def _is_whole(self, subject: VulnerablePackage | Finding) -> bool:
        """Whether the package is fully installed.

        A half-installed package keeps the findings that it had, and gets no new ones.
        """
        return all(each.is_whole for each in self._read.named(subject.manager, subject.package))

    def _ending(
        self, old: Finding, result: MatchResult | None, named: set[str], is_in_use: bool
    ) -> FindingEndReason | None:
        """Returns why a finding that the data no longer gives is over, or None if it stands."""
        if old.manager in self._read.failures or not self._is_whole(old):
            return None
        if old.manager not in self._managers:
            return FindingEndReason.WITHDRAWN
        try:
            exposures = self.matcher.recheck(old)
        except ValueError:  # a version that can't be ordered
            exposures = None
        if not exposures:
            return self._ending_by_change(old, is_judged=exposures is not None)
        is_unreadable = bool(result and {old.advisory, old.cve} & result.unreadable - {""})
        is_answered = (
            old.advisory in named and (result or not is_in_use) if old.advisory else result
        )
        if is_answered and not is_unreadable:
            return FindingEndReason.CORRECTED
        if not is_in_use:
            return FindingEndReason.WITHDRAWN
        # A missing advisory does not prove that it was retracted.
        stand_in = NO_ADVISORY._replace(id=old.advisory, rating=old.rating)
        self._add(stand_in, (old.cve,), exposures, old.origin)
        # It may go on with another installed version, and so under another key.
        return None if old.key in self.found.findings else FindingEndReason.CORRECTED

    def _ending_by_change(self, old: Finding, *, is_judged: bool) -> FindingEndReason | None:
        """Returns how a change of the installed package ended a finding, or None if it stands.

        Only removal or another build ends a finding, and only a build that was checked has fixed
        it.
        """
        builds = self.matcher.successors(old, self._read.named(old.manager, old.package))
        if not builds:
            return FindingEndReason.REMOVED
        if any(each.version == old.installed or not each.is_whole for each in builds):
            return None
        if not (is_judged and all(self._can_fix(old, each) for each in builds)):
            return FindingEndReason.REPLACED
        self.installed[old.package_key] = builds[0].version
        return FindingEndReason.FIXED

    def _can_fix(self, old: Finding, build: InstalledPackage) -> bool:
        """Whether installing `build` can count as the fix of the finding.

        Another maker's build counts only if it is exactly the fixed version, since its version
        proves nothing else. A downgrade does not fix unnamed flaws, since it lacks the update.
        """
        if not (self.matcher.speaks_for(build) or build.builder is BuildOrigin.DISTRIBUTION):
            return build.version == old.fixed
        with suppress(ValueError):
            is_older = self._managers[old.manager].compare(build.version, old.installed) < 0
            return not (is_older and old.hides_flaws)
        return True

    def _add_hits(self, results: Mapping[str, MatchResult]) -> None:
        """Adds the findings, advisories and CVE facts from the files' matches to `found`.

        A flaw that has an advisory is not listed a second time without one.
        """
        found = self.found
        hits = [(origin, *hit) for origin, result in results.items() for hit in result.hits]
        for origin, advisory, exposures in (hit for hit in hits if hit[1].id):
            found.advisories.setdefault(advisory.id, advisory)
            self._add(advisory, advisory.cves or ("",), exposures, origin, results[origin].ratings)
        advised = {(f.package, f.installed, f.cve): f.fixed for f in found.findings.values()}
        spoken_for = set[tuple[str, str]]().union(*(each.flaws for each in results.values()))

        def is_news(hit: VulnerablePackage, cve: str) -> bool:
            """Whether a flaw listed with no advisory adds to what the advisories say.

            An advisory may have fixed a flaw in part, and a later version wholly.
            """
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

    def _add(
        self,
        advisory: Advisory,
        cves: Iterable[str],
        exposures: Iterable[VulnerablePackage],
        origin: str,
        ratings: Mapping[tuple[str, str], str] | None = None,
    ) -> None:
        """Adds a finding for each of the vulnerable packages and each CVE.

        Where an advisory names several fixes for one package, the highest counts.
        """
        findings = self.found.findings
        for hit in exposures:
            compare = self._managers[hit.manager].compare
            for cve in cves:
                key = self._feed, hit.manager, hit.package, hit.installed, advisory.id, cve
                old = findings.get(key)
                if not old or (old.fixed and hit.fixed and compare(hit.fixed, old.fixed) > 0):
                    findings[key] = Finding(
                        *key,
                        source=hit.source,
                        fixed=hit.fixed,
                        target=hit.target,
                        obstacle=hit.obstacle,
                        remedy=hit.remedy,
                        is_kernel_tool=hit.is_kernel_tool,
                        rating=(ratings and ratings.get((advisory.id, cve))) or advisory.rating,
                        publisher=self._publisher,
                        origin=origin,
                    )

    def describe_packages(self, earlier: FindingsSnapshot, now: datetime) -> None:
        self.found.packages.update(
            self._read.package_facts(self.found.findings.values(), earlier, now)
        )


def difference_of(
    feed: str,
    earlier: FindingsSnapshot,
    comparisons: Iterable[PublisherComparison],
    publishers: Container[str],
) -> FindingsDiff:
    """Returns what has changed between the `earlier` snapshot and this scan's comparisons.

    Any of the `publishers` that has no comparison has failed, and keeps its findings.
    """
    now, installed = FindingsSnapshot(), dict[PackageKey, str]()
    ended = {
        f: FindingEndReason.WITHDRAWN
        for f in earlier.findings.values()
        if f.publisher not in publishers
    }
    for each in comparisons:
        now.findings.update(each.found.findings)
        now.advisories.update(each.found.advisories)
        now.facts.update(each.found.facts)
        now.packages.update(each.found.packages)
        ended |= each.ended
        installed |= each.installed
    return FindingsDiff(
        feed,
        [new for key, new in sorted(now.findings.items()) if new != earlier.findings.get(key)],
        ended,
        [new for new in now.advisories.values() if new != earlier.advisories.get(new.id)],
        [new for new in now.facts.values() if new != earlier.facts.get(new.cve)],
        [new for key, new in now.packages.items() if new != earlier.packages.get(key)],
        installed,
    )
