"""Shows notifications through the D-Bus service org.freedesktop.Notifications.

Ids and capabilities belong to one run of one server, so both are dropped when it goes away.
"""

import logging
from collections import deque
from collections.abc import Callable
from datetime import timedelta
from html import escape
from typing import NamedTuple

from jeepney import DBusAddress, HeaderFields, Message, MessageType, new_method_call
from PySide6.QtCore import QObject, Signal

from tray import RESOURCES
from tray.announce.popups import Popup
from tray.base.text import one_line, printable
from tray.desktop import leaving
from tray.desktop.bus import Bus
from tray.desktop.instance import NOTIFICATIONS_NAME
from tray.i18n.language import _
from tray.model.concerns import ConcernKind
from tray.model.notices import Severity
from tray.model.restarts import RestartScope

log = logging.getLogger(__name__)
OPEN, MARK_READ, SNOOZE = "default", "mark-read", "snooze"
UPDATE, RESTART, TOMORROW = "update", "restart", "tomorrow"
SNOOZE_LENGTH = timedelta(hours=1)
_SERVER = DBusAddress("/org/freedesktop/Notifications", NOTIFICATIONS_NAME, NOTIFICATIONS_NAME)
_DEFAULT_TIMEOUT = -1
_MOST_UNANSWERED = 4  # unanswered calls to remember: a late answer still prevents a repeat


class _ServerQuirks(NamedTuple):
    """The limits of a notification server that its capabilities don't reveal."""

    lowest_urgency: Severity = Severity.INFO
    slots: int | None = None


_QUIRKS = {
    # It gives low urgency no banner, and keeps three notifications for each application.
    "gnome-shell": _ServerQuirks(Severity.WARNING, slots=3),
    # It leaves low urgency out of the history.
    "Plasma": _ServerQuirks(Severity.WARNING),
}


class DesktopNotifier(QObject):
    """The `Notifier` for the desktop's notification server. Signals report clicks and closings."""

    activated = Signal(object, str, str)  # id (it may not fit Qt's int), action, activation token
    closed = Signal(object)
    server_left = Signal()
    server_appeared = Signal()
    slots_known = Signal(object)  # how many of ours the server keeps; None for any number

    def __init__(self, bus: Bus) -> None:
        super().__init__(bus)
        self._bus = bus
        self._server: str | None = None
        self._capabilities: list[str] = []
        self._quirks = _ServerQuirks()
        self._question = 0  # the serial of the last question about the server
        self._notify_calls: deque[int] = deque()
        self._token: tuple[int, str] = (0, "")
        bus.subscribe(self._on_signal, interface=NOTIFICATIONS_NAME)
        bus.watch_name(NOTIFICATIONS_NAME, self._on_owner_changed)

    def show(self, popup: Popup, replaces: int, done: Callable[[int | None], None]) -> None:
        """Asks the server for its capabilities and name, and then sends the notification.

        Asking each time keeps notifications from piling up at a server that hangs: an earlier one
        that is still waiting for those answers is dropped.
        """

        def got_capabilities(reply: Message) -> None:
            if _is_answer(reply, "as"):
                self._server = reply.header.fields[HeaderFields.sender]
                self._capabilities = reply.body[0]
                self._ask("GetServerInformation", got_name)
            else:
                done(None)

        def got_name(reply: Message) -> None:
            name = reply.body[0] if _is_answer(reply, "ssss") else ""
            self._quirks = _QUIRKS.get(name, _ServerQuirks())
            self.slots_known.emit(self._quirks.slots)
            self._notify_calls.append(self._bus.call(self._notify(popup, replaces), notified))
            if len(self._notify_calls) > _MOST_UNANSWERED:
                self._bus.forget(self._notify_calls.popleft())

        def notified(reply: Message) -> None:
            done(reply.body[0] if _is_answer(reply, "u") else None)

        self._ask("GetCapabilities", got_capabilities)

    def close(self, popup_id: int) -> None:
        self._bus.call(new_method_call(_SERVER, "CloseNotification", "u", (popup_id,)))

    def _ask(self, method: str, answered: Callable[[Message], None]) -> None:
        self._bus.forget(self._question)
        self._question = self._bus.call(new_method_call(_SERVER, method), answered)

    def _notify(self, popup: Popup, replaces: int) -> Message:
        body = printable(popup.body)
        urgency = max(popup.urgency, self._quirks.lowest_urgency)
        arguments = (
            "notice-tray",
            replaces,
            str(RESOURCES / "icons/notice-tray.svg"),
            one_line(popup.heading),
            escape(body, quote=False) if "body-markup" in self._capabilities else body,
            _actions(popup) if "actions" in self._capabilities else [],
            {
                "urgency": ("y", urgency.rank),
                "desktop-entry": ("s", "notice-tray"),
                **_sound(popup),
            },
            _DEFAULT_TIMEOUT,
        )
        return new_method_call(_SERVER, "Notify", "susssasa{sv}i", arguments)

    def _on_signal(self, signal: Message) -> None:
        fields = signal.header.fields
        if fields.get(HeaderFields.sender) != self._server:
            return
        match fields[HeaderFields.member], signal.body:
            case "ActivationToken", (int(popup_id), str(token)):
                self._token = popup_id, token
            case "ActionInvoked", (int(popup_id), str(action)):
                (owner, token), self._token = self._token, (0, "")
                self.activated.emit(popup_id, action, token if owner == popup_id else "")
            case "NotificationClosed", (int(popup_id), int()):
                self.closed.emit(popup_id)

    def _on_owner_changed(self, old: str, new: str) -> None:
        if old:
            self._server = None
            self.server_left.emit()
        if new:
            self.server_appeared.emit()


def _sound(popup: Popup) -> dict[str, tuple[str, object]]:
    """Returns the hints that ask for a sound, or for none, since a desktop may have its own."""
    if popup.is_muted:
        return {"suppress-sound": ("b", True)}
    return {"sound-name": ("s", "dialog-warning")} if popup.urgency is Severity.CRITICAL else {}


def _actions(popup: Popup) -> list[str]:
    """Returns a notification's buttons, as a flat list of alternating keys and labels.

    Plasma has room for two short buttons, so the one that updates or restarts comes first.
    """
    is_to_do = popup.is_about_packages and bool(popup.notices or popup.concerns)
    has_dialog = popup.restart and not popup.can_update and leaving.has_dialog()
    is_acting = popup.can_update or has_dialog
    lead = popup.concerns[0].kind if popup.concerns and not popup.notices else ConcernKind.FIX
    actions = (
        (OPEN, _("Open"), popup.notices or popup.feeds or popup.is_about_packages),
        (UPDATE, _("Update now") if lead.is_about_findings else _("Fix now"), popup.can_update),
        (
            RESTART,
            _("Log out…") if popup.restart is RestartScope.SESSION else _("Restart…"),
            has_dialog,
        ),
        (TOMORROW, _("Tomorrow"), is_to_do),
        (MARK_READ, _("Mark as read"), popup.notices and not (is_to_do and is_acting)),
        (SNOOZE, _("Snooze 1 hour"), popup.notices and not (is_to_do or is_acting)),
    )
    return [part for key, label, is_offered in actions if is_offered for part in (key, label)]


def _is_answer(reply: Message, signature: str) -> bool:
    fields = reply.header.fields
    if reply.header.message_type is MessageType.error:
        log.debug("notification not accepted: %s", fields.get(HeaderFields.error_name))
        return False
    return bool(fields.get(HeaderFields.signature) == signature)
