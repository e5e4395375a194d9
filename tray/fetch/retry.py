"""How long to wait before trying again."""

import math
from dataclasses import dataclass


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
