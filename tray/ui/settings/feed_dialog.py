"""Adds or edits one feed. A new address is tried out before it is accepted."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from tray.config.presets import presets
from tray.config.settings import Feed
from tray.errors import UserError
from tray.fetch import CancelToken
from tray.model import Document
from tray.subscribe.adding import Trial, named, refuse_duplicate
from tray.subscribe.draft import Row
from tray.text import counted
from tray.ui.backend import Backend
from tray.ui.settings.feed_form import FeedForm
from tray.ui.settings.trying import try_row
from tray.ui.widgets import ProblemLabel, button, column, letters

_NEWEST = 5


class FeedDialog(QDialog):
    """After it is accepted, `row` is the result. `others` are the feeds it must not clash with."""

    def __init__(
        self, backend: Backend, others: Sequence[Feed], row: Row | None, parent: QWidget | None
    ) -> None:
        super().__init__(parent)
        self.row = row or Row(Feed("", ""))
        self._backend = backend
        self._others = others
        self._cancel = CancelToken()
        # The addresses that need no test, with their titles.
        self._vouched = dict.fromkeys([self.row.feed.url, *(p.feed.url for p in presets())], "")
        self._verb, self._insisting = ("OK", "Save anyway") if row else ("Add", "Add anyway")
        self.setWindowTitle("Edit feed" if row else "Add feed")

        self.pages = FeedForm(self.row, others)
        self.form = self.pages.form
        self.problem = ProblemLabel()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.ok_button = buttons.addButton(self._verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.test_button = button("&Test", partial(self._test, then_submit=False))
        buttons.addButton(self.test_button, QDialogButtonBox.ButtonRole.ResetRole)
        self.setLayout(column(self.pages, self.problem, buttons))
        self.ok_button.setDefault(True)
        self.form.widgets["url"].setFocus()
        self.resize(letters(self, 76), self.sizeHint().height())

        self.form.edited.connect(self._start_afresh)
        buttons.accepted.connect(self._submit)
        buttons.rejected.connect(self.reject)
        self.finished.connect(self._start_afresh)

    def deliver(self) -> None:
        """Called when `row` is ready."""
        self.accept()

    def _start_afresh(self) -> None:
        self._cancel.cancel()
        if not self.test_button.isEnabled():
            self._set_testing(False)
        self.problem.show_problem(None)
        self.ok_button.setText(self._verb)

    def _submit(self) -> None:
        row = self.pages.read()
        if row is None:
            return
        field, url = "url", row.feed.url
        try:
            if url != self.row.feed.url:
                refuse_duplicate([url], self._others)
            if url not in self._vouched and self.ok_button.text() != self._insisting:
                self._test(then_submit=True)
                return
            field = "name"
            self.row = replace(row, feed=named(row.feed, self._vouched.get(url, ""), self._others))
        except UserError as problem:
            self.form.refuse(field, problem)
        else:
            self.deliver()

    def _test(self, *, then_submit: bool) -> None:
        if row := self.pages.read():
            self._start_afresh()
            self.form.problems["url"].show_problem(None)
            self._set_testing(True)
            self._cancel = CancelToken()
            try_row(self._backend, self, row, self._cancel, partial(self._tested, then_submit))

    def _set_testing(self, testing: bool) -> None:
        self.test_button.setEnabled(not testing)
        self.ok_button.setEnabled(not testing)
        self.pages.outcome.setPlainText("Testing…" if testing else "")

    def _tested(self, then_submit: bool, trial: Trial | UserError) -> None:
        self._set_testing(False)
        if isinstance(trial, UserError) or trial.reading.document is None:
            self.form.refuse("url", trial if isinstance(trial, UserError) else trial.problem)
            self.ok_button.setText(self._insisting)
            return
        if trial.is_from_page:
            self.pages.show_feed(trial.feed)
        self._vouched[self.form.value("url")] = trial.reading.document.title
        self.pages.setCurrentIndex(0)
        self.pages.outcome.setPlainText(_preview(trial.reading.document))
        if then_submit:
            self._submit()


def _preview(document: Document) -> str:
    newest = sorted(document.notices, key=lambda n: -n.published.timestamp() if n.published else 0)
    lines = [f"{document.title or 'Untitled feed'}: {counted(len(newest), 'item')}"]
    lines += [f"• {notice.title}" for notice in newest[:_NEWEST]]
    return "\n".join([*lines, *map(str, document.warnings)])
