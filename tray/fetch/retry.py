"""How long to wait before trying again: our own backoff, and the server's Retry-After."""

import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime

_NEVER = 1e12  # seconds; keeps an absurd header a finite number


@dataclass(frozen=True)
class RetryPolicy:
    """After failure n, wait `period * n ** power` seconds, but at most `max_delay`.

    `limit` is the number of retries; None retries until the fetch's time is up.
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


def retry_after_seconds(header: str | None, now: datetime) -> float:
    """Reads seconds or an HTTP date. Absent, unparsable or past is zero."""
    from email.utils import parsedate_to_datetime

    text = (header or "").strip()
    if re.fullmatch(r"[0-9]+", text):
        return min(float(text), _NEVER)
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return 0
    return max(0, (moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds())
