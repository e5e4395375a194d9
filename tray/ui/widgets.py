"""Small widgets that both windows use. None of them ever reads its text as markup."""

from collections.abc import Callable, Sequence
from html import escape

from PySide6.QtCore import QEvent, QItemSelectionModel, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import (
    QAbstractItemView,
    QBoxLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QSplitter,
    QTreeView,
    QVBoxLayout,
    QWidget,
)


class PlainLabel(QLabel):
    """A label that wraps its text and never reads it as markup."""

    def __init__(self, text: str = "", *, selectable: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setMinimumWidth(1)  # or one long word would widen the window
        self.setText(text)
        if selectable:
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)


class Heading(PlainLabel):
    def __init__(self) -> None:
        super().__init__(selectable=True)
        font = self.font()
        font.setBold(True)
        font.setPointSizeF(font.pointSizeF() * 1.2)
        self.setFont(font)


class ProblemLabel(PlainLabel):
    """Shows a problem in a red that suits the theme, and is hidden while there is none."""

    def __init__(self) -> None:
        super().__init__()
        self.hide()

    def show_problem(self, problem: object) -> None:
        text = str(problem or "")
        self.setText(text)
        self.setVisible(bool(text))

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Polish, QEvent.Type.PaletteChange):
            palette = self.palette()
            is_dark = palette.color(QPalette.ColorRole.Window).lightness() < 128
            red = QColor("#ff8a80" if is_dark else "#b3261e")
            if palette.color(QPalette.ColorRole.WindowText) != red:
                only_text = QPalette()
                only_text.setColor(QPalette.ColorRole.WindowText, red)
                self.setPalette(only_text)
        return super().event(event)


class ListView(QTreeView):
    """A flat list with columns, which says `empty_text` when it has no rows."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.empty_text = ""
        # Our own viewport: to wrap Qt's, PySide would load every kind of widget that it might be.
        self.setViewport(QWidget(autoFillBackground=True))
        self.viewport().setBackgroundRole(QPalette.ColorRole.Base)
        self.setAccessibleName(name)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setAllColumnsShowFocus(True)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)

    def set_empty_text(self, text: str) -> None:
        self.empty_text = text
        self.setAccessibleDescription("" if self.model().rowCount() else text)
        self.viewport().update()

    def selected_rows(self) -> list[int]:
        return sorted(index.row() for index in self.selectionModel().selectedRows())

    def select_row(self, row: int) -> None:
        """Selects only this row. Qt by itself would add it to the others while Ctrl is held."""
        index, flags = self.model().index(row, 0), QItemSelectionModel.SelectionFlag
        self.setCurrentIndex(index)
        self.selectionModel().select(index, flags.ClearAndSelect | flags.Rows)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.model().rowCount():
            with QPainter(self.viewport()) as painter:
                painter.setPen(self.palette().color(QPalette.ColorRole.Text))
                painter.setOpacity(0.7)
                area = self.viewport().rect().adjusted(24, 0, -24, 0)
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(area, flags, self.empty_text)


def letters(widget: QWidget, count: int) -> int:
    """Returns the width in pixels of `count` letters, so that sizes follow the user's font."""
    return widget.fontMetrics().horizontalAdvance("n") * count


def plain_tooltip(text: str) -> str:
    return f'<p style="white-space: pre-wrap">{escape(text)}</p>'


def button(label: str, clicked: Callable[[], object]) -> QPushButton:
    made = QPushButton(label)
    made.setAutoDefault(False)
    made.clicked.connect(lambda: clicked())
    return made


def split(upper: QWidget, lower: QWidget, shares: tuple[int, int] = (1, 1)) -> QSplitter:
    splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
    splitter.addWidget(upper)
    splitter.addWidget(lower)
    splitter.setSizes([1000 * share for share in shares])
    splitter.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
    return splitter


def row(*parts: QWidget | QLayout | None) -> QHBoxLayout:
    """Lays the parts out side by side. None stands for a gap that takes the spare room."""
    layout = QHBoxLayout()
    _fill(layout, parts)
    return layout


def column(*parts: QWidget | QLayout | None) -> QVBoxLayout:
    layout = QVBoxLayout()
    _fill(layout, parts)
    return layout


def _fill(layout: QBoxLayout, parts: Sequence[QWidget | QLayout | None]) -> None:
    for part in parts:
        if part is None:
            layout.addStretch()
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
