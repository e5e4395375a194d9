"""Works out when a pause or the quiet hours hold notifications back."""

from datetime import datetime, time, timedelta

from tray.config.kinds import QuietHours
from tray.store.records import Pause
from tray.store.store import Store

_MORNING = time(8)
_NIGHT_ENDS = timedelta(hours=4)


def quiet_until(hours: QuietHours | None, now: datetime) -> datetime | None:
    """Returns when the quiet hours end, or None if they are not on now. They go by local time."""
    if hours is None:
        return None
    start, end, reading = *hours, now.astimezone().time()
    is_quiet = start <= reading < end if start < end else not end <= reading < start
    return next_time_of_day(end, now) if is_quiet else None


def next_time_of_day(wanted: time, now: datetime) -> datetime:
    """Returns the first moment after `now` when the local clock reads `wanted`, or skips it."""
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
    """Returns 08:00 tomorrow, or 08:00 today if it is not yet 04:00."""
    today = (now.astimezone().replace(tzinfo=None) - _NIGHT_ENDS).date()
    return datetime.combine(today + timedelta(days=1), _MORNING).astimezone()


def quiet_hours_end(store: Store, hours: QuietHours | None, now: datetime) -> datetime | None:
    """Returns when the quiet hours end, or None if they are off or the user ended them early."""
    until = quiet_until(hours, now)
    return None if until and store.deadlines.is_quiet_lifted(now) else until


def pause_in_force(store: Store, hours: QuietHours | None, now: datetime) -> Pause | None:
    until = quiet_hours_end(store, hours, now)
    return store.deadlines.paused(now) or (Pause(until) if until else None)


def resume(store: Store, hours: QuietHours | None, now: datetime) -> bool:
    """Ends a pause and tonight's quiet hours. Returns False if neither was on."""
    with store.transaction():
        was_paused = pause_in_force(store, hours, now)
        store.deadlines.resume()
        if until := quiet_until(hours, now):
            store.deadlines.lift_quiet(now, until)
    return bool(was_paused)
