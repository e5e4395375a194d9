"""Parts of the session that come late, restart or are missing."""

import os
import select
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import tray
from tests.support.commands import run_installed, run_json
from tests.support.desktop import TrayItem
from tests.support.documents import bentoo, item
from tests.support.rig import write_config
from tests.support.services import (
    BareWatcher,
    NetworkManager,
    NotificationServer,
    Service,
    SettingsPortal,
)
from tests.support.waiting import eventually
from tray.base.files import write_atomically
from tray.desktop.instance import TRAY_NAME, WATCHER_NAME

FLAW = item("flaw", "security")


def windows():
    tree = subprocess.check_output(["xwininfo", "-root", "-tree"], text=True)
    return [title for title in ("Notices", "Settings", "Welcome") if f'"{title}' in tree]


def health():
    return run_json("status")["feeds"][0]["health"]


def test_the_icon_appears_once_for_a_late_host_and_once_after_its_restart(desktop, paths, server):
    desktop.start_x()
    write_config(paths, server.serve(bentoo()))
    desktop.start_tray()
    eventually(lambda: desktop.logged("checked"))
    for _ in range(2):
        with BareWatcher() as watcher:
            eventually(lambda watcher=watcher: watcher.registered)
            run_installed("check")  # time enough for a duplicate to turn up
            assert len(watcher.registered) == 1
        eventually(lambda: not desktop.has_owner(WATCHER_NAME))
    desktop.start_panel()
    assert "test: last checked" in desktop.tray_item().tooltip()


def test_a_click_and_a_second_launch_open_the_window_of_the_first(desktop, paths):
    desktop.start_everything()
    write_config(paths)
    first = desktop.start_tray()
    desktop.tray_item().click()
    eventually(lambda: windows() == ["Notices"])
    assert (run_installed("settings").returncode, run_installed().returncode) == (0, 0)
    eventually(lambda: windows() == ["Notices", "Settings"])
    assert (first.poll(), len(desktop.tray_items())) == (None, 1)


def test_with_no_tray_it_welcomes_until_answered_advises_and_opens_its_window(desktop):
    desktop.start_x()
    desktop.start_dunst()
    first = desktop.start_tray()
    eventually(lambda: windows() == ["Welcome"])
    eventually(lambda: desktop.logged("announced"), timeout=40)
    assert "AppIndicator" in desktop.notifications()[0]["body"]
    run_installed("quit")
    first.wait(10)
    eventually(lambda: not windows())
    desktop.start_tray()
    eventually(lambda: windows() == ["Welcome"])
    assert run_installed().returncode == 0
    eventually(lambda: windows() == ["Notices", "Welcome"])


def test_a_notice_waits_for_a_server_and_ids_die_with_theirs(desktop, paths, server):
    write_config(paths, server.serve(bentoo(FLAW)))
    desktop.start_tray()
    eventually(lambda: desktop.logged("checked"))
    with NotificationServer() as first:
        eventually(lambda: desktop.logged("announced"))
        assert [shown["title"] for shown in first.shown] == ["test: flaw"]
    eventually(lambda: not desktop.has_owner(first.name))
    with NotificationServer() as second:
        second.act(1, "mark-read")  # some other program's notification
        server.serve(bentoo(item("next"), FLAW))
        run_installed("check")
        eventually(lambda: second.shown)
        assert [shown["title"] for shown in second.shown] == ["test: next"]
        assert len(run_json("list")) == 2


def test_checks_wait_while_network_manager_says_offline(desktop, paths, monkeypatch):
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", os.environ["DBUS_SESSION_BUS_ADDRESS"])
    write_config(paths, "https://feeds.invalid/")  # the tests' proxy setting stops it
    with NetworkManager() as network:
        desktop.start_tray()
        eventually(lambda: health() == "waiting")
        network.set("State", network.CONNECTED)
        eventually(lambda: health() == "failed")


def test_checks_wait_while_network_manager_says_metered(desktop, paths, monkeypatch):
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", os.environ["DBUS_SESSION_BUS_ADDRESS"])
    write_config(paths, "https://feeds.invalid/")  # the tests' proxy setting stops it
    with NetworkManager(NetworkManager.CONNECTED, NetworkManager.METERED) as network:
        desktop.start_tray()
        eventually(lambda: health() != "pending")
        assert "metered" in run_json("status")["feeds"][0]["error"]
        network.set("Metered", network.UNMETERED)
        eventually(lambda: health() == "failed")


