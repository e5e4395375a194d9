"""One scan, as the child runs it. It only reads, and returns what has changed."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

from tray.base.errors import UnreadableError
from tray.base.text import one_line
from tray.i18n.problem import Problem
from tray.machine.hidden_fixes import waiting_updates
from tray.machine.matching import PACKAGE_MANAGER, Matcher, MatchResult
from tray.machine.present import CurrentStamps, data_stamp
from tray.machine.replacing import Choice, Contents, CopyFile, refusals
from tray.model.findings import Difference, Evidence
from tray.store.database import Database
from tray.store.findings import Findings
from tray.systems.interface import DataFileStats, Inventory


@dataclass(frozen=True)
class Scan:
    """`contents` and `refused` are by origin, for the kept copies to follow."""

    system: str
    difference: Difference
    evidence: Evidence
    warnings: tuple[Problem, ...]
    contents: Mapping[str, Contents]
    refused: Mapping[str, Problem]


@dataclass(frozen=True)
class _File:
    stamp: str
    reading: MatchResult
    stats: DataFileStats

    @property
    def contents(self) -> Contents:
        stats = self.stats
        return Contents(stats.entries, stats.newest, tuple(sorted(stats.kinds)), stats.is_undated)


@dataclass
class _Reader:
    present: CurrentStamps
    inventory: Inventory[Any]
    matcher: Matcher
    now: datetime
    files: dict[str, _File] = field(default_factory=dict)
    refused: dict[str, Problem] = field(default_factory=dict)
    failure: Problem | None = None

    def read_local_files(self) -> None:
        for file in self.present.files:
            try:
                if file.path:
                    self.files[file.origin] = self._read(file.path, file.stamp)
            except UnreadableError as error:
                self.failure = self.failure or error.problem.about(file.name)

    def read_copies(self, choices: Mapping[str, Choice]) -> None:
        """Each arrival that is good, and otherwise the kept copy."""
        kept, since = {}, {}
        for origin, choice in choices.items():
            try:
                if choice.arrival:
                    self.files[origin] = self._read_copy(choice.arrival)
            except UnreadableError as error:
                self.refused[origin] = error.problem
            if choice.kept and (contents := self._contents(choice.kept)):
                kept[origin], since[origin] = contents, choice.refused_since or self.now
        arrivals = {origin: file.contents for origin, file in self.files.items()}
        has_end_mark = self.present.system.has_end_mark

        def ids_of(arrived_at: str, kept_at: str) -> tuple[set[str], set[str]]:
            old = self._try(choices[kept_at].kept)
            return self.files[arrived_at].reading.named, old.reading.named if old else set()

        refused = refusals(arrivals, kept, since, ids_of, self.now, has_end_mark=has_end_mark)
        for origin, problem in list(refused):
            self.refused[origin] = problem
            del self.files[origin]
        for origin, choice in choices.items():
            if origin not in self.files and (file := self._try(choice.kept)):
                self.files[origin] = file

    def doubts(self) -> Iterator[Problem]:
        if skipped := sorted(chain(*(file.reading.unreadable for file in self.files.values()))):
            yield Problem("advisories-skipped", count=len(skipped), names=", ".join(skipped[:3]))
        own = {
            f.origin: self.files[f.origin]
            for f in self.present.files
            if f.required_for_clear and f.origin in self.files
        }
        for origin in (origin for origin, file in own.items() if not file.stats.entries):
            yield Problem("errata-none", repository=origin)
        is_covered = any(file.reading.named or file.stats.is_undated for file in own.values())
        if not is_covered and any(file.stats.entries for file in own.values()):
            yield Problem("release-not-covered", system=self.present.release.name)

    def refused_hits(self, choices: Mapping[str, Choice]) -> Iterator[Problem]:
        """A file that was refused may still be right about a package."""
        known = {(each.package, each.flaw) for each in self.matcher.findings}
        for file in self.present.files if choices else ():
            choice, reading = choices[file.origin], MatchResult()
            is_new = file.origin in self.refused
            if copy := choice.arrival if is_new else None if choice.arrival else choice.refused:
                with suppress(UnreadableError):
                    entries = self.present.system.entries(
                        copy.path, DataFileStats(self.now), self.inventory
                    )
                    self.matcher.read(entries, reading)
            sources = {
                hit.source
                for advisory, hits in reading.hits
                for hit in hits
                for flaw in advisory.cves or [advisory.id]
                if (advisory.id or hit.fixed) and (hit.package, flaw) not in known
            }
            if sources:
                names = one_line(", ".join(sorted(sources)))
                yield Problem("refused-file-hits", file=file.name, names=names)

    def _contents(self, copy: CopyFile) -> Contents | None:
        """0.2.0 did not note them."""
        if copy.contents:
            return copy.contents
        file = self._try(copy)
        return file.contents if file else None

    def _try(self, copy: CopyFile | None) -> _File | None:
        try:
            return self._read_copy(copy) if copy else None
        except UnreadableError:
            return None

    def _read_copy(self, copy: CopyFile) -> _File:
        with copy.path.open("rb") as opened:
            if hashlib.file_digest(opened, "sha256").hexdigest() != copy.digest:
                raise UnreadableError(Problem("advisories-damaged"))
        file = self._read(copy.path, copy.digest)
        if not file.stats.entries:
            raise UnreadableError(Problem("advisories-empty"))
        if len(file.reading.unreadable) == file.stats.entries and not file.stats.is_undated:
            raise UnreadableError(Problem("advisories-foreign"))
        if file.stats.is_undated and copy.contents:  # it is no newer than when it first came
            file.stats.newest = min(copy.contents.newest or self.now, self.now)
        return file

    def _read(self, path: Path, stamp: str) -> _File:
        stats = DataFileStats(self.now)
        entries = self.present.system.entries(path, stats, self.inventory)
        return _File(stamp, self.matcher.read(entries), stats)


def scan(
    feed: str,
    store: Path,
    present: CurrentStamps,
    choices: Mapping[str, Choice],
    last: Evidence | None,
    now: datetime,
) -> Scan:
    """Raises UserError."""
    system, is_same = present.system, last is None or last.machine == present.machine
    with closing(Database.read_only(store)) as database:
        earlier = Findings(database).snapshot(feed)
    fingerprint, inventory = system.fingerprint(), system.inventory()
    reader = _Reader(present, inventory, Matcher(feed, system, inventory, earlier), now)
    reader.read_copies(choices) if choices else reader.read_local_files()
    files = reader.files
    stamps = {file.origin: "" if choices else file.stamp for file in present.files}
    stamps |= {origin: file.stamp for origin, file in files.items()}
    readings = {origin: file.reading for origin, file in files.items()}
    difference = reader.matcher.difference(readings, stamps, is_same_machine=is_same)
    findings = reader.matcher.findings
    review = inventory.review([file.stats for file in files.values()], findings)
    updates = [update for reading in readings.values() for update in reading.updates]
    command = (updates and system.usual_command()) or ""
    waiting = waiting_updates(
        updates, findings, last if is_same else None, review.lists_from, system.compare, command
    )
    dates = {origin: file.stats.newest for origin, file in files.items() if file.stats.entries}
    evidence = Evidence(
        present.machine,
        present.packages_stamp,
        data_stamp(stamps),
        inventory.count,
        dates | ({PACKAGE_MANAGER: None} if reader.matcher.has_second_witness else {}),
        (*review.doubts, *reader.doubts(), *reader.refused_hits(choices)),
        reader.failure or review.failure,
        fingerprint,
        tuple(review.unjudged),
        tuple(review.notes),
        tuple(review.remarks),
        (*review.waiting, *waiting),
        review.lists_from,
        review.if_lists_are_old,
    )
    return Scan(
        present.release.name,
        difference,
        evidence,
        tuple(warning for file in files.values() for warning in file.stats.warnings),
        {origin: file.contents for origin, file in files.items()},
        reader.refused,
    )
