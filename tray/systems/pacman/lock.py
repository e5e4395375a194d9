"""Tells who holds pacman's lock. It is an empty file, which a crash leaves behind."""

import os
from pathlib import Path

from tray.systems.fields import modified
from tray.systems.installation import boot_time, is_this_machine, optional_text, was_just_written

LOCK = "db.lck"
_UNKNOWN = -1
_LONGEST_PAUSE = 3000  # seconds for which a daemon may download, and write nothing here
_DAEMONS = ("pamac-daemon", "packagekitd", "pamac", "aura")  # they may run without holding it


def lock_holders(root: Path, database: Path) -> list[int]:
    """Returns the ids of the processes that seem to hold the lock, with -1 for an unknown one.

    Only root can see who has the file open, so this goes by the names of the running programs.
    """
    if not (taken := modified(database / LOCK)) or taken < boot_time():
        return []
    if not is_this_machine(root):
        return [_UNKNOWN]
    pids = filter(str.isdecimal, os.listdir("/proc"))
    names = {int(pid): optional_text(Path("/proc"), f"{pid}/comm").strip() for pid in pids}
    is_perhaps_held = 1 not in names or any(name in _DAEMONS for name in names.values())
    is_perhaps_held &= was_just_written(database, database / "local", seconds=_LONGEST_PAUSE)
    return sorted(pid for pid in names if names[pid] == "pacman") or [_UNKNOWN] * is_perhaps_held
