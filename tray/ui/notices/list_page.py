"""The "Notices" page: the list of notices, with its filters above and its actions below."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QAbstractItemView, QWidget

from tray.i18n.language import _
from tray.model.notices import Health
from tray.profile.profile import wall_clock
from tray.service.overview import Overview
from tray.store.records import NoticeFilter, StoredNotice, StorePosition
from tray.ui.backend import Backend
from tray.ui.notices.columns import Columns, headings, is_unread, line_of
from tray.ui.notices.detail import DetailPane
from tray.ui.notices.filters import EVERYTHING, HIDDEN, SNOOZED, UNREAD, FilterBar
from tray.ui.notices.triage import TriageBar, with_key
from tray.ui.table import Table
from tray.ui.widgets import ListView, column, split

PAGE = 200


class Listing(QObject):
    """Loads the notices of a selection from the store, a page at a time.

    `shown` is the selection of which `notices` are the first rows. It excludes whatever arrived
    after they were loaded.
    """

    loaded = Signal()

    def __init__(self, backend: Backend, parent: QObject) -> None:
        super().__init__(parent)
        self.notices: list[StoredNotice] = []
        self.shown: NoticeFilter | None = None
        self.loading = False
        self._backend = backend
        self._wanted: NoticeFilter | None = None
        self._horizon: StorePosition | None = None
        self._is_outdated = False

    @property
    def has_more(self) -> bool:
        return bool(self.shown and len(self.notices) == self.shown.limit)

    def select(self, selection: NoticeFilter) -> None:
        self._wanted = replace(selection, limit=PAGE)
        self.reload()

    def load_more(self) -> None:
        if self._wanted and self.has_more and self._wanted.limit == len(self.notices):
            self._wanted = replace(self._wanted, limit=len(self.notices) + PAGE)
            self.reload()

    def reload(self) -> None:
        """Loads the notices again. One query runs at a time, so fast typing can't queue them."""
        self._is_outdated = self.loading
        if self._wanted and not self.loading:
            self.loading = True
            self._backend.horizon(self, self._note_horizon)
            self._backend.select(self, self._wanted, partial(self._take, self._wanted))

    def _note_horizon(self, horizon: StorePosition | None) -> None:
        self._horizon = horizon

    def _take(self, selection: NoticeFilter, notices: list[StoredNotice]) -> None:
        self.loading = False
        self.notices = notices
        self.shown = replace(selection, horizon=self._horizon) if self._horizon else None
        if self._is_outdated:
            self.reload()
        self.loaded.emit()


_AGES_MS = 60_000
_LONGEST_SEARCH = 200


