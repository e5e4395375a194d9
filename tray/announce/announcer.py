"""Delivers notifications, and closes those on screen that are out of date.

They go out one at a time, and each is recorded once the server has accepted it. So a crash repeats
at most one, and a refusal loses none. A lock is held from the last look at the store until that
record, which keeps a second notifier of the same user from sending it too.
"""

import json
import logging
from collections import deque
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from tray.announce.machine_popups import MachineView, upgrade_popup
from tray.announce.policy import plan_announcements, plan_concerns
from tray.announce.popups import Popup, message_popup, trouble_popup
from tray.announce.quiet import pause_in_force
from tray.announce.screen import Delivery, NotificationQueue, Notifier
from tray.base.files import FileLock
from tray.base.loop import Loop
from tray.i18n.problem import several
from tray.machine.concerns import candidates
from tray.machine.listing import with_packages
from tray.machine.restarts import UPGRADE
from tray.machine.status import MachineStatus
from tray.machine.telling import CONCERNS, due_concerns, follow_concerns
from tray.model.concerns import Concern, ConcernKind
from tray.model.health import FeedStatus
from tray.model.schedule import is_in_trouble
from tray.profile.profile import Clock, Profile
from tray.store.as_json import stored_json
from tray.store.records import FeedState, MachineSourceState, Pause

log = logging.getLogger(__name__)
_BACKOFF_AFTER_SILENCE = timedelta(minutes=5)


class StatusGetters(NamedTuple):
    """Functions that give the status of the feeds and of the machine.

    The service supplies them, since working them out needs both the feeds and the machine.
    """

    feeds: Callable[[Profile], list[FeedStatus]]
    machine: Callable[[Profile], MachineStatus]


class Announcer:
    """Plans a batch of notifications, sends them one at a time, and records each in the store.

    `moved_on` is called after each delivery, and should lead to a call of `continue_batch`.
    """

    def __init__(
        self,
        notifier: Notifier,
        loop: Loop,
        claim: FileLock,
        clock: Clock,
        moved_on: Callable[[], None],
        views: StatusGetters,
    ) -> None:
        self.screen = NotificationQueue(notifier, loop)
        self._notifier = notifier
        self._claim = claim
        self._clock = clock
        self._moved_on = moved_on
        self._views = views
        self._batch: deque[Popup] = deque()
        self._batch_pause: Pause | None = None
        self._sending: Popup | None = None
        self._unrecorded: list[Popup] = []
        self._unanswered: dict[Hashable, tuple[int, datetime]] = {}  # how often, and when last

    def say(self, title: str, body: str, done: Callable[[bool], None] = lambda _: None) -> None:
        """Shows a reply to something that the user just did.

        The reply is not stored or tried again. `done` is told whether the server accepted it.
        """
        self.screen.show(Delivery(Popup(title, body), done, lambda: done(False)))

    def announce(self, profile: Profile) -> None:
        """Plans a batch, unless one is going out, and sends its next notification."""
        # A batch is planned once: planning again after five critical ones would show five more.
        if not self.continue_batch(profile):
            self._batch_pause = _pause(profile)
            self._batch.extend(p for p in self._plan(profile) if not self._is_backing_off(p))
            self.continue_batch(profile)

    def continue_batch(self, profile: Profile) -> bool:
        """Sends the batch's next notification, and returns whether one is being sent.

        Nothing is sent as long as the previous one can't be recorded.
        """
        self.record(profile)
        if self._sending:
            return True
        try:
            if self._batch and (_pause(profile) != self._batch_pause or not self._claim.take()):
                self._batch.clear()
            while self._batch and not self._sending:
                if _is_still_wanted(profile, popup := self._batch.popleft()):
                    self._send(popup, self._read_since_shown(profile))
        finally:
            if not self._sending:
                self._claim.release()
        return bool(self._sending)

    def record(self, profile: Profile) -> None:
        """Writes to the store what the accepted notifications have announced."""
        store = profile.store
        while self._unrecorded:
            popup = self._unrecorded[0]
            with store.transaction():
                store.marking.announced(popup.notices)
                store.marking.shown(popup.notices, self._clock())
                if profile.settings.on_notice:
                    store.hook_queue.add(json.dumps(stored_json(n)) for n in popup.notices)
                store.tellings.mark_told((each.key for each in popup.concerns), self._clock())
                if popup.message:
                    store.outbox.mark_delivered(popup.message)
                for state in map(store.state_of, popup.feeds):
                    if state and is_in_trouble(state):
                        alerted = state.schedule._replace(alerted=True)
                        store.save_state(replace(state, schedule=alerted))
            del self._unrecorded[0]

    def close_outdated(self, profile: Profile) -> None:
        """Closes notifications whose notices are all read or withdrawn, or whose trouble ended."""
        read = self._read_since_shown(profile)
        for popup_id, popup in list(self.screen.shown.items()):
            is_over = popup.concerns and not self._present_keys(profile) & _keys(popup.concerns)
            is_current = (
                (popup.message and not is_over)
                or popup.is_remark
                or any(notice.ref not in read for notice in popup.notices)
                or any(_is_failing(profile, name) for name in popup.feeds)
            )
            if not is_current:
                self.screen.close(popup_id)

    def close_all(self) -> None:
        """Closes all our notifications, whose buttons would do nothing once we have quit."""
        self._claim.release()
        self.screen.close_all()

    def _read_since_shown(self, profile: Profile) -> set[int]:
        """Returns the refs of the notices on screen that are now read, snoozed or withdrawn."""
        refs = {notice.ref for popup in self.screen.shown.values() for notice in popup.notices}
        return refs - profile.store.notices.still_unread(refs) if refs else refs

    def _plan(self, profile: Profile) -> list[Popup]:
        store = profile.store
        pending = store.notices.unannounced()
        told = store.notices.told_elsewhere(pending, profile.clock())
        status = self._views.machine(profile)
        if follow_concerns(profile, status):
            status = self._views.machine(profile)
        messages = store.outbox.undelivered()
        due = [] if self._batch_pause and self._batch_pause.total else due_concerns(status)
        if any(each.name == UPGRADE for each in messages):  # it mentions the restart too
            due = [each for each in due if each.kind is not ConcernKind.RESTART]
        has_packages = due or any(notice.packages for notice in pending)
        machine = _machine_view(profile, status) if has_packages else None
        plan = plan_announcements(
            pending, profile.settings, profile.feeds, self._batch_pause, told, machine
        )
        if plan.silenced:
            store.marking.announced(plan.silenced)
        if plan.deferred:
            store.marking.defer(plan.deferred)
        # A reminder waits for any first notification about packages, which may make it needless.
        if due and machine and not any(popup.is_about_packages for popup in plan.popups):
            plan.popups.extend(self._concerns(profile, due, machine))
        if self._batch_pause:
            return [replace(popup, is_muted=True) for popup in plan.popups]
        popups = plan.popups
        if troubled := {
            feed.name
            for feed, state in profile.checks()
            if not state.schedule.alerted and feed.enabled and is_in_trouble(state)
            if not _is_told_as_concern(state)
        }:
            statuses = [status for status in self._views.feeds(profile) if status.name in troubled]
            popups.append(trouble_popup(statuses, profile.clock()))
        return popups + [
            upgrade_popup(each, status) if each.name == UPGRADE else message_popup(each)
            for each in messages
        ]

    def _present_keys(self, profile: Profile) -> set[str]:
        return _keys(candidates(self._views.machine(profile)))

    def _concerns(self, profile: Profile, due: list[Concern], machine: MachineView) -> list[Popup]:
        notices, pause = profile.store.notices.about_packages(), self._batch_pause
        popup = plan_concerns(due, notices, machine, profile.settings, pause, profile.clock())
        if not (popup or pause):  # rules have silenced every due concern
            profile.store.tellings.mark_told(_keys(due), profile.clock())
        return [popup] if popup else []

    def _send(self, popup: Popup, read: set[int]) -> None:
        def answered(is_accepted: bool) -> None:
            if self._sending is popup:  # else the answer is late, and we have gone on
                self._sending = None
            if not is_accepted:
                self._batch.clear()
                if not self._sending:
                    self._claim.release()
                return
            log.info("announced: %s", ", ".join(_logged(popup)))
            self._unanswered.pop(popup.subject, None)
            self._unrecorded.append(popup)  # as planned, even if the screen merged it with another
            self._moved_on()

        def timed_out() -> None:
            times, _ = self._unanswered.get(popup.subject, (0, None))
            self._unanswered[popup.subject] = times + 1, self._clock()
            self._sending = None
            self._moved_on()

        for popup_id, shown in list(self.screen.shown.items()):
            # Close the reminders that this one repeats, or one more would pile up each day.
            if popup.message == shown.message == CONCERNS and _keys(shown.concerns) <= _keys(
                popup.concerns
            ):
                self.screen.close(popup_id)
        self._sending = popup
        self.screen.show(Delivery(popup, answered, timed_out, read))

    def _is_backing_off(self, popup: Popup) -> bool:
        """Returns whether it is too soon to resend a notification that got no answer.

        The server may have shown it anyway, so the wait grows with each attempt.
        """
        if unanswered := self._unanswered.get(popup.subject):
            times, last = unanswered
            return abs(self._clock() - last) < _BACKOFF_AFTER_SILENCE * times**2
        return False


