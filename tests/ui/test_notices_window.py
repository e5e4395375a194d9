import pytest
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QPalette

from tests.support.documents import below, bentoo, item, rss
from tests.support.server import Reply
from tray.ui.notices.list_page import PAGE
from tray.ui.notices.window import MainWindow

FEED = bentoo(
    item("<b>flaw</b>", "security", "critical", below("2"), content_text="<img src=x>\n\nUpgrade."),
    item("second", "security", url="https://notices.example/2"),
    item("elsewhere", "security", affects=below("2", "dev-libs/bar")),
    item("history", date_published="2001-01-01"),
)


@pytest.fixture
def window(app, server, portage, qtbot):
    portage.install("dev-libs/foo-1")
    other = {
        "name": "other",
        "url": server.serve(rss({"title": "blog", "pubDate": "2000-01-01"}), path="/b"),
    }
    app.start(server.serve(FEED), other)
    app.choose("Notices…")
    opened = app.window(MainWindow)
    app.until(lambda: opened.isActiveWindow() and opened.notices.notices)
    return opened


def titles(window):
    return [notice.title for notice in window.notices.notices]


def test_the_list_and_the_pane_show_feed_text_as_text(app, window):
    page = window.notices
    assert page.table.lines[0].cells == ("Critical", "test", "<b>flaw</b>", "", "just now")
    assert [line.bold for line in page.table.lines] == [True, True, False, False]
    assert app.until(page.detail.text.toPlainText).endswith("\n\n<img src=x>\n\nUpgrade.")
    assert "Applies: dev-libs/foo-1 is installed" in page.detail.facts.text()
    assert page.detail.title.textFormat() is Qt.TextFormat.PlainText
    assert "&lt;b&gt;" in page.table.index(0, 2).data(Qt.ItemDataRole.ToolTipRole)


def test_filters(app, window):
    page = window.notices
    page.filters.feed.choose("feed:other")
    app.until(lambda: titles(window) == ["blog"])
    page.filters.view.choose("unread")
    app.until(
        lambda: page.list.empty_text == "No notice fits these filters." and not titles(window)
    )
    page.filters.clear_button.click()
    page.filters.view.choose("everything")
    app.until(lambda: "elsewhere" in titles(window))


def test_it_works_from_the_keyboard(app, window, qtbot, browser):
    def press(key, modifier=Qt.KeyboardModifier.NoModifier):
        qtbot.keyClick(window.focusWidget(), key, modifier)

    press(Qt.Key.Key_Space)
    app.until(lambda: window.notices.notices[0].read)
    press(Qt.Key.Key_Space)
    app.until(lambda: not window.notices.notices[0].read)
    press(Qt.Key.Key_F, Qt.KeyboardModifier.ControlModifier)
    qtbot.keyClicks(window.focusWidget(), "SECON")
    app.until(lambda: titles(window) == ["second"])
    press(Qt.Key.Key_Return)
    press(Qt.Key.Key_Return)
    app.until(lambda: window.notices.notices[0].read)
    assert browser() == ["https://notices.example/2"]
    press(Qt.Key.Key_Escape)
    app.until(lambda: not app.windows.open)


def test_a_new_notice_does_not_move_the_selection(app, window, server):
    window.notices.list.select_row(1)
    server.serve(rss("fresh"), path="/b")
    app.choose("Check now")
    app.until(lambda: titles(window)[0] == "fresh")
    assert (window.notices.list.selected_rows(), window.notices.detail.title.text()) == (
        [2],
        "second",
    )


def test_scrolling_to_the_end_loads_more(app, window, server):
    server.serve(rss(*map(str, range(PAGE + 50))), path="/b")
    app.choose("Check now")
    app.until(lambda: len(titles(window)) == PAGE)
    window.notices.list.scrollToBottom()
    app.until(lambda: len(titles(window)) == PAGE + 54)


def test_the_health_view_explains_a_failure_and_retries(app, window, server):
    server.serve(Reply(403), rss(), path="/b")
    app.choose("Check now")
    page = window.health
    window.show_health()
    app.until(lambda: page.table.lines[1].cells[1] == "Failed")
    page.list.select_row(1)
    assert "user_agent (403), trying again " in page.details.toPlainText()
    before = len(server.requests)
    page.check_button.click()
    app.until(lambda: page.table.lines[1].cells[1] == "OK")
    assert [request.path for request in server.requests[before:]] == ["/b"]


def test_it_remembers_its_size(app, window):
    window.resize(QSize(790, 500))
    size = window.size()
    window.close()
    app.until(lambda: not app.windows.open)
    app.choose("Notices…")
    app.until(lambda: app.window(MainWindow).size() == size)


def test_with_no_feeds_it_says_what_to_do(app):
    app.start()
    app.choose("Notices…")
    assert "Add one in Settings" in app.until(
        lambda: app.window(MainWindow).notices.list.empty_text
    )


def test_problems_stay_readable_when_the_theme_turns_dark(app, window, qapp):
    app.paths.config.write_text("[[")
    app.until(window.problems.isVisible)
    light = qapp.palette()
    try:
        for theme, is_light_text in ((QPalette(QColor("#222")), True), (light, False)):
            qapp.setPalette(theme)
            qapp.processEvents()
            assert (
                window.problems.palette().windowText().color().lightness() > 128
            ) is is_light_text
    finally:
        qapp.setPalette(light)


def test_a_window_tiled_narrow_keeps_the_titles_and_the_buttons_whole(app, window):
    page = window.notices
    header, read = page.list.header(), page.triage.read_button
    window.setFixedWidth(410)
    app.until(lambda: header.sectionSize(2) > 170 and read.width() >= read.sizeHint().width())
    assert not page.triage.snooze_button.isVisible()
    search, view = page.filters.search, page.filters.view
    app.until(lambda: view.y() > search.geometry().bottom())
    window.setFixedWidth(920)
    app.until(lambda: header.hiddenSectionCount() == 1 and page.triage.snooze_button.isVisible())
    app.until(lambda: view.x() > search.geometry().right())


def test_a_feed_that_has_outgrown_its_limit_is_cured_with_one_click(app, window, server):
    server.serve(rss({"title": "a", "description": "x" * 2**20}), path="/b")
    app.choose("Check now")
    page = window.health
    window.show_health()
    app.until(lambda: page.table.lines[1].cells[1] == "Failed")
    page.list.select_row(1)
    assert page.size_button.isVisible()
    page.size_button.click()
    app.until(lambda: page.table.lines[1].cells[1] == "OK")
    assert not page.size_button.isVisible()
