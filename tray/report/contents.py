"""What a report is made from."""

from datetime import datetime
from typing import NamedTuple

from tray.service.machine import FindingsByPackage, Machine


class Report(NamedTuple):
    host: str
    date: datetime
    machine: Machine
    findings_of: FindingsByPackage
