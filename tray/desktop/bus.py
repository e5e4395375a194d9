"""A D-Bus connection driven by Qt's event loop. QtDBus can't send the types that Notify takes."""

from collections.abc import Callable
from typing import Any

from jeepney import HeaderFields, MatchRule, Message, MessageType, new_error, new_method_return
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import DBusConnection
from PySide6.QtCore import QObject, QSocketNotifier, QTimer, Signal

Handler = Callable[[Message], None]


class Bus(QObject):
    """Makes calls, receives signals and serves methods on a D-Bus connection, without blocking.

    Calls have no time-out. The bus answers for a peer that goes away, but not for one that hangs,
    so a caller that tries again should `forget` its earlier call.
    """

    lost = Signal()

    def __init__(self, connection: DBusConnection, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._connection = connection
        self._awaited: dict[int, Handler] = {}
        self._subscriptions: list[tuple[MatchRule, Handler]] = []
        self._methods: dict[tuple[str, str, str], Callable[..., None]] = {}
        self._notifier = QSocketNotifier(connection.sock.fileno(), QSocketNotifier.Type.Read, self)
        self._notifier.activated.connect(self._drain)
        QTimer.singleShot(0, self, self._drain)  # earlier blocking calls may have read ahead

    def close(self) -> None:
        self._notifier.setEnabled(False)
        self._connection.close()

    def call(self, message: Message, replied: Handler | None = None) -> int:
        """Sends a message, and returns its serial for `forget`. `replied` gets the reply."""
        serial: int = next(self._connection.outgoing_serial)
        if replied:
            self._awaited[serial] = replied
        try:
            self._connection.send(message, serial=serial)
        except OSError:
            self._lose()
        return serial

    def forget(self, serial: int) -> None:
        self._awaited.pop(serial, None)

    def subscribe(self, handler: Handler, **rule: str) -> None:
        self._listen(MatchRule(type="signal", **rule), handler)

    def watch_name(self, name: str, changed: Callable[[str, str], None]) -> None:
        """Calls `changed` with the old and new owner of a name at each change. Either may be ""."""
        rule = MatchRule(type="signal", sender=message_bus.bus_name, member="NameOwnerChanged")
        rule.add_arg_condition(0, name)
        self._listen(rule, lambda signal: changed(*signal.body[1:]))

    def serve(self, interface: str, member: str, signature: str, run: Callable[..., None]) -> None:
        self._methods[interface, member, signature] = run

    def _listen(self, rule: MatchRule, handler: Handler) -> None:
        self._subscriptions.append((rule, handler))
        self.call(message_bus.AddMatch(rule))

    def _drain(self) -> None:
        while self._notifier.isEnabled():  # one read can hold several messages
            try:
                message = self._connection.receive(timeout=0)
            except TimeoutError:
                return
            except OSError:
                self._lose()
            else:
                self._dispatch(message)

    def _dispatch(self, message: Message) -> None:
        kind, fields = message.header.message_type, message.header.fields
        if kind is MessageType.signal:
            for rule, handler in self._subscriptions:
                if rule.matches(message):
                    handler(message)
        elif kind is MessageType.method_call:
            key: Any = (HeaderFields.interface, HeaderFields.member, HeaderFields.signature)
            if run := self._methods.get(tuple(map(fields.get, key))):
                self.call(new_method_return(message))
                run(*message.body)
            else:
                self.call(new_error(message, "org.freedesktop.DBus.Error.UnknownMethod"))
        elif replied := self._awaited.pop(fields.get(HeaderFields.reply_serial), None):
            replied(message)

    def _lose(self) -> None:
        if self._notifier.isEnabled():
            self._notifier.setEnabled(False)
            self.lost.emit()
