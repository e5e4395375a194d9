"""A stand-in for fwupd on a real bus, at the system bus's place in a root."""

import subprocess
import threading
from contextlib import ExitStack, suppress
from hashlib import sha1

from jeepney import HeaderFields, MessageType, new_error, new_method_return
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import open_dbus_connection

from tests.support import publishing
from tests.support.desktop import BUS_CONFIG
from tray.systems.fwupd import SIGNS
from tray.systems.fwupd.daemon import SOCKET

UPDATABLE, NEEDS_POWER, LISTED, NEEDS_REBOOT, BLOCKED, ENCRYPTION = (
    1 << bit for bit in (1, 3, 5, 8, 37, 45)
)
_TYPES = {bool: "b", int: "t", str: "s", list: "as"}


class Fwupd(ExitStack):
    """`calls` are the methods that it was asked. It answers those in `failing` with an error."""

    def __init__(self, machine):
        super().__init__()
        self._machine, self._features = machine, 0
        self.devices, self.releases, self.calls, self.failing = {}, {}, [], set()
        self.refresh(publishing.day)

    def __enter__(self):
        for name in SIGNS:
            self._machine.write(name, "")
        address = f"unix:path={self._machine.root / SOCKET}"
        config = self._machine.write("run/dbus/bus.conf", BUS_CONFIG.format(address=address))
        command = ["dbus-daemon", "--nofork", "--print-address", f"--config-file={config}"]
        daemon = self.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
        daemon.stdout.readline()
        bus = self.enter_context(open_dbus_connection(address))
        bus.send_and_get_reply(message_bus.RequestName("org.freedesktop.fwupd"))
        thread = threading.Thread(target=self._serve, args=(bus,), daemon=True)
        thread.start()
        self.callback(lambda: (daemon.terminate(), thread.join()))
        return self

    def refresh(self, day):
        """With None, the metadata was never fetched."""
        seconds = int(day.timestamp()) if day else 2**64 - 1
        self.remotes = [
            {"Enabled": True, "Type": 1, "ModificationTime": seconds},
            {"Enabled": False, "Type": 1, "ModificationTime": 2**64 - 1},
        ]
        self._machine.write("var/lib/fwupd/metadata/lvfs/firmware.xml.zst", str(day))

    def connect(self, name, version, *releases, flags=UPDATABLE | LISTED, **fields):
        """`releases` are those that wait, newest first: each a version and its issues."""
        device = sha1(name.encode()).hexdigest()
        self.devices[name] = {"DeviceId": device, "Name": name, "Version": version, "Flags": flags}
        self.devices[name] |= fields
        self.releases[device] = [{"Version": v, "Issues": issues} for v, *issues in releases]
        return device

    def install(self, name, version, **fields):
        self.connect(name, version, **fields)
        self._machine.write("var/lib/fwupd/pending.db", version)

    def _serve(self, bus):
        with suppress(OSError):
            while message := bus.receive():
                if message.header.message_type is MessageType.method_call:
                    bus.send(self._reply(message))

    def _reply(self, call):
        self.calls.append(method := call.header.fields[HeaderFields.member])
        if method in self.failing:
            return new_error(call, "org.freedesktop.DBus.Error.TimedOut")
        if method == "SetFeatureFlags":
            (self._features,) = call.body
            return new_method_return(call)
        records = self.remotes if method == "GetRemotes" else [*self.devices.values()]
        if method == "GetUpgrades":
            flags = next(each["Flags"] for each in records if each["DeviceId"] == call.body[0])
            is_hidden = flags & BLOCKED and not self._features & 1 << 7
            records = [] if is_hidden else self.releases[call.body[0]]
        if not records:
            return new_error(call, "org.freedesktop.fwupd.NothingToDo")
        typed = [{k: (_TYPES[type(v)], v) for k, v in each.items()} for each in records]
        return new_method_return(call, "aa{sv}", (typed,))
