"""Damage costs only what it has hit."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.commands import run, run_json
from tests.support.documents import advisory, fixed_in, rss
from tests.support.server import cached
from tray.service import live_profile

DAMAGED = "The notice-tray store was damaged"
ENTRIES = [
    {
        "guid": str(n),
        "title": str(n),
        "link": f"https://x.example/{n}",
        "description": "word " * 100,
    }
    for n in range(200)
]


@pytest.fixture
def stored(rig, server):
    """Of 200 notices, 3 are unread and announced."""
    rig.configure(server.serve(rss(*ENTRIES[3:]), cached(rss(*ENTRIES))))
    rig.check()
    assert rig.popups() == ["0", "1", "2"]
    return everything(rig)


def everything(rig):
    return [
        (n.ref, n.title, n.severity, n.read, n.applies) for n in rig.notices(inapplicable_too=True)
    ]


def change(rig, statement):
    with closing(sqlite3.connect(rig.paths.state)) as store, store:
        return store.execute(statement).fetchall()


def overwrite_page(rig, query):
    rig.stop()
    ((page,),) = change(rig, query)
    with rig.paths.state.open("r+b") as file:
        file.seek((page - 1) * 16384)
        file.write(b"junk" * 4096)


def root_of(name):
    return f"SELECT rootpage FROM sqlite_master WHERE name = '{name}'"


@pytest.mark.parametrize(
    "name", ["notices_unread", "notices_by_date", "sqlite_autoindex_notices_1"]
)
def test_a_damaged_index_loses_nothing(rig, stored, name):
    overwrite_page(rig, root_of(name))
    rig.restart()
    assert (everything(rig), rig.popups(), rig.overview.health) == (stored, [DAMAGED], "ok")


def test_a_command_repairs_the_store_and_goes_on(rig, stored):
    change(rig, "UPDATE notices SET cause = 'junk' WHERE id = '1'")
    assert [notice["id"] for notice in run_json("list")] == ["0", "2"]


def test_the_notices_outlive_the_page_of_their_feed(rig, stored):
    overwrite_page(rig, root_of("feeds"))
    rig.restart()
    assert (everything(rig), rig.popups()) == (stored, [DAMAGED])


def test_a_damaged_page_of_notices_costs_only_those(rig, stored):
    rig.stop()
    page = rig.paths.state.read_bytes().index(b"https://x.example/100" + b"100") // 16384 + 1
    overwrite_page(rig, f"SELECT {page}")
    rig.restart()
    after = everything(rig)
    assert len(after) == len(stored)
    assert 150 < len(set(after) & set(stored)) < len(stored)
    assert set(stored[:3]) <= set(after)


@pytest.mark.parametrize(
    "damage",
    [
        "notices SET fingerprint = '[1' WHERE id = '1'",
        "notices SET fingerprint = '[1,2,3,4,5]' WHERE id = '1'",
        "notices SET severity = 'dire' WHERE id = '1'",
        "notices SET affects = '{' WHERE id = '1'",
        "notices SET title = CAST(x'ff' AS TEXT) WHERE id = '1'",
        "notices SET title = x'00' WHERE id = '1'",
        "notices SET published = 1e300 WHERE id = '1'",
        "notices SET reason = 'words' WHERE id = '1'",
        "feeds SET health = 'odd'",
        "feeds SET next_check = 'soon'",
    ],
)
def test_a_damaged_row_costs_only_itself_and_the_next_check_brings_it_back(
    rig, server, stored, damage
):
    change(rig, f"UPDATE {damage}")
    server.serve(cached(rss(*ENTRIES) + b"\n", '"v2"'))
    rig.wait(hours=8)
    rig.wait(seconds=40)
    after = everything(rig)
    assert (len(after), rig.overview.health) == (len(stored), "ok")
    assert {title for _, title, *_ in set(after) ^ set(stored)} <= {"1"}
    assert set(rig.popups()) <= {DAMAGED, "1"}


@pytest.mark.parametrize(
    "damage",
    [
        "findings SET obstacle = 'odd'",
        "advisories SET published = 1e300",
        "machine_sources SET evidence = '{'",
    ],
)
def test_damaged_findings_come_back_with_the_next_scan_and_are_not_told_again(rig, portage, damage):
    portage.install("dev-libs/foo-1")
    portage.advise("202605-01", advisory(fixed_in("2")))
    rig.configure()
    before, _ = rig.findings, rig.popups()
    change(rig, f"UPDATE {damage}")
    portage.install("dev-libs/bar-1")
    for _ in range(2):
        rig.wait(seconds=40)
    assert (rig.findings, rig.doubts, rig.popups()) == (before, [], [DAMAGED])


@pytest.mark.parametrize("loss", ["file", "folder", "emptied"])
@pytest.mark.parametrize("running", [False, True])
def test_a_store_that_was_deleted_or_emptied_is_reported_once(rig, stored, loss, running):
    change(rig, "PRAGMA wal_checkpoint(TRUNCATE)")  # or the log would bring it all back
    if not running:
        rig.stop()
    if loss == "folder":
        shutil.rmtree(rig.paths.state.parent)
    else:
        rig.paths.state.write_bytes(b"") if loss == "emptied" else rig.paths.state.unlink()
    rig.wait() if running else None
    rig.restart()
    assert (rig.popups(), len(rig.notices())) == (
        ["The notice-tray store was deleted or emptied"],
        200,
    )


def test_a_stopped_command_that_holds_the_store_is_shown_and_recovered_from(
    rig, server, monkeypatch
):
    monkeypatch.setattr(live_profile, "_TIMEOUT", 0.05)
    rig.configure(server.serve(rss(), rss("a")))
    with closing(sqlite3.connect(rig.paths.state, isolation_level=None)) as stopped:
        stopped.execute("BEGIN IMMEDIATE")
        rig.wait(hours=8)
        assert "is a notice-tray command stopped?" in str(rig.overview.problems[0])
    rig.wait(minutes=5)
    assert rig.popups() == ["notice-tray can't keep track of notices", "a"]
    assert run("status").returncode == 0
