"""What holds for every dialog, and for every declared key."""

import gettext
import re
import shutil
import subprocess
import sys
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QAccessible, QFont
from PySide6.QtWidgets import QAbstractButton, QLabel, QTabBar, QWidget

from tests.support.dialogs import each_page, make_system
from tray.config.keys import keys_of
from tray.config.settings import Feed, Rule, RuleEffect, Settings
from tray.i18n import language
from tray.ui.settings.dialog import SettingsDialog
from tray.ui.settings.feed_dialog import BatchDialog
from tray.ui.settings.fields import field_for
from tray.ui.settings.form import ScrollingPage
from tray.ui.settings.quick_dialogs import QuickAddDialog
from tray.ui.settings.rule_dialog import RuleDialog
from tray.ui.settings.welcome import TakeoverDialog, WelcomeDialog

# 2560x1600 at 200%, less a panel and a title bar.
ROOM = QRect(0, 0, 1280, 800 - 48 - 40)


def every_dialog(app):
    backend, welcome = app.backend, WelcomeDialog(app.backend)
    welcome.set_has_tray(False)
    for dialog in (
        welcome,
        SettingsDialog(backend),
        QuickAddDialog(backend),
        TakeoverDialog(backend),
        BatchDialog([Feed("a", ""), Feed("b", "")], None),
        RuleDialog(backend, Rule(then=RuleEffect.HIDE), [], {"a": "a"}, None),
    ):
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.show()
        yield dialog
        dialog.close()


@pytest.mark.parametrize("system", ["debian", "gentoo"])
def test_every_control_has_a_name_and_no_mnemonics_clash(app, portage, system):
    make_system(portage, system)
    app.start({"name": "debian-security", "enabled": False})
    for dialog in every_dialog(app):
        for _ in each_page(dialog):
            labels = []
            for widget in filter(QWidget.isVisible, dialog.findChildren(QWidget)):
                if isinstance(widget, QTabBar):
                    labels += map(widget.tabText, range(widget.count()))
                elif widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
                    name = QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)
                    assert name or widget.accessibleName(), widget
                if isinstance(widget, QAbstractButton | QLabel):
                    labels.append(widget.text())
            letters = Counter(re.findall(r"&(\w)", " ".join(labels).lower()))
            assert max(letters.values(), default=1) == 1, labels


def test_the_tab_key_goes_down_each_form(app):
    app.start()
    for dialog in every_dialog(app):
        for _ in each_page(dialog):
            page = next(filter(QWidget.isVisible, dialog.findChildren(ScrollingPage)))
            tops, widget = [], page.content
            while (widget := widget.nextInFocusChain()) is not page.content:
                takes_tab = widget.focusPolicy() & Qt.FocusPolicy.TabFocus
                if takes_tab and widget.isVisible() and page.isAncestorOf(widget):
                    tops.append(widget.mapTo(page, widget.rect().topLeft()).y())
            assert all(below > above - 10 for above, below in pairwise(tops)), (dialog, tops)


class Wordy(gettext.NullTranslations):
    """Half as long again as English, which is more than German needs."""

    def gettext(self, message):
        return re.sub(r"(?<![{\w])[A-Za-z]{3,}", lambda w: w[0] + "n" * (len(w[0]) // 2), message)


@pytest.mark.parametrize("points", [10, 18])
def test_every_dialog_fits_a_small_screen_in_a_wordy_language(
    app, qapp, portage, monkeypatch, request, points
):
    usual = qapp.font()
    request.addfinalizer(lambda: qapp.setFont(usual))
    qapp.setFont(QFont(usual.family(), points))
    monkeypatch.setattr(language, "_catalog", Wordy)
    make_system(portage, "gentoo")
    app.start()
    for dialog in every_dialog(app):
        for _ in each_page(dialog):
            assert ROOM.contains(dialog.rect()), dialog
            for button in dialog.buttons.buttons():
                assert button.visibleRegion().boundingRect() == button.rect()
                assert button.width() >= button.sizeHint().width()


@pytest.mark.parametrize(("declaring", "attribute"), [(Feed, "include"), (Settings, "on_notice")])
@given(words=st.lists(st.text("ab ,\"'\\$#é\n", max_size=8), max_size=4))
def test_a_list_comes_back_from_its_field_as_it_went_in(qapp, declaring, attribute, words):
    key = keys_of(declaring)[attribute]
    field, value = field_for(key), key.kind.read(words)
    field.show(value)
    assert field.value() == value


PROBE = """
from tests.support.dialogs import *
from tests.support.documents import rss

def test_probe(app, server):
    app.start(server.serve(rss()))
    dialog = open_settings(app)
    editor = feed_dialog(dialog, dialog.feeds.edit_button)
    assert "Hue:" in shown_words(editor)
    fill(editor, colour="red")
    editor.ok_button.click()
    assert "Chime" in shown_words(dialog)
    fill(dialog, chime=True)
    apply(app, dialog)
    assert (saved(app).feeds[0].colour, saved(app).chime) == ("red", True)
"""


def test_a_new_key_needs_only_its_declaration(request, tmp_path):
    project, ignored = request.config.rootpath, shutil.ignore_patterns("fixtures")
    for folder in ("tray", "resources", "tests"):
        shutil.copytree(project / folder, tmp_path / folder, ignore=ignored)
    shutil.copy(project / "pyproject.toml", tmp_path)
    declarations = tmp_path / "tray/config/settings.py"
    text = declarations.read_text()
    for before, line in {
        "    kind: SourceKind =": '    colour: str = key("", TEXT, SettingsPage.NOTICES, "Hue")\n',
        "    rules: tuple[": '    chime: bool = key(False, FLAG, SettingsPage.GENERAL, "Chime")\n',
    }.items():
        text = text.replace(before, line + before)
    declarations.write_text(text)
    (tmp_path / "tests/ui/test_probe.py").write_text(PROBE)
    command = [sys.executable, "-m", "pytest", "-q", "tests/ui/test_probe.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout
