"""Supports systems that use dpkg and apt, with Debian's and Ubuntu's advisories."""

from collections.abc import Sequence
from typing import Any

from tray.i18n.language import N_, Nn_
from tray.model.findings import Obstacle
from tray.systems.installation import Installation
from tray.systems.interface import ObstacleWords, PackageManager, Publisher

APT = "apt"
OBSTACLES = {
    Obstacle.KEPT_BACK: ObstacleWords(
        N_("kept back by apt"),
        N_("apt keeps it back, since other packages would have to change too."),
    ),
    Obstacle.NOT_OFFERED: ObstacleWords(
        N_("not yet in apt's lists"),
        N_(
            "apt's lists don't have the fix yet, so the command refreshes them first. If that does"
            " not bring it, check that the security repository is among apt's sources."
        ),
    ),
    Obstacle.OBSOLETE: ObstacleWords(
        N_("obsolete: remove it"),
        N_("No repository has it any more, so no fix will come. Remove it."),
        reason="affected-obsolete",
    ),
    Obstacle.NO_SECURITY_SOURCE: ObstacleWords(
        N_("no source of security updates"),
        N_("The fix is in the security repository, which is not among apt's sources. Add it."),
    ),
    Obstacle.NO_METAPACKAGE: ObstacleWords(
        N_("no kernel metapackage"),
        N_("An upgrade never brings a new kernel until you install the kernel's metapackage."),
    ),
    Obstacle.NEEDS_SUBSCRIPTION: ObstacleWords(
        N_("needs Ubuntu Pro"),
        N_(
            "The fix is only in Ubuntu Pro, which `sudo pro attach` turns on. To set all such fixes"
            " aside, accept ubuntu-pro."
        ),
        Nn_("{count} needs Ubuntu Pro", "{count} need Ubuntu Pro"),
        reason="affected-needs-pro",
        accept_as="ubuntu-pro",
        accept_label=N_("Every fix that needs Ubuntu Pro"),
        accept_note=N_("This covers later fixes that need Ubuntu Pro too, but no exploited flaw."),
    ),
    Obstacle.SUBSCRIPTION_OFF: ObstacleWords(
        N_("its Ubuntu Pro service is off"),
        N_("The fix is in a service of Ubuntu Pro that is turned off."),
        reason="affected-needs-pro",
    ),
}


def find_apt(installation: Installation) -> PackageManager[Any] | None:
    has_base = {"DEBIAN_CODENAME", "UBUNTU_CODENAME"} & installation.os_release.keys()
    if not has_base and installation.family.isdisjoint(("debian", "devuan", "ubuntu")):
        return None
    from tray.systems.dpkg.manager import Apt
    from tray.systems.dpkg.releases import base_release

    base = base_release(installation)
    return Apt(installation, base) if base else None


def find_debian_or_ubuntu(managers: Sequence[PackageManager[Any]]) -> Publisher | None:
    if not any(each.id == APT for each in managers):
        return None
    from tray.systems.dpkg.publishers import publisher_of

    return publisher_of(managers)
