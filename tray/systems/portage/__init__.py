"""Portage, with Gentoo's advisories and news."""

from collections.abc import Sequence
from typing import Any

from tray.i18n.language import N_
from tray.model.findings import Obstacle
from tray.systems.installation import Installation
from tray.systems.interface import ObstacleWords, PackageManager, Publisher

PORTAGE = "portage"
OBSTACLES = {
    Obstacle.OTHER_SLOT: ObstacleWords(
        N_("fixed only in another slot"),
        N_("The fix is only in another slot. Install that, and remove this one."),
    )
}


def find_portage(installation: Installation) -> PackageManager[Any] | None:
    from tray.systems.portage.layout import has_advisories, has_portage

    if not (has_portage(installation.root) or has_advisories(installation.root)):
        return None
    from tray.systems.portage.gentoo import Portage

    return Portage(installation)


def find_gentoo(managers: Sequence[PackageManager[Any]]) -> Publisher | None:
    if not any(each.id == PORTAGE for each in managers):
        return None
    from tray.systems.portage.gentoo import Gentoo, Portage

    return next(Gentoo((each,)) for each in managers if isinstance(each, Portage))
