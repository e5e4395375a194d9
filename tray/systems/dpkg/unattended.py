"""Works out which updates unattended-upgrades installs, and what keeps it from doing so."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path
from string import Template

from tray.i18n.problem import Problem
from tray.model.findings import AutoUpdaterState
from tray.model.plans import Cure, Step, StepPhase
from tray.systems.becoming_root import cure
from tray.systems.dpkg import APT, mint
from tray.systems.dpkg.database import Package
from tray.systems.dpkg.releases import BaseRelease
from tray.systems.dpkg.steps import REFRESH, step
from tray.systems.dpkg.suites import Suite
from tray.systems.fields import modified
from tray.systems.installation import optional_text
from tray.systems.updaters import appending, enabled_since, timer_steps, updater_stamp

SETTINGS = ("APT::Periodic", "Unattended-Upgrade")
_PROGRAM = "usr/bin/unattended-upgrade"
# Not unattended-upgrades-stamp, which a failed install and a dry run touch too.
_SUCCEEDED = "var/lib/apt/periodic/upgrade-stamp"
_KEPT_BACK = "var/lib/unattended-upgrades/kept-back"
_TIMERS = ("apt-daily", "apt-daily-upgrade")
_WEEKDAYS = ("Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat")
_LONGEST_PERIOD = 3  # days; an updater that runs less often is not relied on for a fix
_OWN_SETTINGS = "/etc/apt/apt.conf.d/52unattended-upgrades-local"
_WORD = re.compile(r"[\w-]+", re.ASCII)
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
    return updater_stamp(root, (), (_PROGRAM, _SUCCEEDED, _KEPT_BACK))


class UnattendedUpgrades:
    """Tells whether unattended-upgrades runs, and which upgrades it would install.

    `dump` is what `apt-config dump` prints for SETTINGS, or None if apt could not be asked. `own`
    are the distribution's suites for this release.
    """

    def __init__(self, base: BaseRelease, dump: str | None, own: Collection[Suite]) -> None:
        installation, self._root = base.installation, base.installation.root
        self._settings = defaultdict[str, list[str]](list)
        variables = {
            "distro_id": installation.id.title(),
            "distro_codename": installation.os_release.get("VERSION_CODENAME", base.codename),
            "distro_release": installation.version,
        }
        for key, value in re.findall(r'(?m)^(\S+?)(?:::)? "(.+)";$', dump or ""):
            self._settings[key.lower()].append(Template(value).safe_substitute(variables))
        self._kept_back = optional_text(self._root, _KEPT_BACK).split()
        self._security = sorted(s for s in own if s.is_security and "ESM" not in s.origin)
        is_unknown = is_installed(self._root) and dump is None
        self.state = AutoUpdaterState(APT, None) if is_unknown else self._state()

    def covers(self, package: Package, suites: Iterable[Suite]) -> bool:
        """Whether unattended-upgrades would upgrade the package from any of these suites."""
        only, never = (self._listed(f"package-{kind}list") for kind in ("white", "black"))
        try:
            is_barred = any(re.match(each, package.name) for each in never)
            is_barred |= bool(only) and not any(re.match(each, package.name) for each in only)
        except re.error:  # unattended-upgrades fails on it too
            return False
        is_reliable = self.state.is_on and self.state.days <= _LONGEST_PERIOD
        if not is_reliable or is_barred or package.name in self._kept_back:
            return False
        return self._allows(suites)

    def _allows(self, suites: Iterable[Suite]) -> bool:
        return any(_fits(suite, pattern) for suite in suites for pattern in self._patterns())

    def _state(self) -> AutoUpdaterState:
        root, timers = self._root, timer_steps(APT, self._root, *_TIMERS)
        days = [self._days(name) for name in ("update-package-lists", "unattended-upgrade")]
        is_disabled = self._settings["apt::periodic::enable"] == ["0"]
        if is_disabled or not (is_installed(root) and all(days)):
            return AutoUpdaterState(
                APT, False, cure=cure(root, *self._turning_on(is_disabled), *timers)
            )
        since = {timer: enabled_since(root, timer) for timer in _TIMERS}
        if not os.path.isdir(root / "etc/systemd"):  # cron may run it, and leaves no sign of that
            return AutoUpdaterState(APT, None)
        if off := [timer for timer in _TIMERS if not since[timer]]:
            fault = Problem("updater-timer-off", timer=f"{off[0]}.timer")
            return AutoUpdaterState(APT, False, fault=fault, cure=cure(root, *timers))
        debug = cure(root, step(StepPhase.REFRESH, "unattended-upgrade --dry-run --debug")).command
        run = step(StepPhase.UPGRADE, "systemctl start apt-daily-upgrade.service")
        period, last_run = max(*days, self._longest_gap()), modified(root / _SUCCEEDED)
        state = AutoUpdaterState(APT, True, last_run, since[_TIMERS[-1]], period, debug)
        if not self._security or self._allows(self._security):
            return state._replace(cure=cure(root, *timers, REFRESH, run))
        return state._replace(
            fault=Problem("updater-no-origin"), cure=self._allowing(self._security[0])
        )

    def _turning_on(self, is_disabled: bool) -> list[Step]:
        if mint.has_automation(self._root):
            return [mint.TURN_ON]
        own = [step(StepPhase.SET_UP, "apt install unattended-upgrades")] * (
            not is_installed(self._root)
        )
        own.append(step(StepPhase.SET_UP, "dpkg-reconfigure --priority=low unattended-upgrades"))
        return own + [appending(APT, 'APT::Periodic::Enable "1";', _OWN_SETTINGS)] * is_disabled

    def _allowing(self, suite: Suite) -> Cure | None:
        """Returns the cure that lets unattended-upgrades install from this security suite.

        Debian's suite is matched by codename, since Debian renames a release's suite as it ages.
        Ubuntu's is matched by archive, since all suites of a release share one codename.
        """
        key, name = ("n", suite.codename) if "security" in suite.codename else ("a", suite.archive)
        line = f'Unattended-Upgrade::Origins-Pattern {{ "o={suite.origin},{key}={name}"; }};'
        is_plain = _WORD.fullmatch(suite.origin) and _WORD.fullmatch(name)
        return cure(self._root, appending(APT, line, _OWN_SETTINGS)) if is_plain else None

    def _longest_gap(self) -> int:
        """Returns the most days between two runs that Update-Days allows, or 0 if it is unset."""
        listed = self._listed("update-days")
        days = [n for n, name in enumerate(_WEEKDAYS) if name in listed or str(n) in listed]
        gaps = (later - day for day, later in pairwise([*days, *(n + 7 for n in days[:1])]))
        return max(gaps, default=7) if listed else 0

    def _days(self, name: str) -> float:
        """Returns the days between runs of this periodic job of apt's, or 0 if it never runs."""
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