def test_a_first_launch_contacts_nobody(desktop, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy, BareWatcher() as watcher:
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        desktop.start_x()
        desktop.start_tray()
        icon = TrayItem(desktop, eventually(lambda: watcher.registered)[0])
        eventually(lambda: windows() == ["Welcome"])
        icon.choose("Check now")
        icon.choose("Pause for 1 hour")
        eventually(lambda: "Paused" in icon.tooltip())
        assert "No feeds are being watched" in icon.tooltip()
        assert select.select([proxy], [], [], 0)[0] == []


def test_an_icon_that_hides_while_idle_comes_back_whole(desktop, paths, server):
    desktop.start_x()
    panel = desktop.start_panel()
    write_config(paths, server.serve(bentoo()), hide_idle_icon=True)
    desktop.start_tray()
    eventually(lambda: desktop.logged("checked") and not desktop.tray_items())
    for name in ("before the panel restarts", "after it"):
        server.serve(bentoo(item(name)))
        run_installed("check")
        assert f"test: {name}" in eventually(lambda: desktop.tray_item().menu())
        desktop.tray_item().choose("Mark all as read")
        eventually(lambda: not desktop.tray_items())
        desktop.stop(panel)
        panel = desktop.start_panel()


def test_an_old_menu_leaves_no_entry_behind(desktop, paths, server):
    desktop.start_x()
    desktop.start_panel()
    write_config(paths, server.serve(bentoo()), hide_idle_icon=True)
    desktop.start_tray()
    eventually(lambda: desktop.logged("checked") and not desktop.tray_items())

    def menu_with(name):
        server.serve(bentoo(item(name)))
        run_installed("check")
        eventually(lambda: f"test: {name}" in desktop.tray_item().menu())
        return desktop.tray_item().menu().values()

    first = menu_with("first")
    menu_with("rebuilt")
    eventually(lambda: not desktop.tray_item().entries_alive(first))
    desktop.tray_item().choose("Mark all as read")
    eventually(lambda: not desktop.tray_items())
    current = min(menu_with("on a new icon"))
    assert desktop.tray_item().entries_alive([current]) == {current}
    eventually(lambda: not desktop.tray_item().entries_alive(range(1, current)))


def test_with_no_address_the_bus_in_the_runtime_folder_is_used(desktop, paths, server, monkeypatch):
    desktop.start_x()
    desktop.start_keyring()
    seen = desktop.home / "seen by the hook"
    hook = ["sh", "-c", 'echo "$DBUS_SESSION_BUS_ADDRESS" > "$0"', str(seen)]
    write_config(paths, server.serve(bentoo(FLAW)), on_notice=hook)
    with NotificationServer(), BareWatcher() as watcher:
        address = os.environ["DBUS_SESSION_BUS_ADDRESS"]
        monkeypatch.delenv("DBUS_SESSION_BUS_ADDRESS")
        desktop.start_tray()
        eventually(lambda: watcher.registered and seen.exists() and address in seen.read_text())
        levels = {found["name"]: found["level"] for found in run_json("doctor", run=run_installed)}
        assert (levels["session bus"], levels["keyring"]) == ("ok", "ok")


@pytest.mark.parametrize("variable", ["XDG_ACTIVATION_TOKEN", "DESKTOP_STARTUP_ID"])
def test_a_second_launch_hands_over_its_launchers_token(desktop, monkeypatch, variable):
    tokens = []

    class RunningTray(Service):
        name = TRAY_NAME

        def ShowNotices(self, token):
            tokens.append(token)
            return ("",)

    monkeypatch.setenv(variable, "t0ken")
    with RunningTray():
        assert (run_installed().returncode, tokens) == (0, ["t0ken"])


def test_windows_follow_dark_mode_also_when_it_changes(desktop, paths):
    desktop.start_x()
    write_config(paths)
    with SettingsPortal(SettingsPortal.DARK) as portal:
        desktop.start_tray()
        eventually(paths.state.exists)
        run_installed()
        eventually(lambda: windows() == ["Notices"] and 0 < desktop.shade() < 100)
        portal.set_scheme(portal.DEFAULT)
        eventually(lambda: desktop.shade() > 200)


def test_it_runs_on_wayland(desktop, paths, server, monkeypatch):
    desktop.start(
        "weston", "--backend=headless-backend.so", "--socket=test", "--shell=kiosk-shell.so"
    )
    eventually((desktop.home / "test").exists)
    monkeypatch.setenv("WAYLAND_DISPLAY", "test")
    monkeypatch.setenv("WAYLAND_DEBUG", "client")
    monkeypatch.delenv("QT_QPA_PLATFORM")
    write_config(paths, server.serve(bentoo(FLAW)))
    with NotificationServer() as notifications, BareWatcher() as watcher:
        tray = desktop.start_tray()
        eventually(lambda: notifications.shown and watcher.registered)
        run_installed()
        eventually(lambda: desktop.logged('set_title("Notices') and desktop.logged(".attach("))
        run_installed("quit")
        assert tray.wait(10) == 0


def test_losing_the_bus_exits_2(desktop, paths):
    write_config(paths)
    tray = desktop.start_tray()
    eventually(paths.state.exists)
    desktop.stop(desktop.daemon)
    assert (tray.wait(10), desktop.logged("the session bus was lost")) == (2, 1)


def test_no_bus_is_one_line():
    result = run_installed()
    assert (result.returncode, result.stderr.count("\n"), "no session bus" in result.stderr) == (
        2,
        1,
        True,
    )


@pytest.mark.parametrize(
    ("display", "words"), [("", "no display"), (":9876", ":9876 does not answer")]
)
def test_no_display_is_one_line(desktop, monkeypatch, display, words):
    monkeypatch.delenv("QT_QPA_PLATFORM")
    monkeypatch.setenv("DISPLAY", display)
    result = run_installed()
    assert (result.returncode, result.stderr.count("\n"), words in result.stderr) == (1, 1, True)


@pytest.mark.parametrize("library", ["libxcb-icccm.so.4", "libEGL.so.1"])
def test_a_library_that_will_not_load_is_named_in_one_line(desktop, home, monkeypatch, library):
    desktop.start_x()
    (home / library).touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(home))
    result = run_installed()
    assert (result.returncode, result.stderr.count("\n"), library in result.stderr) == (1, 1, True)
    assert library in run_installed("doctor").stdout


