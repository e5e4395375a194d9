"""Asks what to accept, why, and for how long."""

from collections.abc import Sequence
from datetime import datetime

from PySide6.QtWidgets import QComboBox, QDialog, QLineEdit, QWidget

from tray.base.errors import BadValueError, UserError
from tray.config.units import parse_end
from tray.i18n.language import _
from tray.machine.accepting import LONGEST_REASON, accept
from tray.machine.package_words import acceptance_label, acceptance_words
from tray.model.labels import listed, on_day
from tray.profile.profile import Profile, wall_clock
from tray.ui.backend import Backend
from tray.ui.settings.form import Buttons, form_layout
from tray.ui.widgets import PlainLabel, ProblemLabel, column, letters


class AcceptDialog(QDialog):
    """Asks which risk to accept, why and for how long, and stores the acceptance.

    Each of the `choices` is a list of (name, manager) pairs that are accepted together.
    """

    def __init__(
        self, parent: QWidget, backend: Backend, choices: Sequence[Sequence[tuple[str, str]]]
    ) -> None:
        super().__init__(parent)
        self._backend = backend
        self._choices = choices
        self.setWindowTitle(_("Accept a risk"))
        self.what = QComboBox()
        self.what.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.what.addItems(
            [listed([acceptance_label(name) for name, _manager in each]) for each in choices]
        )
        self.reason = QLineEdit(maxLength=LONGEST_REASON)
        self.reason.setPlaceholderText(_("Why the risk can be lived with."))
        self.length = QLineEdit(placeholderText=_("Such as 2 weeks, 3 months or a date"))
        self.end, self.note = PlainLabel(), PlainLabel()
        self.end.setWordWrap(False)
        self.length.textChanged.connect(self._explain)
        self.what.currentIndexChanged.connect(self._explain)
        self.problem = ProblemLabel()
        self.buttons = Buttons(self, _("&Accept"))
        self.buttons.accepted.connect(self._accept)
        form = form_layout()
        form.addRow(_("&Package or CVE"), self.what)
        form.addRow(_("&Reason"), self.reason)
        form.addRow(_("&For"), self.length)
        form.addRow("", self.end)
        self.setLayout(column(form, self.note, self.problem, None, self.buttons))
        self.setMinimumWidth(letters(self, 56))
        self.reason.setFocus()
        self._explain()

    def _until(self) -> datetime | None:
        """Returns the end that was typed, or None if the field is empty. Raises BadValueError."""
        return parse_end(self.length.text(), wall_clock()) if self.length.text().strip() else None

    def _explain(self) -> None:
        self.note.setText(acceptance_words(self._choices[self.what.currentIndex()][0][0]))
        try:
            until = self._until()
        except BadValueError as error:
            self.end.setText(_("The length {rule}.").format(rule=error.problem.words))
        else:
            self.end.setText(
                _("It ends {when}.").format(when=on_day(until)) if until else _("It has no end.")
            )

    def _accept(self) -> None:
        names, reason = self._choices[self.what.currentIndex()], self.reason.text()
        try:
            until = self._until()
        except BadValueError as error:
            self._answered(error)
            return

        def accept_all(profile: Profile) -> None:
            with profile.store.transaction():
                for name, manager in names:
                    accept(profile, name, reason, until, manager)

        self.buttons.ok.setEnabled(False)
        self._backend.attempt(self, accept_all, self._answered)

    def _answered(self, error: UserError | None) -> None:
        self.buttons.ok.setEnabled(True)
        if error:
            self.problem.show_problem(error.problem.words)
        else:
            self.accept()
