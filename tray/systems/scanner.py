"""Matches advisory files against what is installed. It runs in the child, and only reads."""

from collections.abc import Iterable
from pathlib import Path

from tray.errors import UnreadableError
from tray.model import Exposure, Notice
from tray.problem import Problem
from tray.systems.findings import Finding, Findings
from tray.systems.interface import Fix, ScannedSystem
from tray.systems.unpacking import unpacked
from tray.systems.verdicts import judged

_SHORTEST_SHARE = 0.75  # of its last size, below which a file with no end mark counts as cut


class Scanner:
    """Give it each file with `read`, and then ask for the `conclusion`."""

    def __init__(self, system: ScannedSystem, earlier: Findings) -> None:
        self._system = system
        self._earlier = earlier
        self._inventory = system.inventory()
        self._found: dict[str, Finding] = {}
        self._restated: set[tuple[str, str]] = set()  # earlier (id, subject) still in the files
        self._unreadable: set[str] = set()
        self._has_fixes = False
        self.entries_read = 0

    @property
    def packages_read(self) -> int:
        return self._inventory.count

    def read(self, path: Path, *, last_size: int = 0, may_be_empty: bool = False) -> int:
        """Returns the unpacked size. A file that raises UnreadableError has changed nothing."""
        found, restated, unreadable = [], set[tuple[str, str]](), set[str]()
        count, has_fixes = 0, False
        with unpacked(path) as file:
            for entry in self._system.entries(file):
                count += 1
                if entry.fixes is None:
                    unreadable.add(entry.id)
                elif entry.fixes:
                    has_fixes = True
                    try:
                        lacking = [fix for fix in entry.fixes if self._exposures(entry.id, fix)]
                    except ValueError:
                        unreadable.add(entry.id)
                        continue
                    if lacking:
                        found.append(Finding(entry.describe(), lacking))
                    if entry.id in self._earlier.by_id:
                        restated.update((entry.id, fix.subject) for fix in entry.fixes)
            size = file.tell()
        if not count and not may_be_empty:
            raise UnreadableError(Problem("advisories-empty"))
        if count and len(unreadable) == count:
            raise UnreadableError(Problem("advisories-foreign"))
        if not self._system.has_end_mark and size < last_size * _SHORTEST_SHARE:
            raise UnreadableError(Problem("advisories-shrank"))
        self._add(found)
        self._restated |= restated
        self._unreadable |= unreadable
        self._has_fixes |= has_fixes
        self.entries_read += count
        return size

    def conclusion(self, *, ended_stored: bool) -> tuple[tuple[Notice, ...], Findings]:
        """A fix that has dropped out of the files is still lacking until the package changes."""
        for advisory, (notice, fixes) in self._earlier.by_id.items():
            if not (ended_stored and advisory in self._earlier.ended):
                dropped = [fix for fix in fixes if (advisory, fix.subject) not in self._restated]
                self._add([Finding(notice, dropped)])
        notices = {id: judged(f.notice, self._rows(id, f.fixes)) for id, f in self._found.items()}
        ended = frozenset(
            id for id, n in notices.items() if n.relevance and not n.relevance.applies
        )
        return tuple(notices.values()), Findings(self._earlier.machine, self._found, ended)

    def doubts(self) -> tuple[Problem, ...]:
        doubts = list(self._inventory.doubts)
        if self._unreadable:
            doubts.append(Problem("advisories-skipped", count=len(self._unreadable)))
        if self.entries_read and not self._has_fixes:
            doubts.append(Problem("release-not-covered", system=self._system.release().name))
        return tuple(doubts)

    def _add(self, findings: Iterable[Finding]) -> None:
        for notice, fixes in findings:
            known = self._found.setdefault(notice.guid, Finding(notice, [])).fixes
            known[:] = dict.fromkeys([*known, *fixes])

    def _exposures(self, advisory: str, fix: Fix) -> list[Exposure]:
        exposures = self._inventory.exposures(fix)
        if not exposures or advisory in self._earlier.by_id:
            return exposures
        # A half-installed package keeps the notices that it had, and raises no new ones.
        return [each for each in exposures if each.package not in self._inventory.unsettled]

    def _rows(self, advisory: str, fixes: list[Fix]) -> list[Exposure]:
        """One for each package and installed version, with the highest fix that is named."""
        rows: dict[tuple[str, str], Exposure] = {}
        for fix in fixes:
            try:
                for exposure in self._exposures(advisory, fix):
                    key = exposure.package, exposure.installed
                    old, new = rows.setdefault(key, exposure).fixed, exposure.fixed
                    if old and new and old != new and self._system.compare(new, old) > 0:
                        rows[key] = exposure
            except ValueError:
                self._unreadable.add(advisory)
        return [rows[key] for key in sorted(rows)]
