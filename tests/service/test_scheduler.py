"""The service's own timing, on a loop that the test turns."""

from datetime import timedelta

import pytest

from tests.support.documents import rss
from tests.support.rig import write_config
from tray.base.files import FileLock
from tray.service.scheduler import GATHER_SECONDS, LULL_SECONDS, Scheduler

NAMES = "abcde"


@pytest.fixture
def scheduler(rig, new_server):
    """Five feeds on five hosts, each of which has a new entry at its next check."""
    feeds = ({"name": name, "url": new_server().serve(rss(), rss(name))} for name in NAMES)
    write_config(rig.paths, *feeds)
    made = Scheduler(
        rig.paths, rig.loop, rig.screen, rig.secrets, rig.network, lambda _: None, lambda: rig.now
    )
    rig.service = made.service
    made.start()
    rig.run_pending()
    yield made
    made.stop()


def pass_time(rig, seconds):
    rig.now += timedelta(seconds=seconds)
    rig.loop.advance(seconds)


def test_results_that_trickle_in_make_one_summary(rig, scheduler):
    rig.service.check_now()
    for _ in NAMES:
        rig.pending.popleft()()
        pass_time(rig, LULL_SECONDS - 0.5)
    assert rig.popups() == ["5 new notices"]


def test_a_check_that_stalls_holds_the_others_notices_only_for_a_lull(rig, scheduler):
    rig.service.check_now()
    rig.pending.popleft()()
    pass_time(rig, LULL_SECONDS + 0.2)
    assert rig.popups() == ["a"]


@pytest.mark.parametrize("command_ends", [True, False])
def test_a_check_command_is_waited_for_but_not_for_ever(rig, scheduler, command_ends):
    command = FileLock(rig.paths.checking_lock)
    assert command.take(shared=True)
    for name in NAMES:
        rig.service.check_now([name])
        rig.run_pending()
        pass_time(rig, 2.5)
    assert rig.popups() == []
    if command_ends:
        command.release()
        rig.store.wake_watchers()
        rig.loop.readable()
    pass_time(rig, 0.5 if command_ends else GATHER_SECONDS)
    command.release()
    assert rig.popups() == ["5 new notices"]


def test_a_snooze_ends_on_time_and_not_at_the_next_tick(rig, scheduler):
    rig.service.check_now(["a"])
    rig.run_pending()
    rig.store.marking.snooze(rig.notices(), rig.now, rig.now + timedelta(seconds=5))
    scheduler.changed()
    pass_time(rig, 0.2)
    pass_time(rig, 5)
    assert rig.popups() == ["Reminder: a"]
