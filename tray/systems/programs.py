"""Asks a package manager's own program, which needs no root and changes nothing."""

import os
import subprocess
from collections.abc import Mapping, Sequence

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
