"""Our notifications on the server: sends one at a time, and knows which are still there.

Some servers keep only a few of ours, and drop the oldest for each that is too many, however grave
it is. So we never send one too many: it is folded into one that is there.
"""

import logging
from collections import deque
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from tray.announce.popups import Popup, folded_popup
from tray.base.loop import Loop

NEW = 0  # in place of an id: it replaces nothing


class Placement(NamedTuple):
    popup: Popup
    replaces: int


def place(
    popup: Popup, on_screen: Mapping[int, Popup], slots: int | None, read: Container[int] = ()
) -> Placement:
    """`on_screen` is by id, oldest first. `read` has the refs that a summary can now leave out.

    One slot is kept from the grave ones. So a lesser one never has to join them, which would
    bring their banner back.
    """
    for popup_id, shown in on_screen.items():
        if popup.notices and shown.subject == popup.subject:
            return Placement(popup, popup_id)
    if slots is None:
        return Placement(popup, NEW)
    grave = [each for each, shown in on_screen.items() if shown.is_grave]
    if popup.is_grave and len(grave) >= slots - 1:
        hosts = grave
    elif len(on_screen) < slots:
        return Placement(popup, NEW)
    else:
        hosts = [each for each in on_screen if each not in grave] or grave
        news = [each for each in hosts if on_screen[each].notices and not on_screen[each].folded]
        if popup.is_ongoing and news:  # it takes in no news; the oldest stays unread in the menu
            return Placement(popup, news[0])
    host = max(reversed(hosts), key=lambda each: _fitness_as_host(on_screen[each]))
    return Placement(folded_popup(popup, on_screen[host], read), host)


def _fitness_as_host(shown: Popup) -> tuple[bool, int]:
    """A remark can simply go. Otherwise the fullest is best, so that there is one summary."""
    return shown.is_remark, len(shown.notices) + len(shown.folded)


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
