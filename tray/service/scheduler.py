"""Drives the service: its tick, its file watches, and the gathering of a batch.

A front end makes one of these on a `Loop`, and needs no timer of its own.
"""

from collections.abc import Callable
from datetime import date, datetime

from tray.announce.screen import Notifier
from tray.base.files import FileLock
from tray.base.loop import Loop, Timer
from tray.feeds.sources import SecretStore
from tray.profile.paths import Paths
from tray.profile.profile import Clock, wall_clock
from tray.service.file_watch import SETTLE_SECONDS, TICK_SECONDS, FileWatch
from tray.service.overview import Overview
from tray.service.service import Service
from tray.service.sources import Network

VIEW_SECONDS = 0.1
# While checks are running, notices wait for those of other feeds, to share one summary: until no
# result has come for LULL_SECONDS, and no longer than GATHER_SECONDS in all.
LULL_SECONDS = 2.0
GATHER_SECONDS = 15.0


class Scheduler:
    """Owns the `Service`, calls it from timers, and passes each changed overview to `show`."""

    def __init__(
        self,
        paths: Paths,
        loop: Loop,
        notifier: Notifier,
        secrets: SecretStore,
        network: Network,
        show: Callable[[Overview], object],
        clock: Clock = wall_clock,
    ) -> None:
        self.service = Service(paths, loop, notifier, secrets, self.changed, network, clock)
        self._show = show
        self._clock = clock
        self._shown: tuple[Overview, date] | None = None
        self._command = FileLock(paths.checking_lock)
        self._tick = loop.timer(self.start)
        self._view = loop.timer(self._publish)
        self._lull = loop.timer(self._announce)
        self._gather = loop.timer(self._announce)
        self._files_settled = loop.timer(self._refresh)
        self._keyring_settled = loop.timer(self._retry_private_feeds)
        self._files = FileWatch(
            loop, paths, lambda: _start_if_idle(self._files_settled, SETTLE_SECONDS)
        )

    def start(self) -> None:
        self._tick.start(TICK_SECONDS)
        self._files.renew()
        self.service.tick()
        self._publish()  # now, since waiting for the timer would be one more wake-up

    def stop(self) -> None:
        self.service.close()
        self._files.close()
        for timer in (self._tick, self._view, self._lull, self._gather):
            timer.stop()
        self._files_settled.stop()
        self._keyring_settled.stop()

    def changed(self) -> None:
        _start_if_idle(self._view, VIEW_SECONDS)

    def keyring_changed(self) -> None:
        self._keyring_settled.start(SETTLE_SECONDS)

    def _refresh(self) -> None:
        self._files.renew()
        self.service.refresh()
        self._publish()

    def _retry_private_feeds(self) -> None:
        waits = self._shown and any(feed.needs_secret for feed in self._shown[0].feeds)
        if waits:
            self.service.retry(lambda state: state.schedule.needs_secret)

    def _announce(self) -> None:
        self._lull.stop()
        self._gather.stop()
        self.service.announce()

    def _publish(self) -> None:
        self._view.stop()
        is_checking_elsewhere = self._command.is_taken
        if not (self.service.busy or is_checking_elsewhere):
            self._announce()
        overview, now = self.service.overview(), self._clock()
        self._files.renew()
        has_moved = not self._shown or overview.generation != self._shown[0].generation
        if self.service.busy or is_checking_elsewhere:
            _start_if_idle(self._gather, GATHER_SECONDS)
            if is_checking_elsewhere:  # the command wakes us when it ends
                self._lull.stop()
            elif has_moved or self._lull.remaining is None:
                self._lull.start(LULL_SECONDS)
        # The date is part of it because the status says "tomorrow" and "yesterday".
        if (shown := (overview, now.astimezone().date())) != self._shown:
            self._shown = shown
            self._show(overview)
        self._tick_in_time_for(overview, now)

    def _tick_in_time_for(self, overview: Overview, now: datetime) -> None:
        deadlines = [feed.next_check for feed in overview.feeds]
        deadlines += [
            overview.pause and overview.pause.until,
            overview.quiet_until,
            overview.next_wake,
        ]
        if nearest := min((each for each in deadlines if each and each > now), default=None):
            wait = (nearest - now).total_seconds() + 0.01
            if wait < (self._tick.remaining or 0):
                self._tick.start(wait)


def _start_if_idle(timer: Timer, seconds: float) -> None:
    if timer.remaining is None:
        timer.start(seconds)
