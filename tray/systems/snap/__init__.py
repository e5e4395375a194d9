"""Snaps, and snapd."""

import os
from typing import Any

from tray.i18n.language import N_, Nn_
from tray.model.findings import Obstacle
from tray.systems.installation import Installation
from tray.systems.interface import ObstacleWords, PackageManager

FOLDERS = ("snap", "var/lib/snapd/snap")
OBSTACLES = {
    Obstacle.APP_OPEN: ObstacleWords(
        N_("close it to update"),
        N_("The update waits because the program is open. Close it."),
        Nn_("{count} waits for you to close it", "{count} wait for you to close them"),
    )
}


def find_snap(installation: Installation) -> PackageManager[Any] | None:
    if not any(os.path.isdir(installation.root / each) for each in FOLDERS):
        return None
    from tray.systems.snap.manager import with_installed_snaps

    return with_installed_snaps(installation.root)
