"""Reads the dates that feeds really carry. One with no zone is UTC; none is ever guessed."""

import re
from datetime import UTC, datetime, timedelta, timezone
from functools import cache

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
# Only names with one usual meaning: IST and AST have several. The American ones are RFC 822's.
_ZONES_BY_OFFSET = {
    -10: "hst",
    -9: "akst",
    -8: "pst akdt",
    -7: "mst pdt",
    -6: "cst mdt",
    -5: "est cdt",
    -4: "edt",
    -3.5: "nst",
    -3: "brt art adt",
    -2.5: "ndt",
    0: "z ut utc gmt wet",
    1: "bst cet met mez west wat",
    2: "cest mest mesz eet sast cat",
    3: "eest msk eat",
    5: "pkt",
    7: "ict wib",
    8: "awst hkt sgt pht",
    9: "jst kst",
    9.5: "acst",
    10: "aest",
    10.5: "acdt",
    11: "aedt",
    12: "nzst",
    13: "nzdt",
}
_ZONES = {name: hours for hours, names in _ZONES_BY_OFFSET.items() for name in names.split()}

_WEEKDAY = r"(?:(?:[^\W\d]+\.?,|(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?)\s?(?:the\s)?)?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_MONTH = r"(?P<month>[a-z]{3,9})\.?"
_CLOCK = r"""(?P<hour>\d\d?):(?P<minute>\d\d?)(?::(?P<second>\d\d?)(?:[.,]\d+)?)?\s?(?P<half>[ap]m)?
    \s?(?P<zone>[a-z]*)\s?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"""
_TIME = rf"(?:(?:t|,?\s(?:at\s|-\s)?){_CLOCK}(?:\s\([\w\s]+\))?)?"
_SPELLINGS = (
    rf"{_DAY}\.?[\s-](?:of\s)?{_MONTH},?[\s-](?P<year>\d{{4}}|\d\d){_TIME}",
    rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.]{_DAY}{_TIME}",
    rf"{_MONTH}\s{_DAY},?\s(?P<year>\d{{4}}){_TIME}",
    rf"{_MONTH}\s{_DAY}\s{_CLOCK}\s(?P<year>\d{{4}})",  # asctime, and date(1)
    rf"{_DAY}\.(?P<month>\d\d?)\.(?P<year>\d{{4}}){_TIME}",
    rf"(?P<year>\d{{4}})(?P<month>\d\d)(?P<day>\d\d){_TIME}",
)

# Nearly every date is spelt exactly as one of the two standards says, and those are quick to read.
_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:[0-5]\d(?:Z|[+-]\d\d:\d\d)", re.ASCII)
_RFC_822 = re.compile(
    r"\w{3}, (\d\d) (\w{3}) (\d{4}) (\d\d:\d\d:[0-5]\d) (?:GMT|UTC|([+-]\d{4}))", re.ASCII
)
_MONTH_NUMBERS = {name: f"{number:02}" for number, name in enumerate(_MONTHS, 1)}


def parse_date(text: str) -> datetime | None:
    """Returns the date in UTC, or None for anything unclear, such as 01/02/2026."""
    try:
        moment = (_standard(text) or _any_spelling(text)).astimezone(UTC)
    except (ValueError, KeyError, OverflowError):
        return None
    # The ends of the calendar are placeholders, and overflow when shown in a local zone.
    return moment if 1900 <= moment.year < 9999 else None


def _standard(text: str) -> datetime | None:
    if found := _RFC_822.fullmatch(text):
        day, month, year, time, offset = found.groups("Z")
        return datetime.fromisoformat(
            f"{year}-{_MONTH_NUMBERS[month.lower()]}-{day}T{time}{offset}"
        )
    return datetime.fromisoformat(text) if _RFC_3339.fullmatch(text) else None


def _any_spelling(text: str) -> datetime:
    tidy = " ".join(text[:200].lower().split())
    for spelling in _compiled_spellings():
        if found := spelling.fullmatch(tidy):
            return _assemble(found)
    moment = datetime.fromisoformat(tidy.upper())
    return moment.replace(tzinfo=moment.tzinfo or UTC)


@cache
def _compiled_spellings() -> list[re.Pattern[str]]:
    return [re.compile(_WEEKDAY + spelling, re.VERBOSE) for spelling in _SPELLINGS]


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
