"""What the tray does, with no Qt: keeps the profile open, starts due checks, and announces.

It lives on one thread. Its host calls `tick` regularly, `refresh` when a file may have changed,
and `announce` and `overview` some time after each call of `changed`.
"""

import logging
import random
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import TypeVar

from tray.announce.announcer import Announcer, Notifier
from tray.check.local_changes import PortageWatch
from tray.check.network import Network, reason_to_wait
from tray.check.runner import CheckRunner
from tray.check.schedule import while_waiting
from tray.check.status import Overview, due_feeds, overview_of, until_words
from tray.check.storing import CheckReport, forget_old
from tray.errors import StoreError
from tray.profile.paths import Paths
from tray.profile.profile import Clock, Profile, wall_clock
from tray.service.background import Background
from tray.service.live_profile import ProfileKeeper
from tray.service.outage import StoreOutage
from tray.sources.web import Reader
from tray.store.records import FeedState

log = logging.getLogger(__name__)
T = TypeVar("T")
_OUTAGE_TITLE = "notice-tray can't keep track of notices"


class Service:
    def __init__(
        self,
        paths: Paths,
        reader: Reader,
        notifier: Notifier,
        background: Background,
        changed: Callable[[], None],
        network: Network,
        clock: Clock = wall_clock,
        luck: Callable[[], float] = random.random,
    ) -> None:
        self.announcer = Announcer(notifier, self.announce)
        self._keeper = ProfileKeeper(paths, clock, luck)
        self._runner = CheckRunner(
            self.profile, reader, background, self._finished, self._result_lost
        )
        self._portage = PortageWatch()
        self._changed = changed
        self._clock = clock
        self._network = network
        self._asked_for: set[str] = set()
        self._refusals: list[str] = []
        self._outage = StoreOutage(partial(self.announcer.say, _OUTAGE_TITLE))
        self._last_overview = Overview()

    @property
    def busy(self) -> bool:
        return bool(self._runner.checking)

    def profile(self) -> Profile:
        """Raises StoreError."""
        return self._keeper.profile()

    def use(self, action: Callable[[Profile], T]) -> T | None:
        """Runs `action`; if the store fails it, shows that and returns None."""
        try:
            return action(self.profile())
        except StoreError as error:
            self._store_failed(error)
            return None

    def change(self, action: Callable[[Profile], object]) -> None:
        self.use(action)
        self._changed()

    def tick(self) -> None:
        if self._outage.problem:
            self._keeper.close()
            self.use(self._recover)
        if not self._outage.problem:
            self.use(self._follow_portage)
        self.refresh()

    def refresh(self) -> None:
        if self._keeper.is_stale:
            self._keeper.close()
        self.change(self._refresh)

    def check_now(self, names: Collection[str] | None = None) -> None:
        """Overrides our own backoff and the network's state, but never a Retry-After."""

        def request(profile: Profile) -> None:
            wanted = [
                (feed, state)
                for feed, state in profile.states()
                if feed.enabled and (names is None or feed.name in names)
            ]
            self._asked_for |= {feed.name for feed, _ in wanted}
            self._runner.request(wanted)

        if self._outage.problem:
            self._outage.result_lost_at = None
            self.tick()
        self.change(request)

    def set_network(self, network: Network) -> None:
        """Any change, even from one working network to another, may cure a failure."""
        self._network = network
        if network.online:
            self.retry(lambda state: state.failures > 0)
        else:
            self.refresh()

    def retry(self, wanted: Callable[[FeedState], bool]) -> None:
        self.use(lambda profile: profile.make_due(wanted))
        self.refresh()

    def announce(self) -> None:
        self.use(self.announcer.announce)
        self.use(self.announcer.close_outdated)

    def overview(self) -> Overview:
        self._last_overview = self.use(overview_of) or self._last_overview
        return replace(
            self._last_overview,
            problems=tuple(filter(None, (self._keeper.config_problem, self._outage.problem))),
            checking=frozenset(self._runner.checking),
        )

    def close(self) -> None:
        self.announcer.close_all()
        self._keeper.close()

    def _refresh(self, profile: Profile) -> None:
        self._keeper.reload()
        if not self._outage.problem:
            self._start_due(profile)

    def _recover(self, profile: Profile) -> None:
        now = self._clock()
        self.announcer.record(profile)
        profile.store.memos.set("last recovery", now.isoformat())  # fails until it is writable
        self._outage.end_if_rested(now)

    def _start_due(self, profile: Profile) -> None:
        due = due_feeds(profile) - self._runner.checking
        skip_metered = profile.settings.skip_metered
        ready = []
        for feed, state in (pair for pair in profile.states() if pair[0].name in due):
            reason = reason_to_wait(feed.url, self._network, skip_metered=skip_metered)
            if reason is None:
                ready.append((feed, state))
            elif (waiting := while_waiting(state, reason, self._clock())) != state:
                profile.store.feeds.save(waiting)
        self._runner.request(ready)

    def _follow_portage(self, profile: Profile) -> None:
        if changed := self._portage.catch_up(profile, self._runner.checking):
            self._runner.request(pair for pair in profile.states() if pair[0].name in changed)

    def _finished(self, report: CheckReport) -> None:
        if report.feed in self._asked_for and report.held_until:
            until = until_words(report.held_until, self._clock())
            self._refusals.append(f"{report.feed}: the server asked us to wait {until}")
        self._asked_for.discard(report.feed)
        if self._refusals and not self._asked_for:
            log.info("not checked: %s", "; ".join(self._refusals))
            self.announcer.say("Not checked yet", "\n".join(self._refusals[:5]))
            self._refusals.clear()
        if not self.busy:
            self.use(forget_old)
        self._changed()

    def _result_lost(self, error: StoreError) -> None:
        self._outage.result_lost_at = self._clock()
        self._store_failed(error)

    def _store_failed(self, error: StoreError) -> None:
        is_news = not self._outage.problem
        self._outage.begin(error)
        if is_news:
            self._changed()
