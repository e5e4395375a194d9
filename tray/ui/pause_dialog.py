"""The dialogs and choices that hold notifications back: a pause, and the snooze of a notice."""

from datetime import timedelta
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLabel,
    QLineEdit,
    QMenu,
    QRadioButton,
    QWidget,
)

from tray.announce.quiet import next_morning, next_time_of_day
from tray.base.errors import BadValueError
from tray.config.units import parse_duration, parse_time_of_day
from tray.i18n.language import _
from tray.i18n.problem import Problem
from tray.model.labels import until_time
from tray.profile.profile import wall_clock
from tray.ui.backend import Backend, Until
from tray.ui.widgets import PlainLabel, ProblemLabel, column, letters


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
    """Asks for how long to snooze a notice."""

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


class PauseDialog(QDialog):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self.setWindowTitle(_("Pause notifications"))
        self.for_length, self.length = QRadioButton(_("&For")), QLineEdit("2h")
        self.until_time, self.time = QRadioButton(_("&Until")), QLineEdit("18:00")
        self.length.setAccessibleName(_("Length of the pause"))
        self.length.setPlaceholderText(_("Such as 30m, 6h or 1d"))
        self.time.setAccessibleName(_("End of the pause"))
        self.total = QCheckBox(_("&Hold critical security notices too"))
        self.outcome = PlainLabel()
        self.outcome.setMinimumWidth(letters(self, 44))
        buttons = QDialogButtonBox()
        self.ok_button = buttons.addButton(_("&Pause"), QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.addButton(_("Cancel"), QDialogButtonBox.ButtonRole.RejectRole)
        buttons.accepted.connect(self._pause)
        buttons.rejected.connect(self.reject)
        form = QFormLayout()
        self.for_length.setChecked(True)
        for choice, field in ((self.for_length, self.length), (self.until_time, self.time)):
            form.addRow(choice, field)
            choice.toggled.connect(self._show_outcome)
            field.textEdited.connect(choice.click)
            field.textChanged.connect(self._show_outcome)
        self.setLayout(column(form, self.total, self.outcome, None, buttons))
        self._show_outcome()
        self.length.setFocus()
        self.length.selectAll()

    def _end(self) -> Until:
        """Returns the function that gives the end of the chosen pause. Raises BadValueError."""
        if self.until_time.isChecked():
            return partial(next_time_of_day, parse_time_of_day(self.time.text()))
        length = parse_duration(self.length.text())
        if length == timedelta(0):
            raise BadValueError(Problem("not-a-duration"))
        return lambda now: now + length

    def _show_outcome(self) -> None:
        now = wall_clock()
        try:
            words = _("Notifications will wait {until}.").format(
                until=until_time(self._end()(now), now)
            )
            self.ok_button.setEnabled(True)
        except BadValueError as error:
            words = error.problem.words
            self.ok_button.setEnabled(False)
        self.outcome.setText(words)

    def _pause(self) -> None:
        self._backend.pause(self._end(), total=self.total.isChecked())
        self.accept()
