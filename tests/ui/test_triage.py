"""Marking, snoozing, filtering and sorting in the notices window."""

import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel

from tests.support.documents import bentoo, item, rss
from tests.support.rig import write_config
from tray.store.records import NoticeFilter, NoticeOrder
from tray.ui.notices.list_page import PAGE
from tray.ui.notices.window import MainWindow
from tray.ui.pause_dialog import LengthDialog

CTRL = Qt.KeyboardModifier.ControlModifier
TEXT = "See https://a.example/x_(y), <a href='file:///etc'>this</a> and CVE-2026-12345."
ITEMS = (
    item("beta", "security", "critical", content_text=TEXT),
    item("Alpha", "security", "warning"),
    item("gamma", "security"),
    item("noise", "security"),
)
RULES = [{"title": ["noise"], "then": "hide"}]
INCIDENT = {"title": "outage", "description": "Jul 9, 06:01 UTC<br>Investigating - Down."}


def reopened(app):
    for window in list(app.windows.open.values()):
        window.close()
    app.until(lambda: not app.windows.open)
    app.windows.show_notices()
    window = app.window(MainWindow)
    app.until(lambda: window.isActiveWindow() and window.notices.listing.shown)
    return window


@pytest.fixture
def feeds(server):
    status = server.serve(rss(INCIDENT, title="Cloud"), path="/status")
    return server.serve(bentoo(*ITEMS)), {"name": "status", "url": status, "group": "Work"}


@pytest.fixture
def window(app, feeds):
    app.start(*feeds, rule=RULES)
    app.until(lambda: app.overview.unread == 4)
    window = reopened(app)
    window.notices.columns.sort_by(NoticeOrder.TITLE)
    shows(app, window, "Alpha", "beta", "gamma", "outage")
    window.notices.list.select_row(0)
    return window


@pytest.fixture
def press(qtbot, window):
    def press(key, modifier=Qt.KeyboardModifier.NoModifier):
        qtbot.keyClick(QApplication.activePopupWidget() or window.focusWidget(), key, modifier)

    return press


def shows(app, window, *titles):
    app.until(lambda: tuple(notice.title for notice in window.notices.notices) == titles)


def unread(window):
    return [line.cells[2] for line in window.notices.table.lines if line.bold]


def click_on(qtbot, pane, words):
    found = pane.document().find(words)
    found.setPosition(found.selectionStart() + 2, QTextCursor.MoveMode.MoveAnchor)
    place = pane.cursorRect(found).center()
    qtbot.mouseClick(pane.viewport(), Qt.MouseButton.LeftButton, pos=place)


def test_mark_all_acts_on_what_is_shown_also_beyond_the_loaded_page(app, window, server):
    server.serve(rss(*(f"bulk{n}" for n in range(PAGE + 30)), INCIDENT), path="/status")
    app.backend.check_now()
    app.until(lambda: app.overview.unread == PAGE + 34)
    window.notices.filters.search.setText("bulk")
    app.until(lambda: window.notices.listing.shown.search == "bulk")
    window.notices.triage.all_read_button.click()
    app.until(lambda: app.overview.unread == 4)


def test_mark_all_spares_what_arrived_or_got_worse_after_the_list_was_drawn(app, window, server):
    app.until(lambda: not window.notices.listing.loading)
    window.notices.listing.loading = True  # as if the next list were still on its way
    worse = item("gamma", "security", "critical")
    server.serve(bentoo(item("late", "security"), worse, *ITEMS[:2], serial=2))
    app.backend.check_now()
    app.until(lambda: app.overview.unread == 5)
    window.notices.triage.all_read_button.click()
    app.until(lambda: app.overview.undoable)
    assert {notice.title for notice in app.overview.newest} == {"late", "gamma"}


def test_a_marking_from_the_menu_can_be_undone(app, window, press):
    triage = window.notices.triage
    assert not triage.undo_button.isVisible()
    app.backend.mark_all_read()
    app.until(lambda: triage.undo_button.isVisible() and not unread(window))
    assert triage.undo_button.toolTip() == "Undo marking 4 notices as read"
    press("z", CTRL)
    app.until(lambda: len(unread(window)) == 4)


