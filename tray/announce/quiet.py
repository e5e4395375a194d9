"""When notifications are held back."""

from datetime import datetime, time, timedelta

from tray.config.kinds import QuietHours
from tray.store.records import Pause
from tray.store.store import Store

_MORNING = time(8)
_NIGHT_ENDS = timedelta(hours=4)


def quiet_until(hours: QuietHours | None, now: datetime) -> datetime | None:
    """When the quiet hours end, if they are on now. They go by the clock on the wall."""
    if hours is None:
        return None
    start, end, reading = *hours, now.astimezone().time()
    is_quiet = start <= reading < end if start < end else not end <= reading < start
    return next_time_of_day(end, now) if is_quiet else None


def next_time_of_day(wanted: time, now: datetime) -> datetime:
    """The first moment after `now` at which the local clock reads `wanted`, or jumps past it."""
    today = now.astimezone().date()
    moments = []
    for day in (today, today + timedelta(days=1)):
        reading = datetime.combine(day, wanted)
        # A change of the clocks shows a time twice, or skips it.
        both = sorted(reading.replace(fold=fold).astimezone() for fold in (0, 1))
        while both[0].astimezone().replace(tzinfo=None) < reading:
            both = [both[0] + timedelta(minutes=1)]
        moments += both
    return min(moment for moment in moments if moment > now)


def next_morning(now: datetime) -> datetime:
    """Tomorrow's, which in the small hours still means the one that is coming."""
    today = (now.astimezone().replace(tzinfo=None) - _NIGHT_ENDS).date()
    return datetime.combine(today + timedelta(days=1), _MORNING).astimezone()


def quiet_hours_end(store: Store, hours: QuietHours | None, now: datetime) -> datetime | None:
    """None also if the user has ended them for tonight."""
    until = quiet_until(hours, now)
    return None if until and store.deadlines.is_quiet_lifted(now) else until


def pause_in_force(store: Store, hours: QuietHours | None, now: datetime) -> Pause | None:
    until = quiet_hours_end(store, hours, now)
    return store.deadlines.paused(now) or (Pause(until) if until else None)


def resume(store: Store, hours: QuietHours | None, now: datetime) -> bool:
    """Ends a pause, and tonight's quiet hours. False if neither was on."""
    with store.transaction():
        was_paused = pause_in_force(store, hours, now)
        store.deadlines.resume()
        if until := quiet_until(hours, now):
            store.deadlines.lift_quiet(now, until)
    return bool(was_paused)
