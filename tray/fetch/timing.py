"""When to ask again: by our own backoff, and by what a response says."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime


@dataclass(frozen=True)
class RetryPolicy:
    """How often a failed fetch is retried, and how long it waits in between.

    After failure n it waits `period * n ** power` seconds, but at most `max_delay`. `limit` is the
    number of retries; None retries until the fetch's time is up.
    """

    period: float = 0.05
    power: float = 2
    max_delay: float = math.inf
    limit: int | None = 5

    def allows(self, failures: int) -> bool:
        return self.limit is None or failures <= self.limit

    def delay(self, failures: int) -> float:
        return min(self.period * math.pow(failures, self.power), self.max_delay)


ALWAYS_RETRY = RetryPolicy(limit=None)
NEVER_RETRY = RetryPolicy(limit=0)


_NEVER = 10**12  # seconds; keeps an absurd header a usable number
_DIRECTIVE = re.compile(r'([\w-]+)(?:=("[^"]*"|[^\s,;]*))?')


def retry_after_seconds(headers: Mapping[str, str], now: datetime) -> float:
    """Returns the wait that Retry-After asks for, or zero if it is absent, unparsable or past.

    A date is measured from the response's own Date, so that neither clock has to be right.
    """
    text = headers.get("Retry-After", "")
    if (seconds := _seconds(text)) is not None:
        return float(seconds)
    if (moment := _moment(text)) is None:
        return 0
    return max(0, (moment - (_moment(headers.get("Date", "")) or now)).total_seconds())


def seconds_fresh(headers: Mapping[str, str]) -> int | None:
    """Returns the seconds left of `max-age` (RFC 9111, 4.2), or None if the server doesn't say."""
    directives = _DIRECTIVE.findall(headers.get("Cache-Control", "").lower())
    # With a value, no-cache is about the headers that it names, and not the body.
    if ("no-cache", "") in directives or ("no-store", "") in directives:
        return 0
    lifetime = _seconds(next((value for name, value in directives if name == "max-age"), ""))
    if lifetime is None:
        return None
    age = _seconds(headers.get("Age", "").partition(",")[0]) or 0
    return max(0, lifetime - age)


def _seconds(text: str) -> int | None:
    digits = text.strip(' \t"')
    return int(min(float(digits), _NEVER)) if re.fullmatch(r"[0-9]+", digits) else None


def _moment(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC)
