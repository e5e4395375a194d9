"""Firmware, as fwupd knows it."""

import os
from collections.abc import Sequence
from typing import Any

from tray.i18n.language import N_, Nn_
from tray.model.findings import Obstacle
from tray.systems.installation import Installation
from tray.systems.interface import ObstacleWords, PackageManager, Publisher

FWUPD = "fwupd"
SIGNS = ("usr/share/dbus-1/system-services/org.freedesktop.fwupd.service", "usr/bin/fwupdmgr")
OBSTACLES = {
    Obstacle.FIRMWARE: ObstacleWords(
        N_("firmware: update it separately"),
        N_(
            "Firmware is never updated along with the packages. If this device can't take its"
            " update, accept the risk."
        ),
        Nn_("{count} needs a separate firmware update", "{count} need separate firmware updates"),
    )
}


def find_fwupd(installation: Installation) -> PackageManager[Any] | None:
    if not any(os.path.exists(installation.root / each) for each in SIGNS):
        return None
    from tray.systems.fwupd.manager import Fwupd

    return Fwupd(installation.root)


def find_firmware_makers(managers: Sequence[PackageManager[Any]]) -> Publisher | None:
    if not any(each.id == FWUPD for each in managers):
        return None
    from tray.systems.fwupd.makers import FirmwareMakers
    from tray.systems.fwupd.manager import Fwupd

    return next(FirmwareMakers((each,)) for each in managers if isinstance(each, Fwupd))
