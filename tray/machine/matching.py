"""Matches advisories against what is installed, for every system alike."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from tray.findings import Advisory, Difference, Ending, Finding, Snapshot
from tray.systems.interface import Entry, Exposure, Inventory, PackageSystem


@dataclass
class Reading:
    """What one origin says about this machine. `named` are the advisories that it has."""

    hits: list[tuple[Advisory, list[Exposure]]] = field(default_factory=list)
    named: set[str] = field(default_factory=set)
    unreadable: set[str] = field(default_factory=set)


class Matcher:
    """`earlier` is what the feed knew before."""

    def __init__(
        self, feed: str, system: PackageSystem[Any], inventory: Inventory[Any], earlier: Snapshot
    ) -> None:
        self._feed = feed
        self._system = system
        self._inventory = inventory
        self._earlier = earlier

    def read(self, entries: Iterable[Entry[Any]]) -> Reading:
        reading, exposures = Reading(), self._inventory.exposures
        for entry in entries:
            try:
                if entry.fixes is None:
                    raise ValueError
                found = [exposure for fix in entry.fixes for exposure in exposures(fix)]
            except ValueError:
                reading.unreadable.add(entry.id)
                continue
            reading.named.add(entry.id)
            if found and entry.id not in self._earlier.advisories:
                # A half-installed package keeps the findings that it had, and gets no new ones.
                found = [each for each in found if each.package not in self._inventory.unsettled]
            if found:
                reading.hits.append((entry.describe(), found))
        return reading

    def difference(
        self,
        readings: Mapping[str, Reading],
        origins: Collection[str],
        *,
        is_same_machine: bool = True,
    ) -> Difference:
        """`origins` are those in use, whether or not they could be read."""
        now, earlier, ended = Snapshot(), self._earlier, {}
        for origin in readings:
            for advisory, exposures in readings[origin].hits:
                now.advisories.setdefault(advisory.id, advisory)
                self._add(now, advisory, advisory.cves or ("",), exposures, origin)
        named = set[str]().union(*(reading.named for reading in readings.values()))
        for old in [each for key, each in earlier.findings.items() if key not in now.findings]:
            origin = old.origin or next(iter(origins), "")  # 0.2.0 did not note it
            reading, exposures = readings.get(origin), self._recheck(old)
            is_in_use = is_same_machine and (origin in origins or not origins)
            if not exposures:
                ended[old] = Ending.FIXED
            elif old.advisory in named and (reading or not is_in_use):
                ended[old] = Ending.CORRECTED
            elif is_in_use and self._still_applies(old, reading):
                advisory = earlier.advisories.get(old.advisory) or _unnamed(old)
                self._add(now, advisory, (old.cve,), exposures, origin)
                if old.key not in now.findings:  # it goes on with another version
                    ended[old] = Ending.CORRECTED
            else:
                ended[old] = Ending.WITHDRAWN
        return Difference(
            self._feed,
            [new for key, new in now.findings.items() if new != earlier.findings.get(key)],
            ended,
            [new for new in now.advisories.values() if new != earlier.advisories.get(new.id)],
        )

    def _still_applies(self, old: Finding, reading: Reading | None) -> bool:
        """Whether its absence from the data says nothing."""
        return self._system.drops_advisories or not reading or old.advisory in reading.unreadable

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
        for package, installed, fixed, source, target, obstacle in exposures:
            for cve in cves:
                key = self._feed, package, installed, advisory.id, cve
                old = snapshot.findings.get(key)
                if not old or (old.fixed and fixed and self._system.compare(fixed, old.fixed) > 0):
                    snapshot.findings[key] = Finding(
                        *key, source, fixed, target, obstacle, advisory.rating, origin
                    )


def _unnamed(finding: Finding) -> Advisory:
    """Stands in for an advisory whose words were lost with a damaged store."""
    return Advisory(finding.advisory, finding.advisory, None, "", "", finding.rating, ())
