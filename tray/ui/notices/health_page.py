"""The "Feed health" page, which shows how each feed is doing and what to do about it."""

from dataclasses import replace
from datetime import datetime

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tray.base.errors import UserError
from tray.base.text import one_line
from tray.config.kinds import LARGEST_SIZE
from tray.config.settings import Settings
from tray.i18n.language import _
from tray.model.health import FeedStatus, health_words
from tray.model.labels import at_time, label
from tray.model.notices import Health, SourceKind
from tray.profile.profile import wall_clock
from tray.service.overview import Overview
from tray.subscribe.draft import SettingsDraft
from tray.ui.backend import Backend
from tray.ui.linked_text import LinkedText
from tray.ui.passages import Passage
from tray.ui.table import Line, Table
from tray.ui.widgets import ListView, button, column, letters, row, split

_LONGEST_LINE = 1000


def has_caution(feed: FeedStatus) -> bool:
    """Returns whether a feed works, but has a warning that something may have been missed."""
    return feed.enabled and feed.health is Health.OK and bool(feed.cautions)


class HealthPage(QWidget):
    edit_wanted = Signal(str)
    settings_wanted = Signal()

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._feeds: tuple[FeedStatus, ...] = ()
        headings = (_("Feed"), _("Health"), _("Last success"), _("Next check"), _("Problem"))
        self.table = Table(self, headings, 1)
        self.list = ListView(_("Feed health"))
        self.list.setModel(self.table)
        self.list.set_empty_text(_("No feeds are being watched. Add one in Settings."))
        for section, width in enumerate((22, 14, 17, 17)):
            self.list.header().resizeSection(section, letters(self, width))
        self.details = LinkedText(_("Details of the feed"))
        self.check_button = button(_("Check no&w"), self._check)
        self.edit_button = button(_("E&dit…"), self._edit)
        self.unlock_button = button(_("&Unlock the keyring…"), backend.unlock_keyring)
        self.size_button = button(_("&Raise the size limit"), self._raise_size_limit)
        check_all = button(_("&Check all now"), backend.check_now)
        check_all.setToolTip("F5")
        cures = self.size_button, self.unlock_button
        buttons = row(self.check_button, self.edit_button, *cures, None, check_all)
        self.setLayout(column(split(self.list, self.details, (3, 1)), buttons))
        self.list.selectionModel().selectionChanged.connect(self._show_selected)
        self.list.doubleClicked.connect(self._edit)

    def show_overview(self, overview: Overview) -> None:
        now, self._feeds = wall_clock(), overview.feeds
        self.table.show([_line(feed, overview, now) for feed in self._feeds])
        if self._feeds and not self.list.selected_rows():
            self.show_feed(max(self._feeds, key=_trouble).name)
        self.unlock_button.setVisible(any(feed.can_unlock for feed in self._feeds))
        self._show_selected()

    def show_feed(self, name: str) -> None:
        names = [feed.name for feed in self._feeds]
        if name in names:
            self.list.select_row(names.index(name))

    def _selected(self) -> FeedStatus | None:
        return next((self._feeds[number] for number in self.list.selected_rows()), None)

    def _show_selected(self) -> None:
        feed = self._selected()
        self.check_button.setEnabled(bool(feed and feed.enabled))
        self.edit_button.setEnabled(bool(feed))
        self.size_button.setVisible(bool(feed and _can_raise_size_limit(feed)))
        lines = []
        if feed:
            title = feed.label if feed.label == feed.name else f"{feed.label} ({feed.name})"
            lines = [f"{title}: {health_words(feed, wall_clock())}", feed.url]
            lines += [_("Warning: {problem}").format(problem=each.words) for each in feed.warnings]
        text = "\n".join(one_line(line, _LONGEST_LINE) for line in lines)
        self.details.show_passages([Passage(text)])

    def _check(self) -> None:
        if feed := self._selected():
            self._backend.check_now([feed.name])

    def _raise_size_limit(self) -> None:
        feed, draft = self._selected(), SettingsDraft(self._backend.overview.settings or Settings())
        for old in [each for each in draft.rows if feed and each.feed.name == feed.name]:
            draft.put(old, replace(old, feed=replace(old.feed, max_size=LARGEST_SIZE)))
        self._backend.save(self, draft, self._saved)

    def _saved(self, result: Settings | UserError) -> None:
        if isinstance(result, UserError):
            self.details.show_passages([Passage(result.problem.words)])

    def _edit(self) -> None:
        """Asks for the selected feed's form, or for the settings if the feed is built in.

        A built-in feed has no form of its own, only a switch in the settings.
        """
        if (feed := self._selected()) and feed.kind is SourceKind.WEB:
            self.edit_wanted.emit(feed.name)
        elif feed:
            self.settings_wanted.emit()


def _can_raise_size_limit(feed: FeedStatus) -> bool:
    return bool(feed.problem and feed.problem.code == "feed-too-large")


def _trouble(feed: FeedStatus) -> tuple[bool, Health, bool]:
    return feed.enabled, feed.health, bool(feed.cautions)


def _health_label(feed: FeedStatus, overview: Overview) -> str:
    if feed.name in overview.checking:
        return _("Checking…")
    if has_caution(feed):
        return _("Warning")
    return label(feed.health) if feed.enabled else _("Disabled")


def _line(feed: FeedStatus, overview: Overview, now: datetime) -> Line:
    next_check = at_time(feed.next_check, now) if feed.next_check else _("none")
    problems = (feed.problem, *feed.cautions) if feed.enabled else ()
    cells = (
        feed.label,
        _health_label(feed, overview),
        at_time(feed.last_success, now) if feed.last_success else _("never"),
        _("due") if feed.is_due(now) else next_check,
        "; ".join(problem.words for problem in problems if problem),
    )
    return Line(feed.name, cells, "warning" if has_caution(feed) else feed.health)
