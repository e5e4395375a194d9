"""What interrupts and what waits, through the whole service."""

import json
import sys
from datetime import timedelta

import pytest

from tests.support.commands import run_json
from tests.support.documents import advisory, bentoo, fixed_in, item, rss, status_page
from tests.support.server import Reply
from tests.support.waiting import eventually, is_running
from tray.announce import hook
from tray.announce.quiet import resume
from tray.announce.screen import ANSWER_SECONDS


def publish(rig, server, *items, settle=True):
    server.serve(bentoo(*items))
    rig.service.check_now()
    rig.settle() if settle else rig.run_pending()


@pytest.fixture(autouse=True)
def _watching(rig, server):
    rig.configure(server.serve(bentoo()))


def test_an_open_incident_shows_from_the_first_check_until_its_calm_resolution(rig, server):
    url = server.serve(status_page("Investigating"), path="/status")
    rig.configure({"name": "status", "url": url, "severity": "critical"})
    assert (rig.screen.open, rig.overview.attention) == ({1: "Outage"}, "critical")
    server.serve(status_page("Update", "Investigating"), path="/status")
    rig.check()
    assert [incident.title for incident in rig.overview.incidents] == ["Outage"]
    server.serve(status_page("Resolved", "Update", "Investigating"), path="/status")
    rig.check()
    assert (rig.screen.open, rig.screen.shown[-1].urgency) == ({1: "Resolved: Outage"}, "info")
    assert (rig.overview.incidents, rig.overview.attention) == ((), "unread")


def test_an_open_incident_stays_listed_once_read(rig, server):
    rig.configure({"url": server.serve(status_page("Monitoring"), path="/status")})
    rig.store.marking.read_all()
    assert (rig.overview.unread, len(rig.overview.incidents), rig.overview.is_idle) == (0, 1, False)


@pytest.mark.parametrize(
    ("keys", "source"), [({}, "ripgrep"), ({"name": "mine"}, "mine"), ({"title": "rg"}, "rg")]
)
def test_a_feed_is_shown_by_its_own_title_unless_the_user_named_it(rig, server, keys, source):
    pages = (rss(*entries, title="Release notes from ripgrep") for entries in ((), ("v2",)))
    rig.configure({"url": server.serve(*pages, path="/releases"), **keys})
    rig.check()
    assert (rig.screen.shown[0].heading, rig.status.label) == (f"{source}: v2", source)


def test_what_quiet_hours_held_comes_as_one_summary_at_their_end(rig, server):
    rig.configure(server.url(), quiet_hours="11:00-13:00")
    publish(
        rig, server, item("a"), item("b", severity="critical"), item("c", "security", "critical")
    )
    rig.restart()
    assert (rig.popups(), rig.overview.is_paused) == (["c"], True)
    rig.wait(hours=1)
    assert rig.popups() == ["2 new notices"]


def test_a_total_pause_holds_critical_security_too(rig, server):
    rig.pause(total=True, hours=1)
    publish(rig, server, item("c", "security", "critical"))
    assert rig.popups() == []
    rig.wait(hours=1)
    assert rig.popups() == ["c"]


def test_a_pause_stops_a_batch_that_is_going_out(rig, server):
    publish(rig, server, item("a"), item("b"), item("c"), settle=False)
    rig.service.announce()
    rig.pause(hours=1)
    rig.settle()
    assert rig.popups() == ["a"]
    rig.wait(hours=1)
    assert rig.popups() == ["2 new notices"]


def test_marking_what_a_popup_showed_leaves_a_later_revision_unread(rig, server):
    publish(rig, server, item("a"))
    publish(rig, server, item("a", severity="critical"), settle=False)
    rig.store.marking.read(rig.screen.shown[0].notices)
    rig.settle()
    assert (rig.popups(), rig.unread) == (["a", "Now critical: a"], ["a"])


