"""The dates in package systems' files. Those without a zone are in UTC."""

import os
import re
from datetime import UTC, datetime
from pathlib import Path

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def parse_day(text: str | None) -> datetime | None:
    """The ISO date that `text` starts with."""
    try:
        return datetime.fromisoformat((text or "").strip()[:10]).replace(tzinfo=UTC)
    except ValueError:
        return None


def parse_named_day(text: str) -> datetime | None:
    """The first date like "29 Mar 2023". `strptime` would want the month in the user's language."""
    found = re.search(r"([0-9]{1,2}) +([a-z]{3})[a-z]* +([0-9]{4})", text.lower())
    if not found or found[2] not in _MONTHS:
        return None
    return parse_day(f"{found[3]}-{_MONTHS.index(found[2]) + 1:02}-{found[1]:0>2}")


def modified(path: str | Path) -> datetime | None:
    try:
        return datetime.fromtimestamp(os.stat(path).st_mtime, UTC)
    except OSError:
        return None
