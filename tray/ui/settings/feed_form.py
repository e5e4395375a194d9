"""The fields of one feed, on three pages."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QTabWidget,
    QWidget,
)

from tray.config.keys import FEED_KEYS
from tray.config.presets import presets
from tray.config.settings import Auth, Feed
from tray.errors import UserError
from tray.fetch.urls import https_origin, local_path
from tray.model import NoticeType, Severity
from tray.subscribe.adding import address_key, feed_from
from tray.subscribe.draft import Row
from tray.ui.settings.fields import Form, form_page


class FeedForm(QTabWidget):
    """A `row` with no address is a new feed, for which it offers the presets not in `others`."""

    def __init__(self, row: Row, others: Sequence[Feed]) -> None:
        super().__init__()
        self._row = row
        self.form = Form(self, FEED_KEYS | {"secret": str})
        self.presets = QListWidget()
        self.outcome = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName("Feed settings")
        self.addTab(self._feed_page(others), "&Feed")
        self.addTab(self._notices_page(), "N&otices")
        self.addTab(self._access_page(), "Acc&ess")
        self.form.edited.connect(self._enable_what_applies)
        self.show_feed(row.feed)
        self.form.show("secret", row.secret)

    def show_feed(self, feed: Feed) -> None:
        for key in FEED_KEYS:
            self.form.show(key, getattr(feed, key))

    def read(self) -> Row | None:
        """The feed, perhaps unnamed; None if a field now shows an error."""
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
        row = Row(feed, self._row.saved, self.form.value("secret") if is_private else None)
        if not (https_origin(feed.url) or local_path(feed.url)):
            self.form.refuse("url", "This must start with https://, or be a file.")
        elif feed.auth is Auth.BASIC and not feed.username:
            self.form.refuse("username", "Basic authentication needs a user name.")
        elif is_private and not (row.secret or row.keeps_secret):
            self.form.refuse("secret", "This server has no stored password or token yet.")
        else:
            return row
        return None

    def _feed_page(self, others: Sequence[Feed]) -> QWidget:
        page, layout = form_page()
        watched = {address_key(feed.url) for feed in others}
        for preset in presets():
            item = QListWidgetItem(preset.title, self.presets)
            if address_key(preset.feed.url) in watched:
                item.setText(f"{preset.title} (already watched)")
                item.setFlags(Qt.ItemFlag.NoItemFlags)
        self.presets.setAccessibleName("Presets")
        self.presets.setFixedHeight(self.presets.sizeHintForRow(0) * self.presets.count() + 6)
        self.presets.itemSelectionChanged.connect(self._preset_chosen)
        layout.addRow("&Preset:", self.presets)
        layout.setRowVisible(self.presets, not self._row.feed.url)
        address = self.form.text(
            layout, "url", "&Address", "A feed, a page that links one, or a file"
        )
        address.textEdited.connect(self._leave_preset)
        self.form.text(layout, "name", "&Name", "From the feed's title", optional=True)
        self.form.text(layout, "interval", "&Check every", "The general interval", optional=True)
        self.form.flag(layout, "enabled", "C&heck this feed")
        self.outcome.setAccessibleName("Result of the test")
        self.outcome.setPlaceholderText("Test shows the feed's title and newest entries here.")
        self.outcome.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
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
        kept = "Leave empty to keep the stored one" if self._row.keeps_secret else ""
        secret.setPlaceholderText(kept or "Kept only in the system keyring")
        self.form.text(layout, "max_size", "Largest si&ze")
        return page

    def _preset_chosen(self) -> None:
        for item in self.presets.selectedItems():
            self.show_feed(presets()[self.presets.row(item)].feed)

    def _leave_preset(self, typed: str) -> None:
        """Another address must not inherit the preset's name and severity."""
        if self.presets.selectedItems():
            self.presets.clearSelection()
            self.show_feed(Feed("", typed))

    def _enable_what_applies(self) -> None:
        auth = self.form.value("auth")
        self.form.widgets["username"].setEnabled(auth is Auth.BASIC)
        self.form.widgets["secret"].setEnabled(auth is not Auth.NONE)

    def _tidy_address(self) -> None:
        """Moves a password out of the address, and spells out a preset's name or a bare host."""
        typed = self.form.widgets["url"].text().strip()
        if not typed or typed == self._row.feed.url:
            return
        feed, password = feed_from(typed)
        if feed.name:
            self.show_feed(feed)
        self.form.show("url", feed.url)
        if password:
            self.form.show("auth", feed.auth)
            self.form.show("username", feed.username)
            self.form.show("secret", password)
