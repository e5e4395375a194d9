"""Our notifications on the server: sends one at a time, and knows which are still there."""

import logging
from collections import deque
from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Protocol

from tray.announce.popups import Popup
from tray.announce.slots import NEW, place
from tray.base.loop import Loop

log = logging.getLogger(__name__)
ANSWER_SECONDS = 10


class Notifier(Protocol):
    def show(self, popup: Popup, replaces: int, done: Callable[[int | None], None]) -> None:
        """Later calls `done` with the server's id for it, or None if it was not accepted."""

    def close(self, popup_id: int) -> None: ...


@dataclass(frozen=True)
class Delivery:
    """`answered` hears whether it was accepted. That may still come after `timed_out`."""

    popup: Popup
    answered: Callable[[bool], None]
    timed_out: Callable[[], None]
    read: Container[int] = ()


class Screen:
    """`slots` is how many of ours the server keeps, if it has a limit."""

    def __init__(self, notifier: Notifier, loop: Loop) -> None:
        self.shown: dict[int, Popup] = {}
        self.slots: int | None = None
        self._notifier = notifier
        self._waiting: deque[Delivery] = deque()
        self._sending: Delivery | None = None
        self._replacing = NEW
        self._timeout = loop.timer(self._give_up_waiting)

    def show(self, delivery: Delivery) -> None:
        """It waits its turn, since its place depends on the answer to the one before."""
        self._waiting.append(delivery)
        self._send_next()

    def close(self, popup_id: int) -> None:
        if popup_id != self._replacing:  # or what is on its way to that place would be closed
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
