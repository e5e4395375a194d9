"""Real processes that are killed, or that contend for the store."""

import os
import random
import sqlite3
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from tests.support.commands import run, run_installed, run_json
from tests.support.documents import bentoo, item, rss
from tests.support.rig import write_config
from tests.support.server import Reply, cached
from tests.support.services import NotificationServer
from tests.support.waiting import eventually
from tray.desktop.instance import TRAY_NAME


class Assassin(NotificationServer):
    """Kills the tray a moment after the chosen request or notification."""

    def __init__(self):
        self.countdown, self.delay, self.victim = 0, 0, None
        super().__init__()

    def event(self):
        self.countdown -= 1
        if self.countdown == 0:
            threading.Timer(self.delay, lambda: self.victim.kill()).start()

    def times_shown(self):
        return Counter(shown["title"].removeprefix("test: ") for shown in self.shown)

    def Notify(self, *arguments):
        answer = super().Notify(*arguments)
        self.event()
        return answer


def test_kill_9_loses_no_notice_and_repeats_at_most_the_one_in_flight(desktop, paths, server):
    luck, rounds = random.Random(9), 12
    filler = [item(f"history {n}", content_text="word " * 100) for n in range(400)]
    write_config(paths, server.serve(bentoo(*filler)))
    run("check")
    published, kills = [], 0
    with Assassin() as assassin:
        for number in range(rounds):
            published += [item(f"{number}.{n}", "security", "critical") for n in range(3)]
            feed = cached(bentoo(*published, *filler), etag=f'"{number}"')
            server.serve(lambda handler, feed=feed: (feed(handler), assassin.event()))
            make_due(paths)
            assassin.countdown = 1 if number % 2 else luck.randint(2, 4)
            assassin.delay = luck.uniform(0, 0.12 if number % 2 else 0.002)
            assassin.victim = desktop.start_tray()
            assert assassin.victim.wait(30) == -9
            kills += 1
            eventually(lambda: not desktop.has_owner(TRAY_NAME))

            survivor = desktop.start_tray()
            wanted = {entry["id"] for entry in published}
            eventually(lambda wanted=wanted: set(assassin.times_shown()) == wanted)
            eventually(lambda: desktop.has_owner(TRAY_NAME))
            run("quit")
            survivor.wait(10)
            times = assassin.times_shown()
            assert sum(times[f"{number}.{n}"] for n in range(3)) <= 4
    assert times.total() - len(published) <= kills
    assert len(run_json("list")) == len(published)
    assert not list(paths.state.parent.glob("*damaged*"))


def make_due(paths):
    with closing(sqlite3.connect(paths.state)) as store, store:
        store.execute("UPDATE feeds SET next_check = NULL")


def test_commands_and_the_tray_write_at_once_from_the_very_first_run(desktop, paths, server):
    numbers = iter(range(10**6))
    url = server.serve(
        lambda handler: Reply(200, rss(*(str(next(numbers)) for _ in range(50))))(handler)
    )
    write_config(paths, url)
    extras = [["add", server.serve(rss(), path=f"/{n}"), "--name", n] for n in range(4)]
    commands = [*extras, *[["check", "test"], ["read", "--all"], ["pause", "1m"], ["resume"]] * 4]
    with NotificationServer(), ThreadPoolExecutor(8) as pool:
        desktop.start_tray()
        results = list(pool.map(lambda command: run_installed(*command), commands))
        assert [(result.returncode, result.stderr) for result in results] == [(0, "")] * len(
            commands
        )
        feeds = run_json("status")["feeds"]
    assert sorted((feed["name"], feed["health"]) for feed in feeds) == [
        (n, "ok") for n in (*"0123", "test")
    ]
    assert desktop.logged("ERROR") == 0


def test_a_read_only_state_folder_is_said_plainly_and_recovered_from(desktop, paths, server):
    # Root ignores file modes unless it gives up that capability.
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*as_user, sys.executable, "-m", "tray"]
    write_config(paths, server.serve(bentoo(item("flaw", "security"))))
    run("check")
    paths.state.parent.chmod(0o500)
    refused = subprocess.run([*command, "read", "--all"], capture_output=True, text=True)
    assert (refused.returncode, refused.stderr.count("\n"), "read-only" in refused.stderr) == (
        1,
        1,
        True,
    )
    desktop.start_everything()
    desktop.start_tray(*command[1:], command=command[0])
    icon = desktop.tray_item()
    eventually(lambda: "read-only" in icon.tooltip())
    paths.state.parent.chmod(0o700)
    icon.choose("Check now")
    eventually(lambda: "test: flaw" in desktop.titles() and "read-only" not in icon.tooltip())
    assert desktop.titles() == ["notice-tray can't keep track of notices", "test: flaw"]