def test_doctor_loads_qt_when_the_program_is_in_a_private_folder(desktop):
    desktop.start_x()
    start = f"import sys; sys.path[:0] = {sys.path!r}; from tray.__main__ import main; main()"
    done = run_installed("-I", "-c", start, "doctor", command=os.path.realpath(sys.executable))
    assert "all load" in done.stdout


def test_doctor_passes_a_whole_desktop(desktop, paths):
    desktop.start_everything()
    desktop.start_keyring()
    run_installed("autostart", "on")
    assert {finding["level"] for finding in run_json("doctor", run=run_installed)} == {"ok"}


def test_doctor_names_what_is_missing(desktop, paths, monkeypatch):
    monkeypatch.delenv("QT_QPA_PLATFORM")
    write_config(paths, {"url": "https://feeds.invalid/", "auth": "bearer", "colour": "red"})
    paths.state.mkdir(parents=True)
    levels = {finding["name"]: finding["level"] for finding in run_json("doctor", code=1)}
    assert levels == {
        **dict.fromkeys(("display", "notification server", "keyring", "store"), "problem"),
        **dict.fromkeys(("tray host", "config", "autostart"), "note"),
        **dict.fromkeys(("Qt libraries", "session bus", "links"), "ok"),
    }


def test_a_second_start_at_login_is_silent(desktop):
    calls = []

    class RunningTray(Service):
        name = TRAY_NAME

        def ShowNotices(self, token):
            calls.append(token)
            return ("",)

    with RunningTray():
        assert (run_installed("--at-login").returncode, calls) == (0, [])


def test_a_tray_whose_files_are_upgraded_goes_on_as_the_new_one(desktop, paths, home, monkeypatch):
    installed = shutil.copytree(Path(tray.__file__).parent, home / "site/tray")
    (installed / "resources").symlink_to(tray.RESOURCES)
    program = installed / "base/program.py"
    program.write_text(program.read_text().replace("_SETTLED_AFTER = 20", "_SETTLED_AFTER = -1"))
    monkeypatch.setenv("PYTHONPATH", str(installed.parent))
    desktop.start_everything()
    write_config(paths)
    running = desktop.start_tray()
    eventually(lambda: "No feeds" in desktop.tray_item().tooltip())
    new = (installed / "__init__.py").read_text() + f"\nPath({str(home / 'new')!r}).touch()\n"
    write_atomically(installed / "__init__.py", new.encode())
    write_config(paths, interval="1h")  # so that it looks now, and not at its next tick
    eventually((home / "new").exists)
    eventually(lambda: run_installed("quit").stdout == "Stopped the tray.\n")
    assert running.wait(10) == 0
