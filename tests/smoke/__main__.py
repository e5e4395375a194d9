"""The tray's main job, on the real desktop that packaging/smoke.sh has started around it."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from jeepney import MatchRule
from jeepney.bus_messages import Monitoring
from jeepney.io.blocking import open_dbus_connection

from tests.support.commands import run_installed, run_json
from tests.support.desktop import Desktop
from tests.support.documents import bentoo, item
from tests.support.rig import write_config
from tests.support.waiting import eventually
from tray.base.files import write_atomically
from tray.desktop.instance import NOTIFICATIONS_NAME
from tray.profile.paths import Paths

EXPIRED = 1
AWKWARD = "AT&T vm.max_map_count"
# What each desktop must be sent: that title in the menu, and the urgency of an info notice.
EXPECTED = {
    "GNOME": ("_test: AT&T vm.max_map_count", 1),
    "KDE": ("test: AT_&T vm.max__map__count", 1),
    "sway": ("test: AT_&T vm.maxˍmapˍcount", 0),
}


class Smoke(Desktop):
    def __enter__(self):
        self._closings = self.enter_context(open_dbus_connection())
        rule = MatchRule(interface=NOTIFICATIONS_NAME, member="NotificationClosed")
        self._closings.send_and_get_reply(Monitoring().BecomeMonitor([rule.serialise()]))
        self.feed, self._items = self.home / "feed.json", []
        return self.join()

    def publish(self, *items):
        self._items[:0] = items
        write_atomically(self.feed, bentoo(*self._items))

    def announce(self, *items, popups):
        before = self.logged("announced:")
        self.publish(*items)
        run_installed("check")
        eventually(lambda: self.logged("announced:") == before + popups)

    def reasons_for_closing(self):
        reasons = []
        with suppress(TimeoutError):
            while True:
                reasons += self._closings.receive(timeout=0).body[1:]
        return reasons


def main(desktop):
    name = os.environ["XDG_CURRENT_DESKTOP"]
    label, info_urgency = EXPECTED[name]
    desktop.publish()
    write_config(Paths.of_user(), desktop.feed)
    tray = desktop.start_tray()
    icon = desktop.tray_item()
    eventually(lambda: "test: last checked" in icon.tooltip())

    desktop.announce(item(AWKWARD), popups=1)
    assert desktop.notifications()[0]["hints"]["urgency"][1] == info_urgency
    eventually(lambda: label in icon.menu())

    desktop.announce(*(item(f"flaw {n}", "security", "critical") for n in range(10)), popups=6)
    desktop.announce(*(item(f"bug {n}", "security", "warning") for n in range(3)), popups=3)
    if name == "GNOME":  # there, only a notification that is pushed out expires
        assert EXPIRED not in desktop.reasons_for_closing()

    assert (run_installed().returncode, run_installed("settings").returncode) == (0, 0)
    icon.choose("Mark all as read")
    eventually(lambda: run_json("list", run=run_installed) == [])
    icon.choose("Quit")
    assert tray.wait(10) == 0
    assert desktop.logged("announced:") == 10


if Path.home() != Path(os.environ.get("XDG_RUNTIME_DIR", "")):
    sys.exit("it would overwrite your settings: run packaging/smoke.sh, which makes a spare home")
with Smoke(Path.home()) as session:
    main(session)
