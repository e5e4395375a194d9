import json
import subprocess
import sys

import pytest

from tests.support.commands import COMMAND, run_installed
from tests.support.waiting import eventually
from tray.desktop.launchers import autostart_entry, launcher_entry, provide_window_icon


@pytest.fixture(autouse=True)
def _no_package_of_this_machine(home, monkeypatch):
    monkeypatch.setenv("XDG_DATA_DIRS", str(home / "system"))


def test_autostart_writes_a_valid_entry_that_starts_an_awkward_path(home, paths):
    folder = home / 'my "odd" $dir \\ `x`'
    folder.mkdir()
    script = folder / "notice-tray"
    script.write_text(
        f"#!{sys.executable}\nimport sys, pathlib, tray.__main__ as m\n"
        f"m.main() if sys.argv[2:] else pathlib.Path({str(home / 'started')!r}).touch()\n"
    )
    script.chmod(0o755)
    assert run_installed("autostart", "status").stdout == "off\n"
    assert run_installed("autostart", "on", command="./notice-tray", cwd=folder).stdout == "on\n"
    entry = paths.config_home / "autostart/notice-tray.desktop"
    assert subprocess.check_output(["desktop-file-validate", entry]) == b""
    subprocess.run(["gio", "launch", entry], check=True)
    eventually((home / "started").exists)
    assert (run_installed("autostart", "off").stdout, entry.exists()) == ("off\n", False)


def test_an_entry_that_the_desktop_switched_off_is_switched_on_with_its_extras(paths):
    entry = paths.config_home / "autostart/notice-tray.desktop"
    entry.parent.mkdir(parents=True)
    entry.write_text("[Desktop Entry]\nExec=/gone\nHidden=true\nX-GNOME-Autostart-Delay=9\n")
    assert (
        run_installed("autostart", "status").stdout,
        run_installed("autostart", "on").stdout,
    ) == ("off\n", "on\n")
    assert (
        entry.read_text()
        == f"[Desktop Entry]\nExec={COMMAND} --at-login\nX-GNOME-Autostart-Delay=9\n"
    )


def test_launcher_installs_an_entry_and_an_icon_for_the_user(home):
    def installed():
        return sorted(str(path.relative_to(home / "data")) for path in home.rglob("notice-tray.*"))

    run_installed("launcher", "on")
    assert installed() == [
        "applications/notice-tray.desktop",
        "icons/hicolor/scalable/apps/notice-tray.svg",
    ]
    run_installed("launcher", "off")
    assert installed() == []


@pytest.mark.parametrize(
    ("script", "named"),
    [
        ("/usr/lib/python-exec/python3.13/notice-tray", "/usr/bin/notice-tray"),
        (
            "/home/a/gentoo/usr/lib/python-exec/pypy3/notice-tray",
            "/home/a/gentoo/usr/bin/notice-tray",
        ),
        ("/opt/python-exec/bin/notice-tray", "/opt/python-exec/bin/notice-tray"),
    ],
)
def test_start_at_login_outlives_the_python_that_python_exec_chose(
    home, monkeypatch, script, named
):
    monkeypatch.setattr(sys, "argv", [script])
    entry = autostart_entry(home)
    entry.turn(True)
    assert f"Exec={named} --at-login" in entry.path.read_text().splitlines()
    assert entry.is_current


def test_only_a_launcher_is_asked_for_an_activation_token(home):
    for entry, notifies in ((launcher_entry(home), "true"), (autostart_entry(home), "false")):
        entry.turn(True)
        assert f"StartupNotify={notifies}" in entry.path.read_text().splitlines()
        assert "Gentoo" not in entry.path.read_text()


def test_an_unlisted_entry_gives_windows_their_icon_until_a_real_one_is_installed(home):
    provide_window_icon(home / "data")
    (entry,) = (home / "data/applications").iterdir()
    assert subprocess.check_output(["desktop-file-validate", entry]) == b""
    assert "NoDisplay=true" in entry.read_text()
    assert not launcher_entry(home / "data").is_on
    launcher_entry(home / "system").turn(True)
    provide_window_icon(home / "data")
    assert not entry.exists()


def test_a_packages_entry_starts_it_until_the_user_turns_that_off(home, paths):
    system = home / "system-config/autostart/notice-tray.desktop"
    system.parent.mkdir(parents=True)
    system.write_text("[Desktop Entry]\nExec=/usr/bin/notice-tray --at-login\n")
    states = [run_installed("autostart", each).stdout for each in ("status", "off", "status", "on")]
    assert states == ["on\n", "off\n", "off\n", "on\n"]


def test_turning_a_packages_entry_on_again_leaves_no_copy(home, paths):
    system = home / "system-config/autostart/notice-tray.desktop"
    system.parent.mkdir(parents=True)
    system.write_text(f"[Desktop Entry]\nExec={COMMAND} --at-login\n")
    run_installed("autostart", "off")
    assert run_installed("autostart", "on").stdout == "on\n"
    assert list((paths.config_home / "autostart").iterdir()) == []


def test_a_packages_launcher_is_on_until_the_user_hides_it(home):
    system = home / "system/applications/notice-tray.desktop"
    system.parent.mkdir(parents=True)
    system.write_text(f"[Desktop Entry]\nExec={COMMAND}\n")
    states = [run_installed("launcher", each).stdout for each in ("status", "off", "status", "on")]
    assert states == ["on\n", "off\n", "off\n", "on\n"]
    assert list((home / "data/applications").iterdir()) == []


def test_doctor_counts_the_systemd_unit_as_a_start_at_login(home, paths):
    def level():
        found = json.loads(run_installed("doctor", "--json").stdout)
        return next(each["level"] for each in found if each["name"] == "autostart")

    link = paths.config_home / "systemd/user/graphical-session.target.wants/notice-tray.service"
    link.parent.mkdir(parents=True)
    link.symlink_to(unit := home / "notice-tray.service")
    assert level() == "note"  # the unit has been uninstalled
    unit.touch()
    assert level() == "ok"
