"""What the notifier does: keeps the profile open, starts due checks, and announces.

It lives on its loop's thread. `Scheduler` decides when each of its methods is called.
"""

import logging
import random
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import TypeVar

from tray.announce.announcer import Announcer, StatusGetters
from tray.announce.hook import Hook
from tray.announce.screen import Notifier
from tray.base import program
from tray.base.errors import DamagedStoreError, StoreError
from tray.base.files import FileLock
from tray.base.loop import Loop
from tray.feeds.sources import SecretStore
from tray.i18n.language import _
from tray.i18n.problem import Problem
from tray.machine.restarts import RestartWatch
from tray.model.checks import CheckReport, CheckState
from tray.model.labels import until_time
from tray.model.schedule import while_waiting
from tray.profile.opening import verify_now_and_then
from tray.profile.paths import Paths
from tray.profile.profile import Clock, Profile, wall_clock
from tray.service.live_profile import LiveProfile, StoreOutage
from tray.service.machine_status import follow_the_clock
from tray.service.overview import Overview, OverviewCache
from tray.service.runner import CheckRunner
from tray.service.sources import Network, catch_up, reason_to_wait, source_of
from tray.service.statuses import feed_statuses
from tray.service.storing import forget_old

log = logging.getLogger(__name__)
T = TypeVar("T")
Wanted = Callable[[CheckState], bool]
_MOST_REFUSALS = 5


