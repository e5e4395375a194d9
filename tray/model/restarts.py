"""What still runs old code after a fix, and the least that has to be restarted to end that."""

from enum import IntEnum, auto
from typing import NamedTuple

from tray.i18n.problem import Problem
from tray.model.labels import listed

REBOOT = Problem("restart-computer")
_MOST_PROGRAMS = 3  # with more, logging out is less trouble
_MOST_NAMED = 8


class RestartScope(IntEnum):
    """What has to be restarted, from the least trouble to the most."""

    PROGRAMS = auto()
    SERVICES = auto()
    SESSION = auto()
    COMPUTER = auto()


class OldCode(NamedTuple):
    """A program or a service that still uses replaced files of these packages."""

    name: str
    pids: tuple[int, ...]
    packages: tuple[str, ...]
    needs: RestartScope = RestartScope.PROGRAMS


class PendingRestarts(NamedTuple):
    """The programs and services that still run old code, and whether a reboot is needed.

    With `needs_reboot`, a new kernel is waiting, or the system itself asks for a restart.
    """

    programs: tuple[OldCode, ...] = ()
    services: tuple[OldCode, ...] = ()
    needs_reboot: bool = False

    @property
    def old_code(self) -> tuple[OldCode, ...]:
        return *self.services, *self.programs

    @property
    def advice(self) -> RestartScope | None:
        needs = {each.needs for each in self.old_code}
        if len(self.programs) > _MOST_PROGRAMS:
            needs.add(RestartScope.SESSION)
        if self.needs_reboot or needs >= {RestartScope.SERVICES, RestartScope.SESSION}:
            return RestartScope.COMPUTER
        return max(needs, default=None)

    @property
    def problem(self) -> Problem | None:
        """Returns the advice as a sentence."""
        names = [each.name for each in self.old_code]
        if self.advice in (RestartScope.PROGRAMS, RestartScope.SERVICES):
            code = "restart-services" if self.services else "restart-programs"
            return Problem(code, count=len(names), names=listed(names, _MOST_NAMED))
        if self.advice is RestartScope.SESSION:
            return Problem("restart-session")
        return REBOOT if self.advice else None
