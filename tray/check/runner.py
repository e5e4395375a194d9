"""Runs checks: several hosts at once, and one host's feeds in turn on one connection.

Only the reading leaves the owner's thread. Each result is stored before that host's next feed
starts, so a Retry-After holds for the feeds queued behind it.
"""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from queue import SimpleQueue

from tray.check.schedule import DAY
from tray.check.storing import CheckReport, store_reading
from tray.config.settings import Feed
from tray.errors import StoreError
from tray.fetch import Session
from tray.profile.profile import Profile
from tray.service.background import Background, on_threads
from tray.sources.web import Reader, Reading, address_of, crashed, host_of
from tray.store.records import FeedState

MAX_HOSTS = 8


@dataclass
class _Lane:
    waiting: deque[str] = field(default_factory=deque)
    session: Session = field(default_factory=Session)


class CheckRunner:
    """`profile` gives the current one, or raises StoreError; `failed` hears of every such error."""

    def __init__(
        self,
        profile: Callable[[], Profile],
        reader: Reader,
        background: Background,
        finished: Callable[[CheckReport], None],
        failed: Callable[[StoreError], None],
    ) -> None:
        self.checking: set[str] = set()
        self._profile = profile
        self._reader = reader
        self._background = background
        self._finished = finished
        self._failed = failed
        self._queued: dict[str, _Lane] = {}
        self._running: dict[str, _Lane] = {}
        self._unstored_holds: dict[str, datetime] = {}

    def request(self, feeds: Iterable[tuple[Feed, FeedState]]) -> None:
        for feed, state in feeds:
            if feed.name not in self.checking:
                self.checking.add(feed.name)
                # Each file has a lane of its own, since one on a dead mount can hang too.
                host = host_of(address_of(feed, state)) or f"file {feed.name}"
                lane = self._running.get(host) or self._queued.setdefault(host, _Lane())
                lane.waiting.append(feed.name)
        self._fill()

    def _fill(self) -> None:
        while self._queued and len(self._running) < MAX_HOSTS:
            host = next(iter(self._queued))
            self._running[host] = self._queued.pop(host)
            self._advance(host)

    def _advance(self, host: str) -> None:
        lane = self._running[host]
        while lane.waiting:
            name = lane.waiting.popleft()
            try:
                report = self._start(host, name)
            except StoreError as error:
                self._failed(error)
                report = CheckReport(name)
            if report is None:
                return
            self._finish(report)
        self._running.pop(host).session.close()

    def _start(self, host: str, name: str) -> CheckReport | None:
        """A report if the check is over without having begun."""
        profile = self._profile()
        feed, state, now = profile.feeds.get(name), profile.store.feeds.get(name), profile.clock()
        if feed is None or state is None:
            return CheckReport(name)
        holds = {h: until for h, until in self._unstored_holds.items() if now < until <= now + DAY}
        holds |= profile.store.deadlines.holds(now)
        if until := holds.get(host_of(address_of(feed, state)) or ""):
            return CheckReport(name, held_until=until)
        read = partial(self._reader.read, feed, state, self._running[host].session)
        self._background(read, partial(self._store, host, feed, state, now))
        return None

    def _store(
        self, host: str, feed: Feed, asked: FeedState, began: datetime, reading: Reading
    ) -> None:
        try:
            try:
                report = store_reading(self._profile(), feed, asked, reading)
            except StoreError:
                raise
            except Exception as error:  # noqa: BLE001 - this feed's failure, and no other's
                report = store_reading(self._profile(), feed, asked, crashed(feed, error))
        except StoreError as error:
            self._unstored_holds[host] = began + reading.hold
            self._failed(error)
            report = CheckReport(feed.name)
        self._finish(report)
        self._advance(host)
        self._fill()

    def _finish(self, report: CheckReport) -> None:
        self.checking.discard(report.feed)
        self._finished(report)


def check_and_wait(
    profile: Profile,
    reader: Reader,
    feeds: Iterable[tuple[Feed, FeedState]],
    finished: Callable[[CheckReport], None],
) -> None:
    """For a caller with no event loop. Raises StoreError."""

    def stop(error: StoreError) -> None:
        raise error

    calls: SimpleQueue[Callable[[], None]] = SimpleQueue()
    runner = CheckRunner(lambda: profile, reader, on_threads(calls.put), finished, stop)
    runner.request(feeds)
    while runner.checking:
        calls.get()()
