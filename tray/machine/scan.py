"""One scan, as the child runs it. It only reads, and returns what has changed."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from tray.base.errors import UnreadableError
from tray.base.text import one_line
from tray.i18n.problem import Problem, first_warnings
from tray.machine.inputs import CacheContents, CacheEntry, Copy, CurrentStamps, data_stamp, path_of
from tray.machine.inventories import ReadOnce
from tray.machine.matching import PACKAGE_MANAGER, Comparison, MatchResult, difference_of
from tray.machine.replacing import Contents, refusals
from tray.model.findings import CoverageGaps, CveFact, Difference, Evidence
from tray.store.database import Database
from tray.store.machine.findings import Findings
from tray.systems.interface import (
    DataFile,
    DataFileStats,
    Matcher,
    Publisher,
    Release,
    ScanSummary,
)


@dataclass(frozen=True)
class Scan:
    """`contents`, `refused` and `extracts` are by origin, for the cache to follow."""

    difference: Difference
    evidence: Evidence
    exploited: Sequence[CveFact]
    contents: Mapping[str, Contents]
    refused: Mapping[str, Problem]
    extracts: Mapping[str, bytes]


class _ReadFile(NamedTuple):
    stamp: str
    result: MatchResult
    stats: DataFileStats


def scan(
    name: str,
    last: Evidence | None,
    store: Path,
    publishers: Sequence[Publisher],
    current: CurrentStamps,
    cache: CacheContents,
    now: datetime,
) -> Scan:
    """Raises UserError if the first publisher's packages can't be read. Any other is a doubt."""
    with closing(Database.read_only(store)) as database:
        earlier = Findings(database).snapshot(name)
    fingerprint, inventories = current.fingerprint(), ReadOnce()
    is_same = last is None or last.machine == current.machine

    readers, gaps = list[_Reader](), CoverageGaps()
    for publisher in publishers:
        try:
            matcher = publisher.matcher(inventories)
            comparison = Comparison(name, publisher, matcher, earlier, inventories.failures)
            reader = _Reader(matcher, comparison, current.files[publisher.id], cache, now)
            gaps += reader.run(last if is_same else None, is_same=is_same)
            gaps += CoverageGaps(tuple(reader.coverage_doubts(publisher.release())))
            inventories.describe(comparison, matcher, earlier, now)
            readers.append(reader)
        except UnreadableError as error:
            if not readers:
                raise
            gaps += CoverageGaps(failures=(error.problem,))
    gaps = sum((inventory.gaps() for inventory in inventories.read.values()), gaps)
    failures = tuple(dict.fromkeys((*gaps.failures, *inventories.failures.values())))
    # A program that could not be looked for this time may still need its data.
    was_wanted = last.gaps.wanted if last and inventories.failures else ()
    gaps = replace(gaps, failures=failures, wanted=gaps.wanted or was_wanted)
    files = {origin: file for reader in readers for origin, file in reader.read.items()}
    # A copy that could not be read is about to be dropped, and then has no stamp.
    stamps = {f.origin: "" if f.origin in cache.entries else f.stamp for f in current.all_files}
    dates = {origin: file.stats.newest for origin, file in files.items() if file.stats.entries}
    if any(reader.comparison.has_second_witness for reader in readers):
        dates[PACKAGE_MANAGER] = None
    evidence = Evidence(
        current.machine,
        current.packages_stamp,
        data_stamp(stamps | {origin: file.stamp for origin, file in files.items()}),
        sum(inventory.count for inventory in inventories.read.values()),
        dates,
        gaps,
        first_warnings(tuple(chain(*(file.stats.warnings for file in files.values())))),
        fingerprint,
    )
    return Scan(
        difference_of(name, earlier, [each.comparison for each in readers], current.files),
        evidence,
        [fact for file in files.values() for fact in file.stats.exploited],
        {origin: Contents.of(file.stats) for origin, file in files.items()},
        {origin: problem for reader in readers for origin, problem in reader.refused.items()},
        {origin: file.stats.extract for origin, file in files.items() if file.stats.extract},
    )


@dataclass
class _Reader:
    """Reads one publisher's files, and chooses between each new download and the kept copy."""

    matcher: Matcher[Any]
    comparison: Comparison
    files: Sequence[DataFile]
    cache: CacheContents
    now: datetime
    read: dict[str, _ReadFile] = field(default_factory=dict)
    refused: dict[str, Problem] = field(default_factory=dict)

    def run(self, last: Evidence | None, *, is_same: bool) -> CoverageGaps:
        failures = tuple(self._read_local_files())
        self._read_downloads()
        results = {origin: file.result for origin, file in self.read.items()}
        self.comparison.conclude(results, [file.origin for file in self.files] if is_same else None)
        all_stats = [file.stats for file in self.read.values()]
        findings = self.comparison.found.findings.values()
        gaps = self.matcher.gaps(ScanSummary(all_stats, findings, last.gaps if last else None))
        return gaps + CoverageGaps(tuple(self._hits_in_refused_files()), failures=failures)

    def coverage_doubts(self, release: Release | None) -> Iterator[Problem]:
        if skipped := sorted(chain(*(file.result.unreadable for file in self.read.values()))):
            yield Problem("advisories-skipped", count=len(skipped), names=", ".join(skipped[:3]))
        required = {file.origin for file in self.files if file.required_for_clear}
        own = {origin: file for origin, file in self.read.items() if origin in required}
        yield from (Problem("errata-none", repository=o) for o in own if not own[o].stats.entries)
        is_covered = any(file.result.named or file.stats.is_undated for file in own.values())
        if release and not is_covered and any(file.stats.entries for file in own.values()):
            yield Problem("release-not-covered", system=release.name)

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
                    self.comparison.read(self.matcher.entries(path, stats), result)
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
        if len(file.result.unreadable) == file.stats.entries and not file.stats.is_undated:
            raise UnreadableError(Problem("advisories-foreign"))
        if file.stats.is_undated and copy.contents:  # it is no newer than when it first came
            file.stats.newest = min(copy.contents.newest or self.now, self.now)
        return file

    def _read(self, path: Path, stamp: str) -> _ReadFile:
        stats = DataFileStats(self.now)
        return _ReadFile(stamp, self.comparison.read(self.matcher.entries(path, stats)), stats)
