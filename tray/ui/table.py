"""A read-only table of values, for a `ListView`.

The cells are kept on Qt's side. A model written in Python is called hundreds of times for each
repaint, and each call would wait for the interpreter lock while the worker is busy.
"""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QObject, QSignalBlocker, Qt
from PySide6.QtGui import QFont, QStandardItemModel

from tray.language import _
from tray.ui.icons import bundled_icon
from tray.ui.widgets import plain_tooltip

_LONGEST_CELL = 500
_Role = Qt.ItemDataRole


class Line(NamedTuple):
    """`key` identifies the line from one refresh to the next."""

    key: object
    cells: tuple[str, ...]
    icon: str = ""
    bold: bool = False


class Table(QStandardItemModel):
    def __init__(self, parent: QObject, headers: Sequence[str], icon_column: int = 0) -> None:
        super().__init__(0, len(headers), parent)
        self.lines: list[Line] = []
        self._icon_column = icon_column
        self._blank = Line(None, ("",) * len(headers))
        self._bold = QFont()
        self._bold.setBold(True)
        for section, header in enumerate(headers):
            self.setHeaderData(section, Qt.Orientation.Horizontal, header)

    def show(self, lines: list[Line]) -> None:
        """Keeps the selection and the keyboard's place on the lines that remain."""
        if lines == self.lines:
            return
        self.layoutAboutToBeChanged.emit()
        with QSignalBlocker(self):  # views hear of it once, when all is in place
            present = self._fit_rows_to(lines)
            for row, (old, new) in enumerate(zip(present, lines, strict=True)):
                if old != new:
                    self._write(row, old, new)
        self.lines = lines
        self.layoutChanged.emit()

    def _fit_rows_to(self, lines: list[Line]) -> list[Line]:
        """Removes and inserts rows, so that few need writing. Gives what each row now holds."""
        rows = {line.key: row for row, line in enumerate(lines)}
        present = list(self.lines)
        for row in reversed(range(len(present))):
            if present[row].key not in rows:
                self.removeRow(row)
                del present[row]
        kept = {line.key for line in present}
        for row, line in enumerate(lines):
            if line.key not in kept:
                place = min(row, len(present))
                self.insertRows(place, 1)
                present.insert(place, self._blank)
        before = self.persistentIndexList()
        moved = [(rows.get(present[index.row()].key, -1), index.column()) for index in before]
        self.changePersistentIndexList(before, [self.index(*place) for place in moved])
        self.setRowCount(len(lines))  # differs only if lines share a key
        return (present + [self._blank] * len(lines))[: len(lines)]

    def _write(self, row: int, old: Line, new: Line) -> None:
        for column, (was, cell) in enumerate(zip(old.cells, new.cells, strict=True)):
            index = self.index(row, column)
            if cell != was:
                text = cell if len(cell) <= _LONGEST_CELL else f"{cell[:_LONGEST_CELL]}…"
                self.setData(index, text, _Role.DisplayRole)
                self.setData(index, plain_tooltip(text) if text else None, _Role.ToolTipRole)
            if new.bold != old.bold:
                self.setData(index, self._bold if new.bold else None, _Role.FontRole)
        if new.bold or old.bold:
            spoken = _("Unread, {cell}").format(cell=new.cells[0]) if new.bold else None
            self.setData(self.index(row, 0), spoken, _Role.AccessibleTextRole)
        if new.icon != old.icon:
            icon = bundled_icon(new.icon) if new.icon else None
            self.setData(self.index(row, self._icon_column), icon, _Role.DecorationRole)
