import os

import pytest

from tray.base.errors import UserError
from tray.desktop.predecessor import BentooTrayAutostart
from tray.profile.opening import FIRST_RUN, TAKEOVER_DUE, open_store

ENTRY = b"# mine\n[Desktop Entry]\nName=Caf\xe9\nExec=bentoo-tray\n\n[Desktop Action x]\nName=X\n"
HIDDEN = ENTRY.replace(b"Entry]\n", b"Entry]\nHidden=true\n")
OWN = "config/autostart/bentoo-tray.desktop"
WANTED = "graphical-session.target.wants/bentoo-tray.service"


@pytest.fixture
def old(home):
    return BentooTrayAutostart(home / "config", [home / "xdg"], home / "units")


def put(path, content):
    """Bytes make a file, and a path makes a link to it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        path.symlink_to(content)
    return path


@pytest.mark.parametrize(
    ("lines", "starts"),
    [
        ("Exec=/usr/bin/bentoo-tray --verbose", True),
        ("Exec=sh -c 'sleep 5; bentoo-tray'", True),
        ("Exec=bentoo-tray\nHidden=true", False),
        ("Exec=bentoo-tray\nX-GNOME-Autostart-enabled=false", False),
        ("Exec=not-bentoo-tray\nIcon=bentoo-tray", False),
        ("Exec=/opt/bentoo-tray/other", False),
    ],
)
def test_an_entry_is_known_by_its_command(home, old, lines, starts):
    put(home / "config/autostart/any.desktop", f"[Desktop Entry]\n{lines}\n".encode())
    assert old.starts_at_login == starts


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_the_users_entry_only_gains_a_line(home, old, end):
    entry = put(home / OWN, b"\xef\xbb\xbf" + ENTRY.replace(b"\n", end))
    old.turn_off()
    assert entry.read_bytes() == b"\xef\xbb\xbf" + HIDDEN.replace(b"\n", end)
    assert not old.starts_at_login


def test_the_systems_entry_is_overridden(home, old):
    entry = put(home / "xdg/autostart/bentoo-tray.desktop", ENTRY)
    old.turn_off()
    assert (entry.read_bytes(), (home / OWN).read_bytes()) == (ENTRY, HIDDEN)
    assert not old.starts_at_login


def test_a_linked_entry_is_set_aside_and_its_target_left_alone(home, old):
    target = put(home / "applications/bentoo-tray.desktop", ENTRY)
    earlier = put(home / "config/autostart.disabled/bentoo-tray.desktop", b"earlier")
    put(home / OWN, target)
    old.turn_off()
    assert (target.read_bytes(), earlier.read_bytes()) == (ENTRY, b"earlier")
    assert earlier.with_name("1-bentoo-tray.desktop").readlink() == target
    assert not old.starts_at_login


@pytest.mark.parametrize(
    "folders", [["config/systemd/user"], ["units"], ["config/systemd/user", "units"]]
)
def test_a_unit_is_disabled_for_this_user_and_its_file_is_kept(home, old, folders):
    unit = put(home / "config/systemd/user/bentoo-tray.service", b"[Service]\n")
    assert not old.starts_at_login
    for folder in folders:
        put(home / folder / WANTED, unit)
    assert old.starts_at_login
    old.turn_off()
    assert (old.starts_at_login, unit.read_bytes()) == (False, b"[Service]\n")
    assert (home / "units" / WANTED).exists() == ("units" in folders)


def test_a_masked_unit_does_not_start(home, old):
    put(home / "units" / WANTED, put(home / "lib/bentoo-tray.service", b"[Service]\n"))
    put(home / "config/systemd/user/bentoo-tray.service", os.devnull)
    assert not old.starts_at_login


def test_a_folder_that_cannot_be_written_is_reported(home, old):
    put(home / "xdg/autostart/bentoo-tray.desktop", ENTRY)
    put(home / "config/autostart", b"a file in the way")
    with pytest.raises(UserError, match=r"can't change .*autostart"):
        old.turn_off()


def test_the_question_is_due_after_a_takeover(paths):
    put(paths.config_home / "bentoo/config.yaml", b"tray:\n  interval: 2h\n")
    store = open_store(paths)
    first_run = store.values.get(FIRST_RUN)
    store.close()
    assert first_run == TAKEOVER_DUE
