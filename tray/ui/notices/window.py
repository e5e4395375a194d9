"""The window around the notices, this machine's packages and the feeds' health."""

import json
import re

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QPushButton, QTabWidget, QWidget

from tray.i18n.language import _
from tray.machine.status import DangerLevel
from tray.model.notices import Health
from tray.service.overview import Overview
from tray.store.records import StoredNotice
from tray.ui.backend import Backend
from tray.ui.icons import bundled_icon
from tray.ui.machine.page import MachinePage
from tray.ui.notices.health_page import HealthPage, has_caution
from tray.ui.notices.list_page import ListPage
from tray.ui.widgets import ProblemLabel, button, column, row

_SIZE = "notices window size"
_LIST = "notices window list"
_DANGER_ICONS = {DangerLevel.VULNERABLE: "warning", DangerLevel.EXPLOITED: "exploited"}


class MainWindow(QWidget):
    """The main window, with the tabs Notices, This machine and Feed health.

    Whoever opens it fills the `commands` menu, which serves desktops that have no tray.
    """

    settings_wanted = Signal()
    edit_feed_wanted = Signal(str)
    rule_wanted = Signal(object)  # StoredNotice
    advisories_wanted = Signal()

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._is_restored = False
        self.setWindowTitle(_("Notices – notice-tray"))
        self.commands = QMenu(self)
        self.problems = ProblemLabel()
        self.notices = ListPage(backend)
        self.machine = MachinePage(backend)
        self.health = HealthPage(backend)
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName(_("Views"))
        self.tabs.addTab(self.notices, _("&Notices"))
        self.tabs.addTab(self.machine, _("This &machine"))
        self.tabs.addTab(self.health, _("Feed &health"))
        self.tabs.setCornerWidget(self._corner())
        self.setLayout(column(self.problems, self.tabs))
        self._resize(QSize(920, 660))
        self.notices.list.setFocus()

        for keys in (QKeySequence("Ctrl+W"), QKeySequence(Qt.Key.Key_Escape)):
            QShortcut(keys, self, self.close)
        QShortcut(QKeySequence("Ctrl+F"), self, self._find)
        QShortcut(QKeySequence("F5"), self, lambda: backend.check_now())
        self.notices.triage.rule_wanted.connect(self.rule_wanted)
        self.machine.summary.advisories_wanted.connect(self.advisories_wanted)
        self.health.edit_wanted.connect(self.edit_feed_wanted)
        self.health.settings_wanted.connect(self.settings_wanted)
        self.tabs.currentChanged.connect(self._refresh_page)
        backend.recall(self, _SIZE, self._restore_size)
        backend.recall(self, _LIST, self._restore_list)
        backend.overview_changed.connect(self._show)
        self._show(backend.overview)

    def show_unread(self) -> None:
        self.tabs.setCurrentWidget(self.notices)
        self.notices.show_unread()

    def show_notice(self, notice: StoredNotice) -> None:
        self.tabs.setCurrentWidget(self.notices)
        self.notices.show_notice(notice)

    def show_machine(self) -> None:
        if self.machine.isVisible():  # it then gets no show event, but is looked at anew
            self._backend.machine_shown()
        self.tabs.setCurrentWidget(self.machine)

    def show_health(self, feed_name: str | None = None) -> None:
        self.tabs.setCurrentWidget(self.health)
        if feed_name:
            self.health.show_feed(feed_name)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._is_restored:  # or the defaults would replace what was remembered
            size = self.normalGeometry().size() if self.isMaximized() else self.size()
            self._backend.remember(_SIZE, f"{size.width()}x{size.height()}")
            self._backend.remember(_LIST, json.dumps(self.notices.saved()))
        super().closeEvent(event)

    def _corner(self) -> QWidget:
        settings = button(_("Se&ttings…"), self.settings_wanted.emit)
        self.menu_button = QPushButton(_("M&enu"))
        self.menu_button.setMenu(self.commands)
        for each in (settings, self.menu_button):
            each.setFlat(True)
        layout = row(settings, self.menu_button)
        layout.setContentsMargins(0, 0, 0, 0)
        corner = QWidget()
        corner.setLayout(layout)
        return corner

    def _show(self, overview: Overview) -> None:
        self.problems.show_problem("\n".join(problem.words for problem in overview.problems))
        icons = {
            self.machine: _DANGER_ICONS.get(overview.danger, ""),
            self.health: _health_icon(overview),
        }
        for page, icon in icons.items():
            self.tabs.setTabIcon(self.tabs.indexOf(page), bundled_icon(icon))
        self.notices.show_overview(overview)
        self._refresh_page()

    def _refresh_page(self) -> None:
        """Updates This machine or Feed health, but only while in front, since both are costly."""
        page = self.tabs.currentWidget()
        if isinstance(page, MachinePage | HealthPage):
            page.show_overview(self._backend.overview)

    def _restore_size(self, saved: str | None) -> None:
        if found := re.fullmatch(r"(\d{1,5})x(\d{1,5})", saved or ""):
            self._resize(QSize(int(found[1]), int(found[2])))

    def _restore_list(self, saved: str | None) -> None:
        try:
            values = json.loads(saved or "{}")
        except ValueError:
            values = {}
        self.notices.restore(values if isinstance(values, dict) else {})
        self._is_restored = True

    def _resize(self, size: QSize) -> None:
        self.resize(size.boundedTo(self.screen().availableSize()))

    def _find(self) -> None:
        if self.tabs.currentWidget() is self.machine:
            self.machine.start_search()
        else:
            self.tabs.setCurrentWidget(self.notices)
            self.notices.start_search()


def _health_icon(overview: Overview) -> str:
    if not overview.problems and overview.health > Health.PENDING:
        return overview.health
    return "warning" if any(map(has_caution, overview.feeds)) else ""
