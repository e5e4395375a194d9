"""Delivers notifications, and keeps those on screen true.

One goes out at a time, and is recorded once the server has accepted it. So a crash repeats at
most one, and a refusal loses none.
"""

import logging
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

from tray.announce.policy import Popup, plan_announcements, trouble_popup
from tray.check.schedule import is_in_trouble
from tray.check.status import feed_statuses
from tray.profile.profile import Profile

log = logging.getLogger(__name__)


class Notifier(Protocol):
    def show(self, popup: Popup, replaces: int, done: Callable[[int | None], None]) -> None:
        """Later calls `done` with the server's id for it, or None if it was not accepted."""

    def close(self, popup_id: int) -> None: ...


class Announcer:
    """`accepted` is called after each delivery, and should lead to another `announce`."""

    def __init__(self, notifier: Notifier, accepted: Callable[[], None]) -> None:
        self.on_screen: dict[int, Popup] = {}
        self._notifier = notifier
        self._accepted = accepted
        self._batch: deque[Popup] = deque()
        self._unrecorded: list[Popup] = []
        self._sending = False

    def say(self, title: str, body: str, done: Callable[[bool], None] = lambda _: None) -> None:
        """An answer to something that the user just did: shown now or never."""
        self._notifier.show(Popup(title, body), 0, lambda popup_id: done(popup_id is not None))

    def announce(self, profile: Profile) -> None:
        """Sends the next notification, if any. Sends nothing while the last can't be recorded."""
        self.record(profile)
        if self._sending:
            return
        # A batch is planned once: planning again after five critical ones would show five more.
        while self._batch and not self._is_still_wanted(profile, self._batch[0]):
            self._batch.popleft()
        self._batch = self._batch or deque(self._plan(profile))
        if self._batch:
            self._send(self._batch.popleft())

    def record(self, profile: Profile) -> None:
        store = profile.store
        while self._unrecorded:
            popup = self._unrecorded[0]
            with store.transaction():
                store.notices.mark_announced(popup.notices)
                if popup.message:
                    store.memos.mark_delivered(popup.message)
                for state in map(store.feeds.get, popup.feeds):
                    if state and is_in_trouble(state):
                        store.feeds.save(replace(state, alerted=True))
            del self._unrecorded[0]

    def close_outdated(self, profile: Profile) -> None:
        """Closes those whose notices are all read or withdrawn, or whose feeds have recovered."""
        refs = [notice.ref for popup in self.on_screen.values() for notice in popup.notices]
        unread = profile.store.notices.still_unread(refs) if refs else set()
        for popup_id, popup in list(self.on_screen.items()):
            is_current = (
                popup.message
                or any(notice.ref in unread for notice in popup.notices)
                or any(_is_failing(profile, name) for name in popup.feeds)
            )
            if not is_current:
                del self.on_screen[popup_id]
                self._notifier.close(popup_id)

    def close_all(self) -> None:
        """Their buttons would do nothing once we are gone."""
        while self.on_screen:
            self._notifier.close(self.on_screen.popitem()[0])

    def _plan(self, profile: Profile) -> list[Popup]:
        store, now = profile.store, profile.clock()
        paused = bool(store.deadlines.paused_until(now))
        pending = store.notices.unannounced()
        plan = plan_announcements(pending, profile.settings, profile.feeds, paused=paused)
        if plan.silenced:
            store.notices.mark_announced(plan.silenced)
        if paused:
            return plan.popups
        popups = plan.popups
        if troubled := {
            feed.name
            for feed, state in profile.states()
            if feed.enabled and is_in_trouble(state) and not state.alerted
        }:
            statuses = [status for status in feed_statuses(profile) if status.name in troubled]
            popups.append(trouble_popup(statuses, now))
        return popups + [Popup(m.title, m.body, message=m.name) for m in store.memos.undelivered()]

    def _is_still_wanted(self, profile: Profile, popup: Popup) -> bool:
        refs = (notice.ref for notice in popup.notices)
        return not popup.notices or bool(profile.store.notices.still_unread(refs))

    def _send(self, popup: Popup) -> None:
        refs = [notice.ref for notice in popup.notices]
        earlier = (
            popup_id
            for popup_id, shown in self.on_screen.items()
            if refs and [notice.ref for notice in shown.notices] == refs
        )

        def done(popup_id: int | None) -> None:
            self._sending = False
            if popup_id is None:
                self._batch.clear()
                return
            log.info("announced: %s", popup.title)
            self.on_screen[popup_id] = popup
            self._unrecorded.append(popup)
            self._accepted()

        self._sending = True
        self._notifier.show(popup, next(earlier, 0), done)


def _is_failing(profile: Profile, name: str) -> bool:
    feed, state = profile.feeds.get(name), profile.store.feeds.get(name)
    return bool(feed and feed.enabled and state and (state.failures or state.package_error))
