"""Runs one scan, in a child process. A scan only reads, and returns what has changed."""

from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import chain
from pathlib import Path

from tray.base.errors import UnreadableError
from tray.base.text import one_line
from tray.i18n.problem import Problem, first_warnings
from tray.machine.data_files import DataFileReader
from tray.machine.inputs import CacheContents, ScanInputStamps, data_stamp, path_of
from tray.machine.installed import InstalledPackagesCache
from tray.machine.inventory import PublisherCoverage, take_inventory
from tray.machine.matching import PACKAGE_MANAGER, MatchResult, PublisherComparison, difference_of
from tray.machine.replacing import DataFileSummary
from tray.model.findings import CveFact, FindingsDiff, ScanEvidence
from tray.model.inventory import Coverage, Doubt, UncheckedPackage
from tray.store.database import Database
from tray.store.machine.findings import Findings
from tray.store.machine.inventories import Inventories, PackedInventory
from tray.systems.detection import Manager
from tray.systems.interface import (
    Caveat,
    CoverageNote,
    DataFile,
    DataFileStats,
    InstalledPackage,
    ParsedExtract,
    Publisher,
    ScanSummary,
)


@dataclass(frozen=True)
class ScanOutput:
    """Everything that a scan hands back to be stored.

    `inventory` is None if the stored one still holds. `contents`, `refused` and `extracts` are
    keyed by origin, and are used to update the cache.
    """

    difference: FindingsDiff
    evidence: ScanEvidence
    inventory: PackedInventory | None
    exploited: Sequence[CveFact]
    contents: Mapping[str, DataFileSummary]
    refused: Mapping[str, Problem]
    extracts: Mapping[str, bytes]


def scan(
    name: str,
    last: ScanEvidence | None,
    store: Path,
    publishers: Sequence[Publisher],
    current: ScanInputStamps,
    cache: CacheContents,
    now: datetime,
) -> ScanOutput:
    """Compares the installed packages with the publishers' data, and returns what has changed.

    Raises UserError if the distribution's packages can't be read. Any other packages that can't be
    read become a doubt.
    """
    with closing(Database.read_only(store)) as database:
        earlier = Findings(database).snapshot(name)
    fingerprint, readers = current.fingerprint(), list[_Reader]()
    managers = {manager.id: manager for each in publishers for manager in each.managers}
    lists = {
        manager: DataFileReader(files, partial(_read_list, managers[manager]), cache, now)
        for manager, files in current.lists.items()
    }
    read = InstalledPackagesCache(
        current.root, now, {manager: _parsed(own) for manager, own in lists.items()}
    )
    for publisher in publishers:
        if read.readable(publisher.managers) or publisher.kind:
            comparison = PublisherComparison(name, publisher, read, earlier)
            readers.append(_Reader(publisher, comparison, current.files[publisher.id], cache, now))
    caveats = list(_caveats_of_managers(read))
    failing = {each.manager for each in caveats if isinstance(each, Doubt) and each.is_failure}
    packages = [package for installed in read.installed.values() for package in installed.packages]
    is_same = last is None or last.machine == current.machine
    for reader in readers:
        caveats += reader.run(packages, last if is_same else None, failing, is_same=is_same)
        reader.comparison.describe_packages(earlier, now)
    entries, coverage = take_inventory(packages, [reader.judge for reader in readers], caveats)
    used = [*lists.values(), *(reader.data for reader in readers)]
    files = {origin: file for each in used for origin, file in each.read.items()}
    # A copy that could not be read is about to be dropped, and then has no stamp.
    stamps = {f.origin: "" if f.origin in cache.entries else f.stamp for f in current.all_files}
    dates = {origin: file.stats.newest for origin, file in files.items() if file.stats.entries}
    if any(reader.comparison.has_second_witness for reader in readers):
        dates[PACKAGE_MANAGER] = None
    wanted = {each.publisher for each in entries} & {p.id for p in publishers if p.is_on_demand}
    # A program that could not be looked for this time may still need its data.
    wanted.update(last.wanted if last and read.failures else ())
    index = "".join(chain(*(file.result.mentions for file in files.values())))
    evidence = ScanEvidence(
        current.machine,
        current.packages_stamp,
        data_stamp(stamps | {origin: file.stamp for origin, file in files.items()}),
        dates,
        coverage,
        updaters=tuple(filter(None, (each.updater for each in read.installed.values()))),
        notes=tuple(c.problem for c in caveats if isinstance(c, CoverageNote) and not c.package),
        wanted=tuple(sorted(wanted)),
        warnings=first_warnings(tuple(p for file in files.values() for p in file.records(Problem))),
        fingerprint=fingerprint,
        recent_fixes=read.recent_fixes(index),
    )
    packed = PackedInventory.of(entries, [index])
    with closing(Database.read_only(store)) as database:
        is_stored = Inventories(database).has(name, packed)
    return ScanOutput(
        difference_of(name, earlier, [each.comparison for each in readers], current.files),
        evidence,
        None if is_stored else packed,
        [fact for file in files.values() for fact in file.records(CveFact)],
        {origin: DataFileSummary.of(file.stats) for origin, file in files.items()},
        {origin: problem for each in used for origin, problem in each.refused.items()},
        {
            origin: each.data
            for origin, file in files.items()
            for each in file.records(ParsedExtract)
        },
    )


