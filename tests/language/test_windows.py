"""Every window in every language."""

import gettext
import re

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QTranslator
from PySide6.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QMenu,
    QTabBar,
    QTabWidget,
    QWidget,
)

from tests.support.dialogs import each_page, make_system
from tests.support.documents import bentoo, item
from tests.ui.conftest import app  # noqa: F401 - a fixture
from tests.ui.test_settings_forms import ROOM, every_dialog
from tray import RESOURCES
from tray.i18n import language
from tray.ui.machine.accept_dialog import AcceptDialog
from tray.ui.notices.window import MainWindow
from tray.ui.pause_dialog import LengthDialog, PauseDialog

LANGUAGES = sorted(path.name for path in (RESOURCES / "locale").iterdir() if path.is_dir())


@pytest.fixture
def every_window(app, qapp, server, portage, speak):  # noqa: F811
    def walk(system):
        make_system(portage, system)
        url = server.serve(bentoo(item("flaw", "security")))
        app.start(url, {"name": "debian-security", "enabled": False})
        app.until(lambda: app.overview.unread)
        app.windows.show_notices()
        window = app.window(MainWindow)
        app.until(lambda: window.notices.listing.shown)
        window.notices.list.select_row(0)
        yield window
        app.windows.show_pause()
        yield app.window(PauseDialog)
        yield LengthDialog(window)
        yield AcceptDialog(window, app.backend, [[("1", "apt")]])
        yield from every_dialog(app)

    yield walk
    for translator in qapp.findChildren(QTranslator):
        translator.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def captions(window):
    """Those of the page in front, with the controls that appear on it only at times."""
    bars = [bar for bar in window.findChildren(QTabBar) if bar.window() is window]
    tabs = [bar.parent() for bar in bars if isinstance(bar.parent(), QTabWidget)]
    pages = [each.widget(n) for each in tabs for n in range(each.count())]
    behind = [page for page in pages if page.isHidden()]
    for bar in bars:
        yield from map(bar.tabText, range(bar.count()))
    for widget in window.findChildren(QAbstractButton) + window.findChildren(QLabel):
        if widget.window() is window and not any(page.isAncestorOf(widget) for page in behind):
            yield widget.text()


def menus(window):
    return [[action.text() for action in menu.actions()] for menu in window.findChildren(QMenu)]


@pytest.mark.parametrize("system", ["debian", "gentoo"])
@pytest.mark.parametrize("code", LANGUAGES)
def test_each_window_fits_and_no_mnemonics_clash(every_window, speak, code, system):
    speak(LANGUAGE=code)
    for window in every_window(system):
        for _ in each_page(window):
            assert ROOM.contains(window.rect()), window
            for texts in (list(captions(window)), *menus(window)):
                keys = re.findall(r"&(\w)", " ".join(texts).lower())
                assert {key for key in keys if keys.count(key) > 1} == set(), texts


def test_qts_own_buttons_are_translated_once_a_window_is_open(app, every_window, speak):  # noqa: F811
    speak(LANGUAGE="de")
    assert QCoreApplication.translate("QPlatformTheme", "Cancel") == "Cancel"
    window = next(every_window("debian"))
    assert "Abbrechen" in captions(LengthDialog(window))


class Bracketing(gettext.NullTranslations):
    def gettext(self, message):
        return f"⟦{message}⟧"

    def ngettext(self, singular, plural, count):
        return f"⟦{plural}⟧"


def all_words(window):
    yield window.windowTitle()
    yield from (text for menu in menus(window) for text in menu)
    for _ in each_page(window):
        yield from captions(window)
    for widget in window.findChildren(QWidget):
        yield from (widget.toolTip(), widget.accessibleName())
        if isinstance(widget, QLineEdit):
            yield widget.placeholderText()
        elif isinstance(widget, QComboBox):
            yield from map(widget.itemText, range(widget.count()))
        elif isinstance(widget, QHeaderView):
            for section in range(widget.count()):
                yield widget.model().headerData(section, widget.orientation()) or ""


def test_no_word_in_a_window_goes_round_the_catalog(every_window, monkeypatch):
    monkeypatch.setattr(language, "_catalog", Bracketing)
    words = {text for window in every_window("gentoo") for text in all_words(window)}
    assert len(words) > 150
    missed = {text for text in words if re.search("[a-z]{3}", text) and "⟦" not in text}
    qts_own = {"Cancel", "Scroll Left", "Scroll Right"}
    from_feeds = {"debian-security", "flaw", "glsa", "portage-news", "test"}
    assert missed - qts_own - from_feeds == set(), missed