class ListPage(QWidget):
    """Shows the filters, the list of notices, the selected notice and the actions on it.

    It lists nothing until `restore`, `show_unread` or `show_notice` says what to list.
    """

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._generation: object = None
        self._is_steered = False
        self._is_new_list = True
        self._once_loaded: Callable[[], None] | None = None

        self.listing = Listing(backend, self)
        self.filters = FilterBar()
        self.table = Table(self, headings())
        self.list = ListView(_("Notices"))
        self.list.setModel(self.table)
        self.list.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.columns = Columns(self.list.header())
        self.detail = DetailPane()
        reading_area = split(self.list, self.detail)
        self.triage = TriageBar(backend, self, reading_area, self.list)
        self.triage.menu.addAction(with_key(_("S&earch"), "Ctrl+F"), self.start_search)
        self.triage.menu.addMenu(self.columns.sort_menu)
        self.triage.menu.addMenu(self.columns.shown_menu)
        self.setLayout(column(self.filters, reading_area, self.triage))

        self.listing.loaded.connect(self._show_loaded)
        self.filters.changed.connect(self._select)
        self.filters.search.returnPressed.connect(self.list.setFocus)
        self.columns.sorted.connect(self._select)
        self.list.selectionModel().selectionChanged.connect(self._show_selected)
        self.list.verticalScrollBar().valueChanged.connect(self._load_more_at_the_end)
        self.detail.text.link_chosen.connect(self._open_link)
        self.triage.marked.connect(self.listing.reload)
        self.triage.all_read_wanted.connect(self._mark_all_read)
        self.triage.unread_wanted.connect(self._go_to_unread)
        ages = QTimer(self, interval=_AGES_MS)
        ages.timeout.connect(self.listing.reload)
        ages.start()
        self._show_selected()

    @property
    def notices(self) -> list[StoredNotice]:
        return self.listing.notices

    def show_overview(self, overview: Overview) -> None:
        before = self.filters.selection()
        self.filters.show_feeds(overview.feeds)
        self.triage.show_undoable(overview.undoable)
        if self.filters.selection() != before:
            self._select()
        elif overview.generation != self._generation:
            self.listing.reload()
        self._generation = overview.generation

    def show_unread(self) -> None:
        self._is_steered = True
        self.filters.set_aside({"view": UNREAD})

    def show_notice(self, notice: StoredNotice) -> None:
        self._is_steered = True
        self._once_loaded = partial(self._find, notice)
        self.filters.set_aside({} if notice.applies else {"view": EVERYTHING})

    def start_search(self) -> None:
        self.filters.search.setFocus()
        self.filters.search.selectAll()

    def saved(self) -> dict[str, object]:
        return {"columns": self.columns.saved(), "filters": self.filters.preferred}

    def restore(self, saved: Mapping[str, object]) -> None:
        columns, filters = saved.get("columns"), saved.get("filters")
        self.columns.restore(columns if isinstance(columns, dict) else {})
        self.filters.preferred = filters if isinstance(filters, dict) else {}
        if self._is_steered:
            self._select()
        else:
            self.filters.set_aside(self.filters.preferred, self.filters.search.text())

    def _select(self) -> None:
        order, descending = self.columns.order, self.columns.descending
        self._is_new_list = True
        self.list.scrollToTop()
        self.listing.select(replace(self.filters.selection(), order=order, descending=descending))

    def _load_more_at_the_end(self, position: int) -> None:
        if position and position == self.list.verticalScrollBar().maximum():
            self.listing.load_more()

    def _show_loaded(self) -> None:
        notices, now = self.notices, wall_clock()
        # When the selected notice leaves the list, the next takes its place.
        place = 0 if self._is_new_list else min(self.list.selected_rows(), default=0)
        self._is_new_list &= self.listing.loading
        self.table.show([line_of(notice, now) for notice in notices])
        self.columns.set_has_states(any(notice.state for notice in notices))
        self.list.set_empty_text(self._empty_text())
        if notices and not self.list.selected_rows():
            self.list.select_row(min(place, len(notices) - 1))
        self._show_selected()
        view = self.filters.view.value
        self.triage.set_has_unread(
            any(map(is_unread, notices))
            or (view == SNOOZED and bool(notices))
            or (view != HIDDEN and self._may_have_more_unread())
        )
        if not self.listing.loading and (act := self._once_loaded):
            self._once_loaded = None
            act()

    def _may_have_more_unread(self) -> bool:
        loaded = sum(map(is_unread, self.notices))
        return self.listing.has_more and self._backend.overview.unread > loaded

    def _find(self, notice: StoredNotice) -> None:
        refs = [each.ref for each in self.notices]
        if notice.ref in refs:
            self.list.select_row(refs.index(notice.ref))
        elif not self.filters.is_narrowed:
            self._once_loaded = partial(self._find, notice)
            values = {"view": EVERYTHING, "feed": f"feed:{notice.feed}"}
            self.filters.set_aside(values, notice.id[:_LONGEST_SEARCH])

    def _go_to_unread(self, step: int, *, may_load: bool = True) -> None:
        """Selects the next (`step` 1) or previous (-1) unread notice, wrapping round at the end.

        If the next one lies beyond the loaded rows, it switches to the Unread view.
        """
        place = self.list.currentIndex().row()
        unread = [row for row, notice in enumerate(self.notices) if is_unread(notice)][::step]
        ahead = [row for row in unread if (row - place) * step > 0]
        view = self.filters.view
        if not ahead and step > 0 and may_load and self._may_have_more_unread():
            if view.value == UNREAD:
                self._once_loaded = partial(self._go_to_unread, step, may_load=False)
                self.listing.load_more()
            else:
                self._once_loaded = partial(self._go_on_from, self.detail.notice)
                self.filters.set_aside(
                    self.filters.values() | {"view": UNREAD}, self.filters.search.text()
                )
        elif unread:
            self.list.select_row((ahead or unread)[0])

    def _go_on_from(self, notice: StoredNotice | None) -> None:
        if notice and is_unread(notice):
            self._go_to_unread(1)

    def _empty_text(self) -> str:
        feeds, view = self._backend.overview.feeds, self.filters.view.value
        if self.filters.search.text().strip():
            if view in (HIDDEN, EVERYTHING):
                return _("No notice matches this search.")
            return _("No notice matches this search. Hidden notices are left out of this view.")
        if not feeds:
            return _("No feeds are being watched. Add one in Settings.")
        if self.filters.is_narrowed:
            return _("No notice fits these filters.")
        of_view = {
            UNREAD: _("Nothing is unread."),
            SNOOZED: _("Nothing is snoozed."),
            HIDDEN: _("No rule or feed filter has hidden a notice."),
        }
        if view in of_view:
            return of_view[view]
        if any(feed.enabled and feed.health is not Health.OK for feed in feeds):
            return _("No notices yet. Feed health shows which feeds have not been read.")
        return _("No notices concern this computer.")

    def _show_selected(self) -> None:
        selected = [self.notices[n] for n in self.list.selected_rows() if n < len(self.notices)]
        notice = selected[0] if len(selected) == 1 else None
        self.triage.show_selected(selected)
        self.detail.show_notice(notice, len(selected))
        if notice:
            self._backend.text_of(self, notice.ref, partial(self.detail.show_text, notice.ref))

    def _open_link(self, url: str) -> None:
        """Opens a link in the text. The notice's own link marks it read, as "Open link" does."""
        notice = self.detail.notice
        self._backend.open_link(url, notices=[notice] if notice and notice.url == url else [])

    def _mark_all_read(self) -> None:
        if self.listing.shown:
            self._backend.mark_all_read(self.listing.shown)
            self.listing.reload()
