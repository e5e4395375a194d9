"""pacman and Arch's tracker."""

from collections.abc import Sequence
from typing import Any

from tray.i18n.language import N_, Nn_
from tray.model.findings import Obstacle
from tray.systems.installation import Installation
from tray.systems.interface import ObstacleWords, PackageManager, Publisher

PACMAN = "pacman"
# Artix and Garuda don't say that they are like Arch.
_FAMILY = {"arch", "archarm", "artix", "garuda", "manjaro"}
OBSTACLES = {
    Obstacle.NOT_ON_MIRROR: ObstacleWords(
        N_("not on your mirror yet"),
        N_(
            "There is a fix, but your mirror does not have it yet. You will be told when it does."
            " Until then, avoid the program if you can."
        ),
        Nn_("{count} has no fix on your mirror yet", "{count} have no fix on your mirror yet"),
    ),
    Obstacle.FOREIGN: ObstacleWords(
        N_("in no repository"),
        N_(
            "No repository has it, so pacman does not upgrade it. Build a newer version from the"
            " AUR, or remove it."
        ),
    ),
}


def find_pacman(installation: Installation) -> PackageManager[Any] | None:
    """Returns the pacman manager on Arch and its relatives, or None elsewhere.

    SteamOS is left out: it is updated as a whole image, and pacman would break it.
    """
    names = installation.family
    if "steamos" in names or names.isdisjoint(_FAMILY):
        return None
    from tray.systems.pacman.manager import Pacman

    return Pacman(installation)


def find_arch(managers: Sequence[PackageManager[Any]]) -> Publisher | None:
    if not any(each.id == PACMAN for each in managers):
        return None
    from tray.systems.pacman.manager import Pacman
    from tray.systems.pacman.tracker import Arch

    return next(Arch((each,)) for each in managers if isinstance(each, Pacman))
