"""The list's columns: what they hold, and their widths, order and sorting."""

from collections.abc import Mapping
from datetime import datetime
from functools import partial

from PySide6.QtCore import QObject, QPoint, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QMenu

from tray.i18n.language import N_, _, counted
from tray.model.labels import label, until_time
from tray.store.records import NoticeOrder, StoredNotice
from tray.ui.table import Line
from tray.ui.widgets import letters

# Each column's heading, and its width in letters.
_COLUMNS = {
    NoticeOrder.SEVERITY: (N_("Severity"), 14),
    NoticeOrder.FEED: (N_("Feed"), 20),
    NoticeOrder.TITLE: (N_("Title"), 0),
    NoticeOrder.STATE: (N_("State"), 12),
    NoticeOrder.DATE: (N_("Age"), 12),
}
_ORDERS = list(_COLUMNS)
_WIDEST = 1000
_LEAST_TITLE = 26
# A tiling desktop can make the window narrow. These then give way to the title, in this order.
_DISPENSABLE = (NoticeOrder.DATE, NoticeOrder.STATE, NoticeOrder.FEED)


def headings() -> list[str]:
    return [_(heading) for heading, _width in _COLUMNS.values()]


def line_of(notice: StoredNotice, now: datetime) -> Line:
    state = label(notice.state) if notice.state else ""
    age = age_words(notice.dated, now)
    cells = (label(notice.severity), notice.shown_source, _title(notice, now), state, age)
    return Line(notice.ref, cells, notice.urgency, bold=is_unread(notice))


def is_unread(notice: StoredNotice) -> bool:
    return notice.applies and not notice.read and not notice.snoozed_until


def age_words(moment: datetime, now: datetime) -> str:
    minutes = int((now - moment).total_seconds()) // 60
    if minutes < 1:
        return _("just now")
    if (count := minutes) < 60:
        words = counted("{count} min", "{count} min", count)
    elif (count := minutes // 60) < 24:
        words = counted("{count} hour", "{count} hours", count)
    elif (count := count // 24) < 30:
        words = counted("{count} day", "{count} days", count)
    elif count < 365:
        words = counted("{count} month", "{count} months", count := count // 30)
    else:
        words = counted("{count} year", "{count} years", count := count // 365)
    return words


def _title(notice: StoredNotice, now: datetime) -> str:
    if not notice.applies:
        note = notice.reason.words if notice.reason else _("does not apply")
    elif notice.snoozed_until:
        note = _("snoozed {until}").format(until=until_time(notice.snoozed_until, now))
    else:
        return notice.title
    return f"{notice.title} ({note})"


class Columns(QObject):
    """Manages the list's header: the sorting, and which columns show, where and how wide."""

    sorted = Signal()

    def __init__(self, header: QHeaderView) -> None:
        super().__init__(header)
        self.order, self.descending = NoticeOrder.DATE, True
        self._header = header
        self._hidden: set[NoticeOrder] = set()
        self._widths = {order: letters(header, width) for order, (_h, width) in _COLUMNS.items()}
        self._has_states = False
        self.sort_menu = QMenu(_("Sort &by"), header)
        self.shown_menu = QMenu(_("Co&lumns"), header)
        for order, heading in zip(_ORDERS, headings(), strict=True):
            self.sort_menu.addAction(heading, partial(self.sort_by, order)).setCheckable(True)
            shown = self.shown_menu.addAction(heading, partial(self._toggle, order))
            shown.setCheckable(True)
            shown.setEnabled(order is not NoticeOrder.TITLE)
        header.setStretchLastSection(False)
        header.setSectionResizeMode(
            _ORDERS.index(NoticeOrder.TITLE), QHeaderView.ResizeMode.Stretch
        )
        header.setSectionsClickable(True)
        header.setFirstSectionMovable(True)
        header.setSortIndicatorShown(True)
        header.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        header.customContextMenuRequested.connect(self._show_menu)
        header.sectionClicked.connect(self._clicked)
        header.sectionResized.connect(self._resized)
        header.geometriesChanged.connect(self._apply)
        self.restore({})

    def sort_by(self, order: NoticeOrder) -> None:
        """Sorts by a column: newest, worst or A first. Choosing it again reverses the order."""
        is_alphabetical = order in (NoticeOrder.FEED, NoticeOrder.TITLE)
        self.descending = not (self.descending if order is self.order else is_alphabetical)
        self.order = order
        self._apply()
        self.sorted.emit()

    def set_has_states(self, has_states: bool) -> None:
        """Sets whether the State column is needed. Only status pages give states."""
        self._has_states = has_states
        self._apply()

    def saved(self) -> dict[str, object]:
        places = range(len(_ORDERS))
        return {
            "sort": self.order,
            "descending": self.descending,
            "places": [_ORDERS[self._header.logicalIndex(place)] for place in places],
            "hidden": sorted(self._hidden),
            **{f"{order} width": width for order, width in self._widths.items()},
        }

    def restore(self, saved: Mapping[str, object]) -> None:
        """Restores the layout that `saved` returned, ignoring any value that is not valid."""

        def orders(names: object) -> list[NoticeOrder]:
            return (
                [NoticeOrder(n) for n in names if n in _ORDERS] if isinstance(names, list) else []
            )

        self.order = next(iter(orders([saved.get("sort")])), NoticeOrder.DATE)
        self.descending = saved.get("descending") is not False
        self._hidden = set(orders(saved.get("hidden"))) - {NoticeOrder.TITLE}
        for place, order in enumerate(dict.fromkeys(orders(saved.get("places")))):
            self._header.moveSection(self._header.visualIndex(_ORDERS.index(order)), place)
        for section, order in enumerate(_ORDERS):
            width = saved.get(f"{order} width")
            if isinstance(width, int) and 0 < width <= _WIDEST:
                self._widths[order] = width
            if order is not NoticeOrder.TITLE:
                self._header.resizeSection(section, self._widths[order])
        self._apply()

    def _apply(self) -> None:
        # The date column shows an age, so with the newest first its values rise.
        rises = self.descending == (self.order is NoticeOrder.DATE)
        arrow = Qt.SortOrder.AscendingOrder if rises else Qt.SortOrder.DescendingOrder
        self._header.setSortIndicator(_ORDERS.index(self.order), arrow)
        shown = self._fitting()
        for section, order in enumerate(_ORDERS):
            self._header.setSectionHidden(section, order not in shown)
            self.sort_menu.actions()[section].setChecked(order is self.order)
            self.shown_menu.actions()[section].setChecked(order not in self._hidden)

    def _fitting(self) -> set[NoticeOrder]:
        shown = set(_ORDERS) - self._hidden
        if not self._has_states and self.order is not NoticeOrder.STATE:
            shown.discard(NoticeOrder.STATE)
        for order in _DISPENSABLE if self._header.isVisible() else ():
            needed = _LEAST_TITLE + sum(_COLUMNS[each][1] for each in shown)
            if letters(self._header, needed) > self._header.width():
                shown.discard(order)
        return shown

    def _toggle(self, order: NoticeOrder) -> None:
        self._hidden ^= {order}
        self._apply()

    def _clicked(self, section: int) -> None:
        self.sort_by(_ORDERS[section])

    def _resized(self, section: int, _old: int, width: int) -> None:
        if width:  # hiding a column makes it zero
            self._widths[_ORDERS[section]] = width

    def _show_menu(self, place: QPoint) -> None:
        self.shown_menu.popup(self._header.mapToGlobal(place))
