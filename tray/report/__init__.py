"""The report on this machine, as HTML or CSV."""

from datetime import datetime
from typing import NamedTuple

from tray.machine.listing import FindingsByPackage
from tray.machine.status import MachineStatus


class Report(NamedTuple):
    """Everything that a report shows: the host, the date, the machine's status and its findings."""

    host: str
    date: datetime
    machine: MachineStatus
    findings_of: FindingsByPackage
