"""Notices when notice-tray's own files are replaced or removed, as by a package manager.

Modules load late, and a scan runs in a new process. So a program that went on after its upgrade
would mix old code with new.
"""

import gc
import os
import sys
import time
from contextlib import suppress

import tray

_SETTLED_AFTER = 20  # seconds, in which the package manager unpacks the other files


def _identity() -> tuple[int, int] | None:
    """Returns the inode and modification time of `tray/__init__.py`, or None if it is gone.

    Every installer puts a new file in its place, even if the content is the same.
    """
    try:
        found = os.stat(tray.__file__)
    except OSError:
        return None
    return found.st_ino, found.st_mtime_ns


_AT_START = _identity()


def was_replaced() -> bool:
    return _identity() != _AT_START


def is_restart_due() -> bool:
    """Whether the program was replaced or removed, and the installer has had time to finish."""
    if not was_replaced():
        return False
    try:
        return abs(time.time() - os.stat(tray.__file__).st_ctime) > _SETTLED_AFTER
    except OSError:
        return True


def start_again(arguments: list[str]) -> None:
    """Replaces this process with the newly installed program, run with these arguments.

    Returns only if the program is gone or can't be started.
    """
    start = sys.orig_argv[: len(sys.orig_argv) - len(sys.argv) + 1]
    with suppress(OSError):
        if _identity():
            os.execv(sys.executable, [*start, *arguments])


def collect_garbage_rarely() -> None:
    """Makes the cycle collector run less often, in a process that has no Qt objects.

    A command or a scan makes many objects that it keeps, and Python would search them again and
    again for cycles that are not there.
    """
    gc.set_threshold(50_000)
