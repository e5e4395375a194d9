"""Leaves fixes to the system's automatic updater, and tells the user once it clearly won't act."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path

from tray.config.settings import AnnounceMode
from tray.i18n.problem import Problem
from tray.machine.accepting import all_evidence
from tray.machine.summaries import STALLED, refresh_summaries
from tray.model.concerns import MONTHLY, Concern, ConcernKind
from tray.model.findings import AutoUpdaterState
from tray.profile.profile import Profile
from tray.systems.installation import is_this_machine

STALLED_AFTER = timedelta(days=7)
# After a holiday, the updater runs within hours of the computer's start.
_TIME_TO_CATCH_UP = timedelta(days=1)
_ANNOUNCE = "summaries announce"


def stall_of(updater: AutoUpdaterState, now: datetime) -> Problem | None:
    """Returns why an updater that is on can't be relied on."""
    patience = max(STALLED_AFTER, timedelta(days=updater.days * 2))
    last, command = updater.last_run or updater.on_since, updater.status_command
    if updater.is_on and last and now - last > patience:
        code = "updater-stalled" if updater.last_run else "updater-never-ran"
        return Problem(code, day=last.date().isoformat(), command=command)
    if updater.is_on and (dated := updater.lists_from) and now - dated > patience:
        return Problem("updater-lists-old", day=dated.date().isoformat(), command=command)
    return None


def stalls(updaters: Iterable[AutoUpdaterState], now: datetime) -> dict[str, Problem]:
    """Returns why each stalled updater can't be relied on, keyed by package manager."""
    return {each.manager: stall for each in updaters if (stall := stall_of(each, now))}


def follow_updaters(profile: Profile) -> None:
    """Records which updaters have stalled, and hands the user the notices of late fixes.

    It is cheap while nothing has changed, since it runs at every tick.
    """
    store, now, announce = profile.store, profile.clock(), profile.settings.advisories_announce
    stalled = list(_lasting_stalls(profile))
    was_stalled = (store.values.get(STALLED) or "").split()
    if (
        sorted(stalled) != was_stalled
        or (store.values.get(_ANNOUNCE) or AnnounceMode.NEEDED) != announce
    ):
        with store.transaction():
            store.values.set(STALLED, " ".join(sorted(stalled)))
            store.values.set(_ANNOUNCE, announce)
            refresh_summaries(profile, None)
    if _late_notices(profile):
        with store.transaction():
            store.marking.take_from_updater(_late_notices(profile), now)


def leave_to_updater(profile: Profile) -> None:
    """Marks the new notices as left to the updater if it will fix all their packages.

    It runs after a scan.
    """
    store = profile.store
    if quiet := store.summaries.left_to_updater(profile.clock()):
        pending = (n for n in store.notices.unannounced() if n.kind.lists_advisories and n.packages)
        store.marking.leave_to_updater(n.ref for n in pending if quiet.issuperset(n.packages))


def _late_notices(profile: Profile) -> list[int]:
    """Returns the notices that were left to the updater, and now need the user."""
    left = profile.store.notices.left_to_updater()
    needing_user = profile.store.summaries.needing_user(profile.clock()) if left else set()
    return [ref for ref, packages in left.items() if needing_user.intersection(packages)]


def stall_concern(updater: AutoUpdaterState, stall: Problem, root: Path) -> Concern:
    """Returns the concern about a stalled updater, which first gets a day to catch up.

    The updater of another root is not started along with this computer, and so gets no such time.
    """
    wait = _TIME_TO_CATCH_UP * is_this_machine(root)
    return Concern(
        ConcernKind.UPDATER, f"{updater.manager} stalled", stall, updater.cure, wait, MONTHLY
    )


def _lasting_stalls(profile: Profile) -> Iterator[str]:
    """Yields the package managers whose updater has had its time to catch up."""
    now = profile.clock()
    for updater in (updater for each in all_evidence(profile) for updater in each.updaters):
        if stall := stall_of(updater, now):
            concern = stall_concern(updater, stall, profile.settings.system_root)
            telling = profile.store.tellings.all().get(concern.key)
            if (telling and telling.told) or concern._replace(telling=telling).is_ripe(now):
                yield updater.manager
