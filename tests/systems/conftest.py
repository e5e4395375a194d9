from dataclasses import replace
from datetime import UTC, datetime

import pytest

from tray.machine.changes import changes
from tray.machine.matching import Matcher
from tray.machine.recording import Recorded
from tray.model.findings import Snapshot
from tray.model.notices import Extent
from tray.sources.advisory_notices import document_of
from tray.systems import host
from tray.systems.installation import Kernel
from tray.systems.interface import DataFileStats, Exposure


@pytest.fixture
def scan(home):
    """Gives the notices by id, as if `running` were the output of uname -r and -v."""

    def run(machine, data, running=()):
        system = host.distribution(machine.root)
        if running:
            booted = replace(system.installation, kernel=Kernel(*running))
            system = replace(system, installation=booted)
        (home / "advisories").write_bytes(data.encode() if isinstance(data, str) else data)
        inventory, stats = system.inventory(), DataFileStats(datetime.now(UTC))
        matcher = Matcher("test", system, inventory, Snapshot())
        reading = matcher.read(system.entries(home / "advisories", stats, inventory))
        difference = matcher.difference({"file": reading}, ["file"])
        run.findings, run.unreadable = difference.findings, reading.unreadable
        run.unjudged = [(u.package, u.problem.code) for u in inventory.review([stats], ()).unjudged]
        highest = host.Host(machine.root).highest
        advisories = {each.id: each for each in difference.advisories}
        recorded = Recorded(list(changes((), difference, (), highest)), advisories, set(), highest)
        return {n.guid: n for n in document_of("", recorded, (), Extent.WHOLE).notices}

    return run


@pytest.fixture
def rows(scan):
    def run(*arguments):
        scan(*arguments)
        return sorted(Exposure(*(getattr(f, n) for n in Exposure._fields)) for f in scan.findings)

    return run
