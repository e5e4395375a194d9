"""rpm with dnf or zypper, and the errata in their caches."""

from collections.abc import Sequence
from typing import Any

from tray.i18n.language import N_
from tray.model.findings import Obstacle
from tray.systems.installation import Installation
from tray.systems.interface import ObstacleWords, PackageManager, Publisher

RPM = "rpm"
_FAMILY = ("fedora", "rhel", "almalinux", "rocky", "suse", "opensuse-leap")
OBSTACLES = {
    Obstacle.OUTRANKED: ObstacleWords(
        N_("hidden by another repository"),
        N_(
            "A repository with a better priority has only an older build. Update the package there,"
            " or change that repository's priority."
        ),
    ),
    Obstacle.OTHER_VENDOR: ObstacleWords(
        N_("from another vendor"),
        N_(
            "It comes from another vendor. Get the fix there, or go back to the distribution's"
            " build."
        ),
    ),
}


def find_rpm(installation: Installation) -> PackageManager[Any] | None:
    if installation.family.isdisjoint(_FAMILY) and "PLATFORM_ID" not in installation.os_release:
        return None
    from tray.systems.rpm.families import family_of
    from tray.systems.rpm.manager import Rpm

    family = family_of(installation)
    return Rpm(installation, family) if family else None


def find_errata(managers: Sequence[PackageManager[Any]]) -> Publisher | None:
    if not any(each.id == RPM for each in managers):
        return None
    from tray.systems.rpm.errata import Errata
    from tray.systems.rpm.manager import Rpm

    return next(Errata((each,)) for each in managers if isinstance(each, Rpm))
