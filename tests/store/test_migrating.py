import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.documents import rss
from tests.support.fixtures import install_fixture
from tray.base.errors import StoreError
from tray.store.schema import STEPS
from tray.store.store import Store

REBUILD_FEEDS = (
    "CREATE TABLE rebuilt (name TEXT PRIMARY KEY)",
    "INSERT INTO rebuilt SELECT name FROM feeds WHERE name != '{}'",
    "DROP TABLE feeds",
    "ALTER TABLE rebuilt RENAME TO feeds",
)
# Opens the store once for each statement of the upgrade, in a child that is killed just there.
KILL_AT_EACH_STATEMENT = """
import itertools, os, pathlib, shutil, sqlite3, sys
from tray.store.store import Store

def open_and_die(path, last):
    statements, connect, me = itertools.count(), sqlite3.connect, os.getpid()
    def traced(*args, **options):
        connection = connect(*args, **options)
        connection.set_trace_callback(lambda _: next(statements) == last and os.kill(me, 9))
        return connection
    sqlite3.connect = traced
    Store(path)
    os._exit(0)

original = pathlib.Path(sys.argv[1])
for last in itertools.count():
    path = original.parent / str(last) / original.name
    path.parent.mkdir()
    shutil.copy(original, path)
    status = os.waitpid(os.fork() or open_and_die(path, last), 0)[1]
    print(status)
    if not status:
        break
"""


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0], list(connection.iterdump())


@pytest.fixture
def old(paths, home):
    install_fixture(1, paths, home)
    return dump(paths.state)


@pytest.fixture
def further_step():
    def add(*statements):
        STEPS.append(lambda connection: list(map(connection.execute, statements)))

    count = len(STEPS)
    yield add
    del STEPS[count:]


def test_a_private_copy_of_the_old_file_is_kept_first(paths, old):
    Store(paths.state).close()
    copy = paths.state.with_name("state.sqlite3.format-1")
    assert (dump(copy), copy.stat().st_mode & 0o777) == (old, 0o600)


def test_a_step_that_rebuilds_the_feeds_keeps_the_notices(paths, old, further_step):
    further_step(*REBUILD_FEEDS)
    with closing(Store(paths.state)) as store:
        assert store.rows("SELECT count(*) FROM notices") == [(9,)]
        assert store.rows("PRAGMA foreign_keys") == [(1,)]


@pytest.mark.parametrize(
    "statements", [[each.format("status") for each in REBUILD_FEEDS], ["SELECT * FROM nowhere"]]
)
def test_a_step_that_orphans_notices_or_fails_undoes_every_step(
    paths, old, further_step, statements
):
    further_step(*statements)
    with pytest.raises(StoreError):
        Store(paths.state)
    assert dump(paths.state) == old


def test_a_kill_at_any_statement_leaves_the_old_store_or_the_new_one(paths, old):
    command = [sys.executable, "-c", KILL_AT_EACH_STATEMENT, paths.state]
    *kills, _ = subprocess.check_output(command, text=True).split()
    assert (len(kills) > 50, set(kills)) == (True, {str(signal.SIGKILL.value)})
    Store(paths.state).close()
    new = dump(paths.state)
    for number in range(len(kills)):
        path = paths.state.parent / str(number) / paths.state.name
        assert dump(path) in (old, new)
        Store(path).close()
        assert dump(path) == new


def test_a_tray_stops_writing_and_asks_for_a_restart_once_a_newer_release_has_migrated(rig, server):
    rig.configure(server.serve(rss(), rss("a")))
    rig.service.check_now()
    with closing(sqlite3.connect(rig.paths.state)) as newer:
        newer.execute(f"PRAGMA user_version = {len(STEPS) + 1}")
    before = dump(rig.paths.state)
    rig.settle()
    rig.wait(days=2)
    (popup,) = rig.screen.shown
    assert (popup.body, rig.overview.health) == (str(rig.overview.problems[0]), "failed")
    assert ("restart notice-tray" in popup.body, dump(rig.paths.state)) == (True, before)
