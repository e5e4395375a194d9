"""Against the real gnome-keyring: unlocked, locked, hung and absent."""

import signal

import pytest

from tests.support.commands import run, run_json
from tests.support.documents import rss
from tests.support.rig import write_config
from tests.support.server import Reply
from tests.support.waiting import eventually


def guarded(handler):
    is_known = handler.headers["Authorization"] in ("Bearer hunter2", "Basic bWU6aHVudGVyMg==")
    (Reply(200, rss("a")) if is_known else Reply(401))(handler)


def status():
    (feed,) = run_json("status")["feeds"]
    return feed["health"], feed["error"]


@pytest.fixture
def private(paths, server):
    feed = {"name": "test", "url": server.serve(guarded), "auth": "bearer"}
    write_config(paths, feed)
    return feed


def test_a_secret_is_needed_tried_and_kept_only_in_the_keyring(
    desktop, private, server, home, monkeypatch
):
    monkeypatch.setenv("NOTICE_TRAY_LOG_LEVEL", "debug")
    desktop.start_keyring()
    assert (run("check").returncode, status()[0], server.requests) == (75, "waiting", [])
    run("secret", "test", input="wrong\n")
    run("check")
    assert status() == ("failed", "the credentials were refused (401)")
    run("secret", "test", input="hunter2\r\n")
    result = run("check", "--due")
    assert (status(), "hunter2" in result.stderr + result.stdout) == (("ok", None), False)
    assert not [
        path for path in home.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()
    ]
    run("remove", "test")
    assert desktop.secret_labels() == []


def test_a_secret_does_not_follow_an_edit_to_another_origin(desktop, private, paths, new_server):
    desktop.start_keyring()
    run("secret", "test", input="hunter2")
    other = new_server()
    write_config(paths, private | {"url": other.url()})
    run("check")
    assert (status()[0], other.requests) == ("waiting", [])


@pytest.mark.parametrize("way", ["address", "--username", "--bearer"])
def test_add_puts_the_secret_in_the_keyring(desktop, paths, server, way):
    desktop.start_keyring()
    write_config(paths)
    url = server.serve(guarded)
    arguments = {
        "address": [url.replace("//", "//me:hunter2@")],
        "--username": [url, way, "me"],
        "--bearer": [url, way],
    }
    added = run("add", *arguments[way], input="hunter2\n")
    assert (run("check").returncode, len(server.requests)) == (0, 2)
    assert "hunter2" not in paths.config.read_text() + added.stdout + added.stderr


def test_with_no_keyring_a_private_feed_is_not_added(desktop, paths, server):
    write_config(paths)
    result = run("add", server.serve(guarded).replace("//", "//me:hunter2@"))
    assert ("no keyring" in result.stderr, run_json("status")["feeds"]) == (True, [])


def test_the_tray_waits_for_an_absent_or_locked_keyring_and_recovers(desktop, private, server):
    desktop.start_everything()
    keyring = desktop.start_keyring()
    run("secret", "test", input="hunter2")
    desktop.stop(keyring)
    desktop.start_tray()
    icon = desktop.tray_item()
    eventually(lambda: "test: waiting: no keyring is available" in icon.tooltip())
    assert not server.requests
    desktop.start_keyring()
    eventually(lambda: "test: last checked" in icon.tooltip())

    desktop.lock_keyring()
    icon.choose("Check now")
    eventually(lambda: "Unlock the keyring…" in icon.menu())
    assert (status(), len(server.requests)) == (("waiting", "the keyring is locked"), 1)
    desktop.unlock_keyring()
    eventually(lambda: "test: last checked" in icon.tooltip())
    assert desktop.titles() == []


def test_unlock_asks_the_keyring_and_says_if_it_stays_locked(desktop, private):
    desktop.start_everything()
    desktop.start_keyring()
    run("secret", "test", input="hunter2")
    desktop.lock_keyring()
    desktop.start_tray()
    desktop.tray_item().choose("Unlock the keyring…")  # this bus has no program to prompt with
    assert eventually(desktop.titles) == ["The keyring was not unlocked"]


def test_a_hung_keyring_does_not_hang_quit(desktop, private):
    desktop.start_keyring().send_signal(signal.SIGSTOP)
    tray = desktop.start_tray()
    eventually(lambda: loaded_keyring(tray))
    run("quit")
    assert tray.wait(5) == 0


def loaded_keyring(process):
    with open(f"/proc/{process.pid}/maps") as maps:
        return "cryptography" in maps.read()