def test_a_revision_that_comes_while_a_popup_is_on_its_way_is_announced_too(rig, server):
    publish(rig, server, item("a"), settle=False)
    rig.service.announce()
    answer = rig.pending.pop()
    publish(rig, server, item("a", severity="critical"), settle=False)
    answer()
    rig.settle()
    assert [popup.urgency for popup in rig.screen.shown] == ["info", "critical"]


def test_a_feed_that_is_gone_is_told_of_at_once_and_named_once(rig, server):
    server.serve(Reply(410))
    rig.check()
    (popup,) = rig.screen.shown
    assert (popup.heading, popup.body[:25]) == ("test is not working", "the feed is gone for good")


def test_an_unanswered_notification_lets_the_next_go_on_and_is_tried_later(rig, server):
    publish(rig, server, item("a"), item("b"), settle=False)
    rig.service.announce()
    rig.pending.clear()
    rig.loop.advance(ANSWER_SECONDS)
    rig.wait(minutes=1)
    assert rig.popups() == ["a", "b"]
    rig.wait(minutes=5)
    assert rig.popups() == ["a"]


def test_an_answer_that_comes_late_still_counts(rig, server):
    publish(rig, server, item("a"), settle=False)
    rig.service.announce()
    rig.loop.advance(ANSWER_SECONDS)
    rig.wait(hours=1)
    assert rig.popups() == ["a"]


@pytest.mark.parametrize("days_back", [0, 400])
def test_a_snooze_survives_a_restart_and_a_clock_set_back_and_ends_with_a_reminder(
    rig, server, days_back
):
    publish(rig, server, item("a"))
    rig.store.marking.snooze(rig.notices(), rig.now, rig.now + timedelta(hours=2))
    rig.wait(days=-days_back)
    assert (rig.overview.unread, rig.screen.open) == (0, {})
    rig.restart()
    rig.wait(minutes=119)
    assert rig.popups() == ["a"]
    rig.wait(minutes=1)
    assert (rig.popups(), rig.unread) == (["Reminder: a"], ["a"])


@pytest.mark.parametrize(
    ("meanwhile", "popups"), [("read", []), ("withdrawn", []), ("escalated", ["Now critical: a"])]
)
def test_what_happens_during_a_snooze_takes_the_reminders_place(rig, server, meanwhile, popups):
    publish(rig, server, item("a"))
    rig.store.marking.snooze(rig.notices(), rig.now, rig.now + timedelta(hours=2))
    rig.popups()
    if meanwhile == "read":
        rig.store.marking.read(rig.notices())
    else:
        publish(rig, server, *[item("a", severity="critical")] * (meanwhile == "escalated"))
    rig.wait(hours=3)
    assert rig.popups() == popups


def test_undo_leaves_alone_what_was_revised_since(rig, server):
    publish(rig, server, item("a"))
    rig.store.marking.read_all()
    rig.store.marking.unread(rig.notices())
    publish(rig, server, item("a", severity="critical"))
    rig.store.marking.undo()
    assert rig.unread == ["a"]


def test_rules_decide_for_new_notices_and_a_change_applies_to_stored_ones_quietly(rig, server):
    rules = [
        {"title": word, "then": then}
        for word, then in zip("abc", ("hide", "silent", "critical"), strict=True)
    ]
    rig.configure(server.url(), rule=rules)
    publish(rig, server, item("a"), item("b"), item("c"))
    assert (rig.popups(), rig.unread, rig.overview.attention) == (["c"], ["b", "c"], "critical")
    rig.configure(server.url(), rule=[{"title": "b", "then": "warning"}])
    assert rig.popups() == []
    assert [(n.title, n.severity) for n in rig.notices(unread_only=True)] == [
        ("a", "info"),
        ("b", "warning"),
        ("c", "info"),
    ]


