from dataclasses import asdict
from datetime import UTC, datetime
from types import SimpleNamespace
from unittest import mock

import pytest

from tray.machine.changes import changes
from tray.machine.installed import InstalledPackagesCache
from tray.machine.matching import PublisherComparison, difference_of
from tray.machine.notices import notice_of, relevance_of
from tray.machine.recording import RecordedScan
from tray.model.findings import Finding, FindingsSnapshot
from tray.model.inventory import UncheckedPackage
from tray.systems import installation
from tray.systems.detection import PackageManagers, publishers
from tray.systems.installation import Kernel
from tray.systems.interface import DataFileStats, ScanSummary, VulnerablePackage


@pytest.fixture
def scan(home):
    """Gives the notices by id, as if `running` were the output of uname -r and -v."""

    def run(machine, data, running=()):
        kernel = Kernel(*running) if running else None
        with mock.patch.object(installation, "running_kernel", return_value=kernel):
            publisher = publishers(machine.root)[0]
        (home / "advisories").write_bytes(data.encode() if isinstance(data, str) else data)
        read, stats, path = (
            InstalledPackagesCache(home / "root", datetime.now(UTC)),
            DataFileStats(datetime.now(UTC)),
            home / "advisories",
        )
        comparison = PublisherComparison("test", publisher, read, FindingsSnapshot())
        result = comparison.read(comparison.matcher.records(path, stats))
        comparison.conclude({"file": result}, ["file"])
        difference = difference_of("test", FindingsSnapshot(), [comparison], [publisher.id])
        run.findings, run.unreadable = difference.findings, result.unreadable
        caveats = [*comparison.matcher.caveats(ScanSummary({path: stats}, (), None))]
        caveats += [each for installed in read.installed.values() for each in installed.caveats()]
        run.unjudged = [
            (c.package, c.problem.code) for c in caveats if isinstance(c, UncheckedPackage)
        ]
        managers = PackageManagers(machine.root)
        advisories = {each.id: each for each in difference.advisories}
        recorded = RecordedScan(
            list(changes((), difference, (), managers.highest)), advisories, set()
        )
        return {
            change.notice_id: SimpleNamespace(
                **asdict(notice_of(change, recorded, managers)),
                relevance=relevance_of(change.now, managers),
            )
            for change in recorded.changes
        }

    return run


@pytest.fixture
def rows(scan):
    def run(*arguments):
        scan(*arguments)
        fields = set(VulnerablePackage._fields) & set(Finding._fields)
        return sorted(
            VulnerablePackage(**{n: getattr(f, n) for n in fields}) for f in scan.findings
        )

    return run
