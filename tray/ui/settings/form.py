"""What the settings dialogs share: their frame, and the pages that lay out declared config keys."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QFrame,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QTabWidget,
    QWidget,
)

from tray.base.errors import BadValueError
from tray.config.keys import SettingsPage
from tray.i18n.language import _
from tray.ui.settings.fields import Field
from tray.ui.widgets import ProblemLabel, column, letters

# Wayland does not say how much of the screen its panels take, and no system counts the title bar.
_SHARE_OF_SCREEN = 0.85


class ScrollingPage(QScrollArea):
    """A page that scrolls only if its content can't fit, as with a large font on a small screen."""

    def __init__(self, layout: QLayout) -> None:
        super().__init__()
        self.content = QWidget()
        self.content.setLayout(layout)
        self.setWidget(self.content)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.content.setAutoFillBackground(False)
        self.viewport().setAutoFillBackground(False)


class Buttons(QDialogButtonBox):
    """A dialog's accept and cancel buttons, worded from our catalogs, as Qt's may be missing."""

    def __init__(self, dialog: QDialog, accept: str, reject: str = "") -> None:
        super().__init__(dialog)
        self.ok: QPushButton = self.addButton(accept, self.ButtonRole.AcceptRole)
        self.cancel: QPushButton = self.addButton(reject or _("Cancel"), self.ButtonRole.RejectRole)
        self.ok.setDefault(True)
        self.rejected.connect(dialog.reject)


def form_layout() -> QFormLayout:
    layout = QFormLayout()
    layout.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return layout


def fit(dialog: QDialog, width: int, height: int = 0) -> None:
    """Sizes a dialog to show its pages whole, as far as the screen allows.

    `width` and `height` are the least size wanted, measured in letters.
    """
    room = dialog.screen().availableSize() * _SHARE_OF_SCREEN
    pages = dialog.findChildren(ScrollingPage)
    margins = letters(dialog, 8)
    widest = max(page.content.minimumSizeHint().width() for page in pages) + margins
    across = min(max(letters(dialog, width), widest), room.width())
    around_pages = dialog.sizeHint().height() - max(page.sizeHint().height() for page in pages)
    tallest = max(_height(page.content, across - margins) for page in pages) + around_pages
    dialog.resize(QSize(across, max(letters(dialog, height), tallest)).boundedTo(room))


def open_over(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


def reveal(control: QWidget) -> None:
    """Brings a control into view: turns to its page, scrolls to it and gives it the focus."""
    for tabs in control.window().findChildren(QTabWidget):
        for index in range(tabs.count()):
            if (page := tabs.widget(index)) and page.isAncestorOf(control):
                tabs.setCurrentIndex(index)
    for area in control.window().findChildren(ScrollingPage):
        area.ensureWidgetVisible(control)
    control.setFocus()


def _height(content: QWidget, width: int) -> int:
    wraps = content.hasHeightForWidth()
    return content.heightForWidth(width) if wraps else content.sizeHint().height()


class Form(QObject):
    """Holds a dialog's fields by their key's attribute, and shows each one's error beneath it."""

    edited = Signal()

    def __init__(self, parent: QObject, fields: Iterable[Field]) -> None:
        super().__init__(parent)
        in_order = sorted(fields, key=lambda field: field.key.place)
        self.fields = {field.key.attribute: field for field in in_order}
        self.problems = {attribute: ProblemLabel() for attribute in self.fields}
        self._rows: dict[str, list[QWidget]] = {}
        for attribute, field in self.fields.items():
            field.setParent(self)
            field.edited.connect(partial(self._edited, attribute))

    @property
    def pages(self) -> list[SettingsPage]:
        used = {field.key.page for field in self.fields.values()}
        return [page for page in SettingsPage if page in used]

    def lay_out(self, page: SettingsPage, layout: QFormLayout) -> None:
        for attribute, field in self.fields.items():
            if field.key.page is not page:
                continue
            cell = QWidget()
            parts = column(field.widget, self.problems[attribute])
            parts.setContentsMargins(0, 0, 0, 0)
            cell.setLayout(parts)
            self._rows[attribute] = [cell]
            if field.has_caption:
                caption = QLabel(_("{label}:").format(label=field.label))
                caption.setBuddy(field.widget)
                caption.setFixedHeight(caption.fontMetrics().lineSpacing() * 3 // 2)
                self._rows[attribute].append(caption)
                layout.addRow(caption, cell)
            else:
                layout.addRow(cell)

    def set_visible(self, attribute: str, visible: bool) -> None:
        for part in self._rows[attribute]:
            part.setVisible(visible)

    def show(self, attribute: str, value: object) -> None:
        self.fields[attribute].show(value)

    def show_all(self, values: object, attributes: Iterable[str]) -> None:
        for attribute in attributes:
            self.show(attribute, getattr(values, attribute))

    def value(self, attribute: str) -> Any:
        """Returns one field's value. Raises BadValueError if it is not valid."""
        return self.fields[attribute].value()

    def good_values(self, attributes: Iterable[str]) -> dict[str, Any]:
        """Returns the values of the valid fields, and shows no error for the others."""
        values = {}
        for attribute in attributes:
            with suppress(BadValueError):
                values[attribute] = self.value(attribute)
        return values

    def values(self, attributes: Iterable[str]) -> dict[str, Any] | None:
        """Returns the fields' values, or None if any is wrong.

        In that case each error is shown, and the first is brought into view.
        """
        values, wanted = {}, set(attributes)
        for attribute in (each for each in reversed(self.fields) if each in wanted):
            try:
                values[attribute] = self.value(attribute)
            except BadValueError as error:
                self.refuse(attribute, _("This {rule}.").format(rule=error.problem.words))
        return values if values.keys() == wanted else None

    def refuse(self, attribute: str, words: str) -> None:
        self.problems[attribute].show_problem(words)
        reveal(self.fields[attribute].widget)

    def _edited(self, attribute: str) -> None:
        self.problems[attribute].show_problem(None)
        self.edited.emit()
