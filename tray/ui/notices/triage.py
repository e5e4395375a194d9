"""What can be done with the selected notices, as buttons, a menu and keys."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QAction, QGuiApplication, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from tray.base.text import is_web_link
from tray.i18n.language import _
from tray.store.marking import UndoRecord
from tray.store.records import StoredNotice
from tray.ui.backend import Backend, Until
from tray.ui.menu import undo_words
from tray.ui.pause_dialog import LengthDialog, SnoozeMenu
from tray.ui.widgets import ListView, button, letters, row


class TriageBar(QWidget):
    """Offers the actions on the selected notices, as buttons, a menu and shortcut keys.

    The menu shows each action's key. Letter keys work only in `reading_area`, and so never while
    the user is typing.
    """

    marked = Signal()
    all_read_wanted = Signal()
    unread_wanted = Signal(int)  # 1 for the next, -1 for the previous
    rule_wanted = Signal(object)

    def __init__(
        self, backend: Backend, page: QWidget, reading_area: QWidget, view: ListView
    ) -> None:
        super().__init__()
        self._backend = backend
        self._view = view
        self._selected: Sequence[StoredNotice] = ()
        self.menu = QMenu(self)
        self.snooze_menu = SnoozeMenu(self)

        self._open = self._add(_("&Open link"), self._open_link, view, "Return", "Enter")
        self._copy = self._add(_("&Copy link"), self._copy_links, view, "Ctrl+C")
        self._read = self._add(_("Mark as &read"), self._mark_read, reading_area, "R")
        self._unread = self._add(_("Mark as &unread"), self._mark_unread, reading_area, "U")
        self._snooze = self._add(_("&Snooze…"), self._offer_snooze, reading_area, "S")
        self._rule = self._add(_("&Make a rule from this…"), self._ask_for_rule, page, "Ctrl+R")
        self.menu.addSeparator()
        self._add(_("&Next unread"), partial(self.unread_wanted.emit, 1), reading_area, "N")
        self._add(_("&Previous unread"), partial(self.unread_wanted.emit, -1), reading_area, "P")
        self.menu.addSeparator()
        read_all = self.all_read_wanted.emit
        self._all_read = self._add(_("Mark &all as read"), read_all, page, "Ctrl+Shift+R")
        self._undo = self._add(_("Un&do"), self._take_back, page, "Ctrl+Z")
        self.menu.addSeparator()
        _bind("Space", view, self._toggle_read)

        self.open_button = button(_("&Open link"), self._open.trigger)
        self.read_button = button("", self._toggle_read)
        self.snooze_button = QPushButton(_("&Snooze"))
        self.snooze_button.setMenu(self.snooze_menu)
        self.menu_button = QPushButton(_("A&ctions"))
        self.menu_button.setMenu(self.menu)
        self.undo_button = button(_("&Undo"), self._undo.trigger)
        self.all_read_button = button(_("Mark &all as read"), self._all_read.trigger)
        self.all_read_button.setToolTip(_("Marks all that fit the search and the filters."))
        left = (self.open_button, self.read_button, self.snooze_button, self.menu_button)
        layout = row(*left, None, self.undo_button, self.all_read_button)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)

        self.snooze_menu.chosen.connect(self._snooze_selected)
        self.snooze_menu.length_wanted.connect(self._ask_for_length)
        view.doubleClicked.connect(self._open.trigger)
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(self._show_menu)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Hides Open and Snooze in a narrow window, as on a tiling desktop. The menu has both."""
        buttons = self.findChildren(QPushButton)
        needed = sum(each.sizeHint().width() + letters(self, 1) for each in buttons)
        for each in (self.open_button, self.snooze_button):
            each.setVisible(event.size().width() >= needed)

    def show_selected(self, selected: Sequence[StoredNotice]) -> None:
        self._selected = selected
        is_one = len(selected) == 1
        self._open.setEnabled(is_one and is_web_link(selected[0].url))
        self._copy.setEnabled(any(notice.url for notice in selected))
        self._read.setEnabled(any(not notice.read for notice in selected))
        self._unread.setEnabled(any(notice.read or notice.snoozed_until for notice in selected))
        self._snooze.setEnabled(any(notice.applies for notice in selected))
        self._rule.setEnabled(is_one)
        is_all_read = bool(selected) and not self._read.isEnabled()
        self.read_button.setText(_("Mark as un&read") if is_all_read else _("Mark as &read"))
        self.read_button.setEnabled(bool(selected))
        self.open_button.setEnabled(self._open.isEnabled())
        self.snooze_button.setEnabled(self._snooze.isEnabled())

    def set_has_unread(self, has_unread: bool) -> None:
        self._all_read.setEnabled(has_unread)
        self.all_read_button.setEnabled(has_unread)

    def show_undoable(self, undoable: UndoRecord | None) -> None:
        words = undo_words(undoable) if undoable else _("Un&do")
        self._undo.setText(with_key(words, "Ctrl+Z"))
        self._undo.setEnabled(bool(undoable))
        self.undo_button.setVisible(bool(undoable))
        self.undo_button.setToolTip(words.replace("&", ""))

    def _add(self, words: str, act: Callable[[], object], scope: QWidget, *keys: str) -> QAction:
        action = self.menu.addAction(with_key(words, keys[0]))
        action.triggered.connect(lambda: act())
        for key in keys:
            _bind(key, scope, action.trigger)
        return action

    def _open_link(self) -> None:
        self._backend.open_notice(self._selected[0])

    def _copy_links(self) -> None:
        QGuiApplication.clipboard().setText("\n".join(n.url for n in self._selected if n.url))

    def _toggle_read(self) -> None:
        (self._read if self._read.isEnabled() else self._unread).trigger()

    def _mark_read(self) -> None:
        self._backend.mark_read(self._selected)
        self.marked.emit()

    def _mark_unread(self) -> None:
        self._backend.mark_unread(self._selected)
        self.marked.emit()

    def _take_back(self) -> None:
        self._backend.undo()
        self.marked.emit()

    def _offer_snooze(self) -> None:
        under_row = self._view.visualRect(self._view.currentIndex()).bottomLeft()
        self.snooze_menu.popup(self._view.viewport().mapToGlobal(under_row))
        self.snooze_menu.setActiveAction(self.snooze_menu.actions()[0])

    def _ask_for_length(self) -> None:
        dialog = LengthDialog(self)
        dialog.chosen.connect(partial(self._snooze_these, self._selected))
        dialog.open()

    def _snooze_selected(self, until: Until) -> None:
        self._snooze_these(self._selected, until)

    def _snooze_these(self, notices: Sequence[StoredNotice], until: Until) -> None:
        self._backend.snooze([notice for notice in notices if notice.applies], until)
        self.marked.emit()

    def _ask_for_rule(self) -> None:
        self.rule_wanted.emit(self._selected[0])

    def _show_menu(self, place: QPoint) -> None:
        self.menu.popup(self._view.viewport().mapToGlobal(place))


def with_key(words: str, key: str) -> str:
    """Returns a menu label with its shortcut after a tab, which a menu shows as the key."""
    return f"{words}\t{QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText)}"


def _bind(key: str, scope: QWidget, act: Callable[[], object]) -> None:
    shortcut = QShortcut(QKeySequence(key), scope)
    shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
    shortcut.activated.connect(act)
