"""Sends notifications to the server one at a time, and tracks which are still on screen.

Some servers keep only a few of ours, and drop the oldest when one more comes, however urgent the
oldest is. So we never exceed that limit: a new notification is merged into one on screen.
"""

import logging
from collections import deque
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from tray.announce.popups import Popup, folded_popup
from tray.base.loop import Loop

NEW = 0  # in place of an id: it replaces nothing


class PopupToSend(NamedTuple):
    """A notification to send, and the id of the one that it replaces, or `NEW`."""

    popup: Popup
    replaces: int


def place(
    popup: Popup, on_screen: Mapping[int, Popup], slots: int | None, read: Container[int] = ()
) -> PopupToSend:
    """Decides whether a notification gets a slot of its own, replaces one, or is merged into one.

    `on_screen` is by id, oldest first. `read` has the refs that a summary can now leave out.

    Grave notifications (critical, or of an open incident) never take the last slot. So a lesser one
    never has to be merged into them, which would bring their banner back.
    """
    for popup_id, shown in on_screen.items():
        if popup.notices and shown.subject == popup.subject:
            return PopupToSend(popup, popup_id)
    if slots is None:
        return PopupToSend(popup, NEW)
    grave = [each for each, shown in on_screen.items() if shown.is_grave]
    if popup.is_grave and len(grave) >= slots - 1:
        hosts = grave
    elif len(on_screen) < slots:
        return PopupToSend(popup, NEW)
    else:
        hosts = [each for each in on_screen if each not in grave] or grave
        news = [each for each in hosts if on_screen[each].notices and not on_screen[each].folded]
        if popup.is_ongoing and news:  # replace the oldest news, which stays unread in the menu
            return PopupToSend(popup, news[0])
    host = max(reversed(hosts), key=lambda each: _fitness_as_host(on_screen[each]))
    return PopupToSend(folded_popup(popup, on_screen[host], read), host)


def _fitness_as_host(shown: Popup) -> tuple[bool, int]:
    """Ranks a notification on screen as the one to merge a new notification into.

    A mere reply to the user is best, as it can simply go. Next is the fullest, so that there is
    only one summary.
    """
    return shown.is_remark, len(shown.notices) + len(shown.folded)


log = logging.getLogger(__name__)
ANSWER_SECONDS = 10


class Notifier(Protocol):
    """Shows and closes notifications, on the desktop or in a terminal."""

    def show(self, popup: Popup, replaces: int, done: Callable[[int | None], None]) -> None:
        """Sends a notification, and later calls `done` with its id, or None if it was refused."""

    def close(self, popup_id: int) -> None: ...


@dataclass(frozen=True)
class Delivery:
    """A notification to send, with the callbacks for its outcome.

    `answered` is told whether the server accepted it, and may still be called after `timed_out`.
    """

    popup: Popup
    answered: Callable[[bool], None]
    timed_out: Callable[[], None]
    read: Container[int] = ()


class NotificationQueue:
    """Queues our notifications for the server, and keeps those on screen in `shown`, by id.

    `slots` is how many of ours the server keeps, or None if it has no limit.
    """

    def __init__(self, notifier: Notifier, loop: Loop) -> None:
        self.shown: dict[int, Popup] = {}
        self.slots: int | None = None
        self._notifier = notifier
        self._waiting: deque[Delivery] = deque()
        self._sending: Delivery | None = None
        self._replacing = NEW
        self._timeout = loop.timer(self._give_up_waiting)

    def show(self, delivery: Delivery) -> None:
        """Queues a notification, since its place depends on the server's answer to the last one."""
        self._waiting.append(delivery)
        self._send_next()

    def close(self, popup_id: int) -> None:
        if popup_id != self._replacing:  # or its replacement, now being sent, would be closed
            del self.shown[popup_id]
            self._notifier.close(popup_id)

    def close_all(self) -> None:
        self._timeout.stop()
        self._waiting.clear()
        while self.shown:
            self._notifier.close(self.shown.popitem()[0])

    def _send_next(self) -> None:
        if self._sending or not self._waiting:
            return
        delivery = self._waiting.popleft()
        popup, replaces = place(delivery.popup, self.shown, self.slots, delivery.read)

        def done(popup_id: int | None) -> None:
            if self._sending is delivery:  # else the answer is late, and we have gone on
                self._stop_waiting()
            if popup_id is not None:
                if popup_id != replaces:
                    self.shown.pop(replaces, None)
                self.shown[popup_id] = popup
            delivery.answered(popup_id is not None)
            self._send_next()

        self._sending, self._replacing = delivery, replaces
        self._timeout.start(ANSWER_SECONDS)
        self._notifier.show(popup, replaces, done)

    def _give_up_waiting(self) -> None:
        if delivery := self._sending:
            log.warning("the notification server does not answer")
            self._stop_waiting()
            delivery.timed_out()
            self._send_next()

    def _stop_waiting(self) -> None:
        self._sending, self._replacing = None, NEW
        self._timeout.stop()
