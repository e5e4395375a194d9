"""A read-only table of values, for a `ListView`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QFont

from tray.ui.icons import bundled_icon
from tray.ui.widgets import plain_tooltip

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_Role = Qt.ItemDataRole


class Line(NamedTuple):
    """`key` identifies the line from one refresh to the next."""

    key: object
    cells: tuple[str, ...]
    icon: str = ""
    bold: bool = False


class Table(QAbstractTableModel):
    def __init__(self, parent: QObject, headers: Sequence[str], icon_column: int = 0) -> None:
        super().__init__(parent)
        self.lines: list[Line] = []
        self._headers = headers
        self._icon_column = icon_column
        self._bold = QFont()
        self._bold.setBold(True)

    def show(self, lines: list[Line]) -> None:
        """Keeps the selection and the keyboard's place on the lines that remain."""
        if lines == self.lines:
            return
        self.layoutAboutToBeChanged.emit()
        rows = {line.key: row for row, line in enumerate(lines)}
        before = self.persistentIndexList()
        moved = [(rows.get(self.lines[index.row()].key, -1), index.column()) for index in before]
        self.lines = lines
        self.changePersistentIndexList(before, [self.index(*place) for place in moved])
        self.layoutChanged.emit()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.lines)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._headers)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        is_title = role == _Role.DisplayRole and orientation is Qt.Orientation.Horizontal
        return self._headers[section] if is_title else None

    def data(self, index: Index, role: int = 0) -> Any:
        line = self.lines[index.row()]
        if role == _Role.DisplayRole:
            return line.cells[index.column()]
        if role == _Role.ToolTipRole:
            return plain_tooltip(line.cells[index.column()])
        if role == _Role.FontRole and line.bold:
            return self._bold
        if role == _Role.AccessibleTextRole and line.bold and index.column() == 0:
            return f"Unread, {line.cells[0]}"
        if role == _Role.DecorationRole and line.icon and index.column() == self._icon_column:
            return bundled_icon(line.icon)
        return None
