"""The browsers that were unpacked by hand."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tray.i18n.language import N_
from tray.model.findings import Obstacle
from tray.systems.interface import ObstacleWords, PackageManager

OBSTACLES = {
    Obstacle.BY_HAND: ObstacleWords(
        N_("update it by hand"),
        N_(
            "No package manager has it. Open Help › About in the program to let it update itself,"
            " or download it again."
        ),
    )
}


def find_manual(root: Path, others: Sequence[PackageManager[Any]]) -> PackageManager[Any] | None:
    from tray.systems.manual.manager import with_unowned_programs

    return with_unowned_programs(root, others)
