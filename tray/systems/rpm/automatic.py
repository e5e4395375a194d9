"""Which updates install themselves on an rpm system: by dnf-automatic, of dnf 4 or dnf 5."""

from fnmatch import fnmatchcase
from pathlib import Path

from tray.model.findings import Updater
from tray.systems.rpm.settings import is_on, sections, words
from tray.systems.updaters import enabled_since, last_start, updater_stamp

_ALWAYS_INSTALLS = "dnf-automatic-install"
_TIMERS = (_ALWAYS_INSTALLS, "dnf5-automatic", "dnf-automatic")
# In the order in which they are read: a later one wins.
_FILES = (
    "usr/share/dnf5/dnf5-plugins/automatic.conf",
    "etc/dnf/dnf5-plugins/automatic.conf",
    "etc/dnf/automatic.conf",
)


def automatic_stamp(root: Path) -> str:
    return updater_stamp(root, _TIMERS, _FILES)


class DnfUpdater:
    def __init__(self, manager: str, root: Path, *, has_dnf: bool) -> None:
        commands: dict[str, str] = {}
        self._excluded: list[str] = []
        for file in (sections(root, name) for name in _FILES):
            commands |= file.get("commands", {})
            self._excluded += words(file.get("base", {}), "exclude", "excludepkgs")
        self._only_security = commands.get("upgrade_type", "").lower() == "security"
        timers = _TIMERS if is_on(commands, "apply_updates", False) else (_ALWAYS_INSTALLS,)
        self.state = Updater(manager, False if has_dnf else None)
        for timer in timers if has_dnf else ():
            if since := enabled_since(root, timer):
                command = f"systemctl status {timer}.service"
                self.state = Updater(manager, True, last_start(root, timer), since, 1, command)
                break

    def covers(self, name: str, *, has_advisory: bool) -> bool:
        """It has no list of origins, and takes every enabled repository."""
        is_excluded = any(fnmatchcase(name, pattern) for pattern in self._excluded)
        return (
            bool(self.state.is_on) and not is_excluded and (has_advisory or not self._only_security)
        )
