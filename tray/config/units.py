"""Durations and sizes, as people write them."""

import re
from datetime import timedelta

_SECONDS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_DURATION_PART = re.compile(
    r"(\d{1,9}(?:\.\d+)?) ?(ms|w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?"
    r"|s(?:ec(?:ond)?s?)?) ?"
)
_LONGEST = timedelta(days=366)
_BYTES = {"": 1, "k": 10**3, "m": 10**6, "ki": 2**10, "mi": 2**20}


def parse_duration(text: str) -> timedelta:
    """Reads "6h", "1h30m" or "90 min". Raises ValueError with advice."""
    tidy = " ".join(text.lower().split())
    if not tidy or _DURATION_PART.sub("", tidy):
        raise ValueError("must be a duration with its unit, such as 30m, 6h or 1d")
    seconds = sum(
        float(number) * _SECONDS.get(unit, _SECONDS[unit[0]])
        for number, unit in _DURATION_PART.findall(tidy)
    )
    if seconds > _LONGEST.total_seconds():
        raise ValueError("must be at most a year")
    return timedelta(seconds=round(seconds))


def format_duration(duration: timedelta) -> str:
    left, parts = round(duration.total_seconds()), []
    for unit in "dhms":
        count, left = divmod(left, int(_SECONDS[unit]))
        parts.append(f"{count}{unit}" if count else "")
    return "".join(parts) or "0s"


def parse_size(text: str) -> int:
    found = re.fullmatch(r"(\d{1,12}(?:\.\d+)?)\s*((?:[km]i?)?)b?", text.strip().lower())
    if not found:
        raise ValueError("must be a size such as 512KiB or 4MiB")
    return round(float(found[1]) * _BYTES[found[2]])


def format_size(size: int) -> str:
    if size % 2**20 == 0:
        return f"{size >> 20}MiB"
    return f"{size >> 10}KiB" if size % 2**10 == 0 else f"{size}B"
