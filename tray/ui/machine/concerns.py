"""Lists the machine's concerns on the page, each with a button if a step can fix it."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from tray.i18n.language import _
from tray.i18n.problem import Problem
from tray.machine.status_words import sentence_case
from tray.model.concerns import Concern
from tray.model.labels import and_more
from tray.ui.backend import Backend
from tray.ui.widgets import ProblemLabel, button, column, plain_tooltip, row

MOST_ROWS = 4


class ConcernRow(QWidget):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self.concern: Concern | None = None
        self.label = ProblemLabel()
        self.button = button(_("Fix…"), lambda: backend.update_now(concern=self.concern))
        layout = row(self.label, self.button)
        layout.setStretch(0, 1)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        self.hide()

    def show_text(self, text: str, concern: Concern | None = None) -> None:
        """Shows the text and, if a `concern` is given, the button that runs its fix."""
        self.concern = concern
        self.label.show_problem(text)
        self.button.setVisible(bool(concern))
        self.button.setToolTip(
            plain_tooltip(concern.cure.command) if concern and concern.cure else ""
        )
        self.setVisible(bool(text))


class ConcernList(QWidget):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self.rows = [ConcernRow(backend) for _row in range(MOST_ROWS)]
        layout = column(*self.rows)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)

    def text(self) -> str:
        return "\n".join(filter(None, (each.label.text() for each in self.rows)))

    def show_problems(self, problems: Sequence[Problem], curable: Sequence[Concern]) -> None:
        """Shows up to `MOST_ROWS` problems, with a button for each that is `curable`.

        If there are more, the last row counts them, and the pane below the packages lists them all.
        """
        cures = {each.problem: each for each in curable}
        lines = [(f"{sentence_case(each)}.", cures.get(each)) for each in problems]
        if len(lines) > MOST_ROWS:
            lines[MOST_ROWS - 1 :] = [(and_more(len(lines) - MOST_ROWS + 1), None)]
        lines += [("", None)] * (MOST_ROWS - len(lines))
        for each, line in zip(self.rows, lines, strict=True):
            each.show_text(*line)
        self.setVisible(bool(problems))
