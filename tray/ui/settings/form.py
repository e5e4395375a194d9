"""Lays declared config keys out on their pages, and reads them back."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFormLayout, QLabel, QWidget

from tray.base.errors import BadValueError
from tray.config.keys import Page
from tray.i18n.language import _
from tray.ui.settings.fields import Field
from tray.ui.settings.frame import reveal
from tray.ui.widgets import ProblemLabel, column


class Form(QObject):
    """Fields go by their key's attribute. Each shows its own error beneath it."""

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
    def pages(self) -> list[Page]:
        used = {field.key.page for field in self.fields.values()}
        return [page for page in Page if page in used]

    def lay_out(self, page: Page, layout: QFormLayout) -> None:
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
        """Raises BadValueError."""
        return self.fields[attribute].value()

    def good_values(self, attributes: Iterable[str]) -> dict[str, Any]:
        """Leaves out the fields that are wrong, and says nothing about them."""
        values = {}
        for attribute in attributes:
            with suppress(BadValueError):
                values[attribute] = self.value(attribute)
        return values

    def values(self, attributes: Iterable[str]) -> dict[str, Any] | None:
        """None, with each error shown and the first in view, if any field is wrong."""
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
