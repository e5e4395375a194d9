"""Runs checks: several hosts at once, and one host's feeds in turn on one connection.

Only the reading leaves the loop's thread. Each result is stored before that host's next feed
starts, so a Retry-After applies to the feeds queued behind it.
"""

from collections import deque
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import NamedTuple

from tray.base.errors import DamagedStoreError, StoreError, UserError
from tray.base.logs import log_fault
from tray.base.loop import Loop, PlainLoop
from tray.feeds.sources import SecretStore
from tray.fetch import CancelToken, Session
from tray.model.checks import (
    CheckReport,
    CheckResult,
    Source,
    SourceCheckInput,
    host_of,
    unreadable,
)
from tray.model.schedule import DAY
from tray.profile.profile import Profile
from tray.service.sources import source_of
from tray.service.storing import StartedCheck, store_fault, store_result

MAX_HOSTS = 16
_SLOW_AFTER = 1.0  # seconds; a host that is silent for so long stops counting against MAX_HOSTS
_MOST_LANES = 256


class _Job(NamedTuple):
    name: str
    local_only: bool
    asked: bool


@dataclass
class _Lane:
    """The queue of one host's checks, which run in turn on one session."""

    waiting: deque[_Job] = field(default_factory=deque)
    session: Session = field(default_factory=Session)
    has_progressed: bool = True
    is_slow: bool = False


