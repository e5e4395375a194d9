"""A form whose fields are config keys, checked by the config's own readers."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QLabel,
    QLineEdit,
    QTabWidget,
    QWidget,
)

from tray.config.keys import written
from tray.ui.widgets import ProblemLabel, column


class Form(QObject):
    """Holds the fields of any number of layouts. Each shows its own error beneath it."""

    edited = Signal()

    def __init__(self, parent: QObject, readers: Mapping[str, Callable[[object], Any]]) -> None:
        super().__init__(parent)
        self.widgets: dict[str, Any] = {}
        self.problems: dict[str, ProblemLabel] = {}
        self._readers = readers
        self._lists: set[str] = set()
        self._optional: set[str] = set()

    def text(
        self, layout: QFormLayout, key: str, label: str, hint: str = "", *, optional: bool = False
    ) -> QLineEdit:
        """An `optional` field that is left empty gives None."""
        field = QLineEdit(placeholderText=hint)
        field.textChanged.connect(lambda: self._edited(key))
        self._add(layout, key, label, field)
        if optional:
            self._optional.add(key)
        return field

    def words(self, layout: QFormLayout, key: str, label: str, hint: str) -> None:
        self.text(layout, key, label, hint)
        self._lists.add(key)

    def choice(
        self, layout: QFormLayout, key: str, label: str, choices: Iterable[str]
    ) -> QComboBox:
        field = QComboBox()
        for choice in choices:
            field.addItem(choice.capitalize(), str(choice))
        field.currentIndexChanged.connect(lambda: self._edited(key))
        self._add(layout, key, label, field)
        return field

    def flag(self, layout: QFormLayout, key: str, label: str) -> QCheckBox:
        field = self.widgets[key] = QCheckBox(label)
        field.toggled.connect(self.edited)
        layout.addRow(field)
        return field

    def show(self, key: str, value: object) -> None:
        field, spelled = self.widgets[key], written(value)
        if isinstance(field, QCheckBox):
            field.setChecked(spelled)
        elif isinstance(field, QComboBox):
            field.setCurrentIndex(field.findData(spelled))
        elif (text := ", ".join(spelled) if key in self._lists else spelled or "") != field.text():
            field.setText(text)

    def value(self, key: str) -> Any:
        """Raises ValueError."""
        field = self.widgets[key]
        if isinstance(field, QCheckBox):
            return field.isChecked()
        typed = field.currentData() if isinstance(field, QComboBox) else field.text()
        if key in self._optional and not typed.strip():
            return None
        return self._readers[key](typed.split(",") if key in self._lists else typed)

    def values(self, keys: Iterable[str]) -> dict[str, Any] | None:
        """None, with each error shown, if any field is wrong."""
        values, wrong = {}, []
        for key in keys:
            try:
                values[key] = self.value(key)
            except ValueError as problem:
                wrong.append((key, f"This {problem}."))
        for key, words in reversed(wrong):
            self.refuse(key, words)
        return None if wrong else values

    def refuse(self, key: str, problem: object) -> None:
        self.problems[key].show_problem(problem)
        _reveal(self.widgets[key])

    def _add(self, layout: QFormLayout, key: str, label: str, field: QWidget) -> None:
        self.widgets[key], self.problems[key] = field, ProblemLabel()
        field.setAccessibleName(label.replace("&", ""))
        caption = QLabel(f"{label}:")
        caption.setBuddy(field)
        caption.setFixedHeight(field.sizeHint().height())
        layout.addRow(caption, column(field, self.problems[key]))

    def _edited(self, key: str) -> None:
        self.problems[key].show_problem(None)
        self.edited.emit()


def _reveal(field: QWidget) -> None:
    for tabs in field.window().findChildren(QTabWidget):
        for index in range(tabs.count()):
            if (page := tabs.widget(index)) and page.isAncestorOf(field):
                tabs.setCurrentIndex(index)
    field.setFocus()


def form_page() -> tuple[QWidget, QFormLayout]:
    page = QWidget()
    return page, QFormLayout(page)
