"""Durations, times of day and sizes, as people write them."""

import calendar
import re
from datetime import UTC, date, datetime, time, timedelta

from tray.base.errors import BadValueError
from tray.i18n.problem import Problem

_SECONDS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_DURATION_PART = re.compile(
    r"(\d{1,9}(?:\.\d+)?) ?(ms|w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?"
    r"|s(?:ec(?:ond)?s?)?) ?"
)
_LONGEST = timedelta(days=366)
_BYTES = {"": 1, "k": 10**3, "m": 10**6, "ki": 2**10, "mi": 2**20}


def parse_duration(text: str) -> timedelta:
    """Reads "6h", "1h30m" or "90 min". Raises BadValueError."""
    tidy = " ".join(text.lower().split())
    if not tidy or _DURATION_PART.sub("", tidy):
        raise BadValueError(Problem("not-a-duration"))
    seconds = sum(
        float(number) * _SECONDS.get(unit, _SECONDS[unit[0]])
        for number, unit in _DURATION_PART.findall(tidy)
    )
    if seconds > _LONGEST.total_seconds():
        raise BadValueError(Problem("duration-too-long"))
    return timedelta(seconds=round(seconds))


def format_duration(duration: timedelta) -> str:
    left, parts = round(duration.total_seconds()), []
    for unit in "dhms":
        count, left = divmod(left, int(_SECONDS[unit]))
        parts.append(f"{count}{unit}" if count else "")
    return "".join(parts) or "0s"


def parse_time_of_day(text: str) -> time:
    """Reads "22:00", "7", "7.30" or "10 pm"."""
    found = re.fullmatch(r"([0-9]{1,2})(?:[:.h]([0-5][0-9])?)? ?([ap]m)?", text.strip().lower())
    hour, minute = (int(found[1]), int(found[2] or 0)) if found else (0, 0)
    if not found or (hour, minute) > ((12, 59) if found[3] else (24, 0)):
        raise BadValueError(Problem("not-a-time"))
    return time(hour % 12 + 12 * (found[3] == "pm") if found[3] else hour % 24, minute)


def parse_size(text: str) -> int:
    found = re.fullmatch(r"(\d{1,12}(?:\.\d+)?)\s*((?:[km]i?)?)b?", text.strip().lower())
    if not found:
        raise BadValueError(Problem("not-a-size"))
    return round(float(found[1]) * _BYTES[found[2]])


def format_size(size: int) -> str:
    if size % 2**20 == 0:
        return f"{size >> 20}MiB"
    return f"{size >> 10}KiB" if size % 2**10 == 0 else f"{size}B"


def parse_end(text: str, now: datetime) -> datetime:
    """Reads "1 month", "2 weeks", "30d" or a date, which lasts to its end. Raises BadValueError."""
    tidy, local = " ".join(text.lower().split()), now.astimezone()
    if re.fullmatch(r"[\d.]+ ?m", tidy):
        raise BadValueError(Problem("months-or-minutes"))
    try:
        if found := re.fullmatch(r"(\d{1,3}) ?(mo|months?|y|years?)", tidy):
            end = _months_after(local, int(found[1]) * (12 if found[2].startswith("y") else 1))
        elif found := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", tidy):
            day = date(int(found[1]), int(found[2]), int(found[3]))
            end = datetime.combine(day, time(23, 59, 59)).astimezone()
        else:
            end = now + parse_duration(tidy)
    except BadValueError as error:
        is_too_long = error.problem.code == "duration-too-long"
        raise error if is_too_long else BadValueError(Problem("not-an-end")) from None
    except (ValueError, OverflowError):
        raise BadValueError(Problem("not-an-end")) from None
    if end <= now:
        raise BadValueError(Problem("end-has-passed"))
    return end.astimezone(UTC)


def _months_after(moment: datetime, months: int) -> datetime:
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    day = min(moment.day, calendar.monthrange(year, month + 1)[1])
    return moment.replace(year=year, month=month + 1, day=day)
