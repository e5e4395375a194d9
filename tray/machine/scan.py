"""One scan, as the child runs it. It only reads, and returns what has changed."""

import hashlib
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from tray.errors import UnreadableError
from tray.findings import Difference, Evidence
from tray.machine.copies import Copy, KeptCopies
from tray.machine.matching import Matcher, Reading
from tray.machine.present import Present, data_stamp
from tray.machine.replacing import Contents, refusals
from tray.problem import Problem
from tray.store.database import Database
from tray.store.findings import Findings
from tray.systems.interface import Survey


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
    reading: Reading
    survey: Survey

    @property
    def contents(self) -> Contents:
        return Contents(self.survey.entries, self.survey.newest, tuple(sorted(self.survey.kinds)))


@dataclass
class _Reader:
    present: Present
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

    def read_copies(self, copies: KeptCopies) -> None:
        """Each arrival that is good, and otherwise the kept copy."""
        kept, since = {}, {}
        for origin, download in copies.downloads.items():
            try:
                if download.arrival:
                    self.files[origin] = self._read_copy(copies, download.arrival)
            except UnreadableError as error:
                self.refused[origin] = error.problem
            if download.kept and (contents := self._contents(copies, download.kept)):
                kept[origin], since[origin] = contents, download.refused_since or self.now
        arrivals = {origin: file.contents for origin, file in self.files.items()}
        has_end_mark = self.present.system.has_end_mark
        for origin, problem in refusals(arrivals, kept, since, self.now, has_end_mark=has_end_mark):
            self.refused[origin] = problem
            del self.files[origin]
        for origin, download in copies.downloads.items():
            if origin not in self.files and (file := self._try(copies, download.kept)):
                self.files[origin] = file

    def _contents(self, copies: KeptCopies, copy: Copy) -> Contents | None:
        """0.2.0 did not note them."""
        if copy.contents:
            return copy.contents
        file = self._try(copies, copy)
        return file.contents if file else None

    def _try(self, copies: KeptCopies, copy: Copy | None) -> _File | None:
        try:
            return self._read_copy(copies, copy) if copy else None
        except UnreadableError:
            return None

    def _read_copy(self, copies: KeptCopies, copy: Copy) -> _File:
        with copies.path_of(copy).open("rb") as opened:
            if hashlib.file_digest(opened, "sha256").hexdigest() != copy.digest:
                raise UnreadableError(Problem("advisories-damaged"))
        file = self._read(copies.path_of(copy), copy.digest)
        if not file.survey.entries:
            raise UnreadableError(Problem("advisories-empty"))
        if len(file.reading.unreadable) == file.survey.entries:
            raise UnreadableError(Problem("advisories-foreign"))
        return file

    def _read(self, path: Path, stamp: str) -> _File:
        survey = Survey(self.now)
        return _File(stamp, self.matcher.read(self.present.system.entries(path, survey)), survey)


def scan(
    feed: str, store: Path, present: Present, copies: KeptCopies, now: datetime, *, is_same: bool
) -> Scan:
    """`is_same` if the stored findings are of this root and release. Raises UserError."""
    system = present.system
    with closing(Database.read_only(store)) as database:
        earlier = Findings(database).snapshot(feed)
    fingerprint, inventory = system.fingerprint(), system.inventory()
    reader = _Reader(present, Matcher(feed, system, inventory, earlier), now)
    reader.read_copies(copies) if copies.urls else reader.read_local_files()
    files = reader.files
    readings = {origin: file.reading for origin, file in files.items()}
    doubts = list(inventory.doubts)
    if skipped := sum(len(reading.unreadable) for reading in readings.values()):
        doubts.append(Problem("advisories-skipped", count=skipped))
    if files and not any(reading.named for reading in readings.values()):
        doubts.append(Problem("release-not-covered", system=present.release.name))
    stamps = {file.origin: "" if copies.urls else file.stamp for file in present.files}
    stamps |= {origin: file.stamp for origin, file in files.items()}
    evidence = Evidence(
        present.machine,
        present.packages_stamp,
        data_stamp(stamps),
        inventory.count,
        {origin: file.survey.newest for origin, file in files.items()},
        tuple(doubts),
        reader.failure,
        fingerprint,
    )
    return Scan(
        present.release.name,
        reader.matcher.difference(readings, stamps, is_same_machine=is_same),
        evidence,
        tuple(warning for file in files.values() for warning in file.survey.warnings),
        {origin: file.contents for origin, file in files.items()},
        reader.refused,
    )
