from datetime import UTC, datetime
from unittest import mock

import pytest

from tray.machine.changes import changes
from tray.machine.inventories import ReadOnce
from tray.machine.matching import Comparison, difference_of
from tray.machine.recording import Recorded
from tray.model.findings import Snapshot
from tray.model.notices import Extent
from tray.service.machine_notices import document_of
from tray.systems import installation
from tray.systems.detection import Managers, publishers
from tray.systems.installation import Kernel
from tray.systems.interface import DataFileStats, Exposure, ScanSummary


@pytest.fixture
def scan(home):
    """Gives the notices by id, as if `running` were the output of uname -r and -v."""

    def run(machine, data, running=()):
        kernel = Kernel(*running) if running else None
        with mock.patch.object(installation, "running_kernel", return_value=kernel):
            publisher = publishers(machine.root)[0]
        (home / "advisories").write_bytes(data.encode() if isinstance(data, str) else data)
        inventories = ReadOnce()
        matcher, stats = publisher.matcher(inventories), DataFileStats(datetime.now(UTC))
        comparison = Comparison("test", publisher, matcher, Snapshot())
        result = comparison.read(matcher.entries(home / "advisories", stats))
        comparison.conclude({"file": result}, ["file"])
        difference = difference_of("test", Snapshot(), [comparison], [publisher.id])
        run.findings, run.unreadable = difference.findings, result.unreadable
        gaps = matcher.gaps(ScanSummary([stats], (), None))
        gaps = sum((inventory.gaps() for inventory in inventories.read.values()), gaps)
        run.unjudged = [(each.package, each.problem.code) for each in gaps.unjudged]
        highest = Managers(machine.root).highest
        advisories = {each.id: each for each in difference.advisories}
        recorded = Recorded(list(changes((), difference, (), highest)), advisories, set(), highest)
        return {n.guid: n for n in document_of(recorded, Extent.WHOLE).notices}

    return run


@pytest.fixture
def rows(scan):
    def run(*arguments):
        scan(*arguments)
        return sorted(Exposure(*(getattr(f, n) for n in Exposure._fields)) for f in scan.findings)

    return run
