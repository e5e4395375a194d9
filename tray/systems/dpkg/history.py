"""Reads apt's history for upgrades that failed.

dpkg rolls back an upgrade that it can't unpack, as on a full disk. Its database then looks as if
nothing had been tried, and only this log tells of the failure.
"""

import re
from collections.abc import Mapping
from pathlib import Path

from tray.base.text import one_line
from tray.i18n.problem import Problem
from tray.model.labels import listed
from tray.systems.installation import optional_text

HISTORY = "var/log/apt/history.log"
_UPGRADE = re.compile(r"([^\s:]+):(\S+) \((\S+), \S+\)")


def failed_upgrades(root: Path, installed: Mapping[str, str]) -> set[str]:
    """Returns the packages that a failed run tried to upgrade, and that have not changed since.

    `installed` has the version of each package, by the name that apt's commands take.
    """
    failed = set()
    for entry in optional_text(root, HISTORY).split("\n\n"):
        if "\nError: " in entry and (upgrades := re.search(r"(?m)^Upgrade: (.*)", entry)):
            for name, architecture, old in _UPGRADE.findall(upgrades[1]):
                target = f"{name}:{architecture}" if f"{name}:{architecture}" in installed else name
                if installed.get(target) == old:
                    failed.add(target)
    return failed


def failure_of(packages: set[str]) -> Problem | None:
    if not packages:
        return None
    return Problem("upgrade-failed", names=one_line(listed(sorted(packages)), 200))
