"""The list of source packages, each of which opens to its binaries."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any

from PySide6.QtCore import QItemSelectionModel, QModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent, QStandardItemModel
from PySide6.QtWidgets import QAbstractItemView

from tray.i18n.language import _
from tray.machine import package_words
from tray.machine.packages import (
    NOT_JUDGED,
    AffectedPackage,
    PackageSection,
    SourcePackage,
    ThreatRank,
)
from tray.ui.icons import bundled_icon
from tray.ui.widgets import ListView, letters, plain_tooltip

_ROWS_AT_ONCE = 40
_Role = Qt.ItemDataRole
_Select = QItemSelectionModel.SelectionFlag
_Place = tuple[str, str, str | None]  # a manager, its source package, and perhaps one binary


class Column(IntEnum):
    PACKAGE = 0
    DESCRIPTION = 1
    SEVERITY = 2
    WHY = 3
    NEXT_STEP = 4


# Rows come worst first, and sorting is stable. The other columns keep that order.
_SORT_KEYS: dict[int, Callable[[SourcePackage], Any]] = {
    Column.PACKAGE: lambda source: source.title.casefold(),
    Column.NEXT_STEP: lambda source: (
        not _last_cell(source.binaries),
        _last_cell(source.binaries),
    ),
}


class PackageTree(ListView):
    """Lists source packages, each of which expands to its binary packages.

    A long list is filled over several turns of the event loop, and binaries only when expanded.
    """

    selection_changed = Signal()

    def __init__(self) -> None:
        super().__init__(_("Packages that need security updates"))
        self.rows: list[SourcePackage] = []
        self._sources: Sequence[SourcePackage] = ()
        self._opened: set[str] = set()
        self._to_select: set[_Place] = set()
        self._current: _Place | None = None
        self._scrolled = 0
        self._model = QStandardItemModel(0, len(Column), self)
        self._rest = QTimer(self, singleShot=True, interval=1)
        self._rest.timeout.connect(self._write_some)
        self.setModel(self._model)
        self.setRootIsDecorated(True)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.header().setSectionsClickable(True)
        self.header().setSortIndicatorShown(True)
        self.header().setResizeContentsPrecision(_ROWS_AT_ONCE)
        self._set_headings(_("Next step"))
        self.sort_by(Column.SEVERITY)
        self.header().sortIndicatorChanged.connect(self._fill)
        self.expanded.connect(self._open)
        self.collapsed.connect(lambda index: self._opened.discard(self.rows[index.row()].name))
        self.selectionModel().selectionChanged.connect(self.selection_changed)

    def show_sources(self, section: PackageSection, sources: Sequence[SourcePackage]) -> None:
        """Shows these packages, keeping the selection, expanded rows and scroll position."""
        self._set_headings(_("Reason") if section is PackageSection.ACCEPTED else _("Next step"))
        if sources != self._sources:
            self._sources = sources
            self._fill()

    def sort_by(self, column: Column) -> None:
        self.header().setSortIndicator(column, Qt.SortOrder.AscendingOrder)

    def selected(self) -> list[SourcePackage]:
        """Returns the selected source packages, each with only its selected binaries.

        A source package whose own row is selected has all of its binaries.
        """
        chosen: dict[int, list[AffectedPackage]] = {}
        for row, child in sorted(map(_position, self.selectionModel().selectedRows())):
            binaries, own = self.rows[row].binaries, chosen.setdefault(row, [])
            own += [b for b in (binaries if child < 0 else [binaries[child]]) if b not in own]
        return [SourcePackage(self.rows[row].name, tuple(own)) for row, own in chosen.items()]

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _set_headings(self, last: str) -> None:
        headings = _("Package"), _("What it is"), _("Severity"), _("Why"), last
        for column, heading in enumerate(headings):
            self._model.setHeaderData(column, Qt.Orientation.Horizontal, heading)

    def _fit_columns(self) -> None:
        width, severity = self.viewport().width(), letters(self, 12)
        binaries = [binary for row in self.rows for binary in row.binaries]
        has_last = any(each.obstacles or each.decision or each.automatic for each in binaries)
        percents = {
            Column.PACKAGE: 20,
            Column.DESCRIPTION: 21 * any(each.description for each in binaries),
            Column.NEXT_STEP: 17 * has_last,
        }
        sizes = {column: width * percent // 100 for column, percent in percents.items()}
        if has_last:  # It grows to fit its words, but leaves room for the reason.
            needed = min(self.sizeHintForColumn(Column.NEXT_STEP), width * 28 // 100)
            sizes[Column.NEXT_STEP] = max(sizes[Column.NEXT_STEP], needed)
        sizes |= {Column.SEVERITY: severity, Column.WHY: width - severity - sum(sizes.values())}
        for column, size in sizes.items():
            self.setColumnHidden(column, not size)
            self.setColumnWidth(column, size)

    def _fill(self) -> None:
        if not self._rest.isActive():  # else the last fill has yet to restore the saved selection
            self._to_select = set(map(self._place, self.selectionModel().selectedRows()))
            self._current = (
                self._place(self.currentIndex()) if self.currentIndex().isValid() else None
            )
            self._scrolled = self.verticalScrollBar().value()
        self.selectionModel().clear()
        self._model.setRowCount(0)
        key = _SORT_KEYS.get(self.header().sortIndicatorSection())
        self.rows = sorted(self._sources, key=key) if key else list(self._sources)
        if self.header().sortIndicatorOrder() is Qt.SortOrder.DescendingOrder:
            self.rows.reverse()
        self._write_some()
        self._fit_columns()

    def _write_some(self) -> None:
        first = self._model.rowCount()
        sources = self.rows[first : first + _ROWS_AT_ONCE]
        self._model.insertRows(first, len(sources))
        for row, source in enumerate(sources, first):
            index = self._model.index(row, 0)
            why = package_words.why_words(source.binaries)
            self._write(index, (source.title, source.description), why, source.binaries)
            if [binary.name for binary in source.binaries] != [source.name]:
                self._model.insertRows(0, len(source.binaries), index)
                self._model.insertColumns(0, len(Column), index)
                self.setExpanded(index, source.name in self._opened)
            self._restore(index)
        if self._model.rowCount() < len(self.rows):
            self._rest.start()
        else:
            self._rest.stop()
        if first <= self._scrolled + _ROWS_AT_ONCE and self._scrolled:
            self.executeDelayedItemsLayout()
            self.verticalScrollBar().setValue(self._scrolled)

    def _open(self, index: QModelIndex) -> None:
        source = self.rows[index.row()]
        self._opened.add(source.name)
        for row, binary in enumerate(source.binaries):
            child = self._model.index(row, 0, index)
            self._write(
                child,
                (binary.name, binary.description),
                package_words.version_words(binary),
                [binary],
            )
            self._restore(child)

    def _write(
        self,
        index: QModelIndex,
        names: tuple[str, str],
        why: str,
        binaries: Sequence[AffectedPackage],
    ) -> None:
        threat = binaries[0].threat
        cells = (*names, package_words.severity_words(threat), why, _last_cell(binaries))
        for column, text in enumerate(cells):
            roles = {_Role.DisplayRole: text, _Role.ToolTipRole: text and plain_tooltip(text)}
            for role, value in roles.items():
                self._model.setData(index.siblingAtColumn(column), value, role)
        icon = bundled_icon(_icon_name(threat))
        self._model.setData(index.siblingAtColumn(Column.SEVERITY), icon, _Role.DecorationRole)

    def _restore(self, index: QModelIndex) -> None:
        place = self._place(index)
        if place == self._current:
            self._current = None
            self.selectionModel().setCurrentIndex(index, _Select.NoUpdate)
        if place in self._to_select:
            self._to_select.remove(place)
            self.selectionModel().select(index, _Select.Select | _Select.Rows)

    def _place(self, index: QModelIndex) -> _Place:
        row, child = _position(index)
        source = self.rows[row]
        return source.manager, source.name, None if child < 0 else source.binaries[child].name


def _position(index: QModelIndex) -> tuple[int, int]:
    """Returns the source package's row, and the binary's row under it, or -1 for no binary."""
    return (index.parent().row(), index.row()) if index.parent().isValid() else (index.row(), -1)


def _last_cell(binaries: Sequence[AffectedPackage]) -> str:
    if decision := binaries[0].decision:
        return package_words.decision_words(decision)
    return package_words.next_step_label(SourcePackage("", tuple(binaries)))


def _icon_name(threat: ThreatRank) -> str:
    if threat is NOT_JUDGED:
        return "pending"
    return "exploited" if threat.exploited_since else threat.severity