class Service:
    """Runs the notifier's checks and announcements.

    It calls `changed` when `announce` and `overview` are worth calling again.
    """

    def __init__(
        self,
        paths: Paths,
        loop: Loop,
        notifier: Notifier,
        secrets: SecretStore,
        changed: Callable[[], None],
        network: Network,
        clock: Clock = wall_clock,
        random: Callable[[], float] = random.random,
    ) -> None:
        self._overviews = OverviewCache()
        claim, views = (
            FileLock(paths.announcing_lock),
            StatusGetters(feed_statuses, self._overviews.machine),
        )
        self.announcer = Announcer(notifier, loop, claim, clock, self._continue_batch, views)
        self.runner = CheckRunner(self.profile, secrets, loop, self._finished, self._result_lost)
        self._live = LiveProfile(paths, clock, random)
        self._hook = Hook(loop, FileLock(paths.hook_lock), self.change)
        self.restarts = RestartWatch(loop, self.change)
        self._outage = StoreOutage(self._tell_of_outage)
        self._changed = changed
        self._clock = clock
        self._network = network
        self._asked_for: set[str] = set()
        self._refusals: list[str] = []
        self._retry_afterwards: dict[str, list[Wanted]] = {}
        self._last_overview = Overview()

    @property
    def busy(self) -> bool:
        return bool(self.runner.checking)

    def profile(self) -> Profile:
        """Returns the open profile. Raises StoreError."""
        return self._live.profile()

    def use(self, action: Callable[[Profile], T]) -> T | None:
        """Runs `action` on the profile. If the store fails, reports that and returns None."""
        try:
            try:
                return action(self.profile())
            except DamagedStoreError:
                self._live.close(to_repair=True)
                return action(self.profile())
        except StoreError as error:
            self._store_failed(error)
            return None

    def change(self, action: Callable[[Profile], object]) -> None:
        self.use(action)
        self._changed()

    def tick(self) -> None:
        if self._outage.problem:
            self._live.close()
            self.use(self._recover)
        self.refresh()
        if not self._outage.problem:
            self.use(self._follow_local_changes)
            self.use(self._tidy)

    def refresh(self) -> None:
        self.change(self._refresh)

    def check_now(self, names: Collection[str] | None = None) -> None:
        """Checks the named feeds now, or all enabled feeds if `names` is None.

        This overrides our own backoff and the network's state, but never a Retry-After.
        """

        def request(profile: Profile) -> None:
            feeds = profile.feeds.values()
            wanted = [f.name for f in feeds if f.enabled and (names is None or f.name in names)]
            self._asked_for.update(wanted)
            self.runner.request(wanted, asked=True)

        if self._outage.problem:
            self._outage.result_lost_at = None
            self.tick()
        self.change(request)

    def set_network(self, network: Network) -> None:
        """Records the network's new state, and retries the failing feeds if it is online.

        Any change, even from one working network to another, may cure a failure.
        """
        self._network = network
        if network.online:
            self.retry(lambda state: state.schedule.failures > 0)
        else:
            self.refresh()

    def retry(self, wanted: Wanted) -> None:
        """Makes the feeds that `wanted` selects due now.

        A running check began too early to benefit, so `wanted` is applied again when it ends.
        """
        for name in self.runner.checking:
            self._retry_afterwards.setdefault(name, []).append(wanted)
        self.use(lambda profile: profile.make_due(wanted))
        self.refresh()

    def announce(self) -> None:
        self.use(self.announcer.announce)
        self.use(self.announcer.close_outdated)
        self.use(self._hook.run_next)
        if not self._outage.problem:
            self.use(self.restarts.look_if_due)

    def overview(self) -> Overview:
        self._last_overview = self.use(self._overviews.overview) or self._last_overview
        return replace(
            self._last_overview,
            problems=tuple(filter(None, (self._live.config_problem, self._outage.problem))),
            machine=self._last_overview.machine.despite(self._outage.problem),
            checking=frozenset(self.runner.checking),
            is_restart_due=program.is_restart_due(),
        )

    def close(self) -> None:
        self.runner.cancel.cancel()
        self.announcer.close_all()
        self._hook.close()
        self._live.close()

    def _refresh(self, profile: Profile) -> None:
        self._live.reload()
        if not self._outage.problem:
            follow_the_clock(profile)
            self._start_due(profile)

    def _recover(self, profile: Profile) -> None:
        now = self._clock()
        self.announcer.record(profile)
        profile.store.values.set("last recovery", now.isoformat())  # fails until it is writable
        self._outage.end_after_backoff(now)

    def _start_due(self, profile: Profile) -> None:
        statuses, now, ready = self._overviews.feed_statuses.statuses(profile), self._clock(), []
        for name in (feed.name for feed in statuses if feed.is_due(now)):
            state = profile.store.state_of(name)
            if state is None or name in self.runner.checking:
                continue
            address = source_of(profile, state).address()
            skip_metered = profile.settings.skip_metered
            if reason := reason_to_wait(address, self._network, skip_metered=skip_metered):
                self._wait(profile, state, reason)
            else:
                ready.append(name)
        self.runner.request(ready)

    def _wait(self, profile: Profile, state: CheckState, reason: Problem) -> None:
        if while_waiting(state.schedule, reason, self._clock()) != state.schedule:
            with profile.store.transaction():  # a command may be checking it just now
                if current := profile.store.state_of(state.name):
                    waiting = while_waiting(current.schedule, reason, self._clock())
                    profile.store.save_state(replace(current, schedule=waiting))

    def _follow_local_changes(self, profile: Profile) -> None:
        self.runner.request(catch_up(profile), local_only=True)

    def _tidy(self, profile: Profile) -> None:
        forget_old(profile)
        verify_now_and_then(profile.store)

    def _continue_batch(self) -> None:
        self.use(self.announcer.continue_batch)
        self._changed()

    def _finished(self, report: CheckReport) -> None:
        if report.feed in self._asked_for and report.retry_after:
            until = until_time(report.retry_after, self._clock())
            self._refusals.append(Problem("host-on-hold", until=until).about(report.feed).words)
        self._asked_for.discard(report.feed)
        if self._refusals and not self._asked_for:
            self.announcer.say(_("Not checked yet"), "\n".join(self._refusals[:_MOST_REFUSALS]))
            self._refusals.clear()
        if reasons := self._retry_afterwards.pop(report.feed, None):

            def is_wanted(state: CheckState) -> bool:
                return state.name == report.feed and any(wanted(state) for wanted in reasons)

            self.use(lambda profile: profile.make_due(is_wanted))
            self.refresh()
        self._changed()

    def _result_lost(self, error: StoreError) -> None:
        if isinstance(error, DamagedStoreError):  # the feed is still due once that is repaired
            self._live.close(to_repair=True)
        else:
            self._outage.result_lost_at = self._clock()
            self._store_failed(error)

    def _store_failed(self, error: StoreError) -> None:
        is_news = not self._outage.problem
        self._outage.begin(error)
        if is_news:
            self._changed()

    def _tell_of_outage(self, problem: Problem) -> None:
        self.announcer.say(_("notice-tray can't keep track of notices"), problem.words)
