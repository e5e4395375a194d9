"""Asks how long to snooze."""

from datetime import timedelta
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLabel, QLineEdit, QMenu, QWidget

from tray.announce.quiet import next_morning
from tray.base.errors import BadValueError
from tray.config.units import parse_duration
from tray.i18n.language import _
from tray.ui.backend import Until
from tray.ui.widgets import ProblemLabel, column


def after(length: timedelta) -> Until:
    return lambda now: now + length


class SnoozeMenu(QMenu):
    chosen = Signal(object)  # Until
    length_wanted = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(_("&Snooze"), parent)
        for words, until in (
            (_("For &1 hour"), after(timedelta(hours=1))),
            (_("For &4 hours"), after(timedelta(hours=4))),
            (_("Until &tomorrow morning"), next_morning),
            (_("For a &week"), after(timedelta(weeks=1))),
        ):
            self.addAction(words, partial(self._choose, until))
        self.addAction(_("For &another length…"), self.length_wanted.emit)

    def _choose(self, until: Until) -> None:
        self.chosen.emit(until)


class LengthDialog(QDialog):
    chosen = Signal(object)  # Until

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(_("Snooze"))
        self.length = QLineEdit()
        self.length.setAccessibleName(_("Length of the snooze"))
        self.problem = ProblemLabel()
        question = QLabel(_("For how long? For example: 30m, 2h or 3d"))
        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel)
        buttons.accepted.connect(self._submit)
        buttons.rejected.connect(self.reject)
        self.setLayout(column(question, self.length, self.problem, buttons))

    def _submit(self) -> None:
        try:
            length = parse_duration(self.length.text())
        except BadValueError as error:
            self._refuse(error.problem.about(_("Length")).words)
            return
        if length:
            self.chosen.emit(after(length))
            self.accept()
        else:
            self._refuse(_("The length must be above zero."))

    def _refuse(self, words: str) -> None:
        self.problem.show_problem(words)
        self.resize(self.width(), self.heightForWidth(self.width()))