def _machine_view(profile: Profile, status: MachineStatus) -> MachineView:
    exploits = profile.store.findings.facts(profile.store.intake.exploited_cves())
    descriptions = {each.cve: each.description for each in exploits if each.exploited_since}
    return MachineView(with_packages(profile, status), descriptions)


def _keys(concerns: Iterable[Concern]) -> set[str]:
    return {each.key for each in concerns}


def _pause(profile: Profile) -> Pause | None:
    return pause_in_force(profile.store, profile.settings.quiet_hours, profile.clock())


def _logged(popup: Popup) -> list[str]:
    """Returns what a notification was about, for the log, whatever the user's language."""
    titles = [notice.title for notice in popup.notices[:5]]
    return titles or [*popup.feeds] or sorted(_keys(popup.concerns)) or [str(popup.message)]


def _is_still_wanted(profile: Profile, popup: Popup) -> bool:
    store = profile.store
    if popup.message == CONCERNS:  # another notifier may have told them, or they may have ended
        tellings = store.tellings.all()
        return all(tellings.get(each.key) == each.telling for each in popup.concerns)
    if popup.message:
        return any(message.name == popup.message for message in store.outbox.undelivered())
    if popup.feeds:
        return any(
            state and not state.schedule.alerted for state in map(store.state_of, popup.feeds)
        )
    enabled = (
        n for n in popup.notices if n.feed in profile.feeds and profile.feeds[n.feed].enabled
    )
    return bool(store.notices.still_unannounced(notice.ref for notice in enabled))


def _is_failing(profile: Profile, name: str) -> bool:
    feed, state = profile.feeds.get(name), profile.store.state_of(name)
    return bool(
        feed and feed.enabled and state and (state.schedule.failures or state.local.scan_problem)
    )


def _is_told_as_concern(state: FeedState | MachineSourceState) -> bool:
    """Returns whether a source's only trouble is a part of the machine that its scan can't read.

    That is announced as a concern, and not as a failing feed.
    """
    evidence = state.evidence if isinstance(state, MachineSourceState) else None
    is_in_part = evidence and state.local.scan_problem == several(evidence.coverage.failures)
    return bool(is_in_part and state.kind.lists_advisories and not state.schedule.failures)
