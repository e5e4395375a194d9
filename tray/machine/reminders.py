"""When to say again that something serious is still to be done.

An exploited flaw that has a fix is told each day. An overdue fix, and a restart, are told each
week. There is one clock for each of the two, so that reminders come together.
"""

from datetime import datetime, timedelta
from typing import NamedTuple

from tray.base.codec import UNDECODABLE, decode, encode
from tray.machine.restarts import forget_restart, needs_restart
from tray.profile.profile import Profile
from tray.store.machine.packages import PackageCounts
from tray.store.memos import ABOUT_MACHINE

REMINDER = f"{ABOUT_MACHINE}reminder"  # the message of its notification
DAILY, WEEKLY = timedelta(days=1), timedelta(days=7)
_CLOCKS = "reminders"


class Due(NamedTuple):
    """One that is `asked_for` tells of all that needs the user, however new it is."""

    daily: bool
    weekly: bool
    asked_for: bool = False


class Clocks(NamedTuple):
    """When each kind was last told, since when a restart waits, and when the user put it off."""

    daily: datetime | None = None
    weekly: datetime | None = None
    restart_since: datetime | None = None
    put_off: datetime | None = None


def due_at(clocks: Clocks, counts: PackageCounts, now: datetime) -> Due | None:
    """Pure. A clock that lies far ahead was wrong, and holds nothing back."""

    def is_over(since: datetime | None, wait: timedelta) -> bool:
        return since is not None and abs(now - since) >= wait

    if clocks.put_off:
        return (
            Due(daily=True, weekly=True, asked_for=True) if is_over(clocks.put_off, DAILY) else None
        )
    is_overdue = counts.overdue_at is not None and counts.overdue_at <= now.timestamp()
    is_old = is_overdue or is_over(clocks.restart_since, WEEKLY)
    weekly = is_old and (clocks.weekly is None or is_over(clocks.weekly, WEEKLY))
    daily = bool(counts.exploited_with_fix) and is_over(clocks.daily, DAILY)
    return Due(daily, weekly) if daily or weekly else None


def due(profile: Profile) -> Due | None:
    """Also starts the clock of what has just begun, and stops that of what has ended."""
    store, now, clocks = profile.store, profile.clock(), _clocks(profile)
    counts, has_restart = store.summaries.counts(), needs_restart(profile)
    if not has_restart:
        forget_restart(store)
    clocks = clocks._replace(
        daily=(clocks.daily or now) if counts.exploited_with_fix else None,
        restart_since=(clocks.restart_since or now) if has_restart else None,
        put_off=clocks.put_off if counts.affected or has_restart else None,
    )
    _save(profile, clocks)
    return due_at(clocks, counts, now)


def note_told(profile: Profile, told: Due) -> None:
    clocks, now = _clocks(profile), profile.clock()
    daily, weekly = now if told.daily else clocks.daily, now if told.weekly else clocks.weekly
    put_off = None if told.asked_for else clocks.put_off
    _save(profile, clocks._replace(daily=daily, weekly=weekly, put_off=put_off))


def remind_tomorrow(profile: Profile) -> None:
    _save(profile, _clocks(profile)._replace(put_off=profile.clock()))


def _clocks(profile: Profile) -> Clocks:
    try:
        return decode(profile.store.values.get(_CLOCKS) or "[]", Clocks)
    except UNDECODABLE:  # they start again
        return Clocks()


def _save(profile: Profile, clocks: Clocks) -> None:
    if clocks != _clocks(profile):
        profile.store.values.set(_CLOCKS, encode(clocks))
