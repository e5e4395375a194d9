"""Small hand-written D-Bus services, for what the real ones can't be made to do on cue."""

import threading
from contextlib import suppress

from jeepney import DBusAddress, HeaderFields, MessageType, new_error, new_method_return, new_signal
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import open_dbus_connection

from tray.desktop.instance import NOTIFICATIONS_NAME, WATCHER_NAME


class Service:
    """A method returns (signature, *values), or None to refuse."""

    name = path = ""

    def __init__(self):
        self.properties = self.initial_properties()
        self._connection = open_dbus_connection()
        self._connection.send_and_get_reply(message_bus.RequestName(self.name))
        self._sending = threading.Lock()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def initial_properties(self):
        return {}

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        with suppress(OSError):
            self._connection.sock.shutdown(2)
        self._thread.join()
        self._connection.close()

    def emit(self, member, signature, *body, interface=None):
        emitter = DBusAddress(self.path, interface=interface or self.name)
        self._send(new_signal(emitter, member, signature, body))

    def Get(self, interface, name):
        return ("v", self.properties[name]) if name in self.properties else None

    def GetAll(self, interface):
        return "a{sv}", self.properties

    def _send(self, message):
        with self._sending:
            self._connection.send(message)

    def _serve(self):
        with suppress(OSError):
            while call := self._connection.receive():
                if call.header.message_type is MessageType.method_call:
                    method = getattr(self, call.header.fields[HeaderFields.member], None)
                    if answer := method and method(*call.body):
                        self._send(new_method_return(call, answer[0], answer[1:]))
                    else:
                        self._send(new_error(call, "org.freedesktop.DBus.Error.Failed"))


class BareWatcher(Service):
    """Unlike Xfce, it draws no legacy icon that would mask a missing registration."""

    name, path = WATCHER_NAME, "/StatusNotifierWatcher"

    def __init__(self):
        self.registered = []
        super().__init__()

    def initial_properties(self):
        return {"IsStatusNotifierHostRegistered": ("b", True)}

    def RegisterStatusNotifierItem(self, item):
        self.registered.append(item)
        return ("",)


class NotificationServer(Service):
    name, path = NOTIFICATIONS_NAME, "/org/freedesktop/Notifications"

    def __init__(self, capabilities=("actions", "body")):
        self.capabilities = list(capabilities)
        self.refusing = False
        self.shown = []
        self.closed = []
        super().__init__()

    def GetCapabilities(self):
        return "as", self.capabilities

    def Notify(self, app, replaces, icon, title, body, actions, hints, timeout):
        if self.refusing:
            return None
        self.shown.append({"title": title, "body": body, "actions": actions, "hints": hints})
        return "u", replaces or len(self.shown)

    def CloseNotification(self, id):
        self.closed.append(id)
        return ("",)

    def act(self, id, action, token=None):
        if token:
            self.emit("ActivationToken", "us", id, token)
        self.emit("ActionInvoked", "us", id, action)


class NetworkManager(Service):
    name, path = "org.freedesktop.NetworkManager", "/org/freedesktop/NetworkManager"
    DISCONNECTED, CONNECTED = 20, 70

    def initial_properties(self):
        return {"State": ("u", self.DISCONNECTED), "Connectivity": ("u", 4)}

    def Introspect(self):
        return "s", f'<node><interface name="{self.name}"/></node>'

    def set_state(self, state):
        self.properties["State"] = ("u", state)
        changed = {"State": ("u", state)}
        interface = "org.freedesktop.DBus.Properties"
        self.emit("PropertiesChanged", "sa{sv}as", self.name, changed, [], interface=interface)
