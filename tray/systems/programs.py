"""Asks a package manager's own program, and tells whether it holds its lock. Needs no root."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

_TIMEOUT = 120


def answer_of(
    command: Sequence[str], environment: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str] | None:
    """In English. None if the program is missing, or does not answer."""
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, **(environment or {}), "LC_ALL": "C"},
            timeout=_TIMEOUT,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None


_WRITE_LOCK = re.compile(r"WRITE +-?\d+ +([0-9a-f]+):([0-9a-f]+):(\d+)")


def is_locked(*paths: Path) -> bool:
    """Only looks: taking the lock, however briefly, could make the package manager fail."""
    try:
        listed = _WRITE_LOCK.findall(Path("/proc/locks").read_text())
    except OSError:
        return False
    held = {_identity(int(major, 16), int(minor, 16), int(inode)) for major, minor, inode in listed}
    for path in paths:
        with suppress(OSError):
            found = os.stat(path)
            if _identity(os.major(found.st_dev), os.minor(found.st_dev), found.st_ino) in held:
                return True
    return False


def _identity(major: int, minor: int, inode: int) -> tuple[int, int, int]:
    # On btrfs and overlays, whose major is 0, stat and the list of locks give different minors.
    return major, minor if major else 0, inode
