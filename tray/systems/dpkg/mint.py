"""Reads the state of Linux Mint's automatic updates, which replace unattended-upgrades."""

import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from tray.base.files import digest
from tray.i18n.problem import Problem
from tray.model.findings import AutoUpdaterState
from tray.model.plans import StepPhase
from tray.systems.becoming_root import cure
from tray.systems.dpkg import APT
from tray.systems.dpkg.database import Package, is_of_kernel
from tray.systems.dpkg.steps import step
from tray.systems.dpkg.suites import Suite
from tray.systems.installation import optional_text
from tray.systems.updaters import enabled_since, last_start, timer_steps, updater_stamp

_TIMER = "mintupdate-automation-upgrade"
_PROGRAM = "usr/bin/mintupdate-automation"
_SWITCH = "var/lib/linuxmint/mintupdate-automatic-upgrades-enabled"
_BLACKLIST = "etc/mintupdate.blacklist"
_OPTIONS = "etc/mintupdate-automatic-upgrades.conf"
_LOG = "var/log/mintupdate.log"
_MAINS = "sys/class/power_supply/AC/online"  # the only supply that Mint looks at
TURN_ON = step(StepPhase.SET_UP, "mintupdate-automation upgrade enable")


def mint_stamp(root: Path) -> str:
    files = updater_stamp(root, [_TIMER], (_SWITCH, _BLACKLIST, _OPTIONS, _LOG))
    return digest(files, os.path.exists(root / _SWITCH) and _is_on_battery(root))


def has_automation(root: Path) -> bool:
    return os.path.exists(root / _PROGRAM)


def mint_updater(root: Path) -> "MintUpdater | None":
    """Returns Mint's automatic updater, or None unless the user has turned it on."""
    return MintUpdater(root) if os.path.exists(root / _SWITCH) else None


class MintUpdater:
    """Tells whether Mint's automatic updater runs, and which upgrades it would install."""

    def __init__(self, root: Path) -> None:
        lines = map(str.strip, optional_text(root, _OPTIONS).splitlines())
        self._options = [line for line in lines if not line.startswith("#")]
        self._blacklist = re.findall(r"(?m)^[^#=\s]+", optional_text(root, _BLACKLIST))
        ignored = re.findall(r"(?m)^(?:--ignore=|-i[= ]?)(.*)", "\n".join(self._options))
        self._blacklist += ",".join(ignored).split(",")
        # On battery it gives up for the day, although its timer has fired.
        last_line = optional_text(root, _LOG).rstrip().rpartition("\n")[2]
        self._gives_up = _is_on_battery(root) or "Power supply not connected" in last_line
        since, run = (
            enabled_since(root, _TIMER),
            step(StepPhase.UPGRADE, "systemctl start", f"{_TIMER}.service"),
        )
        self.state = AutoUpdaterState(
            APT,
            bool(since),
            last_start(root, _TIMER),
            since,
            status_command=f"systemctl status {_TIMER}.service",
            fault=None if since else Problem("updater-timer-off", timer=f"{_TIMER}.timer"),
            cure=cure(root, *timer_steps(APT, root, _TIMER), run),
        )

    def covers(self, package: Package, suites: Iterable[Suite]) -> bool:
        def has(*names: str) -> bool:
            return any(name in self._options for name in names)

        # Mint counts a kernel as a kind of its own, and never as a security update.
        is_kernel = is_of_kernel(package)
        is_security = any(suite.is_security for suite in suites) and not is_kernel
        return bool(self.state.is_on) and not (
            self._gives_up
            or has("-d", "--dry-run")
            or (has("-k", "--only-kernel") and not is_kernel)
            or (has("-s", "--only-security") and not is_security)
            or any(fnmatchcase(package.source, each) for each in self._blacklist)
        )


def _is_on_battery(root: Path) -> bool:
    return optional_text(root, _MAINS).startswith("0")
