"""The installed command on Xvfb, with Xfce's panel, dunst and a loopback server."""

import signal
import struct

import pytest

from tests.support.commands import run, run_json
from tests.support.desktop import DUNST
from tests.support.documents import bentoo, item
from tests.support.rig import write_config
from tests.support.server import Reply, stall
from tests.support.waiting import eventually
from tray.ui.icons import IconState, state_image


def pixels_of(attention, health, paused=False):
    image = state_image(IconState(attention, health, paused), 48)
    image = image.convertToFormat(image.Format.Format_ARGB32)
    return struct.pack(">2304I", *(image.pixel(x, y) for y in range(48) for x in range(48)))


def await_icon(icon, *state):
    wanted = pixels_of(*state)
    eventually(lambda: icon.pixels(48) == wanted)


def test_from_a_quiet_first_check_to_a_restart_that_repeats_nothing(qapp, desktop, paths, server):
    desktop.start_everything()
    write_config(paths, server.serve(bentoo(item("old"))))
    tray = desktop.start_tray()
    icon = desktop.tray_item()
    eventually(lambda: "test: last checked" in icon.tooltip())
    await_icon(icon, "none", "ok")

    good = bentoo(item("new", title="Set vm.max_map_count & reboot"), item("old"))
    server.serve(good)
    icon.choose("Check now")
    await_icon(icon, "unread", "ok")
    eventually(desktop.on_screen)
    assert desktop.titles() == ["test: Set vm.max_map_count & reboot"]
    eventually(lambda: "test: Set vm.max__map__count & reboot" in icon.menu())

    desktop.call(DUNST, "NotificationAction", "u", 0)  # the config makes that "mark-read"
    await_icon(icon, "none", "ok")
    assert run_json("list") == []

    for reply, health, words in (
        (Reply(503), "retrying", "test: server unavailable (503), retrying "),
        (Reply(404), "failed", "test: feed not found (404), trying again "),
        (good, "ok", "test: last checked"),
    ):
        server.serve(reply)
        icon.choose("Check now")
        await_icon(icon, "none", health)
        eventually(lambda words=words: words in icon.tooltip())

    server.serve(bentoo(item("flaw", "security", "critical"), item("old")))
    run("check")
    run("pause", "1h")
    await_icon(icon, "critical", "ok", True)
    eventually(lambda: desktop.logged("announced: flaw"))
    icon.choose("Quit")
    assert tray.wait(10) == 0
    eventually(lambda: not desktop.tray_items() and not desktop.on_screen())

    requests = len(server.requests)
    run("resume")
    desktop.start_tray()
    await_icon(desktop.tray_item(), "critical", "ok")
    assert len(server.requests) == requests
    server.serve(bentoo(item("last"), item("flaw", "security", "critical"), item("old")))
    run("check")
    eventually(lambda: "test: last" in desktop.titles())
    assert desktop.titles()[1:] == ["test: flaw", "test: last"]


@pytest.mark.parametrize("way", ["quit", signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_it_exits_cleanly_during_a_stalled_fetch(desktop, paths, server, way):
    write_config(paths, server.serve(stall))
    tray = desktop.start_tray()
    eventually(lambda: server.requests)
    run("quit") if way == "quit" else tray.send_signal(way)
    assert tray.wait(10) == 0  # the fetch would go on for 30 s
    assert run_json("status")["feeds"][0]["health"] == "pending"


def test_the_demo_announces_three_times_and_leaves_nothing_behind(
    desktop, paths, home, monkeypatch
):
    (home / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(home / "tmp"))
    desktop.start_everything()
    demo = desktop.start_tray("demo")
    eventually(lambda: len(desktop.titles()) == 3, timeout=40)
    first, *later = desktop.titles()
    assert first.endswith("packages need security updates, 1 exploited")
    assert later[0].startswith("demo: sampletool")
    assert later[1] == "Restart the computer to finish the update"
    run("quit")
    assert demo.wait(10) == 0
    assert not [*(home / "tmp").glob("notice-tray*"), *home.glob("*/notice-tray")]
