"""Notifications on a real bus: their buttons, their clicks, and a server that misbehaves."""

from datetime import timedelta

import pytest
from PySide6.QtGui import QWindow

from tests.support.documents import advisory, bentoo, fixed_in, item
from tests.support.server import Reply
from tray.announce import screen
from tray.desktop.bus import Bus
from tray.profile.profile import wall_clock
from tray.store.records import NoticeFilter
from tray.ui.notices.window import MainWindow


def test_snooze_puts_a_notice_away_for_an_hour(app, server):
    app.start(server.serve(bentoo(item("flaw", "security"))))
    app.announced(1)
    before = wall_clock()
    app.notifications.act(1, "snooze")
    wake = app.until(lambda: app.overview.next_wake) - timedelta(hours=1)
    assert (before - timedelta(seconds=1) <= wake <= wall_clock(), app.overview.unread) == (True, 0)
    app.until(lambda: app.notifications.closed == [1])


def test_mark_as_read_spares_a_revision_that_it_did_not_show(app, server):
    app.start(server.serve(bentoo(item("flaw", "security"), item("other", "security"))))
    app.announced(2)
    app.backend.pause(lambda now: now + timedelta(hours=1), total=True)
    server.serve(bentoo(item("flaw", "security", "critical"), item("other", "security")))
    app.choose("Check now")
    app.until(lambda: app.overview.attention == "critical")
    for popup_id in (1, 2):
        app.notifications.act(popup_id, "mark-read")
    app.until(lambda: "test: other" not in app.menu())
    assert [notice.title for notice in app.overview.newest] == ["flaw"]


def test_a_package_popup_opens_the_machine_page(app, portage, pages):
    portage.install("dev-libs/foo-1")
    for name in ("202605-01", "202605-02"):
        portage.advise(name, advisory(fixed_in("2")))
    app.start()
    app.announced(1)
    app.notifications.act(1, "default")
    assert app.until(lambda: pages) == [("show_machine",)]


def test_a_trouble_popup_opens_that_feeds_health(app, server, pages):
    app.start(server.serve(Reply(404)))
    app.choose("Check now")
    app.until(lambda: app.stored(lambda store: store.feeds.get("test").schedule.alerted))
    app.notifications.act(1, "default")
    assert app.until(lambda: pages) == [("show_health", "test")]


def test_a_notice_stays_unread_until_its_window_comes_to_the_front(app, server, monkeypatch):
    app.start(server.serve(bentoo(item("flaw", "security", url=None))))
    app.announced(1)
    with monkeypatch.context() as compositor:
        compositor.setattr(QWindow, "isActive", lambda _: False)
        app.notifications.act(1, "default")
        window = app.window(MainWindow)
        app.choose("Pause for 1 hour")
        app.until(lambda: app.overview.pause)  # so any marking would have been made by now
        assert app.overview.unread == 1
    window.windowHandle().activeChanged.emit()
    app.until(lambda: app.overview.unread == 0)


def test_on_gnome_a_burst_takes_two_places_and_the_summary_marks_what_it_holds(app, server):
    app.notifications.product = "gnome-shell"
    app.start(server.serve(bentoo(*(item(str(n), "security", "critical") for n in range(10)))))
    shown = app.announced(6)
    assert [each["replaces"] for each in shown] == [0, 0, 2, 2, 2, 2]
    assert shown[-1]["title"] == "test: 9 critical notices"
    app.notifications.act(2, "mark-read")
    app.until(lambda: app.notifications.closed == [2])
    (left,) = app.stored(lambda store: store.notices.select(NoticeFilter(unread_only=True)))
    assert shown[0]["title"] == f"test: {left.title}"


@pytest.fixture
def say_unanswered(app, monkeypatch):
    monkeypatch.setattr(screen, "ANSWER_SECONDS", 0.02)

    def say(times):
        answers = []
        for _ in range(times):
            app.backend.test_notification(app.backend, answers.append)
        app.until(lambda: len(answers) >= times)
        return answers

    return say


def awaited_replies(app):
    return len(app.backend._host.findChild(Bus)._awaited)


def test_calls_that_are_never_answered_do_not_pile_up(app, say_unanswered):
    app.start()
    app.notifications.hangs_on_notify = True
    while len(app.notifications.shown) < 12:
        assert say_unanswered(4) == [False] * 4
    assert awaited_replies(app) <= 5


def test_a_server_that_wakes_up_gets_only_the_last_attempt(app, say_unanswered):
    app.start()
    app.notifications.awake.clear()
    answers = say_unanswered(6)
    assert awaited_replies(app) == 1
    app.notifications.awake.set()
    app.until(lambda: True in answers)
    assert (len(app.notifications.shown), awaited_replies(app)) == (1, 0)
