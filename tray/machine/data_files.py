"""Reads a scan's data files, and chooses between each new download and the kept copy."""

import hashlib
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, TypeVar

from tray.base.errors import UnreadableError
from tray.i18n.problem import Problem
from tray.machine.inputs import CacheContents, CachedFile, path_of
from tray.machine.matching import MatchResult
from tray.machine.replacing import DataFileSummary, refusals
from tray.systems.interface import DataFile, DataFileStats

T = TypeVar("T")
Parse = Callable[[DataFile, Path, DataFileStats], MatchResult]


class ParsedDataFile(NamedTuple):
    """A data file that a scan has read, with what it says about this machine."""

    path: Path
    stamp: str
    result: MatchResult
    stats: DataFileStats

    def records(self, kind: type[T]) -> list[T]:
        return [each for each in self.result.others if isinstance(each, kind)]


class DataFileReader:
    """Reads one publisher's or package manager's files on creation, and holds the results.

    `read` and `refused` are keyed by origin. `failures` are the problems with local files, as
    opposed to downloads.
    """

    def __init__(
        self, files: Sequence[DataFile], parse: Parse, cache: CacheContents, now: datetime
    ) -> None:
        self.files = {file.origin: file for file in files}
        self.read: dict[str, ParsedDataFile] = {}
        self.refused: dict[str, Problem] = {}
        self.failures: list[Problem] = []
        self._parse, self._folder, self._now = parse, cache.folder, now
        self._entries = {o: entry for o, entry in cache.entries.items() if o in self.files}
        self._read_local_files()
        self._read_downloads()

    def _read_local_files(self) -> None:
        for file in self.files.values():
            try:
                if file.path and file.origin not in self._entries:
                    self.read[file.origin] = self._read(file.origin, file.path, file.stamp)
            except UnreadableError as error:
                self.failures.append(error.problem.about(file.name))

    def _read_downloads(self) -> None:
        entries, arrivals = self._entries, dict[str, ParsedDataFile]()
        for origin, entry in entries.items():
            try:
                if entry.arrival:
                    arrivals[origin] = self._read_copy(origin, entry.arrival)
            except UnreadableError as error:
                self.refused[origin] = error.problem

        def ids_of(arrived_at: str, kept_at: str) -> tuple[set[str], set[str]]:
            old = self._read_kept(kept_at)
            return arrivals[arrived_at].result.named, old.result.named if old else set()

        self.refused |= refusals(
            {origin: DataFileSummary.of(file.stats) for origin, file in arrivals.items()},
            {o: e.kept.contents for o, e in entries.items() if e.kept and e.kept.contents},
            {origin: entry.refused_since or self._now for origin, entry in entries.items()},
            ids_of,
            self._now,
        )
        for origin in entries:
            arrival = None if origin in self.refused else arrivals.get(origin)
            if file := arrival or self._read_kept(origin):
                self.read[origin] = file

    def _read_kept(self, origin: str) -> ParsedDataFile | None:
        try:
            return self._read_copy(origin, kept) if (kept := self._entries[origin].kept) else None
        except UnreadableError:
            return None

    def _read_copy(self, origin: str, copy: CachedFile) -> ParsedDataFile:
        with (path := path_of(self._folder, copy)).open("rb") as opened:
            if hashlib.file_digest(opened, "sha256").hexdigest() != copy.digest:
                raise UnreadableError(Problem("advisories-damaged"))
        file = self._read(origin, path, copy.digest)
        if not file.stats.entries:
            raise UnreadableError(Problem("advisories-empty"))
        if len(file.result.unreadable) == file.stats.entries and not file.stats.format.is_undated:
            raise UnreadableError(Problem("advisories-foreign"))
        if file.stats.format.is_undated and copy.contents:  # it is no newer than when it first came
            file.stats.newest = min(copy.contents.newest or self._now, self._now)
        return file

    def _read(self, origin: str, path: Path, stamp: str) -> ParsedDataFile:
        stats = DataFileStats(self._now)
        return ParsedDataFile(path, stamp, self._parse(self.files[origin], path, stats), stats)
