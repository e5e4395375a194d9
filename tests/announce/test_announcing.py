import time
from datetime import datetime

import pytest

from tests.support.documents import bentoo, item
from tests.support.server import Reply
from tray.announce.quiet import next_morning


@pytest.fixture
def publish(rig, server):
    rig.configure(server.serve(bentoo()))

    def publish(*items):
        server.serve(bentoo(*items))
        rig.check()

    return publish


def several(count, kind="news", severity="info"):
    return [item(f"{severity} {n}", kind, severity) for n in range(count)]


def test_a_notice_is_announced_once_across_checks_and_restarts(rig, publish):
    publish(item("a"))
    publish(item("a", title="Edited", content_text="Reworded."))
    rig.restart()
    assert (rig.popups(), rig.unread) == (["a"], ["Edited"])


def test_up_to_three_go_singly_and_more_become_a_summary(rig, publish):
    publish(*several(3))
    assert rig.popups() == ["info 0", "info 1", "info 2"]
    publish(*several(7))
    assert rig.popups() == ["4 new notices"]


def test_critical_ones_go_singly_up_to_five(rig, publish):
    publish(*several(8, "security", "critical"), item("other"))
    singles = [f"critical {n}" for n in range(5)]
    assert rig.popups() == [*singles, "3 more critical notices", "other"]


def test_only_a_rise_in_severity_announces_again(rig, publish):
    publish(item("a", severity="warning"))
    rig.store.marking.read_all()
    publish(item("a", severity="info"))
    assert rig.unread == []
    publish(item("a", severity="critical"))
    assert (rig.popups(), rig.unread) == (["a", "Now critical: a"], ["a"])


def test_an_escalated_notice_moves_to_the_top(rig, publish):
    newer = item("newer", date_published="2026-11-01")
    for severity, order in (("info", ["newer", "old"]), ("critical", ["old", "newer"])):
        publish(newer, item("old", severity=severity, date_published="2020-01-01"))
        assert rig.unread == order


def test_a_notice_stays_pending_until_a_server_accepts_it(rig, publish):
    rig.screen.accepting = False
    publish(item("a"), item("read meanwhile"))
    rig.restart()
    rig.store.marking.read([rig.store.notices.with_id("read meanwhile")[0]])
    rig.screen.accepting = True
    rig.wait()
    assert rig.popups() == ["a"]


def test_a_summary_closes_when_all_its_notices_are_read(rig, publish):
    publish(*several(4))
    first, *rest = rig.notices()
    for notices, still_open in (([first], 1), (rest, 0)):
        rig.store.marking.read(notices)
        rig.settle()
        assert len(rig.screen.open) == still_open


def test_marking_unread_brings_no_popup(rig, server):
    rig.configure(server.serve(bentoo(item("history"))))
    rig.store.marking.unread([rig.notices()[0]])
    rig.settle()
    assert (rig.unread, rig.popups()) == (["history"], [])


def test_a_pause_survives_a_restart_and_holds_all_but_critical_security(rig, publish):
    rig.pause(hours=1)
    rig.restart()
    publish(
        item("a", "security", "critical"), item("b", "release", "critical"), item("c", "security")
    )
    assert rig.popups() == ["a"]
    rig.wait(hours=1)
    (summary,) = rig.screen.shown
    assert (summary.title, summary.body) == ("2 new notices", "b\nc")


@pytest.mark.parametrize(
    ("now", "morning"),
    [
        ("2026-06-01T15:00+02:00", "2026-06-02T08:00+02:00"),
        ("2026-06-02T01:00+02:00", "2026-06-02T08:00+02:00"),
        ("2026-06-02T07:00+02:00", "2026-06-03T08:00+02:00"),
        ("2026-03-28T22:00+01:00", "2026-03-29T08:00+02:00"),
    ],
)
def test_tomorrow_morning_is_eight_by_the_local_clock(monkeypatch, now, morning):
    monkeypatch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
    time.tzset()
    assert next_morning(datetime.fromisoformat(now)) == datetime.fromisoformat(morning)


def test_muted_notices_are_listed_but_never_pop_up(rig, server, publish):
    rig.configure(server.url(), mute=["release"])
    publish(item("a", "release"), item("b"))
    rig.configure(server.url())
    assert (rig.popups(), rig.unread) == (["b"], ["a", "b"])


@pytest.mark.parametrize(("downgrade", "urgency"), [(False, "critical"), (True, "warning")])
def test_downgrade_critical_changes_only_the_urgency(rig, server, publish, downgrade, urgency):
    rig.configure(server.url(), downgrade_critical=downgrade)
    publish(item("a", "security", "critical"))
    assert (rig.screen.shown[0].urgency, rig.overview.attention) == (urgency, "critical")


def test_two_fatal_failures_bring_one_popup_which_recovery_closes(rig, server):
    rig.configure(server.serve(*[Reply(404)] * 4, bentoo()))
    assert rig.popups() == []
    for _ in range(3):
        rig.wait_until_due()
    assert list(rig.screen.open.values()) == ["test is not working"]
    rig.wait_until_due()
    assert (rig.popups(), rig.screen.open) == (["test is not working"], {})


def test_retrying_brings_a_popup_only_after_a_day_of_it(rig, server):
    rig.configure(server.serve(Reply(503)), interval="1h")
    rig.wait(days=5)  # asleep
    woke = rig.now
    while not rig.screen.shown:
        rig.wait_until_due()
    assert 23.9 < (rig.now - woke).total_seconds() / 3600 < 25
    rig.restart()
    rig.wait_until_due()
    assert rig.popups() == ["test is not working"]
