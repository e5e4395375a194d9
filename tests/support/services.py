"""Small hand-written D-Bus services, for what the real ones can't be made to do on cue."""

import threading
from contextlib import suppress

from jeepney import DBusAddress, HeaderFields, MessageType, new_error, new_method_return, new_signal
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import open_dbus_connection

from tray.desktop.instance import NOTIFICATIONS_NAME, WATCHER_NAME

UNANSWERED = object()


class Service:
    """A method returns (signature, *values), None to refuse, or UNANSWERED."""

    name = path = ""

    def __init__(self, also_named=None):
        self.properties = self.initial_properties()
        self._connection = open_dbus_connection()
        for name in filter(None, (also_named, self.name)):
            self._connection.send_and_get_reply(message_bus.RequestName(name))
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
                    answer = method and method(*call.body)
                    if answer is UNANSWERED:
                        continue
                    if answer:
                        self._send(new_method_return(call, answer[0], answer[1:]))
                    else:
                        self._send(new_error(call, "org.freedesktop.DBus.Error.Failed"))


class BareWatcher(Service):
    """Unlike Xfce, it draws no legacy icon that would mask a missing registration."""

    name, path = WATCHER_NAME, "/StatusNotifierWatcher"

    def __init__(self, also_named=None):
        self.registered = []
        super().__init__(also_named)

    def initial_properties(self):
        return {"IsStatusNotifierHostRegistered": ("b", True)}

    def RegisterStatusNotifierItem(self, item):
        self.registered.append(item)
        return ("",)


class NotificationServer(Service):
    name, path = NOTIFICATIONS_NAME, "/org/freedesktop/Notifications"

    def __init__(self, capabilities=("actions", "body")):
        self.capabilities = list(capabilities)
        self.product = "test"
        self.refusing = False
        self.awake = threading.Event()  # while it is clear, the server hangs
        self.awake.set()
        self.hangs_on_notify = False
        self.shown = []
        self.closed = []
        super().__init__()

    def __exit__(self, *exception):
        self.awake.set()
        super().__exit__(*exception)

    def GetServerInformation(self):
        return "ssss", self.product, "", "1", "1.2"

    def GetCapabilities(self):
        self.awake.wait()
        return "as", self.capabilities

    def Notify(self, app, replaces, icon, title, body, actions, hints, timeout):
        if self.refusing:
            return None
        self.shown.append({"title": title, "body": body, "actions": actions, "hints": hints})
        self.shown[-1]["replaces"] = replaces
        if self.hangs_on_notify:
            return UNANSWERED
        return "u", replaces or len(self.shown)

    def CloseNotification(self, id):
        self.closed.append(id)
        return ("",)

    def act(self, id, action, token=None):
        if token:
            self.emit("ActivationToken", "us", id, token)
        self.emit("ActionInvoked", "us", id, action)


class SettingsPortal(Service):
    name, path = "org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop"
    DEFAULT, DARK = 0, 1

    def __init__(self, scheme):
        self._scheme = scheme
        super().__init__()

    def Read(self, namespace, key):
        return ("v", ("v", ("u", self._scheme))) if key == "color-scheme" else None

    def set_scheme(self, scheme):
        setting = ("org.freedesktop.appearance", "color-scheme", ("u", scheme))
        self.emit("SettingChanged", "ssv", *setting, interface="org.freedesktop.portal.Settings")


class NetworkManager(Service):
    """It gives the same properties at every path, and so is also its connection and device."""

    name, path = "org.freedesktop.NetworkManager", "/org/freedesktop/NetworkManager"
    DISCONNECTED, CONNECTED = 20, 70
    METERED, UNMETERED = 1, 2

    def __init__(self, state=DISCONNECTED, metered=UNMETERED):
        self._state, self._metered = state, metered
        super().__init__()

    def initial_properties(self):
        return {
            "State": ("u", self._state),
            "Connectivity": ("u", 4),
            "PrimaryConnection": ("o", f"{self.path}/ActiveConnection/1"),
            "Devices": ("ao", [f"{self.path}/Devices/1"]),
            "DeviceType": ("u", 2),
            "Metered": ("u", self._metered),
        }

    def Introspect(self):
        properties = "".join(
            f'<property name="{name}" type="{signature}" access="read"/>'
            for name, (signature, _) in self.properties.items()
        )
        interfaces = (
            f'<interface name="{self.name}{part}">{properties}</interface>'
            for part in ("", ".Connection.Active", ".Device")
        )
        return "s", f"<node>{''.join(interfaces)}</node>"

    def set(self, name, number):
        changed = {name: ("u", number)}
        self.properties |= changed
        interface = "org.freedesktop.DBus.Properties"
        self.emit("PropertiesChanged", "sa{sv}as", self.name, changed, [], interface=interface)
