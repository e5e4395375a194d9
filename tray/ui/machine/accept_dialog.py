"""Asks what to accept, why, and for how long."""

from collections.abc import Sequence
from datetime import timedelta

from PySide6.QtWidgets import QComboBox, QDialog, QLineEdit, QWidget

from tray.base.errors import BadValueError, UserError
from tray.config.units import parse_duration
from tray.i18n.language import _
from tray.i18n.problem import Problem
from tray.machine.accepting import LONGEST_REASON, accept
from tray.model.labels import listed
from tray.profile.profile import Profile
from tray.ui.backend import Backend
from tray.ui.settings.form import Buttons, form_layout
from tray.ui.widgets import PlainLabel, ProblemLabel, column, letters


class AcceptDialog(QDialog):
    """Each of the `choices` is some names, with their managers, that are accepted together."""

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
        self.what.addItems([listed([name for name, _manager in each]) for each in choices])
        self.reason = QLineEdit(maxLength=LONGEST_REASON)
        self.reason.setPlaceholderText(_("Why the risk can be lived with."))
        self.length = QLineEdit(placeholderText=_("Such as 30d, or empty for no end"))
        self.problem = ProblemLabel()
        self.buttons = Buttons(self, _("&Accept"))
        self.buttons.accepted.connect(self._accept)
        form = form_layout()
        form.addRow(_("&Package or CVE"), self.what)
        form.addRow(_("&Reason"), self.reason)
        form.addRow(_("&For"), self.length)
        note = PlainLabel(_("A new flaw, a new fix or an exploit brings it back."))
        self.setLayout(column(form, note, self.problem, None, self.buttons))
        self.setMinimumWidth(letters(self, 56))
        self.reason.setFocus()

    def _accept(self) -> None:
        names, reason = self._choices[self.what.currentIndex()], self.reason.text()
        try:
            length = parse_duration(self.length.text()) if self.length.text().strip() else None
            if length == timedelta(0):
                raise BadValueError(Problem("not-a-duration"))
        except BadValueError as error:
            self._answered(error)
            return

        def accept_all(profile: Profile) -> None:
            with profile.store.transaction():
                for name, manager in names:
                    until = profile.clock() + length if length else None
                    accept(profile, name, reason, until, manager)

        self.buttons.ok.setEnabled(False)
        self._backend.attempt(self, accept_all, self._answered)

    def _answered(self, error: UserError | None) -> None:
        self.buttons.ok.setEnabled(True)
        if error:
            self.problem.show_problem(error.problem.words)
        else:
            self.accept()
