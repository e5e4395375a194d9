"""Keeps the table of concerns in step with the machine, and says which are due to be told."""

from collections.abc import Iterable

from tray.machine.concerns import PASSING, candidates
from tray.machine.status import MachineStatus
from tray.model.concerns import DAILY, Concern, ConcernKind, ConcernTimes, due_among
from tray.profile.profile import Profile
from tray.store.memos import ABOUT_MACHINE

CONCERNS = f"{ABOUT_MACHINE}concerns"  # the message of the notification that tells of them


def follow_concerns(
    profile: Profile, status: MachineStatus, *, is_first_scan: bool = False
) -> bool:
    """Updates the stored table of concerns, and returns whether any was added or removed.

    An ended concern is forgotten, so it can be announced again if it comes back.
    """
    found = {each.key: each for each in candidates(status)}
    ended = status.tellings.keys() - found.keys()
    if status.coverage.failures:  # a package that could not be read has not been cured by that
        ended = {key for key in ended if not key.startswith(ConcernKind.NO_MORE_FIXES)}
    new = {key: ConcernTimes(status.now) for key, each in found.items() if not each.telling}
    at_once = [key for key, each in found.items() if is_first_scan and _is_doubt(each)]
    if ended or new or at_once:
        with profile.store.transaction():
            profile.store.tellings.forget(ended)
            profile.store.tellings.add(new)
            profile.store.tellings.tell_at(at_once, status.now)
    return bool(ended or new)


def due_concerns(status: MachineStatus) -> list[Concern]:
    """Returns the concerns that are due to be announced now.

    A restart or an unfinished update is held back until the update has been looked at as a whole.
    """
    is_changing = status.is_looking or any(each.code in PASSING for each in status.verdict.doubts)
    early = (ConcernKind.RESTART, ConcernKind.UNFINISHED) if is_changing else ()
    return due_among([each for each in candidates(status) if each.kind not in early], status.now)


def remind_tomorrow(profile: Profile, keys: Iterable[str] = ()) -> None:
    """Schedules the concerns with these keys to be announced again in a day.

    No keys are given for a notification about packages. The concerns that may follow one are then
    scheduled: exploited flaws, needed fixes and restarts.
    """
    wanted = [*keys] or [ConcernKind.EXPLOITED, ConcernKind.FIX, ConcernKind.RESTART]
    profile.store.tellings.tell_at(wanted, profile.clock() + DAILY)


def _is_doubt(concern: Concern) -> bool:
    """Whether the concern is a lasting doubt or updater fault, which a first scan tells at once.

    A missing catalog does not count, since its first download may still be under way.
    """
    is_passing = concern.problem.code in (*PASSING, "catalog-none-yet")
    return concern.kind in (ConcernKind.UPDATER, ConcernKind.DOUBT) and not is_passing
