import pytest

from tests.support.updaters import stand_ins
from tray.base.errors import UserError
from tray.desktop import leaving
from tray.desktop.updating import desktop_updater, open_terminal
from tray.model.restarts import RestartScope

COMMAND = "sudo apt update; sudo dnf upgrade --setopt=disable_excludes='*'"


@pytest.mark.parametrize(
    ("terminal", "skipped"), [("xdg-terminal-exec", 0), ("x-terminal-emulator", 1), ("wezterm", 2)]
)
def test_each_terminal_gets_the_command_whole(home, monkeypatch, terminal, skipped):
    ran = stand_ins(home, monkeypatch, terminal, skipped)
    open_terminal(COMMAND)
    assert ran() == ["apt update", "dnf upgrade --setopt=disable_excludes=*"]


def test_a_terminal_that_fails_gives_way_to_the_next(home, monkeypatch):
    ran = stand_ins(home, monkeypatch, "xterm", 1)
    (home / "bin/xdg-terminal-exec").symlink_to("/bin/false")
    open_terminal("sudo apt update")
    assert ran() == ["apt update"]


def test_with_no_terminal_it_says_what_to_type(home, monkeypatch):
    stand_ins(home, monkeypatch, "mintupdate")
    with pytest.raises(UserError, match="open one, and run: sudo apt update"):
        open_terminal("sudo apt update")
    assert desktop_updater().command == ("mintupdate",)


def test_under_systemd_the_terminal_gets_a_unit_of_its_own(home, monkeypatch):
    stand_ins(home, monkeypatch)
    (home / "bin/systemd-run").write_text(f'#!/bin/sh\necho "$*" > {home}/unit\n')
    (home / "bin/systemd-run").chmod(0o755)
    monkeypatch.setenv("INVOCATION_ID", "1")
    open_terminal("sudo apt update")
    options, _, command = (home / "unit").read_text().partition(" -- ")
    assert (options.split()[0], command.split()[0], "$" in command) == (
        "--user",
        "xdg-terminal-exec",
        False,
    )


@pytest.mark.parametrize(("chosen", "skipped"), [("ghostty", 1), ("'ghostty' --one -x", 2)])
def test_the_users_own_terminal_comes_first_whatever_it_is(home, monkeypatch, chosen, skipped):
    ran = stand_ins(home, monkeypatch, "ghostty", skipped)
    (home / "bin/xdg-terminal-exec").symlink_to("/bin/true")
    monkeypatch.setenv("TERMINAL", chosen)
    open_terminal("sudo apt update")
    assert ran() == ["apt update"]


@pytest.mark.parametrize(
    ("restart", "option"), [(RestartScope.SESSION, "--logout"), (RestartScope.COMPUTER, "--reboot")]
)
def test_the_desktops_own_dialog_is_opened(home, monkeypatch, restart, option):
    ran = stand_ins(home, monkeypatch)
    monkeypatch.setenv("XDG_CURRENT_DESKTOP", "ubuntu:GNOME")
    assert not leaving.has_dialog()
    (home / "bin/gnome-session-quit").symlink_to("sudo")
    leaving.open_dialog(restart)
    assert ran() == [option]
