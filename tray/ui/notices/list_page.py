"""The list of notices, with its search and filters."""

from datetime import datetime

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QAbstractItemView,
    QCheckBox,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QSplitter,
    QWidget,
)

from tray.model import Health
from tray.profile.profile import wall_clock
from tray.service.overview import Overview
from tray.store.records import Selection, StoredNotice
from tray.text import is_web_link
from tray.ui.backend import Backend
from tray.ui.notices.detail import DetailPane
from tray.ui.table import Line, Table
from tray.ui.widgets import ListView, button, column, letters, row

PAGE = 200
_UNITS = (("year", 365 * 86_400), ("month", 30 * 86_400), ("day", 86_400), ("hour", 3600))


def age_words(moment: datetime, now: datetime) -> str:
    seconds = int((now - moment).total_seconds())
    for unit, length in _UNITS:
        if seconds >= length:
            return f"{seconds // length} {unit}"
    return f"{seconds // 60} min" if seconds >= 60 else "just now"


class ListPage(QWidget):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self.notices: list[StoredNotice] = []
        self.loading = False
        self._backend = backend
        self._limit = PAGE
        self._outdated = False
        self._wanted: StoredNotice | None = None

        self.search = QLineEdit(placeholderText="Search (Ctrl+F)", clearButtonEnabled=True)
        self.search.setAccessibleName("Search notices")
        self.feed = QComboBox()
        self.feed.setAccessibleName("Filter by feed")
        self.feed.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.unread_only = QCheckBox("&Unread only")
        self.inapplicable = QCheckBox("Show those that &don't apply")
        self.table = Table(self, ("Severity", "Feed", "Title", "Age"))
        self.list = ListView("Notices")
        self.list.setModel(self.table)
        self.list.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.detail = DetailPane()
        self.open_button = button("&Open link", self._open)
        self.read_button = button("Mark as &read", self._toggle_read)
        self.all_read_button = button("Mark &all as read", backend.mark_all_read)
        self._lay_out()

        self.search.textChanged.connect(self._filters_changed)
        self.search.returnPressed.connect(self.list.setFocus)
        self.feed.currentIndexChanged.connect(self._filters_changed)
        self.unread_only.toggled.connect(self._filters_changed)
        self.inapplicable.toggled.connect(self._filters_changed)
        self.list.selectionModel().selectionChanged.connect(self._show_selected)
        self.list.verticalScrollBar().valueChanged.connect(self._load_more_at_the_end)
        self.list.doubleClicked.connect(self._open)
        for key, act in (
            ("Return", self._open),
            ("Enter", self._open),
            ("Space", self._toggle_read),
        ):
            shortcut = QShortcut(QKeySequence(key), self.list, act)
            shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)  # ignored as an argument
        self._show_selected()

    def show_overview(self, overview: Overview) -> None:
        names = [feed.name for feed in overview.feeds]
        if [self.feed.itemData(i) for i in range(self.feed.count())] != [None, *names]:
            chosen = self.feed.currentData()
            self.feed.blockSignals(True)
            self.feed.clear()
            for name in (None, *names):
                self.feed.addItem(name or "All feeds", name)
            self.feed.setCurrentIndex(names.index(chosen) + 1 if chosen in names else 0)
            self.feed.blockSignals(False)
        self.all_read_button.setEnabled(overview.unread > 0)
        self._load()

    def show_unread(self) -> None:
        self._set_filters(unread_only=True)

    def show_notice(self, notice: StoredNotice) -> None:
        self._wanted = notice
        self._set_filters(unread_only=False)

    def _lay_out(self) -> None:
        header = self.list.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(2, QHeaderView.ResizeMode.Stretch)
        for section, width in ((0, 14), (1, 20), (3, 12)):
            header.resizeSection(section, letters(self, width))
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.list)
        splitter.addWidget(self.detail)
        splitter.setSizes([1000, 1000])
        layout = column(
            row(self.search, self.feed, self.unread_only, self.inapplicable),
            splitter,
            row(self.open_button, self.read_button, None, self.all_read_button),
        )
        layout.setStretchFactor(splitter, 1)
        self.setLayout(layout)

    def _set_filters(self, *, unread_only: bool) -> None:
        self.search.clear()
        self.feed.setCurrentIndex(0)
        self.inapplicable.setChecked(False)
        self.unread_only.setChecked(unread_only)
        self._filters_changed()

    def _filters_changed(self) -> None:
        self._limit = PAGE
        self.list.scrollToTop()
        self._load()

    def _load_more_at_the_end(self, position: int) -> None:
        is_at_end = position and position == self.list.verticalScrollBar().maximum()
        if is_at_end and len(self.notices) == self._limit:
            self._limit *= 2
            self._load()

    def _load(self) -> None:
        """One query at a time, so that fast typing can't queue up searches."""
        self._outdated = self.loading
        if not self.loading:
            self.loading = True
            selection = Selection(
                unread_only=self.unread_only.isChecked(),
                inapplicable_too=self.inapplicable.isChecked(),
                feeds=self.feed.currentData() and (self.feed.currentData(),),
                search=self.search.text(),
                limit=self._limit,
            )
            self._backend.select(self, selection, self._loaded)

    def _loaded(self, notices: list[StoredNotice]) -> None:
        self.loading = False
        place, now = max(self.list.currentIndex().row(), 0), wall_clock()
        self.notices = notices
        self.table.show([_line(notice, now) for notice in notices])
        self.list.set_empty_text(self._empty_text())
        if notices and not self.list.selected_rows():
            self.list.select_row(min(place, len(notices) - 1))
        self._show_selected()
        if self._outdated:
            self._load()
        elif wanted := self._wanted:
            self._wanted = None
            refs = [notice.ref for notice in notices]
            if wanted.ref in refs:
                self.list.select_row(refs.index(wanted.ref))
            else:
                self.search.setText(wanted.id)

    def _empty_text(self) -> str:
        feeds = self._backend.overview.feeds
        if self.search.text().strip():
            return "No notice matches this search."
        if not feeds:
            return "No feeds are being watched. Add one in Settings."
        if self.unread_only.isChecked():
            return "Nothing is unread."
        if any(feed.enabled and feed.health is not Health.OK for feed in feeds):
            return "No notices yet. Feed health shows which feeds have not been read."
        return "No notices concern this computer."

    def _selected(self) -> list[StoredNotice]:
        return [self.notices[n] for n in self.list.selected_rows() if n < len(self.notices)]

    def _show_selected(self) -> None:
        selected = self._selected()
        notice = selected[0] if len(selected) == 1 else None
        all_read = bool(selected) and all(each.read for each in selected)
        self.read_button.setText("Mark as un&read" if all_read else "Mark as &read")
        self.read_button.setEnabled(bool(selected))
        self.open_button.setEnabled(bool(notice and is_web_link(notice.url)))
        self.detail.show_notice(notice, len(selected))
        if notice:
            self._backend.text_of(self, notice.ref, lambda t: self.detail.show_text(notice.ref, t))

    def _open(self) -> None:
        if self.open_button.isEnabled():
            self._backend.open_notice(self._selected()[0])

    def _toggle_read(self) -> None:
        selected = self._selected()
        all_read = all(n.read for n in selected)
        (self._backend.mark_unread if all_read else self._backend.mark_read)(selected)
        self._load()


def _line(notice: StoredNotice, now: datetime) -> Line:
    title = notice.title if notice.applies else f"{notice.title} (does not apply)"
    cells = (notice.severity.capitalize(), notice.feed, title, age_words(notice.dated, now))
    return Line(notice.ref, cells, notice.severity, bold=notice.applies and not notice.read)
