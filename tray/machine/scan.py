"""One scan, as the child runs it. It only reads, and returns what has changed."""

import hashlib
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from tray.base.errors import UnreadableError
from tray.base.text import one_line
from tray.i18n.problem import Problem, first_warnings
from tray.machine.inputs import CacheContents, CacheEntry, Copy, CurrentStamps, data_stamp, path_of
from tray.machine.installed import ReadOnce
from tray.machine.inventory import Judge, take_inventory
from tray.machine.matching import PACKAGE_MANAGER, Comparison, MatchResult, difference_of
from tray.machine.replacing import Contents, refusals
from tray.model.findings import CveFact, Difference, Evidence
from tray.model.inventory import Coverage, Doubt, Unchecked
from tray.store.database import Database
from tray.store.machine.findings import Findings
from tray.store.machine.inventories import Inventories, PackedInventory
from tray.systems.interface import (
    Caveat,
    DataFile,
    DataFileStats,
    Extract,
    InstalledPackage,
    Matcher,
    Note,
    Publisher,
    ScanSummary,
)

T = TypeVar("T")


@dataclass(frozen=True)
class Scan:
    """`inventory` is None if the stored one still holds.

    `contents`, `refused` and `extracts` are by origin, for the cache to follow.
    """

    difference: Difference
    evidence: Evidence
    inventory: PackedInventory | None
    exploited: Sequence[CveFact]
    contents: Mapping[str, Contents]
    refused: Mapping[str, Problem]
    extracts: Mapping[str, bytes]


class _ReadFile(NamedTuple):
    path: Path
    stamp: str
    result: MatchResult
    stats: DataFileStats

    def records(self, kind: type[T]) -> list[T]:
        return [each for each in self.result.others if isinstance(each, kind)]


def scan(
    name: str,
    last: Evidence | None,
    store: Path,
    publishers: Sequence[Publisher],
    current: CurrentStamps,
    cache: CacheContents,
    now: datetime,
) -> Scan:
    """Raises UserError if the distribution's packages can't be read. Any others are a doubt."""
    with closing(Database.read_only(store)) as database:
        earlier = Findings(database).snapshot(name)
    fingerprint, read, readers = current.fingerprint(), ReadOnce(current.root, now), list[_Reader]()
    for publisher in publishers:
        if read.readable(publisher.managers) or publisher.kind:
            comparison = Comparison(name, publisher, read, earlier)
            readers.append(_Reader(publisher, comparison, current.files[publisher.id], cache, now))
    caveats = list(_caveats_of_managers(read))
    failing = {each.manager for each in caveats if isinstance(each, Doubt) and each.is_failure}
    packages = [package for installed in read.installed.values() for package in installed.packages]
    is_same = last is None or last.machine == current.machine
    for reader in readers:
        caveats += reader.run(packages, last if is_same else None, failing, is_same=is_same)
        reader.comparison.describe_packages(earlier, now)
    entries, coverage = take_inventory(packages, [reader.judge for reader in readers], caveats)
    files = {origin: file for reader in readers for origin, file in reader.read.items()}
    # A copy that could not be read is about to be dropped, and then has no stamp.
    stamps = {f.origin: "" if f.origin in cache.entries else f.stamp for f in current.all_files}
    dates = {origin: file.stats.newest for origin, file in files.items() if file.stats.entries}
    if any(reader.comparison.has_second_witness for reader in readers):
        dates[PACKAGE_MANAGER] = None
    wanted = {each.publisher for each in entries} & {p.id for p in publishers if p.is_on_demand}
    # A program that could not be looked for this time may still need its data.
    wanted.update(last.wanted if last and read.failures else ())
    index = "".join(chain(*(file.result.mentions for file in files.values())))
    evidence = Evidence(
        current.machine,
        current.packages_stamp,
        data_stamp(stamps | {origin: file.stamp for origin, file in files.items()}),
        dates,
        coverage,
        updaters=tuple(filter(None, (each.updater for each in read.installed.values()))),
        notes=tuple(c.problem for c in caveats if isinstance(c, Note) and not c.package),
        wanted=tuple(sorted(wanted)),
        warnings=first_warnings(tuple(p for file in files.values() for p in file.records(Problem))),
        fingerprint=fingerprint,
        recent_fixes=read.recent_fixes(index),
    )
    packed = PackedInventory.of(entries, [index])
    with closing(Database.read_only(store)) as database:
        is_stored = Inventories(database).has(name, packed)
    return Scan(
        difference_of(name, earlier, [each.comparison for each in readers], current.files),
        evidence,
        None if is_stored else packed,
        [fact for file in files.values() for fact in file.records(CveFact)],
        {origin: Contents.of(file.stats) for origin, file in files.items()},
        {origin: problem for reader in readers for origin, problem in reader.refused.items()},
        {origin: each.data for origin, file in files.items() for each in file.records(Extract)},
    )


def _caveats_of_managers(read: ReadOnce) -> Iterator[Caveat]:
    for manager, error in read.failures.items():
        yield Doubt(error.problem, manager, is_failure=True)
    for manager, installed in read.installed.items():
        for each in installed.caveats():
            yield each._replace(manager=manager) if isinstance(each, Doubt) else each


@dataclass
class _Reader:
    """Reads one publisher's files, and chooses between each new download and the kept copy."""

    publisher: Publisher
    comparison: Comparison
    files: Sequence[DataFile]
    cache: CacheContents
    now: datetime
    read: dict[str, _ReadFile] = field(default_factory=dict)
    refused: dict[str, Problem] = field(default_factory=dict)

    @property
    def matcher(self) -> Matcher[Any]:
        return self.comparison.matcher

    @property
    def judge(self) -> Judge:
        """Only a file whose age the verdict watches counts as data."""
        watched = (f.origin for f in self.files if f.required_for_clear or f.on_demand)
        has_data = any(self.read[each].stats.entries for each in watched if each in self.read)
        is_witnessed = self.comparison.has_second_witness and not self.files
        return Judge(self.publisher.id, self.matcher.speaks_for, has_data or is_witnessed)

    def run(
        self,
        packages: Sequence[InstalledPackage],
        last: Evidence | None,
        failing: Container[str],
        *,
        is_same: bool,
    ) -> list[Caveat]:
        """Concludes the comparison, and returns the publisher's caveats."""
        caveats: list[Caveat] = [Doubt(each, is_failure=True) for each in self._read_local_files()]
        self._read_downloads()
        results = {origin: file.result for origin, file in self.read.items()}
        origins = [file.origin for file in self.files] if is_same else None
        self.comparison.conclude(results, origins, failing)
        used = {file.path: file.stats for file in self.read.values()}
        caveats += self.matcher.caveats(
            ScanSummary(used, self.comparison.found.findings.values(), last)
        )
        caveats += map(Doubt, (*self._hits_in_refused_files(), *self._coverage_doubts(packages)))
        unchecked = tuple(each for each in caveats if isinstance(each, Unchecked))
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

    @property
    def _entries(self) -> dict[str, CacheEntry]:
        own = {file.origin for file in self.files}
        return {origin: entry for origin, entry in self.cache.entries.items() if origin in own}

    def _read_local_files(self) -> Iterator[Problem]:
        for file in self.files:
            try:
                if file.path and file.origin not in self.cache.entries:
                    self.read[file.origin] = self._read(file.path, file.stamp)
            except UnreadableError as error:
                yield error.problem.about(file.name)

    def _read_downloads(self) -> None:
        entries, arrivals = self._entries, dict[str, _ReadFile]()
        for origin, entry in entries.items():
            try:
                if entry.arrival:
                    arrivals[origin] = self._read_copy(entry.arrival)
            except UnreadableError as error:
                self.refused[origin] = error.problem

        def ids_of(arrived_at: str, kept_at: str) -> tuple[set[str], set[str]]:
            old = self._read_kept(entries[kept_at])
            return arrivals[arrived_at].result.named, old.result.named if old else set()

        self.refused |= refusals(
            {origin: Contents.of(file.stats) for origin, file in arrivals.items()},
            {o: e.kept.contents for o, e in entries.items() if e.kept and e.kept.contents},
            {origin: entry.refused_since or self.now for origin, entry in entries.items()},
            ids_of,
            self.now,
        )
        for origin, entry in entries.items():
            arrival = None if origin in self.refused else arrivals.get(origin)
            if file := arrival or self._read_kept(entry):
                self.read[origin] = file

    def _hits_in_refused_files(self) -> Iterator[Problem]:
        """A file that was refused may still be right about a package."""
        known = {(each.package, each.flaw) for each in self.comparison.found.findings.values()}
        for file in (file for file in self.files if file.origin in self.cache.entries):
            entry, result = self.cache.entries[file.origin], MatchResult()
            is_accepted = entry.arrival and file.origin not in self.refused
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

    def _read_kept(self, entry: CacheEntry) -> _ReadFile | None:
        try:
            return self._read_copy(entry.kept) if entry.kept else None
        except UnreadableError:
            return None

    def _read_copy(self, copy: Copy) -> _ReadFile:
        with (path := path_of(self.cache.folder, copy)).open("rb") as opened:
            if hashlib.file_digest(opened, "sha256").hexdigest() != copy.digest:
                raise UnreadableError(Problem("advisories-damaged"))
        file = self._read(path, copy.digest)
        if not file.stats.entries:
            raise UnreadableError(Problem("advisories-empty"))
        if len(file.result.unreadable) == file.stats.entries and not file.stats.format.is_undated:
            raise UnreadableError(Problem("advisories-foreign"))
        if file.stats.format.is_undated and copy.contents:  # it is no newer than when it first came
            file.stats.newest = min(copy.contents.newest or self.now, self.now)
        return file

    def _read(self, path: Path, stamp: str) -> _ReadFile:
        stats = DataFileStats(self.now)
        return _ReadFile(
            path, stamp, self.comparison.read(self.matcher.records(path, stats)), stats
        )
