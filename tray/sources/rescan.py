"""Has the `check` command scan the advisories for the tray.

A scan's thousands of notices leave Python's heap too scattered to shrink again. In a process of
its own it costs the idle tray nothing.
"""

import os
import subprocess
import sys

from tray.config.settings import LocalSource
from tray.profile.paths import Paths


def scan_advisories_elsewhere(paths: Paths) -> bool:
    """Whether they are now stored. If not, the caller's own scan will find out why."""
    homes = {"XDG_CONFIG_HOME": str(paths.config_home), "XDG_STATE_HOME": str(paths.state_home)}
    command = [sys.executable, "-P", "-m", "tray", "check", LocalSource.GLSA.value]
    try:
        return subprocess.call(command, env=os.environ | homes, stdout=subprocess.DEVNULL) == 0
    except OSError:
        return False
