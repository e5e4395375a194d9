"""Reads the dates that feeds really carry. One with no zone is UTC; none is ever guessed."""

import re
from datetime import UTC, datetime, timedelta, timezone

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_ZONES = {
    "z": 0,
    "ut": 0,
    "utc": 0,
    "gmt": 0,
    "cet": 1,
    "cest": 2,
    "eet": 2,
    "eest": 3,
    "jst": 9,
    "est": -5,
    "edt": -4,
    "cst": -6,
    "cdt": -5,
    "mst": -7,
    "mdt": -6,
    "pst": -8,
    "pdt": -7,
}
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_TIME = r"""(?:(?:t|,?\s(?:at\s|-\s)?)
    (?P<hour>\d\d?):(?P<minute>\d\d?)(?::(?P<second>\d\d?)(?:[.,]\d+)?)?\s?(?P<half>[ap]m)?
    \s?(?P<zone>[a-z]*)\s?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?(?:\s\(\w+\))?)?"""
_SPELLINGS = [
    re.compile(rf"(?:(?:[^\W\d]+\.?,|mon|tue|wed|thu|fri|sat|sun)\s?)?{date}{_TIME}", re.VERBOSE)
    for date in (
        rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.]{_DAY}",
        rf"{_DAY}[\s-](?P<month>[a-z]{{3,9}})\.?,?[\s-](?P<year>\d{{4}}|\d\d)",
        rf"(?P<month>[a-z]{{3,9}})\.?\s{_DAY},?\s(?P<year>\d{{4}})",
        rf"{_DAY}\.(?P<month>\d\d?)\.(?P<year>\d{{4}})",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
    )
]


def parse_date(text: str) -> datetime | None:
    """None for anything unclear, such as 01/02/2026."""
    tidy = " ".join(text[:200].lower().split())
    found = next(filter(None, (spelling.fullmatch(tidy) for spelling in _SPELLINGS)), None)
    try:
        moment = _assemble(found) if found else datetime.fromisoformat(tidy.upper())
        moment = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, KeyError, OverflowError):
        return None
    # The ends of the calendar are placeholders, and overflow when shown in a local zone.
    return moment if 1900 <= moment.year < 9999 else None


def _assemble(found: re.Match[str]) -> datetime:
    def number(name: str) -> int:
        return int(found[name] or 0)

    year, month, hour = number("year"), found["month"], number("hour")
    if len(found["year"]) == 2:
        year += 2000 if year < 50 else 1900
    if found["half"]:
        hour = hour % 12 + (12 if found["half"] == "pm" else 0)
    if found["sign"]:
        offset = timedelta(hours=number("hours"), minutes=number("minutes"))
        offset *= -1 if found["sign"] == "-" else 1
    else:
        offset = timedelta(hours=_ZONES[found["zone"] or "utc"])
    return datetime(
        year,
        int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1,
        number("day"),
        hour,
        number("minute"),
        min(number("second"), 59),
        tzinfo=timezone(offset),
    )
