"""Builds the steps that run apt and dpkg. No step answers a prompt on the user's behalf."""

from collections.abc import Sequence

from tray.model.plans import Step, StepPhase
from tray.systems.dpkg import APT
from tray.systems.dpkg.releases import UBUNTU, BaseRelease
from tray.systems.updaters import appending


def step(phase: StepPhase, command: str, *names: str) -> Step:
    return Step(APT, phase, (*command.split(), *names))


REFRESH = step(StepPhase.REFRESH, "apt update")
CONFIGURE = step(StepPhase.REPAIR, "dpkg --configure -a")
FIX_BROKEN = REFRESH, step(StepPhase.COMPLETE, "apt --fix-broken install")


def upgrade_all(*, removes: bool) -> list[Step]:
    """Returns the steps that refresh apt's lists and upgrade everything.

    With `removes`, they use `full-upgrade`, which may ask to remove packages.
    """
    usual, full = (
        step(StepPhase.UPGRADE, "apt upgrade"),
        step(StepPhase.UPGRADE_MORE, "apt full-upgrade"),
    )
    return [REFRESH, full if removes else usual]


def upgrade_only(names: Sequence[str], phase: StepPhase = StepPhase.UPGRADE) -> list[Step]:
    # Without --mark-auto, apt would count each as installed by hand, and never remove it.
    return [REFRESH, step(phase, "apt install --mark-auto --only-upgrade", *names)]


def unhold(names: Sequence[str]) -> list[Step]:
    """Returns the step that lifts the holds on these packages, or no step if there are none."""
    return [step(StepPhase.SET_UP, "apt-mark unhold", *names)] if names else []


def add_security_source(base: BaseRelease, components: Sequence[str], architecture: str) -> Step:
    if base.distribution != UBUNTU:
        site = "http://deb.debian.org/debian-security"
    elif architecture in ("amd64", "i386"):
        site = "http://security.ubuntu.com/ubuntu"
    else:
        site = "http://ports.ubuntu.com/ubuntu-ports"
    line = f"deb {site} {base.codename}-security {' '.join(components)}"
    return appending(APT, line, "/etc/apt/sources.list.d/security.list")
