"""A read-only table of values, for a `ListView`.

The cells are kept on Qt's side. A model written in Python is called hundreds of times for each
repaint, and each call would wait for the interpreter lock while the worker is busy.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

from PySide6.QtCore import QObject, QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QFont, QStandardItemModel

from tray.i18n.language import _
from tray.ui.icons import bundled_icon
from tray.ui.widgets import plain_tooltip

_LONGEST_CELL = 500
_ROWS_AT_ONCE = 50
_Role = Qt.ItemDataRole


class Line(NamedTuple):
    """One row of a `Table`. `key` identifies it from one refresh to the next."""

    key: object
    cells: tuple[str, ...]
    icon: str = ""
    bold: bool = False


class Table(QStandardItemModel):
    """A read-only Qt model that shows `Line`s, and rewrites only the rows that change."""

    def __init__(self, parent: QObject, headers: Sequence[str], icon_column: int = 0) -> None:
        super().__init__(0, len(headers), parent)
        self.lines: list[Line] = []
        self._icon_column = icon_column
        self._blank = Line(None, ("",) * len(headers))
        self._written: list[Line] = []  # what each row holds so far
        self._rest = QTimer(self, singleShot=True, interval=1)
        self._rest.timeout.connect(self._write_some)
        self._bold = QFont()
        self._bold.setBold(True)
        for section, header in enumerate(headers):
            self.setHeaderData(section, Qt.Orientation.Horizontal, header)

    def show(self, lines: list[Line]) -> None:
        """Shows these lines, keeping the selection and the current row on those that remain."""
        if lines == self.lines:
            return
        if [line.key for line in lines] != [line.key for line in self.lines]:
            self.layoutAboutToBeChanged.emit()
            with QSignalBlocker(self):  # views hear of it once, when all is in place
                self._fit_rows_to(lines)
            self.lines = lines
            self.layoutChanged.emit()
        self.lines = lines
        self._write_some()

    def _fit_rows_to(self, lines: list[Line]) -> None:
        """Removes and inserts rows, so that few need writing."""
        rows = {key: row for row, key in enumerate(_distinct_keys(lines))}
        keys = _distinct_keys(self.lines)
        for row in reversed(range(len(keys))):
            if keys[row] not in rows:
                self.removeRow(row)
                del keys[row], self._written[row]
        kept = set(keys)
        for key, row in rows.items():
            if key not in kept:
                self.insertRows(row, 1)
                keys.insert(row, key)
                self._written.insert(row, self._blank)
        before = self.persistentIndexList()
        moved = [(rows[keys[index.row()]], index.column()) for index in before]
        self.changePersistentIndexList(before, [self.index(*place) for place in moved])

    def _write_some(self) -> None:
        """Writes a few changed rows, and leaves the rest to later turns of the event loop."""
        pairs = enumerate(zip(self._written, self.lines, strict=True))
        rows = list(islice((row for row, (old, new) in pairs if old != new), _ROWS_AT_ONCE))
        with QSignalBlocker(self):
            for row in rows:
                self._write(row, self._written[row], self.lines[row])
                self._written[row] = self.lines[row]
        if rows:
            last = self.index(rows[-1], self.columnCount() - 1)
            self.dataChanged.emit(self.index(rows[0], 0), last, [])
        if len(rows) == _ROWS_AT_ONCE:
            self._rest.start()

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


def _distinct_keys(lines: list[Line]) -> list[tuple[object, int]]:
    """Returns a unique key for each line, by numbering the lines that share a key."""
    repeats: dict[object, Iterator[int]] = defaultdict(count)
    return [(line.key, next(repeats[line.key])) for line in lines]
