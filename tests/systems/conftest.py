from dataclasses import replace

import pytest

from tray.systems import host
from tray.systems.findings import Findings
from tray.systems.installation import Kernel
from tray.systems.scanner import Scanner


@pytest.fixture
def scan(home):
    """Gives the notices by id, as if `running` were the output of uname -r and -v."""

    def run(machine, data, running=()):
        system = host.scanned_system(machine.root)
        if running:
            booted = replace(system.installation, kernel=Kernel(*running))
            system = replace(system, installation=booted)
        (home / "advisories").write_bytes(data.encode() if isinstance(data, str) else data)
        scanner = Scanner(system, Findings(""))
        scanner.read(home / "advisories")
        notices, _ = scanner.conclusion(ended_stored=True)
        run.doubts = [doubt.code for doubt in scanner.doubts()]
        return {notice.guid: notice for notice in notices}

    return run


@pytest.fixture
def rows(scan):
    return lambda *args: [e for notice in scan(*args).values() for e in notice.relevance.exposures]