def test_keys_mark_several_rows_and_step_through_the_unread(app, window, press):
    press(Qt.Key.Key_Down)
    press(Qt.Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    assert window.notices.detail.title.text() == "2 notices selected"
    press("r")
    app.until(lambda: unread(window) == ["Alpha", "outage"])
    for key, row in (("n", 3), ("n", 0), ("p", 3), ("p", 0)):
        press(key)
        assert window.notices.list.selected_rows() == [row]
    press("a", CTRL)
    press("u")
    app.until(lambda: len(unread(window)) == 4)


def test_next_unread_reaches_one_behind_pages_of_read_ones(app, window, server, press):
    server.serve(rss(*(f"bulk{n}" for n in range(PAGE + 30)), INCIDENT), path="/status")
    app.backend.check_now()
    app.until(lambda: app.overview.unread == PAGE + 34)
    app.backend.mark_all_read(NoticeFilter(search="bulk"))
    app.until(lambda: app.overview.unread == 4 and unread(window) == ["Alpha", "beta"])
    window.notices.list.select_row(1)
    press("n")
    app.until(lambda: window.notices.detail.title.text() == "gamma")


def test_letters_typed_into_the_search_mark_nothing(app, window, press, qtbot):
    press("f", CTRL)
    qtbot.keyClicks(window.focusWidget(), "runs p")
    shows(app, window)
    assert (window.notices.filters.search.text(), app.overview.undoable) == ("runs p", None)


def test_a_snoozed_notice_leaves_the_unread_and_can_be_seen(app, window, press):
    press("s")
    press("4")
    wake = app.until(lambda: app.overview.next_wake)
    assert abs(wake - datetime.now(UTC) - timedelta(hours=4)) < timedelta(minutes=1)
    window.notices.filters.view.choose("snoozed")
    shows(app, window, "Alpha")
    assert window.notices.table.lines[0].cells[2].startswith("Alpha (snoozed until ")
    window.notices.triage.read_button.click()
    shows(app, window)


def test_a_snooze_can_have_any_length_but_not_a_senseless_one(app, window):
    window.notices.triage.snooze_menu.actions()[-1].trigger()
    dialog = window.findChild(LengthDialog)
    for text in ("soon", "0m", "3d"):
        assert dialog.isVisible()
        dialog.length.setText(text)
        QApplication.processEvents()
        dialog.findChildren(QAbstractButton)[0].click()
    wake = app.until(lambda: app.overview.next_wake)
    assert abs(wake - datetime.now(UTC) - timedelta(days=3)) < timedelta(minutes=1)


def test_it_filters_by_group_severity_and_state(app, window):
    filters = window.notices.filters
    for choice, value, titles in (
        (filters.feed, "group:Work", ["outage"]),
        (filters.severity, "warning", ["Alpha", "beta", "outage"]),
        (filters.state, "open", ["outage"]),
    ):
        choice.choose(value)
        shows(app, window, *titles)
        filters.clear_button.click()
        shows(app, window, "Alpha", "beta", "gamma", "outage")
    assert window.notices.table.lines[3].cells[3] == "Ongoing"


def test_a_hidden_notice_is_found_with_its_rule_and_can_start_another(app, window, press, qtbot):
    window.notices.filters.view.choose("hidden")
    shows(app, window, "noise")
    assert window.notices.table.lines[0].cells[2] == "noise (hidden by rule 1 (noise))"
    with qtbot.waitSignal(window.rule_wanted) as wanted:
        press("r", CTRL)
    assert wanted.args[0].title == "noise"


def test_a_click_on_a_heading_sorts_and_keeps_the_selection(app, window):
    header = window.notices.list.header()
    header.sectionClicked.emit(2)
    shows(app, window, "outage", "gamma", "beta", "Alpha")
    assert window.notices.list.selected_rows() == [3]
    header.sectionClicked.emit(0)
    app.until(lambda: [n.title for n in window.notices.notices[::3]] == ["beta", "gamma"])


def test_columns_sort_and_filters_are_remembered(app, window):
    page = window.notices
    page.list.setColumnWidth(1, 99)
    page.list.header().moveSection(1, 0)
    page.columns.shown_menu.actions()[4].trigger()
    page.filters.more_button.click()
    page.filters.severity.choose("warning")
    window.show_unread()  # a passing view, which is not the user's choice
    window = reopened(app)
    shows(app, window, "Alpha", "beta", "outage")
    header = window.notices.list.header()
    assert (header.sectionSize(1), header.visualIndex(1), header.isSectionHidden(4)) == (
        99,
        0,
        True,
    )
    assert window.notices.filters.severity.isVisible()


@pytest.mark.parametrize(
    "memo", ["{", "[]", '{"columns": {"sort": [], "places": [1], "feed width": -1}, "filters": 3}']
)
def test_a_damaged_memo_gives_the_defaults(app, feeds, memo):
    app.start(*feeds)
    app.backend.remember("notices window list", memo)
    window = reopened(app)
    app.until(lambda: len(window.notices.notices) == 5)


def test_links_in_the_pane_open_and_markup_stays_text(app, window, qtbot, browser, press):
    window.notices.list.select_row(1)
    pane = window.notices.detail.text
    assert app.until(pane.toPlainText) == f"https://notices.example/beta\n\n{TEXT}"
    press("c", CTRL)
    assert QApplication.clipboard().text() == "https://notices.example/beta"
    click_on(qtbot, pane, "file:")
    for count, words in enumerate(("https://a.", "CVE-", "https://notices"), 1):
        assert "beta" in unread(window)
        click_on(qtbot, pane, words)
        app.until(lambda count=count: len(browser()) == count)
    cve = "https://www.cve.org/CVERecord?id=CVE-2026-12345"
    assert browser() == ["https://a.example/x_(y)", cve, "https://notices.example/beta"]
    app.until(lambda: "beta" not in unread(window))


@pytest.mark.parametrize("filler", ["x", "\N{COMBINING ACUTE ACCENT}", "https://a.b/", "x\n", "語"])
def test_a_million_unbroken_characters_are_cut_and_it_says_so(app, server, filler):
    """Put straight into the store, so that the window is safe whatever a reader lets through."""
    app.start(server.serve(bentoo(ITEMS[0])))
    notice = app.until(lambda: app.overview.newest)[0]
    huge = "a" + filler * (1_000_000 // len(filler))
    with closing(sqlite3.connect(app.paths.state)) as store, store:
        store.execute(
            "UPDATE notices SET title = :huge, id = :huge, text = :huge, url = 'https://' || :huge",
            {"huge": huge},
        )
    window = reopened(app)
    window.show_notice(notice)
    detail = window.notices.detail
    app.until(detail.cut_note.isVisible)
    window.grab()
    assert f"notice-tray show {notice.ref}" in detail.cut_note.text()
    assert max(map(len, detail.text.toPlainText().split())) < 1100
    assert len(detail.title.text()) <= 300
    assert len(window.notices.table.index(0, 2).data()) < 600


def test_health_shows_a_gap_in_the_list_and_offers_to_edit(app, window, server, qtbot):
    for names in ("abcde", "vwxyz"):
        server.serve(rss(*names), path="/status")
        app.backend.check_now()
        app.until(lambda names=names: names[0] in [n.title for n in window.notices.notices])
    window.show_health("status")
    app.until(lambda: window.health.table.lines[1].cells[1] == "Warning")
    (gap,) = app.overview.feeds[1].cautions
    assert window.health.table.lines[1].cells[4] == gap.words
    assert gap.words in window.health.details.toPlainText()
    with qtbot.waitSignal(window.edit_feed_wanted) as wanted:
        window.health.edit_button.click()
    assert wanted.args == ["status"]


def test_a_changed_rule_shows_at_once(app, window, feeds):
    write_config(app.paths, *feeds, rule=[{"title": ["*a"], "then": "hide"}])
    shows(app, window, "noise", "outage")


def test_mnemonics_do_not_clash(window):
    pages = [window.tabs.widget(number) for number in range(window.tabs.count())]
    shared = [window.tabs.tabText(number) for number in range(len(pages))]
    shared += [each.text() for each in window.tabs.cornerWidget().findChildren(QAbstractButton)]
    groups = [[action.text() for action in window.notices.triage.menu.actions()]]
    for page in pages:
        controls = page.findChildren(QAbstractButton) + page.findChildren(QLabel)
        groups.append(shared + [control.text() for control in controls])
    for texts in groups:
        keys = re.findall(r"&(\w)", " ".join(texts).lower())
        assert sorted(keys) == sorted(set(keys))
