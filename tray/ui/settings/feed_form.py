"""The fields of one feed, on their pages."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QTabWidget,
)

from tray.base.errors import UserError
from tray.config.keys import Key, SettingsPage, keys_of
from tray.config.kinds import ValueType
from tray.config.presets import presets_shown
from tray.config.settings import Auth, Feed
from tray.fetch.urls import as_https, https_origin, local_path
from tray.i18n.language import N_, _
from tray.subscribe.draft import DraftFeed
from tray.subscribe.trial import address_key, row_from
from tray.ui.settings.fields import TextField, field_for
from tray.ui.settings.form import Form, ScrollingPage, form_layout

_SECRET = Key(
    ValueType(str),
    SettingsPage.ACCESS,
    N_("Pass&word or token"),
    N_("Kept only in the system keyring"),
    place=-1,
    attribute="secret",
)


class FeedForm(QTabWidget):
    """Shows the fields of one feed, on tabs.

    A `row` with no address is a new feed, for which the form offers the presets not in `others`.
    """

    def __init__(self, row: DraftFeed, others: Sequence[Feed], system_root: Path) -> None:
        super().__init__()
        self._row = row
        self._keys = keys_of(Feed)
        self._guessed = {row.feed.url} if row.https_guessed else set()
        self._root = system_root
        self._presets = presets_shown(system_root)
        address, secret = TextField(self._keys["url"]), TextField(_SECRET)
        rest = [field_for(key) for key in self._keys.values() if key is not address.key]
        self.form = Form(self, [address, *rest, secret])
        self.address = address.widget
        self.presets = QListWidget(self)
        self.outcome = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName(_("Feed settings"))
        for page in self.form.pages:
            layout = form_layout()
            if page is SettingsPage.FEED:
                self._add_presets(layout, others)
            self.form.lay_out(page, layout)
            if page is SettingsPage.FEED:
                self._add_outcome(layout)
            self.addTab(ScrollingPage(layout), _(page.value))
        for attribute, key in self._keys.items():
            self.form.set_visible(attribute, key.relevant(system_root))
        secret.widget.setEchoMode(QLineEdit.EchoMode.Password)
        if row.keeps_secret:
            secret.widget.setPlaceholderText(_("Leave empty to keep the stored one"))
        self.address.textEdited.connect(self._leave_preset)
        self.form.edited.connect(self._enable_what_applies)
        self.show_row(row)
        self._enable_what_applies()

    def show_row(self, row: DraftFeed) -> None:
        self.form.show_all(row.feed, self._keys)
        self.form.show("secret", row.secret)
        if row.https_guessed:
            self._guessed.add(row.feed.url)

    def read(self) -> DraftFeed | None:
        """Returns the feed as typed, perhaps unnamed, or None after marking a wrong field."""
        try:
            self._tidy_address()
        except UserError as error:
            self.form.refuse("url", error.problem.words)
            return None
        values = self.form.values(self._keys)
        if values is None:
            return None
        feed = replace(self._row.feed, **values)
        is_private = feed.auth is not Auth.NONE
        secret = self.form.value("secret") if is_private else None
        row = DraftFeed(feed, self._row.saved, secret, https_guessed=feed.url in self._guessed)
        row = replace(row, has_fixed_size=feed.max_size != self._row.feed.max_size)
        if not feed.url:
            self.form.refuse("url", _("This must not be empty."))
        elif not (https_origin(as_https(feed.url)) or local_path(feed.url)):
            self.form.refuse("url", _("This must start with https://, or be a file."))
        elif feed.auth is Auth.BASIC and not feed.username:
            self.form.refuse("username", _("A password needs a user name."))
        elif is_private and not (row.secret or row.keeps_secret):
            self.form.refuse("secret", _("This server has no stored password or token yet."))
        else:
            return row
        return None

    def _add_presets(self, layout: QFormLayout, others: Sequence[Feed]) -> None:
        watched = {address_key(feed.url) for feed in others}
        for preset in self._presets:
            item = QListWidgetItem(_(preset.title), self.presets)
            if address_key(preset.feed.url) in watched:
                item.setText(_("{title} (already watched)").format(title=item.text()))
                item.setFlags(Qt.ItemFlag.NoItemFlags)
        self.presets.setAccessibleName(_("Presets"))
        self.presets.setFixedHeight(self.presets.sizeHintForRow(0) * self.presets.count() + 6)
        self.presets.itemSelectionChanged.connect(self._preset_chosen)
        layout.addRow(_("&Preset:"), self.presets)
        layout.setRowVisible(self.presets, not self._row.feed.url)

    def _add_outcome(self, layout: QFormLayout) -> None:
        self.outcome.setAccessibleName(_("Result of the test"))
        self.outcome.setPlaceholderText(_("Test shows the feed's title and newest entries here."))
        self.outcome.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.outcome.setFixedHeight(self.fontMetrics().lineSpacing() * 8)
        layout.addRow(self.outcome)

    def _preset_chosen(self) -> None:
        for item in self.presets.selectedItems():
            self.show_row(DraftFeed(self._presets[self.presets.row(item)].feed))

    def _leave_preset(self, typed: str) -> None:
        """Drops the chosen preset, so a typed address does not inherit its name and severity."""
        if self.presets.selectedItems():
            self.presets.clearSelection()
            self.show_row(DraftFeed(Feed("", typed)))

    def _enable_what_applies(self) -> None:
        auth = self.form.value("auth")
        self.form.fields["username"].widget.setEnabled(auth is Auth.BASIC)
        self.form.fields["secret"].widget.setEnabled(auth is not Auth.NONE)

    def _tidy_address(self) -> None:
        """Moves a password out of the address, and spells out a preset's name or a bare host."""
        typed = self.address.text().strip()
        if not typed or typed == self._row.feed.url:
            return
        found = row_from(typed, self._root)
        if found.feed.name:
            self.show_row(found)
        self.form.show("url", found.feed.url)
        if found.https_guessed:
            self._guessed.add(found.feed.url)
        if found.secret:
            self.form.show_all(found.feed, ("auth", "username"))
            self.form.show("secret", found.secret)
