"""Adds or edits one feed, and tries it out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QTabWidget,
    QWidget,
)

from tray.core.editing import Row
from tray.core.errors import UserError
from tray.core.keys import FEED_KEYS
from tray.core.presets import presets
from tray.core.settings import Auth, Feed
from tray.core.subscriptions import Trial, address_key, feed_from, named, refuse_duplicate, try_feed
from tray.desktop import keyring
from tray.fetch import CancelToken
from tray.fetch.urls import https_origin, local_path
from tray.model import NoticeType, Severity
from tray.text import counted
from tray.ui.backend import Backend
from tray.ui.settings.fields import Form, form_page
from tray.ui.widgets import ProblemLabel, button, column

_NEWEST = 5
_DEFAULTS = Feed("", "")


class FeedDialog(QDialog):
    """After it is accepted, `row` is the result. `others` are the feeds it must not clash with."""

    def __init__(
        self, backend: Backend, others: Sequence[Feed], row: Row | None, parent: QWidget | None
    ) -> None:
        super().__init__(parent)
        self.row = row or Row(_DEFAULTS)
        self._backend = backend
        self._others = others
        self._cancel = CancelToken()
        self._title = ""
        self._vouched = {self.row.feed.url, *(preset.feed.url for preset in presets())}
        self._verb = "OK" if row else "Add"
        self.setWindowTitle("Edit feed" if row else "Add feed")

        self.form = Form(self, FEED_KEYS | {"secret": str})
        self.presets = QListWidget()
        self.outcome = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.problem = ProblemLabel()
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.ok_button = self.buttons.addButton(self._verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.test_button = button("&Test", partial(self._test, accept_after=False))
        self.buttons.addButton(self.test_button, QDialogButtonBox.ButtonRole.ResetRole)
        tabs = QTabWidget()
        tabs.setAccessibleName("Feed settings")
        tabs.addTab(self._feed_page(offer_presets=row is None), "&Feed")
        tabs.addTab(self._notices_page(), "N&otices")
        tabs.addTab(self._access_page(), "Acc&ess")
        self.setLayout(column(tabs, self.problem, self.buttons))
        self.ok_button.setDefault(True)
        self.resize(self.fontMetrics().horizontalAdvance("n") * 76, 0)

        self._show(self.row.feed)
        self.form.show("secret", self.row.secret)
        self.form.widgets["url"].setFocus()
        self.form.edited.connect(self._edited)
        self.buttons.accepted.connect(self._submit)
        self.buttons.rejected.connect(self.reject)
        self.finished.connect(lambda: self._cancel.cancel())
        self._edited()

    def deliver(self) -> None:
        """Called when `row` is ready."""
        self.accept()

    def _feed_page(self, *, offer_presets: bool) -> QWidget:
        page, layout = form_page()
        watched = {address_key(feed.url) for feed in self._others}
        for preset in presets():
            item = QListWidgetItem(preset.title, self.presets)
            if address_key(preset.feed.url) in watched:
                item.setText(f"{preset.title} (already watched)")
                item.setFlags(Qt.ItemFlag.NoItemFlags)
        self.presets.setAccessibleName("Presets")
        self.presets.setFixedHeight(self.presets.sizeHintForRow(0) * self.presets.count() + 6)
        self.presets.itemSelectionChanged.connect(self._preset_chosen)
        layout.addRow("&Preset:", self.presets)
        layout.setRowVisible(self.presets, offer_presets)
        self.form.text(layout, "url", "&Address", "A feed, a page that links one, or a file")
        self.form.text(layout, "name", "&Name", "From the feed's title", optional=True)
        self.form.text(layout, "interval", "&Check every", "As in General", optional=True)
        self.form.flag(layout, "enabled", "C&heck this feed")
        self.outcome.setAccessibleName("Result of the test")
        self.outcome.setPlaceholderText("Test shows the feed's title and newest entries here.")
        self.outcome.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.outcome.setMinimumHeight(self.fontMetrics().lineSpacing() * (_NEWEST + 3))
        layout.addRow(self.outcome)
        return page

    def _notices_page(self) -> QWidget:
        page, layout = form_page()
        self.form.flag(layout, "notify", "Show a notification for each new ent&ry")
        self.form.flag(layout, "announce_updates", "Announce an entry again when its &words change")
        self.form.choice(layout, "severity", "&Severity", Severity)
        self.form.choice(layout, "type", "T&ype", reversed(NoticeType))
        self.form.words(layout, "include", "Only w&ith", "Words, separated by commas")
        self.form.words(layout, "exclude", "Ne&ver with", "Words, separated by commas")
        return page

    def _access_page(self) -> QWidget:
        page, layout = form_page()
        self.form.choice(layout, "auth", "A&uthentication", Auth)
        self.form.text(layout, "username", "Use&r name")
        secret = self.form.text(layout, "secret", "Pass&word or token", optional=True)
        secret.setEchoMode(QLineEdit.EchoMode.Password)
        kept = "Leave empty to keep the stored one" if self.row.keeps_secret else ""
        secret.setPlaceholderText(kept or "Kept only in the system keyring")
        self.form.text(layout, "max_size", "Largest si&ze")
        return page

    def _show(self, feed: Feed) -> None:
        for key in FEED_KEYS:
            self.form.show(key, getattr(feed, key))

    def _preset_chosen(self) -> None:
        for item in self.presets.selectedItems():
            self._show(presets()[self.presets.row(item)].feed)

    def _edited(self) -> None:
        self._cancel.cancel()
        self._set_testing(False)
        self.problem.show_problem(None)
        self.ok_button.setText(self._verb)
        auth = self.form.value("auth")
        self.form.widgets["username"].setEnabled(auth is Auth.BASIC)
        self.form.widgets["secret"].setEnabled(auth is not Auth.NONE)

    def _read(self) -> Row | None:
        """The form as a feed, perhaps unnamed; None if a field shows an error."""
        try:
            self._tidy_address()
        except UserError as problem:
            self.form.refuse("url", problem)
            return None
        values = self.form.values(FEED_KEYS)
        if values is None:
            return None
        values["name"] = values["name"] or ""
        feed = Feed(**values)
        is_private = feed.auth is not Auth.NONE
        row = Row(feed, self.row.saved, self.form.value("secret") if is_private else None)
        if not (https_origin(feed.url) or local_path(feed.url)):
            self.form.refuse("url", "This must start with https://, or be a file.")
        elif feed.auth is Auth.BASIC and not feed.username:
            self.form.refuse("username", "Basic authentication needs a user name.")
        elif is_private and not (row.secret or row.keeps_secret):
            self.form.refuse("secret", "This server has no stored password or token yet.")
        else:
            return row
        return None

    def _tidy_address(self) -> None:
        """Moves a password out of the address, and spells out a preset's name or a bare host."""
        typed = self.form.widgets["url"].text().strip()
        if typed and typed != self.row.feed.url:
            feed, password = feed_from(typed)
            if feed.name:
                self._show(feed)
            elif feed.url != typed:
                self.form.show("url", feed.url)
            if password:
                for key, value in {
                    "auth": feed.auth,
                    "username": feed.username,
                    "secret": password,
                }.items():
                    self.form.show(key, value)

    def _submit(self) -> None:
        row = self._read()
        if row is None:
            return
        field = "url"
        try:
            if row.feed.url != self.row.feed.url:
                refuse_duplicate([row.feed.url], self._others)
            if row.feed.url not in self._vouched and self.ok_button.text() == self._verb:
                self._test(accept_after=True)
                return
            field = "name"
            self.row = replace(row, feed=named(row.feed, self._title, self._others))
        except UserError as problem:
            self.form.refuse(field, problem)
        else:
            self.deliver()

    def _test(self, *, accept_after: bool) -> None:
        row = self._read()
        if row is None:
            return
        cancel = self._cancel = CancelToken()
        config = self._backend.paths.config

        def work() -> Trial:
            stored = row.saved and not row.secret and row.keeps_secret
            secret = keyring.secret_of(row.saved) if row.saved and stored else row.secret
            return try_feed(row.feed.resolved_in(config.parent), secret, cancel)

        def tested(trial: Trial | UserError) -> None:
            if not cancel.cancelled and self._show_trial(trial, row.feed) and accept_after:
                self._submit()

        self._set_testing(True)
        self._backend.in_background(self, work, tested)

    def _set_testing(self, testing: bool) -> None:
        self.test_button.setEnabled(not testing)
        self.ok_button.setEnabled(not testing)
        if testing or self.outcome.toPlainText() == "Testing…":
            self.outcome.setPlainText("Testing…" if testing else "")

    def _show_trial(self, trial: Trial | UserError, asked: Feed) -> bool:
        self._set_testing(False)
        document = None if isinstance(trial, UserError) else trial.reading.document
        if isinstance(trial, UserError) or document is None:
            self.form.refuse("url", trial if isinstance(trial, UserError) else trial.problem)
            self.ok_button.setText("Save anyway" if self.row.feed.url else "Add anyway")
            return False
        if trial.feed.url != asked.resolved_in(self._backend.paths.config.parent).url:
            self._show(trial.feed)
        self.form.problems["url"].show_problem(None)
        self.ok_button.setText(self._verb)
        self._title = document.title
        self._vouched.add(self.form.value("url"))
        entries = counted(len(document.notices), "item")
        newest = sorted(
            document.notices, key=lambda n: -n.published.timestamp() if n.published else 0
        )
        lines = [f"{document.title or 'Untitled feed'}: {entries}"]
        lines += [f"• {notice.title}" for notice in newest[:_NEWEST]]
        self.outcome.setPlainText("\n".join([*lines, *document.warnings]))
        return True
