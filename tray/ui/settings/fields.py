"""One field for each shape of config value. Each is checked by the config's own reader."""

import csv
import shlex
from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QWidget,
)

from tray.base.errors import BadValueError
from tray.config.keys import Key
from tray.config.kinds import EditorKind
from tray.i18n.language import _
from tray.i18n.problem import Problem
from tray.ui.widgets import PlainLabel, column, plain_tooltip

_LONGEST_TEXT = 2**22  # as long as a config can be; Qt would cut a text at 32,767 characters


class Field(QObject):
    """The base of the editors for one config key.

    `has_caption` is false where the widget shows its own label.
    """

    edited = Signal()
    has_caption = True
    widget: QWidget

    def __init__(self, key: Key) -> None:
        super().__init__()
        self.key = key
        self.label = _(key.label) if key.label else ""
        self.hint = _(key.hint) if key.hint else ""

    def show(self, value: Any) -> None:
        raise NotImplementedError

    def value(self) -> Any:
        """Returns the value that was entered. Raises BadValueError if it is not valid."""
        raise NotImplementedError

    def _describe(self, widget: QWidget) -> None:
        widget.setAccessibleName(self.label.replace("&", ""))
        widget.setAccessibleDescription(self.hint)
        widget.setToolTip(plain_tooltip(self.hint) if self.hint else "")


class TextField(Field):
    widget: QLineEdit

    def __init__(self, key: Key) -> None:
        super().__init__(key)
        self.widget = QLineEdit(placeholderText=self.hint, maxLength=_LONGEST_TEXT)
        self.widget.textChanged.connect(self.edited)
        self._describe(self.widget)

    def show(self, value: Any) -> None:
        written = self.key.kind.written(value)
        if (text := "" if written is None else self._joined(written)) != self.widget.text():
            self.widget.setText(text)
            self.widget.setCursorPosition(0)

    def value(self) -> Any:
        text = self.widget.text()
        if not text.strip() and not self.key.default:
            return self.key.default
        return self.key.kind.read(self._split(text))

    def _joined(self, written: Any) -> str:
        return str(written)

    def _split(self, text: str) -> object:
        return text


class WordsField(TextField):
    """Edits a comma-separated list. A value with a comma goes in double quotes, as in CSV."""

    def _joined(self, written: list[str]) -> str:
        def quoted(word: str) -> str:
            needs_quotes = "," in word or word.startswith('"')
            return '"' + word.replace('"', '""') + '"' if needs_quotes else word

        return ", ".join(map(quoted, written))

    def _split(self, text: str) -> list[str]:
        try:
            lines = csv.reader(text.splitlines(), skipinitialspace=True)
            return [word for line in lines for word in line]
        except csv.Error:  # a word far longer than any title
            raise BadValueError(Problem("not-words")) from None


class CommandField(TextField):
    """Edits a command, which is quoted as for a shell, though no shell runs it."""

    def _joined(self, written: list[str]) -> str:
        return shlex.join(written)

    def _split(self, text: str) -> list[str]:
        try:
            return shlex.split(text)
        except ValueError:
            raise BadValueError(Problem("quote-unclosed")) from None


class FlagField(Field):
    has_caption = False
    widget: QCheckBox

    def __init__(self, key: Key) -> None:
        super().__init__(key)
        self.widget = QCheckBox(self.label)
        self.widget.toggled.connect(self.edited)
        self._describe(self.widget)

    def show(self, value: bool) -> None:
        self.widget.setChecked(value)

    def value(self) -> bool:
        return self.widget.isChecked()


class OneOfField(Field):
    """Offers a drop-down list, for a key that takes one of its choices."""

    widget: QComboBox

    def __init__(self, key: Key) -> None:
        super().__init__(key)
        self._choices = list(key.kind.choices)
        self.widget = QComboBox()
        self.widget.addItems([_(label) for label in key.kind.choices.values()])
        self.widget.currentIndexChanged.connect(self.edited)
        self._describe(self.widget)

    def show(self, value: object) -> None:
        self.widget.setCurrentIndex(self._choices.index(value) if value in self._choices else -1)

    def value(self) -> Any:
        index = self.widget.currentIndex()
        return None if index < 0 else self._choices[index]


class SomeOfField(Field):
    """Offers a check box for each choice, for a key that takes any number of them."""

    def __init__(self, key: Key) -> None:
        super().__init__(key)
        self.has_caption = bool(self.label)
        self.boxes = {choice: QCheckBox(_(label)) for choice, label in key.kind.choices.items()}
        for box in self.boxes.values():
            box.toggled.connect(self.edited)
        self.widget = _with_hint(self.hint, *self.boxes.values())

    def show(self, value: tuple[object, ...]) -> None:
        for choice, box in self.boxes.items():
            box.setChecked(choice in value)

    def value(self) -> tuple[object, ...]:
        return tuple(choice for choice, box in self.boxes.items() if box.isChecked())


class NamesField(Field):
    """Offers a list of feeds to tick.

    `labels` maps names to labels. A ticked name that has no label is listed too.
    """

    def __init__(self, key: Key, labels: Mapping[str, str]) -> None:
        super().__init__(key)
        self.list = QListWidget()
        self.items: dict[str, QListWidgetItem] = {}
        self._labels = labels
        self._describe(self.list)
        self.list.setFixedHeight(self.list.fontMetrics().lineSpacing() * 6)
        self.list.itemChanged.connect(self.edited)
        self.widget = _with_hint(self.hint, self.list)

    def show(self, value: tuple[str, ...]) -> None:
        """Fills the list, with the ticked names first, spelt and ordered as they were given."""
        labels = {name.casefold(): label for name, label in self._labels.items()}
        ticked = {name.casefold() for name in value}
        self.list.clear()
        self.items = {}
        for name in dict.fromkeys(
            [*value, *(n for n in self._labels if n.casefold() not in ticked)]
        ):
            unknown = _("{name} (no such feed)").format(name=name)
            item = self.items[name] = QListWidgetItem(labels.get(name.casefold(), unknown))
            item.setCheckState(Qt.CheckState.Checked if name in value else Qt.CheckState.Unchecked)
            self.list.addItem(item)
        self.edited.emit()

    def value(self) -> tuple[str, ...]:
        checked = Qt.CheckState.Checked
        return tuple(name for name, item in self.items.items() if item.checkState() is checked)


_FIELDS: dict[EditorKind, Callable[[Key], Field]] = {
    EditorKind.TEXT: TextField,
    EditorKind.WORDS: WordsField,
    EditorKind.COMMAND: CommandField,
    EditorKind.FLAG: FlagField,
    EditorKind.ONE_OF: OneOfField,
    EditorKind.SOME_OF: SomeOfField,
}


def field_for(key: Key) -> Field:
    return _FIELDS[key.kind.shape](key)


def _with_hint(hint: str, *controls: QWidget) -> QWidget:
    layout = column(*controls, *([PlainLabel(hint)] if hint else []))
    layout.setContentsMargins(0, 0, 0, 0)
    whole = QWidget()
    whole.setLayout(layout)
    whole.setFocusProxy(controls[0])
    return whole
