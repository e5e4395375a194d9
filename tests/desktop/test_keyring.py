"""The keyring adapter, against the real gnome-keyring and a backend that a user might choose."""

import signal
import threading
from contextlib import closing

import pytest
import secretstorage
from jeepney.bus_messages import message_bus

from tests.support.commands import run_installed, run_json
from tests.support.documents import rss
from tests.support.rig import write_config
from tests.support.waiting import eventually
from tray.base.errors import SecretError
from tray.config.settings import Auth, Feed
from tray.desktop import keyring as adapter
from tray.desktop.keyring import Keyring

FEED = Feed("test", "https://private.invalid/feed", auth=Auth.BEARER)
FILE_BACKEND = """
import json, pathlib, keyring.backend

class InAFile(keyring.backend.KeyringBackend):
    priority, path = 1, pathlib.Path(__file__).with_name("secrets.json")

    def all(self):
        return json.loads(self.path.read_text()) if self.path.exists() else {}

    def get_password(self, service, username):
        return self.all().get(f"{service} {username}")

    def set_password(self, service, username, password):
        self.path.write_text(json.dumps(self.all() | {f"{service} {username}": password}))

    def delete_password(self, service, username):
        self.set_password(service, username, None)
"""


@pytest.fixture
def keyring(desktop):
    with closing(Keyring()) as made:
        yield made


def store_as_0_1_0(origin, secret):
    attributes = {"application": "notice-tray", "feed": "test", "origin": origin}
    with closing(secretstorage.dbus_init()) as bus:
        collection = secretstorage.get_default_collection(bus)
        collection.create_item("notice-tray: test", attributes, secret.encode(), replace=True)


def problem_of(call):
    with pytest.raises(SecretError) as caught:
        call(FEED)
    return caught.value.problem.code


def test_a_secret_that_0_1_0_stored_is_found_and_replaced(desktop, keyring):
    desktop.start_keyring()
    store_as_0_1_0("https://private.invalid", "pässword")
    assert keyring.get(FEED) == "pässword"
    keyring.set(FEED, "new")
    assert (keyring.get(FEED), desktop.secret_labels()) == ("new", ["notice-tray: test"])


def test_every_call_uses_one_connection_also_after_the_service_restarts(desktop, keyring):
    def next_connection_number():
        with closing(secretstorage.dbus_init()) as bus:
            return int(bus.unique_name.partition(".")[2])

    service = desktop.start_keyring()
    keyring.set(FEED, "secret")
    desktop.stop(service)
    eventually(lambda: not desktop.has_owner("org.freedesktop.secrets"))
    assert problem_of(keyring.get) == "keyring-absent"
    desktop.start_keyring()
    ours = desktop.send(message_bus.ListNames())[0]
    before = next_connection_number()
    assert [keyring.get(FEED) for _ in range(3)] == ["secret"] * 3
    keyring.delete(FEED)
    assert next_connection_number() == before + 1
    assert set(ours) <= set(desktop.send(message_bus.ListNames())[0])


def test_a_keyring_that_hangs_costs_one_thread_and_is_recovered_from(desktop, keyring, monkeypatch):
    def threads():
        return sum(thread.name == "keyring" for thread in threading.enumerate())

    service = desktop.start_keyring()
    keyring.set(FEED, "secret")
    service.send_signal(signal.SIGSTOP)
    with monkeypatch.context() as patch:
        patch.setattr(adapter, "TIMEOUT", 0.05)
        assert {problem_of(keyring.get) for _ in range(5)} == {"keyring-silent"}
    assert threads() == 1
    service.send_signal(signal.SIGCONT)
    eventually(lambda: not threads())
    assert keyring.get(FEED) == "secret"


@pytest.mark.parametrize("way", ["environment", "keyringrc"])
def test_the_backend_that_the_user_chose_holds_the_secret(paths, server, home, monkeypatch, way):
    (home / "chosen.py").write_text(FILE_BACKEND)
    if way == "environment":
        monkeypatch.setenv("PYTHONPATH", str(home))
        monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "chosen.InAFile")
    else:
        (paths.config_home / "python_keyring").mkdir(parents=True)
        (paths.config_home / "python_keyring/keyringrc.cfg").write_text(
            f"[backend]\ndefault-keyring=chosen.InAFile\nkeyring-path={home}\n"
        )
    assert (
        run_installed(
            "add", server.serve(rss()), "--bearer", "--name", "x", input="hunter2"
        ).returncode
        == 0
    )
    run_installed("check")
    assert [request.headers["Authorization"] for request in server.requests] == [
        "Bearer hunter2"
    ] * 2
    assert "hunter2" in (home / "secrets.json").read_text()
    assert run_installed("remove", "x").stderr == ""
    assert "hunter2" not in (home / "secrets.json").read_text()


def test_a_chosen_backend_does_not_hide_what_0_1_0_stored(desktop, paths, server, monkeypatch):
    desktop.start_keyring()
    store_as_0_1_0(server.url(""), "hunter2")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
    write_config(paths, {"name": "test", "url": server.serve(rss()), "auth": "bearer"})
    assert run_json("check", run=run_installed)["feeds"][0]["health"] == "ok"


@pytest.mark.parametrize("backend", ["keyring.backends.null.Keyring", "no.such.Backend"])
def test_a_chosen_backend_that_keeps_nothing_is_an_error(keyring, monkeypatch, backend):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", backend)
    assert problem_of(lambda feed: keyring.set(feed, "secret")) == "keyring-backend"