def _read_list(manager: Manager, file: DataFile, path: Path, stats: DataFileStats) -> MatchResult:
    return MatchResult(package_list=manager.read_list(file.list_name, path, stats))


def _parsed(lists: DataFileReader) -> dict[str, object]:
    return {lists.files[o].list_name: file.result.package_list for o, file in lists.read.items()}


def _caveats_of_managers(read: InstalledPackagesCache) -> Iterator[Caveat]:
    for manager, error in read.failures.items():
        yield Doubt(error.problem, manager, is_failure=True)
    for manager, installed in read.installed.items():
        for each in installed.caveats():
            yield each._replace(manager=manager) if isinstance(each, Doubt) else each


class _Reader:
    """Runs one publisher's part of a scan. It reads the publisher's files when it is made."""

    def __init__(
        self,
        publisher: Publisher,
        comparison: PublisherComparison,
        files: Sequence[DataFile],
        cache: CacheContents,
        now: datetime,
    ) -> None:
        self.publisher, self.comparison, self.matcher = publisher, comparison, comparison.matcher
        self.files, self.cache, self.now = files, cache, now
        self.data = DataFileReader(files, self._parse, cache, now)
        self.read = self.data.read

    @property
    def judge(self) -> PublisherCoverage:
        """Which packages this publisher covers, and whether it has data to check them.

        Only a file whose age the verdict watches counts as data.
        """
        watched = [f.origin for f in self.files if f.required_for_clear or f.on_demand]
        has_data = any(self.read[each].stats.entries for each in watched if each in self.read)
        needs_no_file = self.publisher.is_optional or not self.files
        is_witnessed = self.comparison.has_second_witness and needs_no_file
        return PublisherCoverage(
            self.publisher.id, self.matcher.speaks_for, has_data or is_witnessed
        )

    def _parse(self, _file: DataFile, path: Path, stats: DataFileStats) -> MatchResult:
        return self.comparison.read(self.matcher.records(path, stats))

    def run(
        self,
        packages: Sequence[InstalledPackage],
        last: ScanEvidence | None,
        failing: Container[str],
        *,
        is_same: bool,
    ) -> list[Caveat]:
        """Concludes the comparison, and returns the publisher's caveats."""
        caveats: list[Caveat] = [Doubt(each, is_failure=True) for each in self.data.failures]
        results = {origin: file.result for origin, file in self.read.items()}
        origins = [file.origin for file in self.files] if is_same else None
        self.comparison.conclude(results, origins, failing)
        used = {file.path: file.stats for file in self.read.values()}
        caveats += self.matcher.caveats(
            ScanSummary(used, self.comparison.found.findings.values(), last)
        )
        caveats += map(Doubt, (*self._hits_in_refused_files(), *self._coverage_doubts(packages)))
        unchecked = tuple(each for each in caveats if isinstance(each, UncheckedPackage))
        self.comparison.discount_fixes(Coverage(unchecked=unchecked).at(self.now).unchecked)
        own = self.publisher.id
        return [c._replace(publisher=own) if isinstance(c, Doubt) else c for c in caveats]

    def _coverage_doubts(self, packages: Sequence[InstalledPackage]) -> Iterator[Problem]:
        if skipped := sorted(chain(*(file.result.unreadable for file in self.read.values()))):
            yield Problem("advisories-skipped", count=len(skipped), names=", ".join(skipped[:3]))
        required = {file.origin for file in self.files if file.required_for_clear}
        own = {origin: file for origin, file in self.read.items() if origin in required}
        yield from (Problem("errata-none", repository=o) for o in own if not own[o].stats.entries)
        if not (release := self.publisher.release()):
            return
        is_covered = any(f.result.named or f.stats.format.is_undated for f in own.values())
        if not is_covered and any(file.stats.entries for file in own.values()):
            yield Problem("release-not-covered", system=release.name)
        managed = [each for each in packages if each.manager == release.manager]
        if managed and not any(map(self.matcher.speaks_for, managed)):
            yield Problem("no-package-covered", system=release.name)

    def _hits_in_refused_files(self) -> Iterator[Problem]:
        """Yields a problem for each rejected download that names a flaw not otherwise found.

        A file that was rejected may still be right about a package.
        """
        known = {(each.package, each.flaw) for each in self.comparison.found.findings.values()}
        for file in (file for file in self.files if file.origin in self.cache.entries):
            entry, result = self.cache.entries[file.origin], MatchResult()
            is_accepted = entry.arrival and file.origin not in self.data.refused
            if not is_accepted and (copy := entry.arrival or entry.refused):
                with suppress(UnreadableError):
                    path, stats = path_of(self.cache.folder, copy), DataFileStats(self.now)
                    self.comparison.read(self.matcher.records(path, stats), result)
            sources = {
                hit.source
                for advisory, hits in result.hits
                for hit in hits
                for flaw in advisory.cves or [advisory.id]
                if (advisory.id or hit.fixed) and (hit.package, flaw) not in known
            }
            if sources:
                names = one_line(", ".join(sorted(sources)))
                yield Problem("refused-file-hits", file=file.name, names=names)
