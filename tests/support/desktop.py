"""A private desktop, started part by part: bus, X server, panel, notifications, keyring."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from statistics import median

import secretstorage
from jeepney import DBusAddress, MatchRule, Properties, new_method_call
from jeepney.bus_messages import Monitoring, message_bus
from jeepney.io.blocking import open_dbus_connection
from jeepney.wrappers import unwrap_msg

from tests.support.commands import COMMAND
from tests.support.waiting import eventually
from tray.desktop.instance import NOTIFICATIONS_NAME, SECRETS_NAME, WATCHER_NAME

BUS_CONFIG = """<busconfig>
  <type>session</type><listen>{address}</listen>
  <policy context="default">
    <allow own="*"/><allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/>
  </policy>
</busconfig>"""
PANEL_CONFIG = """<channel name="xfce4-panel" version="1.0">
  <property name="configver" type="int" value="2"/>
  <property name="plugins" type="empty">
    <property name="plugin-1" type="string" value="systray"/>
  </property>
  <property name="panels" type="array">
    <value type="int" value="1"/>
    <property name="panel-1" type="empty">
      <property name="plugin-ids" type="array"><value type="int" value="1"/></property>
    </property>
  </property>
</channel>"""
WATCHER = DBusAddress("/StatusNotifierWatcher", WATCHER_NAME, WATCHER_NAME)
DUNST = DBusAddress("/org/freedesktop/Notifications", NOTIFICATIONS_NAME, "org.dunstproject.cmd0")


class Desktop(ExitStack):
    """Changes os.environ, which its user must restore."""

    def __init__(self, home):
        super().__init__()
        self.home = home
        self.log = home / "tray.log"
        self._notifications = []

    def __enter__(self):
        address = f"unix:path={self.home}/bus"
        os.environ.update(DBUS_SESSION_BUS_ADDRESS=address, XDG_RUNTIME_DIR=str(self.home))
        (self.home / "bus.conf").write_text(BUS_CONFIG.format(address=address))
        config = f"--config-file={self.home}/bus.conf"
        self.daemon, _ = self._start_and_read("dbus-daemon", "--nofork", "--print-address", config)
        return self.join()

    def join(self):
        """Connects to the session bus that the environment names."""
        self.bus = self.enter_context(open_dbus_connection())
        self._monitor = self.enter_context(open_dbus_connection())
        rule = MatchRule(interface=NOTIFICATIONS_NAME, member="Notify").serialise()
        self._monitor.send_and_get_reply(Monitoring().BecomeMonitor([rule]))
        return self

    def start(self, *command, **options):
        assert shutil.which(command[0]), f"the tests need {command[0]}: install it"
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = self.enter_context(
            subprocess.Popen(command, start_new_session=True, **quiet | options)
        )
        self.callback(self.stop, process)
        return process

    def stop(self, process):
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def start_x(self):
        arguments = ("-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp")
        process, number = self._start_and_read("Xvfb", *arguments, "-noreset", "-fbdir", self.home)
        self.callback(lambda: (process.terminate(), process.wait()))  # so it removes its socket
        os.environ.update(DISPLAY=f":{number}", QT_QPA_PLATFORM="xcb")

    def shade(self):
        """The usual lightness, up to 255, near the screen's top left, where windows open."""
        pixels = (self.home / "Xvfb_screen0").read_bytes()[-1280 * 800 * 4 :]
        return median(pixels[(y * 1280 + 200) * 4] for y in range(400))

    def start_panel(self):
        channels = self.home / "config/xfce4/xfconf/xfce-perchannel-xml"
        channels.mkdir(parents=True, exist_ok=True)
        (channels / "xfce4-panel.xml").write_text(PANEL_CONFIG)
        if not self.has_owner("org.xfce.Xfconf"):
            found = (
                *Path("/usr").glob("lib*/*/xfce4/xfconf/xfconfd"),
                "/usr/lib/xfce4/xfconf/xfconfd",
            )
            self._start_service("org.xfce.Xfconf", str(found[0]))
        arguments = ("--disable-wm-check", "--sm-client-disable")
        return self._start_service(WATCHER_NAME, "xfce4-panel", *arguments)

    def start_dunst(self):
        (self.home / "dunstrc").write_text(
            "[global]\nmarkup = full\n[all]\ntimeout = 0\naction_name = mark-read\n"
        )
        return self._start_service(NOTIFICATIONS_NAME, "dunst", "-config", f"{self.home}/dunstrc")

    def start_everything(self):
        self.start_x()
        self.start_panel()
        self.start_dunst()

    def start_keyring(self):
        """Unlocked, as after a login."""
        command = ("gnome-keyring-daemon", "--foreground", "--components=secrets", "--unlock")
        process = self.start(*command, stdin=subprocess.PIPE)
        process.stdin.write(b"login password")
        process.stdin.close()
        eventually(lambda: self.has_owner(SECRETS_NAME))
        return process

    def secret_labels(self):
        with (
            closing(secretstorage.dbus_init()) as bus,
            suppress(secretstorage.ItemNotFoundException),
        ):
            return [item.get_label() for item in secretstorage.Collection(bus).get_all_items()]

    def lock_keyring(self):
        with closing(secretstorage.dbus_init()) as bus:
            secretstorage.Collection(bus).lock()

    def unlock_keyring(self):
        """Does what typing the password into the prompt would."""
        interface = "org.gnome.keyring.InternalUnsupportedGuiltRiddenInterface"
        address = DBusAddress("/org/freedesktop/secrets", SECRETS_NAME, interface)
        plain = ("plain", ("s", ""))
        _, session = self.call(
            address.with_interface("org.freedesktop.Secret.Service"), "OpenSession", "sv", *plain
        )
        password = (session, b"", b"login password", "text/plain")
        login = "/org/freedesktop/secrets/collection/login"
        self.call(address, "UnlockWithMasterPassword", "o(oayays)", login, password)

    def start_tray(self, *arguments, command=COMMAND):
        with self.log.open("ab") as log:
            return self.start(command, *arguments, stderr=log)

    def logged(self, text):
        log = self.log.read_text()
        assert "unexpected" not in log, log
        assert "Traceback" not in log, log
        return log.count(text)

    def call(self, address, method, signature=None, *body):
        return self.send(new_method_call(address, method, signature, body))

    def send(self, message):
        return unwrap_msg(self.bus.send_and_get_reply(message, timeout=20))

    def get(self, address, name):
        return self.send(Properties(address).get(name))[0][1]

    def has_owner(self, name):
        return self.send(message_bus.NameHasOwner(name))[0]

    def notifications(self):
        """The arguments of every Notify call so far."""
        while True:
            try:
                message = self._monitor.receive(timeout=0)
            except TimeoutError:
                return self._notifications
            if len(message.body) == 8:
                names = ("app", "replaces", "icon", "title", "body", "actions", "hints", "timeout")
                self._notifications.append(dict(zip(names, message.body, strict=True)))

    def titles(self):
        return [notification["title"] for notification in self.notifications()]

    def on_screen(self):
        return self.get(DUNST, "displayedLength") + self.get(DUNST, "waitingLength")

    def tray_items(self):
        return self.get(WATCHER, "RegisteredStatusNotifierItems")

    def tray_item(self):
        (registered,) = eventually(self.tray_items)
        return TrayItem(self, re.split("[/@]", registered)[0])

    def _start_service(self, name, *command):
        eventually(lambda: not self.has_owner(name))
        process = self.start(*command)
        eventually(lambda: self.has_owner(name))
        return process

    def _start_and_read(self, *command):
        process = self.start(*command, stdout=subprocess.PIPE)
        return process, process.stdout.readline().decode().strip()


