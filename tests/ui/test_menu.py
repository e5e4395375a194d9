from dataclasses import replace
from datetime import time, timedelta

import pytest
from PySide6.QtWidgets import QApplication

from tests.support.documents import advisory, bentoo, fixed_in, item, rss
from tests.support.rig import START
from tests.support.server import Reply
from tests.support.status_pages import statuspage
from tray.cli.waybar import waybar_json
from tray.profile.demo import Demo
from tray.profile.opening import FIRST_RUN, TAKEOVER_DUE
from tray.profile.profile import wall_clock
from tray.ui import controller
from tray.ui.icons import UNWATCHED
from tray.ui.menu import MOST_LINES
from tray.ui.notices.window import MainWindow
from tray.ui.pause_dialog import PauseDialog
from tray.ui.settings.welcome import TakeoverDialog, WelcomeDialog


def line(app, start):
    return app.until(lambda: [a for text, a in app.menu().items() if text.startswith(start)])[0]


def test_the_line_of_a_failed_feed_is_enabled_and_opens_its_health(app, server, pages):
    app.start(server.serve(Reply(404)))
    action = line(app, "test: feed not found")
    action.trigger()
    assert (action.isEnabled(), app.until(lambda: pages)) == (True, [("show_health", "test")])


def test_the_line_about_packages_outlasts_reading_and_opens_the_machine_page(app, portage, pages):
    portage.install("dev-libs/foo-1")
    portage.advise("202605-01", advisory(fixed_in("2")))
    app.start()
    app.until(lambda: app.overview.unread)
    app.choose("Mark all as read")
    app.until(lambda: "No unread notices" in app.menu())
    app.choose("This machine: 1 package needs security updates")
    assert app.until(lambda: pages) == [("show_machine",)]


def test_an_incident_is_listed_once_until_it_ends_read_or_not(app, server):
    def incident(*updates):
        text = "".join(
            f"<p><small>Dec 1, 10:00 UTC</small><br><strong>{word}</strong> - Words.</p>"
            for word in updates
        )
        return rss({"guid": "1", "title": "Outage", "description": text})

    def listed():
        return [label for label in app.menu() if "Outage" in label]

    app.start(server.serve(incident("Investigating")))
    assert (app.overview.unread, listed()) == (1, ["Ongoing: test: Outage"])
    app.choose("Mark all as read")
    app.until(lambda: app.overview.unread == 0)
    assert listed() == ["Ongoing: test: Outage"]
    server.serve(incident("Resolved", "Investigating"))
    app.choose("Check now")
    app.until(lambda: "Ongoing: test: Outage" not in listed())


@pytest.fixture
def pause_dialog(app):
    app.start()
    app.choose("Pause…")
    return app.window(PauseDialog)


def test_a_pause_of_any_length_can_hold_critical_notices_too(app, pause_dialog):
    pause_dialog.length.setText("1h 45 min")
    pause_dialog.total.click()
    pause_dialog.ok_button.click()
    pause = app.until(lambda: app.overview.pause)
    assert (round((pause.until - wall_clock()) / timedelta(minutes=15)), pause.total) == (7, True)


def test_typing_a_time_pauses_until_then(app, pause_dialog, qtbot):
    pause_dialog.time.selectAll()
    qtbot.keyClicks(pause_dialog.time, "7:30 pm")
    pause_dialog.ok_button.click()
    pause = app.until(lambda: app.overview.pause)
    assert (pause.until.astimezone().time(), pause.total) == (time(19, 30), False)


@pytest.mark.parametrize("length", ["", "0m", "soon", "999w"])
def test_a_length_that_makes_no_pause_is_explained(pause_dialog, length):
    pause_dialog.length.setText(length)
    assert not pause_dialog.ok_button.isEnabled()
    assert "will wait" not in pause_dialog.outcome.text() != ""


def test_with_no_tray_the_window_has_the_commands_and_quit(app, server, monkeypatch):
    def choose(label):
        menu.aboutToShow.emit()
        menus = (menu, *(each.menu() for each in menu.actions() if each.menu()))
        next(a for each in menus for a in each.actions() if a.text() == label).trigger()

    exits = []
    monkeypatch.setattr(QApplication, "exit", exits.append)
    app.start(server.serve(bentoo(item("flaw", "security"))))
    app.windows.show_notices()
    menu = app.window(MainWindow).commands
    choose("Pause for 1 hour")
    app.until(lambda: app.overview.pause)
    choose("Resume")
    app.until(lambda: not app.overview.pause)
    choose("Quit")
    assert exits == [0]


def test_the_advice_about_a_missing_tray_is_not_given_at_a_second_launch(app, monkeypatch):
    monkeypatch.setattr(controller, "_HOST_TIMEOUT_MS", 0)
    app.start()
    app.until(lambda: app.notifications.shown)
    app.until(lambda: not app.stored(lambda store: store.outbox.undelivered()))
    app.restart()
    answers = []
    app.backend.test_notification(app.backend, answers.append)
    app.until(lambda: answers and not app.stored(lambda store: store.outbox.undelivered()))
    titles = [shown["title"] for shown in app.notifications.shown]
    assert titles == ["There is no system tray", "Test notification"]


def test_a_welcome_that_a_logout_has_closed_comes_back(app):
    app.start(configured=False)
    app.window(WelcomeDialog)
    app.restart()
    app.until(lambda: list(app.windows.open) == [WelcomeDialog])


def test_a_welcome_that_was_declined_leaves_an_icon_that_offers_it_again(app):
    app.start(configured=False)
    app.window(WelcomeDialog).buttons.rejected.emit()
    app.until(lambda: app.stored(lambda store: store.values.get(FIRST_RUN)) == "done")
    app.until(lambda: not app.windows.open)
    app.restart()
    assert (app.icon._state[0], app.windows.open) == (UNWATCHED, {})
    app.choose("No feeds are being watched")
    assert list(app.windows.open) == [WelcomeDialog]


def test_taking_bentoo_trays_place_is_offered_once(app):
    app.start()
    app.stored(lambda store: store.values.set(FIRST_RUN, TAKEOVER_DUE))
    app.restart()
    app.window(TakeoverDialog)
    app.restart()
    assert app.windows.open == {}


def test_the_demo_opens_on_the_machine_page(app, pages):
    demo = Demo()
    try:
        app.start(configured=False, demo=demo)
    finally:
        demo.clean_up()
    assert app.until(lambda: pages) == [("show_machine",)]


def test_however_much_there_is_the_menu_stays_short_and_this_machine_takes_one_line(
    app, server, portage
):
    for number in range(12):
        portage.install(f"dev-libs/lib{number}-1")
        portage.advise(f"202601-{number + 1:02}", advisory(fixed_in("2"), f"dev-libs/lib{number}"))
    incidents = [(f"Outage {n}", [(START, "Investigating", "Words.")]) for n in range(12)]
    broken = ({"name": f"{n}", "url": server.serve(Reply(404), path=f"/{n}")} for n in range(9))
    app.start(server.serve(statuspage(incidents)), *broken, quiet_hours="00:00-23:59")
    app.until(lambda: app.overview.machine.counts.affected and app.overview.incidents)
    lines = [action.text() for action in app.icon._menu.actions() if action.text()]
    assert (len(lines) <= MOST_LINES, lines[0]) == (True, "12 unread notices")
    assert [line for line in lines if "machine" in line or "lib" in line] == [
        "This machine: 12 packages need security updates"
    ]
    assert waybar_json(replace(app.overview, feeds=()), START)["class"] == "incident"
