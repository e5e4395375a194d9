"""The rpm distributions that publish `updateinfo`: their commands, repositories and releases."""

import re
from collections.abc import Callable
from typing import NamedTuple

from tray.model.plans import Step, StepPhase
from tray.systems.installation import Installation
from tray.systems.rpm import RPM
from tray.systems.rpm.database import RpmPackage


class RequiredRepository(NamedTuple):
    """A repository without whose errata the packages that it `supplies` can't be judged."""

    title: str
    pattern: str
    supplies: Callable[[RpmPackage], bool]


class DistributionFamily(NamedTuple):
    """The commands, repositories and releases of a group of related rpm distributions.

    Releases numbered below `oldest` ended long ago. `ends` has the end of support for releases
    whose os-release does not give it. `own` has patterns for the repositories with the
    distribution's errata, the likeliest first. `repair` removes the older of two builds of a
    package. `vendors` begin the vendor tags of the distribution's own packages, in lower case.
    """

    refresh: str
    upgrade: str
    repair: str
    own: tuple[str, ...]
    oldest: int
    ends: dict[str, str]
    vendors: tuple[str, ...]
    parts: tuple[RequiredRepository, ...] = ()
    lists_only_latest: bool = False
    is_suse: bool = False

    def upgrade_steps(self, *names: str, phase: StepPhase = StepPhase.UPGRADE) -> list[Step]:
        """Returns the steps of an upgrade. Only zypper needs a separate refresh first."""
        refresh = [step(StepPhase.REFRESH, self.refresh)] if self.is_suse else []
        return [*refresh, step(phase, self.upgrade, *names)]


def step(phase: StepPhase, command: str, *names: str) -> Step:
    """Returns a step for the command. It needs root, except that rpm-ostree asks for it itself."""
    return Step(RPM, phase, (*command.split(), *names), not command.startswith("rpm-ostree"))


def _is_of_baseos(package: RpmPackage) -> bool:
    return not package.stream


def _is_of_appstream(package: RpmPackage) -> bool:
    """Whether the package shows that the AppStream repository is in use.

    rpm does not record the repository, but every module and every desktop is from AppStream.
    """
    return bool(package.stream) or package.name == "libX11"


def _is_of_sle(package: RpmPackage) -> bool:
    return bool(re.search(r"-15\d{4}\.", package.version))


_ANYWHERE = r"(?:.*[-_])?(?:{})(?:[-_].*)?".format
_SLE_UPDATES = r".*(?:sle-update|update-sle)"
_FEDORA = DistributionFamily(
    "dnf makecache",
    "dnf upgrade --refresh --setopt=skip_if_unavailable=1",
    "dnf remove --duplicates",
    ("updates",),
    37,
    {},
    ("fedora project",),
    lists_only_latest=True,
)
_RED_HAT = _FEDORA._replace(
    own=(_ANYWHERE("baseos|appstream"),),
    oldest=8,
    vendors=("red hat", "almalinux", "rocky", "centos"),
    ends={"8": "2029-05-31", "9": "2032-05-31", "10": "2035-05-31"},
    parts=(
        RequiredRepository("BaseOS", _ANYWHERE("baseos"), _is_of_baseos),
        RequiredRepository("AppStream", _ANYWHERE("appstream"), _is_of_appstream),
    ),
    lists_only_latest=False,
)
_SUSE = DistributionFamily(
    "zypper refresh",
    "zypper update",
    "zypper install --force {names}",
    (_SLE_UPDATES, r"(?:.*:)?(?:repo-)?update(?:-oss)?", r"(?:.*:)?repo-oss"),
    15,
    {
        "15.4": "2023-12-07",
        "15.5": "2024-12-31",
        "15.6": "2026-04-30",
        "16.0": "2027-10-31",
        "16.1": "2028-10-31",
    },
    ("suse", "opensuse"),
    (RequiredRepository("SLE updates", _SLE_UPDATES, _is_of_sle),),
    is_suse=True,
)
_FAMILIES = {"fedora": _FEDORA, "rhel": _RED_HAT, "almalinux": _RED_HAT, "rocky": _RED_HAT}
_FAMILIES["opensuse-leap"] = _SUSE


def major_release(installation: Installation) -> str:
    """Returns the major release that the system's packages are built for.

    PLATFORM_ID comes first, since a derived distribution may number its own releases differently.
    """
    platform = re.fullmatch(
        r"platform:(?:el|f)(\d+)", installation.os_release.get("PLATFORM_ID", "")
    )
    return platform[1] if platform else installation.version.partition(".")[0]


def family_of(installation: Installation) -> DistributionFamily | None:
    """Returns the system's family, or None if it is unknown or publishes no errata.

    CentOS Stream and the rolling openSUSEs publish none.
    """
    fields, name = installation.os_release, installation.id
    like = fields.get("ID_LIKE", "").lower().split()
    if name in _FAMILIES:
        return _FAMILIES[name]
    if name == "centos" or name.startswith("opensuse") or not installation.version:
        return None
    if "rhel" in like or fields.get("PLATFORM_ID", "").startswith("platform:el"):
        return _RED_HAT
    if "fedora" in like:
        return _FEDORA._replace(oldest=0)
    return _SUSE._replace(oldest=0, ends={}) if "suse" in like else None
