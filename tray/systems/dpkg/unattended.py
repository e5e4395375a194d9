"""Which updates install themselves with apt: by unattended-upgrades, or Mint's automation."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from tray.model.findings import Updater
from tray.systems.dpkg.database import Package
from tray.systems.dpkg.releases import BaseRelease
from tray.systems.dpkg.suites import Suite
from tray.systems.fields import modified
from tray.systems.installation import optional_text
from tray.systems.updaters import enabled_since, last_start, updater_stamp

SETTINGS = ("APT::Periodic", "Unattended-Upgrade")
_PROGRAM = "usr/bin/unattended-upgrade"
# Not unattended-upgrades-stamp, which a failed install and a dry run touch too.
_SUCCEEDED = "var/lib/apt/periodic/upgrade-stamp"
_KEPT_BACK = "var/lib/unattended-upgrades/kept-back"
_TIMERS = ("apt-daily", "apt-daily-upgrade")
_MINT_TIMER = "mintupdate-automation-upgrade"
_MINT_SWITCH = "var/lib/linuxmint/mintupdate-automatic-upgrades-enabled"
_MINT_BLACKLIST = "etc/mintupdate.blacklist"
_DAYS = {"": 1, "d": 1, "h": 1 / 24, "m": 1 / 1440, "s": 1 / 86_400}
_FIELDS = {
    **dict.fromkeys(("o", "origin"), "origin"),
    **dict.fromkeys(("l", "label"), "label"),
    **dict.fromkeys(("a", "suite", "archive"), "archive"),
    **dict.fromkeys(("c", "component"), "component"),
    **dict.fromkeys(("n", "codename"), "codename"),
    "site": "site",
}


def is_installed(root: Path) -> bool:
    return os.path.lexists(root / _PROGRAM)


def unattended_stamp(root: Path) -> str:
    files = _PROGRAM, _SUCCEEDED, _KEPT_BACK, _MINT_SWITCH, _MINT_BLACKLIST
    return updater_stamp(root, [_MINT_TIMER], files)


class AptUpdater:
    """`dump` is what `apt-config dump` prints of the SETTINGS, or None if it could not be asked."""

    def __init__(self, manager: str, base: BaseRelease, dump: str | None) -> None:
        installation, root = base.installation, base.installation.root
        self._settings = defaultdict[str, list[str]](list)
        codename = installation.os_release.get("VERSION_CODENAME", base.codename)
        for key, value in re.findall(r'(?m)^(\S+?)(?:::)? "(.+)";$', dump or ""):
            value = value.replace("${distro_id}", installation.id.title())
            self._settings[key.lower()].append(value.replace("${distro_codename}", codename))
        self._kept_back = optional_text(root, _KEPT_BACK).split()
        self._mint_blacklist = re.findall(r"(?m)^[^#=\s]+", optional_text(root, _MINT_BLACKLIST))
        mint_since = os.path.exists(root / _MINT_SWITCH) and enabled_since(root, _MINT_TIMER)
        self._is_mints = bool(mint_since)
        if mint_since:
            command = f"systemctl status {_MINT_TIMER}.service"
            self.state = Updater(
                manager, True, last_start(root, _MINT_TIMER), mint_since, 1, command
            )
        elif is_installed(root) and dump is None:
            self.state = Updater(manager, None)
        else:
            self.state = self._unattended_state(manager, root)

    def covers(self, package: Package, suites: Iterable[Suite]) -> bool:
        """Whether it would install a newer version of the package from any of these suites."""
        if self._is_mints:
            return not any(fnmatchcase(package.source, each) for each in self._mint_blacklist)
        only, never = (self._listed(f"package-{kind}list") for kind in ("white", "black"))
        try:
            is_barred = any(re.match(each, package.name) for each in never)
            is_barred |= bool(only) and not any(re.match(each, package.name) for each in only)
        except re.error:  # unattended-upgrades fails on it too
            return False
        if not self.state.is_on or is_barred or package.name in self._kept_back:
            return False
        return any(_fits(suite, pattern) for suite in suites for pattern in self._patterns())

    def _unattended_state(self, manager: str, root: Path) -> Updater:
        days = [self._days(name) for name in ("update-package-lists", "unattended-upgrade")]
        is_disabled = self._settings["apt::periodic::enable"] == ["0"]
        if is_disabled or not (is_installed(root) and all(days)):
            return Updater(manager, False)
        since = [enabled_since(root, timer) for timer in _TIMERS]
        if not all(since):  # without systemd, cron may run it, and leaves no sign of that
            return Updater(manager, False if os.path.isdir(root / "etc/systemd") else None)
        command = "sudo unattended-upgrade --dry-run --debug"
        return Updater(manager, True, modified(root / _SUCCEEDED), since[-1], max(days), command)

    def _days(self, name: str) -> float:
        """How often apt does that job, or zero if it never does."""
        value = "".join(self._settings[f"apt::periodic::{name}"]).replace("always", "1")
        found = re.fullmatch(r"(\d{1,6})([dhms]?)", value)
        return int(found[1]) * _DAYS[found[2]] if found else 0

    def _listed(self, name: str) -> list[str]:
        return self._settings[f"unattended-upgrade::{name}"]

    def _patterns(self) -> Iterable[str]:
        yield from self._listed("origins-pattern")
        for allowed in self._listed("allowed-origins"):
            parts = re.split(r"(?<!\\):", allowed) if ":" in allowed else allowed.split()
            if len(parts) == 2:
                yield "o={},a={}".format(
                    *(p.replace("\\:", ":").replace(",", "\\,") for p in parts)
                )


def _fits(suite: Suite, pattern: str) -> bool:
    conditions = (part.partition("=") for part in re.split(r"(?<!\\),", pattern))
    return all(
        key.strip() in _FIELDS
        and fnmatchcase(getattr(suite, _FIELDS[key.strip()]), value.strip().replace("\\,", ","))
        for key, _, value in conditions
    )
