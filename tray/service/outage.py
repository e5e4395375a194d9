"""Keeps track of a store that can't be written, such as on a full disk."""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta

from tray.errors import StoreError
from tray.problem import Problem

log = logging.getLogger(__name__)
_BACKOFF = timedelta(minutes=5)


class StoreOutage:
    """`problem` is set while it lasts. `tell` hears of each distinct problem once."""

    def __init__(self, tell: Callable[[Problem], None]) -> None:
        self.problem: Problem | None = None
        self.result_lost_at: datetime | None = None
        self._tell = tell
        self._told: set[Problem] = set()

    def begin(self, error: StoreError) -> None:
        self.problem = error.problem
        if self.problem not in self._told:
            self._told.add(self.problem)
            log.error("%s", self.problem)
            self._tell(self.problem)

    def end_after_backoff(self, now: datetime) -> None:
        """A result that was lost left its feed due, and its server must not be asked every tick."""
        if self.result_lost_at is None or abs(now - self.result_lost_at) >= _BACKOFF:
            self.problem = None
