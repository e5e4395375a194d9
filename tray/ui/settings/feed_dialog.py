"""The dialogs that edit one feed, whose new address is tried out first, or several at once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QCheckBox, QDialog, QWidget

from tray.base.errors import UserError
from tray.config.keys import keys_of
from tray.config.presets import presets
from tray.config.settings import Feed, Settings
from tray.fetch import CancelToken
from tray.i18n.language import N_, _, counted
from tray.model.notices import Document
from tray.subscribe.draft import DraftFeed
from tray.subscribe.subscriptions import accepted
from tray.subscribe.trial import FeedTrial, refuse_duplicate
from tray.ui.backend import Backend
from tray.ui.settings.feed_form import FeedForm
from tray.ui.settings.fields import field_for
from tray.ui.settings.form import Buttons, Form, ScrollingPage, fit, form_layout
from tray.ui.widgets import PlainLabel, ProblemLabel, button, column

_CHANGES = {
    "interval": N_("Change the &interval"),
    "severity": N_("Change the &severity"),
    "group": N_("Change the &group"),
    "enabled": N_("Turn them on or &off"),
}


class BatchDialog(QDialog):
    """Edits several feeds at once. Once accepted, `values` has the ticked settings by attribute."""

    def __init__(self, feeds: Sequence[Feed], parent: QWidget) -> None:
        super().__init__(parent)
        self.values: dict[str, Any] = {}
        self.setWindowTitle(counted("Edit {count} feed", "Edit {count} feeds", len(feeds)))
        keys = {attribute: keys_of(Feed)[attribute] for attribute in _CHANGES}
        keys["enabled"] = replace(keys["enabled"], label=N_("C&heck these feeds"))
        self.form = Form(self, map(field_for, keys.values()))
        self.form.show_all(feeds[0], keys)
        self.ticks = {attribute: QCheckBox(_(label)) for attribute, label in _CHANGES.items()}
        layout = form_layout()
        layout.addRow(PlainLabel(_("What is not ticked stays as it is in each feed.")))
        for attribute, tick in self.ticks.items():
            field = self.form.fields[attribute]
            field.edited.connect(partial(tick.setChecked, True))
            layout.addRow(tick, column(field.widget, self.form.problems[attribute]))
        self.buttons = Buttons(self, _("OK"))
        self.buttons.accepted.connect(self._submit)
        self.setLayout(column(ScrollingPage(layout), self.buttons))
        fit(self, 60)

    def _submit(self) -> None:
        values = self.form.values(name for name, tick in self.ticks.items() if tick.isChecked())
        if values is not None:
            self.values = values
            self.accept()


_NEWEST = 5


class FeedDialog(QDialog):
    """Adds or edits one feed, and tests a new address before accepting it.

    Once the dialog is accepted, `row` is the result. `others` are the feeds it must not clash with.
    """

    def __init__(
        self,
        backend: Backend,
        others: Sequence[Feed],
        row: DraftFeed | None,
        parent: QWidget | None,
    ) -> None:
        super().__init__(parent)
        self.row = row or DraftFeed(Feed("", ""))
        self._backend = backend
        self._others = others
        self._cancel = CancelToken()
        root = (backend.overview.settings or Settings()).system_root
        self._needs_no_test = {self.row.feed.url, *(p.on(root).feed.url for p in presets())}
        self._passed = FeedTrial(row, row.first_result) if row and row.first_result else None
        self._has_failed = False
        self._verb = _("OK") if row else _("Add")
        self._insisting = _("Save anyway") if row else _("Add anyway")
        self.setWindowTitle(_("Edit feed") if row else _("Add feed"))

        self.pages = FeedForm(self.row, others, root)
        self.form = self.pages.form
        self.problem = ProblemLabel()
        self.buttons = Buttons(self, self._verb)
        self.ok_button = self.buttons.ok
        self.test_button = button(_("&Test"), partial(self._test, then_submit=False))
        self.buttons.addButton(self.test_button, Buttons.ButtonRole.ResetRole)
        self.setLayout(column(self.pages, self.problem, self.buttons))
        self.pages.address.setFocus()
        fit(self, 76)

        self.form.edited.connect(self._start_afresh)
        self.buttons.accepted.connect(self._submit)
        self.finished.connect(self._start_afresh)

    def deliver(self) -> None:
        """Accepts the dialog once `row` is ready. A subclass may save the feed first."""
        self.accept()

    def _start_afresh(self) -> None:
        self._cancel.cancel()
        if not self.test_button.isEnabled():
            self._set_testing(False)
        self.problem.show_problem(None)
        self._has_failed = False
        self.ok_button.setText(self._verb)

    def _submit(self) -> None:
        row = self.pages.read()
        if row is None:
            return
        url = row.feed.url
        trial = self._passed if self._passed and self._passed.row.feed.url == url else None
        try:
            if url != self.row.feed.url:
                refuse_duplicate([url], self._others)
            if not (trial or url in self._needs_no_test or self._has_failed):
                self._test(then_submit=True)
                return
            self.row = accepted(row, trial, self._others)
        except UserError as error:
            is_address = error.problem.code == "already-watched"
            self.form.refuse("url" if is_address else "name", error.problem.words)
            return
        if trial and _as_read(trial.row) != _as_read(row):
            self.row = replace(self.row, first_result=None)
        self.deliver()

    def _test(self, *, then_submit: bool) -> None:
        if row := self.pages.read():
            self._start_afresh()
            self.form.problems["url"].show_problem(None)
            self._set_testing(True)
            self._cancel = CancelToken()
            self._backend.try_out(self, row, self._cancel, partial(self._tested, then_submit))

    def _set_testing(self, testing: bool) -> None:
        self.test_button.setEnabled(not testing)
        self.ok_button.setEnabled(not testing)
        self.pages.outcome.setPlainText(_("Testing…") if testing else "")

    def _tested(self, then_submit: bool, trial: FeedTrial | UserError) -> None:
        self._set_testing(False)
        if isinstance(trial, UserError):
            self._failed(trial)
        elif document := trial.result.document:
            if trial.is_from_page or trial.has_raised_size:
                self.pages.show_row(trial.row)
            self._passed = trial
            self.pages.setCurrentIndex(0)
            lines = filter(None, (trial.size_words, _preview(document)))
            self.pages.outcome.setPlainText("\n".join(lines))
            if then_submit and trial.size_words:  # the dialog is about to close
                self._backend.say(document.title or _("Untitled feed"), trial.size_words)
            if then_submit:
                self._submit()
        elif error := trial.error:
            self._failed(error)

    def _failed(self, error: UserError) -> None:
        self._passed, self._has_failed = None, True
        self.form.refuse("url", error.problem.words)
        self.ok_button.setText(self._insisting)


def _as_read(row: DraftFeed) -> tuple[Feed, str | None]:
    """Returns the feed and its secret, without the settings that can't change what a test reads."""
    return replace(row.feed, name="", title="", group="", interval=None), row.secret


def _preview(document: Document) -> str:
    newest = sorted(document.notices, key=lambda n: -n.published.timestamp() if n.published else 0)
    heading = counted(
        "{title}: {count} item",
        "{title}: {count} items",
        len(newest),
        title=document.title or _("Untitled feed"),
    )
    lines = [heading]
    lines += [f"• {notice.title}" for notice in newest[:_NEWEST]]
    return "\n".join([*lines, *(warning.words for warning in document.warnings)])
