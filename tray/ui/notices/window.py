"""The window around the list of notices and the feeds' health."""

import re

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QTabWidget, QWidget

from tray.model import Health
from tray.service.overview import Overview
from tray.store.records import StoredNotice
from tray.ui.backend import Backend
from tray.ui.icons import bundled_icon
from tray.ui.notices.health_page import HealthPage
from tray.ui.notices.list_page import ListPage
from tray.ui.widgets import ProblemLabel, button, column

_SIZE = "notices window size"


class NoticesWindow(QWidget):
    settings_wanted = Signal()
    edit_feed_wanted = Signal(str)
    rule_wanted = Signal(object)
    advisories_wanted = Signal()

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self.setWindowTitle("Notices – notice-tray")
        self.commands = QMenu(self)
        self.problems = ProblemLabel()
        self.notices = ListPage(backend)
        self.health = HealthPage(backend)
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Views")
        self.tabs.addTab(self.notices, "&Notices")
        self.tabs.addTab(self.health, "Feed &health")
        settings = button("Se&ttings…", self.settings_wanted.emit)
        settings.setFlat(True)
        self.tabs.setCornerWidget(settings)
        self.setLayout(column(self.problems, self.tabs))
        self._resize(QSize(920, 660))
        self.notices.list.setFocus()
        for keys in (QKeySequence("Ctrl+W"), QKeySequence(Qt.Key.Key_Escape)):
            QShortcut(keys, self, self.close)
        QShortcut(QKeySequence("Ctrl+F"), self, self._find)
        QShortcut(QKeySequence("F5"), self, lambda: backend.check_now())
        backend.recall(self, _SIZE, self._restore_size)
        backend.overview_changed.connect(self._show)
        self._show(backend.overview)

    def show_unread(self) -> None:
        self.tabs.setCurrentWidget(self.notices)
        self.notices.show_unread()

    def show_notice(self, notice: StoredNotice) -> None:
        self.tabs.setCurrentWidget(self.notices)
        self.notices.show_notice(notice)

    def show_machine(self) -> None:
        self.show_unread()

    def show_health(self, feed_name: str | None = None) -> None:
        self.tabs.setCurrentWidget(self.health)

    def closeEvent(self, event: QCloseEvent) -> None:
        size = self.normalGeometry().size() if self.isMaximized() else self.size()
        self._backend.remember(_SIZE, f"{size.width()}x{size.height()}")
        super().closeEvent(event)

    def _show(self, overview: Overview) -> None:
        self.problems.show_problem("\n".join(p.words for p in overview.problems))
        worst = Health.OK if overview.problems else overview.health
        self.tabs.setTabIcon(1, bundled_icon(worst if worst.rank > Health.PENDING.rank else ""))
        self.notices.show_overview(overview)
        self.health.show_overview(overview)

    def _restore_size(self, saved: str | None) -> None:
        if found := re.fullmatch(r"(\d{1,5})x(\d{1,5})", saved or ""):
            self._resize(QSize(int(found[1]), int(found[2])))

    def _resize(self, size: QSize) -> None:
        self.resize(size.boundedTo(self.screen().availableSize()))

    def _find(self) -> None:
        self.tabs.setCurrentWidget(self.notices)
        self.notices.search.setFocus()
        self.notices.search.selectAll()
