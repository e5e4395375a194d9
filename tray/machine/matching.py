"""Matches advisories against what is installed, for every system alike."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from tray.model.findings import Advisory, CveFact, Difference, Ending, Finding, Snapshot
from tray.systems.interface import Entry, Exposure, Inventory, PackageSystem

PACKAGE_MANAGER = "package manager"  # the origin of the upgrades that only it knows of
_NO_ADVISORY = Advisory("", "", None, "", "", "", ())


@dataclass
class MatchResult:
    """What one origin says about this machine. `named` are the advisories that it has."""

    hits: list[tuple[Advisory, list[Exposure]]] = field(default_factory=list)
    facts: dict[str, CveFact] = field(default_factory=dict)
    named: set[str] = field(default_factory=set)
    unreadable: set[str] = field(default_factory=set)
    flaws: set[tuple[str, str]] = field(default_factory=set)  # as in an Entry
    updates: list[Exposure] = field(default_factory=list)  # those that are not about security


class Matcher:
    """`earlier` is what the feed knew before."""

    def __init__(
        self, feed: str, system: PackageSystem[Any], inventory: Inventory[Any], earlier: Snapshot
    ) -> None:
        self.has_second_witness = False
        self.findings: Collection[Finding] = ()  # all that there are after `difference`
        self._feed = feed
        self._system = system
        self._inventory = inventory
        self._earlier = earlier
        self._known = {finding.advisory or finding.cve for finding in earlier.findings.values()}

    def read(
        self, entries: Iterable[Entry[Any]], reading: MatchResult | None = None
    ) -> MatchResult:
        """A `reading` that is given keeps what was read before an error."""
        reading = reading or MatchResult()
        for entry in entries:
            found = []
            for fix in entry.fixes or ():
                try:
                    found += self._inventory.exposures(fix)
                except ValueError:
                    reading.unreadable.add(entry.id)
            if entry.fixes is None:
                reading.unreadable.add(entry.id)
            elif not entry.is_security:
                reading.updates += found
                continue
            elif entry.id not in reading.unreadable:
                reading.named.add(entry.id)
            reading.flaws.update(entry.flaws)
            if found and (settled := self._settled(advisory := entry.describe(), found)):
                reading.hits.append((advisory, settled))
                reading.facts.update((fact.cve, fact) for fact in entry.facts())
        return reading

    def difference(
        self,
        readings: Mapping[str, MatchResult],
        origins: Collection[str],
        *,
        is_same_machine: bool = True,
    ) -> Difference:
        """`origins` are those in use, whether or not they could be read."""
        now, earlier, ended = self._found(readings), self._earlier, {}
        readings = dict(readings)
        if (pending := self._inventory.pending(now.findings.values())) is not None:
            self._add(now, _NO_ADVISORY, ("",), pending, PACKAGE_MANAGER)
            readings[PACKAGE_MANAGER], self.has_second_witness = MatchResult(), True
        named = set[str]().union(*(reading.named for reading in readings.values()))
        for old in [each for key, each in earlier.findings.items() if key not in now.findings]:
            origin = old.origin or next(iter(origins), "")  # 0.2.0 did not note it
            reading, exposures = readings.get(origin), self._recheck(old)
            is_in_use = is_same_machine and (origin in (*origins, PACKAGE_MANAGER) or not origins)
            if not exposures:
                ended[old] = Ending.FIXED
            elif _is_corrected(old, reading, named, is_in_use):
                ended[old] = Ending.CORRECTED
            elif is_in_use and self._still_applies(old, reading):
                blank = _NO_ADVISORY._replace(id=old.advisory, rating=old.rating)
                self._add(now, blank, (old.cve,), exposures, origin)
                if old.key not in now.findings:  # it goes on with another version
                    ended[old] = Ending.CORRECTED
            else:
                ended[old] = Ending.WITHDRAWN
        self.findings = now.findings.values()
        return Difference(
            self._feed,
            [new for key, new in sorted(now.findings.items()) if new != earlier.findings.get(key)],
            ended,
            [new for new in now.advisories.values() if new != earlier.advisories.get(new.id)],
            [new for new in now.facts.values() if new != earlier.facts.get(new.cve)],
        )

    def _found(self, readings: Mapping[str, MatchResult]) -> Snapshot:
        """A flaw that has an advisory is not listed a second time without one."""
        found = Snapshot()
        hits = [(origin, *hit) for origin, reading in readings.items() for hit in reading.hits]
        for origin, advisory, exposures in (hit for hit in hits if hit[1].id):
            found.advisories.setdefault(advisory.id, advisory)
            self._add(found, advisory, advisory.cves or ("",), exposures, origin)
        advised = {(f.package, f.installed, f.cve): f.fixed for f in found.findings.values()}
        spoken_for = set[tuple[str, str]]().union(*(each.flaws for each in readings.values()))

        def is_news(hit: Exposure, cve: str) -> bool:
            """An advisory may have fixed a flaw in part, and a later version wholly."""
            if not hit.fixed:
                return (hit.source, cve) not in spoken_for
            known = advised.get((hit.package, hit.installed, cve))
            return not known or self._system.compare(known, hit.fixed) < 0

        for origin, flaw, exposures in (hit for hit in hits if not hit[1].id):
            news = [each for each in exposures if is_news(each, flaw.cves[0])]
            self._add(found, flaw, flaw.cves, news, origin)
        cves = {finding.cve for finding in found.findings.values()}
        for reading in readings.values():
            found.facts.update(pair for pair in reading.facts.items() if pair[0] in cves)
        return found

    def _settled(self, advisory: Advisory, exposures: list[Exposure]) -> list[Exposure]:
        """A half-installed package keeps the findings that it had, and gets no new ones."""
        if not self._inventory.unsettled or (advisory.id or advisory.cves[0]) in self._known:
            return exposures
        return [each for each in exposures if each.package not in self._inventory.unsettled]

    def _still_applies(self, old: Finding, reading: MatchResult | None) -> bool:
        """Whether its absence from the data says nothing."""
        return (
            self._system.drops_advisories
            or not reading
            or old.flaw in reading.unreadable
            or old.advisory in reading.unreadable
        )

    def _recheck(self, old: Finding) -> list[Exposure]:
        try:
            return self._inventory.recheck(old)
        except ValueError:
            return [Exposure(*(getattr(old, name) for name in Exposure._fields))]

    def _add(
        self,
        snapshot: Snapshot,
        advisory: Advisory,
        cves: Iterable[str],
        exposures: Iterable[Exposure],
        origin: str,
    ) -> None:
        """Where an advisory names several fixes for one package, the highest counts."""
        for package, installed, fixed, source, target, obstacle, remedy in exposures:
            for cve in cves:
                key = self._feed, package, installed, advisory.id, cve
                old = snapshot.findings.get(key)
                if not old or (old.fixed and fixed and self._system.compare(fixed, old.fixed) > 0):
                    snapshot.findings[key] = Finding(
                        *key, source, fixed, target, obstacle, advisory.rating, origin, remedy
                    )


def _is_corrected(
    old: Finding, reading: MatchResult | None, named: set[str], is_in_use: bool
) -> bool:
    """Whether the data has been read, and now says that the finding is none."""
    if reading and {old.advisory, old.cve} & reading.unreadable - {""}:
        return False
    if not old.advisory:
        return bool(reading)
    return old.advisory in named and bool(reading or not is_in_use)
