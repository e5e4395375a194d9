"""What each kind of panel is sent. tests/smoke has the real ones draw it."""

import pytest

from tests.support.desktop import TrayItem
from tests.support.documents import bentoo, item
from tests.support.rig import write_config
from tests.support.services import BareWatcher
from tests.support.waiting import eventually

TITLES = ("AT&T vm.max_map_count", "vm.max_map_count & more", "R&D & QA")


@pytest.mark.parametrize(
    ("shell", "labels"),
    [
        (
            "org.gnome.Shell",
            ["_F: AT&T vm.max_map_count", "_F: vm.max_map_count & more", "F: R_&D & QA"],
        ),
        (
            "org.kde.plasmashell",
            ["F: AT_&T vm.max__map__count", "F: vm.max__map__count & more", "F: R_&D & QA"],
        ),
        (
            "org.example.Panel",
            ["F: AT_&T vm.maxˍmapˍcount", "F: vm.max__map__count & more", "F: R_&D & QA"],
        ),
    ],
)
def test_ampersands_and_underscores_are_escaped_for_the_host(desktop, paths, server, shell, labels):
    desktop.start_x()
    url = server.serve(bentoo(*(item(title, "security") for title in TITLES)))
    write_config(paths, {"url": url, "title": "F"})
    with BareWatcher(also_named=shell) as watcher:
        desktop.start_tray()
        icon = TrayItem(desktop, eventually(lambda: watcher.registered)[0])
        eventually(lambda: "3 unread notices" in icon.menu())
        assert list(icon.menu())[2:5] == labels
