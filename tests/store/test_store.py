import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.documents import rss
from tray.base.errors import StoreError
from tray.service import storing as check
from tray.store.schema import STEPS
from tray.store.store import Store

FORMAT = len(STEPS)


def test_the_file_is_private_and_names_its_format(paths):
    with closing(Store(paths.state)) as store:
        assert store.rows("PRAGMA user_version") == [(FORMAT,)]
        assert {path.stat().st_mode & 0o777 for path in paths.state.parent.iterdir()} == {0o600}


@pytest.mark.parametrize("offset", [0, 4096])
def test_a_damaged_store_is_set_aside_with_a_warning(rig, server, offset):
    rig.configure(server.serve(rss("a")))
    rig.stop()
    with rig.paths.state.open("r+b") as file:
        file.seek(offset)
        file.write(b"junk" * 4096)
    damaged = rig.paths.state.read_bytes()
    rig.restart()
    assert Path(f"{rig.paths.state}.damaged-1").read_bytes() == damaged
    assert (rig.popups(), rig.overview.health) == (["The notice-tray store was damaged"], "ok")


def test_a_store_deleted_under_the_tray_is_made_again(rig, server):
    rig.configure(server.serve(rss("a")))
    for path in rig.paths.state.parent.iterdir():
        path.unlink()
    rig.wait()
    assert (rig.paths.state.exists(), len(rig.notices())) == (True, 1)


def test_a_newer_store_is_refused_untouched(rig, server):
    rig.paths.state.parent.mkdir(parents=True)
    with closing(sqlite3.connect(rig.paths.state)) as newer:
        newer.execute(f"PRAGMA user_version = {FORMAT + 1}")
    before = rig.paths.state.read_bytes()
    with pytest.raises(StoreError, match="newer release"):
        Store(rig.paths.state)
    rig.configure(server.url())
    rig.wait()
    assert (rig.overview.health, len(rig.popups()), server.requests) == ("failed", 1, [])
    assert rig.paths.state.read_bytes() == before
    assert os.listdir(rig.paths.state.parent) == ["state.sqlite3"]


def test_a_fault_while_storing_undoes_the_whole_check_and_spares_other_feeds(
    rig, server, monkeypatch
):
    other = {"name": "other", "url": server.serve(rss(), rss("b"), path="/other")}
    rig.configure(server.serve(rss(), rss("a")), other)
    rescheduled = check._rescheduled
    with monkeypatch.context() as patch:
        patch.setattr(
            check,
            "_rescheduled",
            lambda p, state, failure: (
                rescheduled(p, state, failure) if failure or state.name == "other" else 1 / 0
            ),
        )
        rig.check()
    rig.expected_faults = 1
    assert "a fault in notice-tray (ZeroDivisionError)" in rig.error
    assert rig.popups() == ["b"]
    rig.check()
    assert rig.popups() == ["a"]


def test_a_fault_while_reading_is_that_feeds_failure(rig, server, caplog):
    def broken_keyring(feed):
        raise KeyError("hunter2")

    rig.secrets.get = broken_keyring
    rig.configure(
        {"name": "private", "url": server.url("/p"), "auth": "bearer"}, server.serve(rss())
    )
    rig.expected_faults = 1
    assert [feed.health for feed in rig.overview.feeds] == ["failed", "ok"]
    assert "hunter2" not in caplog.text + rig.error


def test_search_finds_all_words_in_any_case_and_takes_them_literally(rig, server):
    entries = [{"title": "Ärger mit OpenSSL", "description": "100% a_b"}, {"title": "100 aXb'; --"}]
    rig.configure(server.serve(rss(*entries)))
    for search, count in {
        "ssl ärger": 1,
        "100": 2,
        "100%": 1,
        "a_b": 1,
        "'; --": 1,
        "ssl axb": 0,
    }.items():
        assert len(rig.notices(search=search)) == count, search