class TrayItem:
    """The icon as a panel sees it."""

    def __init__(self, desktop, owner):
        self._desktop = desktop
        self._item = DBusAddress("/StatusNotifierItem", owner, "org.kde.StatusNotifierItem")
        self._menu = DBusAddress("/MenuBar", owner, "com.canonical.dbusmenu")

    def tooltip(self):
        return self._desktop.get(self._item, "ToolTip")[2]

    def pixels(self, size):
        pixmaps = self._desktop.get(self._item, "IconPixmap")
        return next(data for width, _, data in pixmaps if width == size)

    def menu(self):
        _, (_, _, children) = self._desktop.call(self._menu, "GetLayout", "iias", 0, -1, [])
        items = (each for _, top in children for each in (top, *(sub for _, sub in top[2])))
        return {fields["label"][1]: id for id, fields, _ in items if "label" in fields}

    def entries_alive(self, ids):
        """Those that Qt still has, in this menu or in none."""
        (found,) = self._desktop.call(self._menu, "GetGroupProperties", "aias", list(ids), [])
        return {id for id, _ in found}

    def choose(self, label):
        entry = eventually(lambda: self.menu().get(label))
        self._desktop.call(self._menu, "Event", "isvu", entry, "clicked", ("i", 0), 0)

    def click(self):
        self._desktop.call(self._item, "Activate", "ii", 0, 0)
