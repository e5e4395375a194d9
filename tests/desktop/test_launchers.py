import subprocess
import sys

from tests.support.commands import COMMAND, run
from tests.support.waiting import eventually


def test_autostart_writes_a_valid_entry_that_starts_an_awkward_path(home, paths):
    folder = home / 'my "odd" $dir \\ `x`'
    folder.mkdir()
    script = folder / "notice-tray"
    script.write_text(
        f"#!{sys.executable}\nimport sys, pathlib, tray.__main__ as m\n"
        f"m.main() if sys.argv[1:] else pathlib.Path({str(home / 'started')!r}).touch()\n"
    )
    script.chmod(0o755)
    assert run("autostart", "status").stdout == "off\n"
    assert run("autostart", "on", command="./notice-tray", cwd=folder).stdout == "on\n"
    entry = paths.config_home / "autostart/notice-tray.desktop"
    assert subprocess.check_output(["desktop-file-validate", entry]) == b""
    subprocess.run(["gio", "launch", entry], check=True)
    eventually((home / "started").exists)
    assert (run("autostart", "off").stdout, entry.exists()) == ("off\n", False)


def test_an_entry_that_the_desktop_switched_off_is_switched_on_with_its_extras(paths):
    entry = paths.config_home / "autostart/notice-tray.desktop"
    entry.parent.mkdir(parents=True)
    entry.write_text("[Desktop Entry]\nExec=/gone\nHidden=true\nX-GNOME-Autostart-Delay=9\n")
    assert (run("autostart", "status").stdout, run("autostart", "on").stdout) == ("off\n", "on\n")
    assert entry.read_text() == f"[Desktop Entry]\nExec={COMMAND}\nX-GNOME-Autostart-Delay=9\n"


def test_launcher_installs_an_entry_and_an_icon_for_the_user(home):
    def installed():
        return sorted(str(path.relative_to(home / "data")) for path in home.rglob("notice-tray.*"))

    run("launcher", "on")
    assert installed() == [
        "applications/notice-tray.desktop",
        "icons/hicolor/scalable/apps/notice-tray.svg",
    ]
    run("launcher", "off")
    assert installed() == []
