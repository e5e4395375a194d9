"""How each feed is doing, and what to do about it."""

from datetime import datetime

from PySide6.QtWidgets import QWidget

from tray.check.status import FeedStatus, health_words
from tray.labels import at_time
from tray.profile.profile import wall_clock
from tray.service.overview import Overview
from tray.text import one_line
from tray.ui.backend import Backend
from tray.ui.table import Line, Table
from tray.ui.widgets import ListView, PlainLabel, button, column, letters, row

_MOST_WARNINGS = 4


def health_label(feed: FeedStatus, overview: Overview) -> str:
    if feed.name in overview.checking:
        return "Checking…"
    return {"ok": "OK"}.get(feed.health, feed.health.capitalize()) if feed.enabled else "Disabled"


class HealthPage(QWidget):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._feeds: tuple[FeedStatus, ...] = ()
        self.table = Table(self, ("Feed", "Health", "Last success", "Next check", "Problem"), 1)
        self.list = ListView("Feed health")
        self.list.setModel(self.table)
        self.list.set_empty_text("No feeds are being watched. Add one in Settings.")
        for section, width in enumerate((24, 14, 19, 19)):
            self.list.header().resizeSection(section, letters(self, width))
        self.details = PlainLabel(selectable=True)
        self.retry_button = button("&Retry now", self._retry)
        self.unlock_button = button("&Unlock the keyring…", backend.unlock_keyring)
        check_all = button("&Check all now", backend.check_now)
        buttons = row(self.retry_button, self.unlock_button, None, check_all)
        self.setLayout(column(self.list, self.details, buttons))
        self.list.selectionModel().selectionChanged.connect(self._show_selected)

    def show_overview(self, overview: Overview) -> None:
        now, self._feeds = wall_clock(), overview.feeds
        self.table.show([_line(feed, overview, now) for feed in self._feeds])
        if self._feeds and not self.list.selected_rows():
            ranks = [feed.health.rank * feed.enabled for feed in self._feeds]
            self.list.select_row(ranks.index(max(ranks)))
        self.unlock_button.setVisible(any(feed.can_unlock for feed in self._feeds))
        self._show_selected()

    def _selected(self) -> FeedStatus | None:
        return next((self._feeds[number] for number in self.list.selected_rows()), None)

    def _show_selected(self) -> None:
        feed = self._selected()
        self.retry_button.setEnabled(bool(feed and feed.enabled))
        lines = []
        if feed:
            lines = [f"{feed.name}: {health_words(feed, wall_clock())}", one_line(feed.url)]
            lines += [f"Warning: {warning}" for warning in feed.warnings[:_MOST_WARNINGS]]
        self.details.setText("\n".join(lines))

    def _retry(self) -> None:
        if feed := self._selected():
            self._backend.check_now([feed.name])


def _line(feed: FeedStatus, overview: Overview, now: datetime) -> Line:
    def when(moment: datetime | None, otherwise: str) -> str:
        return at_time(moment, now).removeprefix("on ") if moment else otherwise

    is_due = feed.next_check and feed.next_check <= now
    cells = (
        feed.name,
        health_label(feed, overview),
        when(feed.last_success, "never"),
        "due" if is_due else when(feed.next_check, "none"),
        feed.problem.words if feed.problem and feed.enabled else "",
    )
    return Line(feed.name, cells, feed.health)
