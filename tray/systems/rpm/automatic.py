"""Which updates install themselves on an rpm system: by dnf-automatic, of dnf 4 or dnf 5."""

import os
from fnmatch import fnmatchcase
from pathlib import Path

from tray.i18n.problem import Problem
from tray.model.findings import AutoUpdaterState
from tray.model.plans import StepPhase
from tray.systems.becoming_root import cure
from tray.systems.rpm.families import step
from tray.systems.rpm.settings import is_on, sections, words
from tray.systems.updaters import appending, enabled_since, last_start, timer_steps, updater_stamp

_ALWAYS_INSTALLS = "dnf-automatic-install"
_TIMERS = (_ALWAYS_INSTALLS, "dnf5-automatic", "dnf-automatic")
_APPLYING = ("[commands]", "apply_updates = yes")
# In the order in which they are read: a later one wins.
_FILES = (
    "usr/share/dnf5/dnf5-plugins/automatic.conf",
    "etc/dnf/dnf5-plugins/automatic.conf",
    "etc/dnf/automatic.conf",
)


def automatic_stamp(root: Path) -> str:
    return updater_stamp(root, _TIMERS, _FILES)


class DnfUpdater:
    """Reads dnf-automatic's settings and timers. `state` says whether it installs updates."""

    def __init__(self, manager: str, root: Path, *, has_dnf: bool) -> None:
        commands: dict[str, str] = {}
        self._excluded: list[str] = []
        for file in (sections(root, name) for name in _FILES):
            commands |= file.get("commands", {})
            self._excluded += words(file.get("base", {}), "exclude", "excludepkgs")
        self._only_security = commands.get("upgrade_type", "").lower() == "security"
        is_applying = is_on(commands, "apply_updates", False)
        timers = _TIMERS if is_applying else (_ALWAYS_INSTALLS,)
        has_dnf5 = os.path.exists(root / "usr/bin/dnf5")
        turn_on = [
            step(
                StepPhase.SET_UP,
                "dnf install",
                "dnf5-plugin-automatic" if has_dnf5 else "dnf-automatic",
            )
        ]
        if has_dnf5 and not is_applying:
            turn_on += [appending(manager, line, f"/{_FILES[-1]}") for line in _APPLYING]
        usual = "dnf5-automatic" if has_dnf5 else _ALWAYS_INSTALLS
        off = AutoUpdaterState(
            manager, False, cure=cure(root, *turn_on, *timer_steps(manager, root, usual))
        )
        if is_applying:  # which is not the default, so somebody meant it to run
            off = off._replace(fault=Problem("updater-timer-off", timer=f"{usual}.timer"))
        self.state = off if has_dnf else AutoUpdaterState(manager, None)
        for timer in timers if has_dnf else ():
            if since := enabled_since(root, timer):
                command = f"systemctl status {timer}.service"
                run = step(StepPhase.UPGRADE, "systemctl start", f"{timer}.service")
                restart = cure(root, *timer_steps(manager, root, timer), run)
                self.state = AutoUpdaterState(
                    manager, True, last_start(root, timer), since, 1, command, cure=restart
                )
                break

    def covers(self, name: str, *, has_advisory: bool) -> bool:
        """Whether dnf-automatic will install an update of this package.

        dnf-automatic has no list of allowed origins, and takes every enabled repository.
        """
        is_excluded = any(fnmatchcase(name, pattern) for pattern in self._excluded)
        return (
            bool(self.state.is_on) and not is_excluded and (has_advisory or not self._only_security)
        )