class CheckRunner:
    """Queues checks by host, reads them in the background, and stores their results.

    `profile` returns the current profile, or raises StoreError. `failed` is called with every
    StoreError, and `finished` with each check's report.
    """

    def __init__(
        self,
        profile: Callable[[], Profile],
        secrets: SecretStore,
        loop: Loop,
        finished: Callable[[CheckReport], None],
        failed: Callable[[StoreError], None],
    ) -> None:
        self.checking: set[str] = set()
        self.cancel = CancelToken()
        self._asked_again: set[str] = set()
        self._profile = profile
        self._secrets = secrets
        self._loop = loop
        self._finished = finished
        self._failed = failed
        self._queued: dict[str, _Lane] = {}
        self._running: dict[str, _Lane] = {}
        self._unstored_retry_afters: dict[str, datetime] = {}
        self._timeout = loop.timer(self._pass_slow_lanes)

    def request(
        self, names: Iterable[str], *, local_only: bool = False, asked: bool = False
    ) -> None:
        """Queues checks of the named feeds. With `local_only`, no server is asked.

        A feed that is already being checked is left out, unless the user has `asked`. Then a new
        check follows the running one, which may have begun before the change that the user wants
        seen.
        """
        profile, names = self._profile(), list(names)
        if asked:
            self._asked_again |= self.checking.intersection(names)
        wanted = (name for name in names if name in profile.feeds and name not in self.checking)
        states = filter(None, map(profile.store.state_of, wanted))
        # A failing feed goes last, so that a Retry-After which it brings can't starve the others.
        for state in sorted(states, key=lambda state: state.schedule.failures > 0):
            address = source_of(profile, state).address()
            # Each file has a lane of its own, since one on a dead mount can hang too.
            host = (not local_only and host_of(address)) or f"local {state.name}"
            lane = self._running.get(host) or self._queued.setdefault(host, _Lane())
            lane.waiting.append(_Job(state.name, local_only and address is not None, asked))
            self.checking.add(state.name)
        self._fill()

    def _fill(self) -> None:
        while self._queued and self._has_room():
            host = next(iter(self._queued))
            self._running[host] = self._queued.pop(host)
            self._advance(host)
        if not self._queued:
            self._timeout.stop()
        elif self._timeout.remaining is None:
            for lane in self._running.values():
                lane.has_progressed = False
            self._timeout.start(_SLOW_AFTER)

    def _has_room(self) -> bool:
        responsive = sum(not lane.is_slow for lane in self._running.values())
        return responsive < MAX_HOSTS and len(self._running) < _MOST_LANES

    def _pass_slow_lanes(self) -> None:
        for lane in self._running.values():
            lane.is_slow = not lane.has_progressed
        self._fill()

    def _advance(self, host: str) -> None:
        lane = self._running[host]
        lane.has_progressed = True
        while lane.waiting:
            job = lane.waiting.popleft()
            if job.name in self._asked_again and not job.local_only:  # this job will serve
                self._asked_again.remove(job.name)
                job = job._replace(asked=True)
            try:
                report = self._start(host, job)
            except StoreError as error:
                self._failed(error)
                report = CheckReport(job.name)
            if report is None:
                return
            self._finish(report)
        self._running.pop(host).session.close()

    def _start(self, host: str, job: _Job) -> CheckReport | None:
        """Starts a check in the background and returns None, or returns a report if skipped."""
        profile, (name, local_only, asked) = self._profile(), job
        state, now = profile.store.state_of(name), profile.clock()
        if state is None or name not in profile.feeds:
            return CheckReport(name)
        source = source_of(profile, state, self._secrets)
        address = None if local_only else source.address()
        waits = {
            h: until for h, until in self._unstored_retry_afters.items() if now < until <= now + DAY
        }
        waits |= profile.store.deadlines.retry_afters(now)
        if until := waits.get(host_of(address) or ""):
            return CheckReport(name, retry_after=until)
        check = StartedCheck(state, address, source.stamp(), local_only)
        request = SourceCheckInput(now, self._running[host].session, self.cancel, local_only, asked)
        self._loop.in_background(
            partial(_read, name, source, request), partial(self._end, host, check, now)
        )
        return None

    def _end(
        self, host: str, check: StartedCheck, began: datetime, result: CheckResult | StoreError
    ) -> None:
        if self.cancel.cancelled:  # a fetch that quitting cut short is no failure of its feed
            return
        try:
            if isinstance(result, StoreError):
                raise result
            report = self._store(check, result)
        except StoreError as error:
            if isinstance(result, CheckResult) and result.retry_after:
                self._unstored_retry_afters[host] = began + result.retry_after.duration
            self._failed(error)
            report = CheckReport(check.state.name)
        try:
            self._finish(report)
        finally:
            self._advance(host)
            self._fill()

    def _store(self, check: StartedCheck, result: CheckResult) -> CheckReport:
        try:
            return store_result(self._profile(), check, result)
        except StoreError:
            raise
        except Exception as error:  # noqa: BLE001 - this feed's failure, and no other's
            store_fault(self._profile(), check, log_fault(check.state.name, error))
            return CheckReport(check.state.name)

    def _finish(self, report: CheckReport) -> None:
        self.checking.discard(report.feed)
        if report.feed not in self._asked_again:
            self._finished(report)
            return
        self._asked_again.remove(report.feed)
        try:
            self.request([report.feed], asked=True)
        except StoreError as error:
            self._failed(error)
        if report.feed not in self.checking:
            self._finished(report)


def _read(name: str, source: Source, request: SourceCheckInput) -> CheckResult | StoreError:
    """Reads a source, and returns any error instead of raising it, so only this feed fails."""
    try:
        return source.read(request)
    except DamagedStoreError as error:  # a scan reads the earlier findings
        return error
    except UserError as error:
        return unreadable(error)
    except Exception as error:  # noqa: BLE001
        return unreadable(UserError(log_fault(name, error)))


def check_and_wait(
    profile: Profile,
    secrets: SecretStore,
    names: Iterable[str],
    finished: Callable[[CheckReport], None] = lambda _: None,
    *,
    local_only: bool = False,
    asked: bool = False,
) -> None:
    """Checks the named feeds and waits for them, for a caller with no event loop.

    Raises StoreError.
    """

    def stop(error: StoreError) -> None:
        raise error

    with closing(PlainLoop()) as loop:
        runner = CheckRunner(lambda: profile, secrets, loop, finished, stop)
        runner.request(names, local_only=local_only, asked=asked)
        loop.run_until(lambda: not runner.checking)
