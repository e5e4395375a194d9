"""Leaves to the updater what it will do, and speaks up once it is clear that it won't."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from tray.config.settings import Announce
from tray.i18n.problem import Problem
from tray.machine.accepting import acceptance_of, all_evidence, package_doubts
from tray.machine.summaries import STALLED, refresh_summaries
from tray.model.findings import Updater
from tray.model.inventory import Unchecked
from tray.profile.profile import Profile
from tray.store.memos import ABOUT_MACHINE, Message
from tray.systems.installation import is_this_machine

STALLED_AFTER = timedelta(days=7)
# After a holiday, the updater runs within hours of the computer's start.
_TIME_TO_CATCH_UP = timedelta(days=1)
_FIRST_SEEN_STALLED = "updater first seen stalled: "
_ANNOUNCE = "summaries announce"


def stall_of(updater: Updater, now: datetime) -> Problem | None:
    """Returns why an updater that is on can't be relied on."""
    patience = max(STALLED_AFTER, timedelta(days=updater.days * 2))
    last, command = updater.last_run or updater.on_since, updater.status_command
    if updater.is_on and last and now - last > patience:
        code = "updater-stalled" if updater.last_run else "updater-never-ran"
        return Problem(code, day=last.date().isoformat(), command=command)
    if updater.is_on and (dated := updater.lists_from) and now - dated > patience:
        return Problem("updater-lists-old", day=dated.date().isoformat(), command=command)
    return None


def stalls(updaters: Iterable[Updater], now: datetime) -> dict[str, Problem]:
    """By package manager."""
    return {each.manager: stall for each in updaters if (stall := stall_of(each, now))}


def follow_updaters(profile: Profile) -> None:
    """Cheap while nothing has changed, since it runs at every tick."""
    store, now, announce = profile.store, profile.clock(), profile.settings.advisories_announce
    stalled = _lasting_stalls(profile)
    was_stalled = (store.values.get(STALLED) or "").split()
    if (
        sorted(stalled) != was_stalled
        or (store.values.get(_ANNOUNCE) or Announce.NEEDED) != announce
    ):
        with store.transaction():
            was_stalled = (
                store.values.get(STALLED) or ""
            ).split()  # another process may be quicker
            for manager in stalled.keys() - was_stalled:
                name = f"{ABOUT_MACHINE}updater of {manager}"
                store.outbox.tell(Message(name, Problem("updater-title"), (stalled[manager],)))
            for manager in {*was_stalled} - stalled.keys():
                store.outbox.mark_delivered(f"{ABOUT_MACHINE}updater of {manager}")
            store.values.set(STALLED, " ".join(sorted(stalled)))
            store.values.set(_ANNOUNCE, announce)
            refresh_summaries(profile, None)
    _tell_of_ended_support(profile)
    if _late_notices(profile):
        with store.transaction():
            store.marking.take_from_updater(_late_notices(profile), now)


def leave_to_updater(profile: Profile) -> None:
    """Follows a scan: files the news about packages that will be updated with no help."""
    store = profile.store
    if quiet := store.summaries.left_to_updater(profile.clock()):
        pending = (n for n in store.notices.unannounced() if n.kind.lists_advisories and n.packages)
        store.marking.leave_to_updater(n.ref for n in pending if quiet.issuperset(n.packages))


def _tell_of_ended_support(profile: Profile) -> None:
    """Once for each package that gets no more fixes, however long it stays."""
    store = profile.store
    ended = {
        (gap.manager, gap.source): gap
        for gap in package_doubts(profile)
        if isinstance(gap, Unchecked) and gap.has_ended
    }
    names = {key: f"{ABOUT_MACHINE}no more fixes for {' '.join(key)}" for key in ended}
    untold = [key for key in ended if not store.outbox.has(names[key])]
    if news := [
        key for key in untold if not acceptance_of(profile, ended[key], store.acceptances.all())
    ]:
        lines = tuple(ended[key].problem for key in news)
        title = Problem("no-more-fixes", count=len(news))
        with store.transaction():
            for key in news:
                store.outbox.tell_once(Message(names[key], title, lines))
            for key in news[1:]:  # the first message speaks for them all
                store.outbox.mark_delivered(names[key])


def _late_notices(profile: Profile) -> list[int]:
    """Those that were left to the updater, and now need the user."""
    left = profile.store.notices.left_to_updater()
    needing_user = profile.store.summaries.needing_user(profile.clock()) if left else set()
    return [ref for ref, packages in left.items() if needing_user.intersection(packages)]


def _lasting_stalls(profile: Profile) -> dict[str, Problem]:
    """Another root is not started along with us, and so gets no time to catch up."""
    values, now = profile.store.values, profile.clock()
    updaters = [updater for each in all_evidence(profile) for updater in each.updaters]
    found = stalls(updaters, now)
    for updater in updaters:
        memo = _FIRST_SEEN_STALLED + updater.manager
        first_seen = values.moment(memo)
        if (updater.manager in found) != bool(first_seen):
            values.set(memo, "" if first_seen else now.isoformat())
        is_early = abs(now - (first_seen or now)) < _TIME_TO_CATCH_UP
        if is_early and is_this_machine(profile.settings.system_root):
            found.pop(updater.manager, None)
    return found