def test_the_hook_gets_each_announced_notice_in_turn_and_after_its_popup(rig, server, home):
    script = f"import sys; open({str(home / 'got')!r}, 'a').write(sys.argv[1] + sys.stdin.read())"
    rig.configure(
        server.url(), on_notice=[sys.executable, "-c", script, "$HOME "], mute=["release"]
    )
    publish(
        rig, server, *(item(f"$({n})") for n in range(4)), item("muted", "release"), settle=False
    )
    rig.service.announce()
    rig.run_pending()
    rig.service.announce()
    rig.service.announce()
    assert (rig.popups(), len(rig.pending)) == (["4 new notices"], 1)
    rig.settle()
    lines = (home / "got").read_text().splitlines()
    assert [json.loads(line.removeprefix("$HOME "))["id"] for line in lines] == [
        f"$({n})" for n in range(4)
    ]


def test_the_hook_gets_the_notices_of_a_first_scan_in_full(rig, portage, home):
    portage.install("dev-libs/foo-1")
    portage.advise("202605-01", advisory(fixed_in("2")))
    rig.configure(on_notice=["sh", "-c", f"cat > {home}/got"])
    assert rig.popups() == ["1 package needs security updates"]
    assert [json.loads((home / "got").read_text())] == run_json("list")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["/nowhere/script"], "could not be started"),
        (["sh", "-c", "exit 3", "hunter2"], "sh ended with status 3"),
        (["sh", "-c", "sleep 60"], "sh was stopped after"),
    ],
)
def test_a_failing_hook_is_shown_once_and_reported_by_doctor(
    rig, server, monkeypatch, command, words
):
    monkeypatch.setattr(hook, "TIME_LIMIT", 0.3 if "stopped" in words else 30)
    rig.configure(server.url(), on_notice=command)
    publish(rig, server, item("a"))
    rig.settle()
    publish(rig, server, item("b"), item("a"))
    rig.restart()
    assert words in rig.screen.shown[1].body
    assert rig.popups() == ["a", "The on_notice program failed", "b"]
    (finding,) = (f for f in run_json("doctor", code=1) if f["name"] == "on_notice")
    assert (finding["level"], words in finding["detail"]) == ("problem", True)


def test_what_a_hook_has_started_ends_with_it(rig, server, home, monkeypatch):
    monkeypatch.setattr(hook, "TIME_LIMIT", 0.5)
    rig.configure(server.url(), on_notice=["sh", "-c", f"sleep 60 & echo $! > {home}/pid; wait"])
    publish(rig, server, item("a"))
    rig.settle()
    eventually(lambda: not is_running(int((home / "pid").read_text())), timeout=5)


@pytest.mark.parametrize(("total", "passes"), [(False, True), (True, False)])
def test_an_urgent_rule_passes_quiet_hours_and_an_ordinary_pause(rig, server, total, passes):
    feeds = [
        {"name": name, "url": server.serve(rss("old"), path=f"/{name}"), "group": group}
        for name, group in (("pager", "Work/On call"), ("blog", "Workshop"))
    ]
    rule = [{"groups": ["work"], "then": "urgent"}]
    rig.configure(*feeds, rule=rule, quiet_hours="00:00-23:59", on_notice=["true"])
    rig.pause(total, hours=1)
    for name in ("pager", "blog"):
        server.serve(rss(name, "old"), path=f"/{name}")
    rig.check()
    assert [(p.title, p.urgency) for p in rig.screen.shown] == [("pager", "critical")] * passes
    assert (rig.store.values.get("hook failure of true") == "") is passes  # it has run


def test_resuming_ends_tonights_quiet_hours_and_not_tomorrows(rig, server):
    rig.configure(server.url(), quiet_hours="11:00-14:00")
    publish(rig, server, item("new"))
    assert resume(rig.store, rig.overview.settings.quiet_hours, rig.now)
    rig.wait(seconds=40)
    assert (rig.popups(), rig.overview.is_paused) == (["new"], False)
    rig.wait(days=1)
    assert rig.overview.is_paused


def test_the_sixth_critical_notice_goes_in_a_summary(rig, server):
    publish(rig, server, *(item(f"{n}", "security", "critical") for n in range(6)))
    assert rig.popups()[5:] == ["1 more critical notice"]
