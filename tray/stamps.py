"""Tells cheaply whether a file has changed."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

Stamp = tuple[int, int, int, int] | None


def stamp(path: str | Path) -> Stamp:
    """Differs whenever the file or folder is written, replaced, created or removed."""
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def joint_stamp(paths: Iterable[str | Path]) -> str:
    return digest(*map(stamp, paths))


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()
