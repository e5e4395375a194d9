"""The settings dialog."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTabWidget, QWidget

from tray.check.status import Overview
from tray.config.editing import Changes
from tray.config.keys import MUTABLE_TYPES, OPTION_KEYS
from tray.config.settings import Settings
from tray.desktop.launchers import autostart_entry
from tray.errors import UserError
from tray.subscribe.draft import Draft
from tray.ui.backend import Backend
from tray.ui.settings.feeds_page import FeedsPage
from tray.ui.settings.fields import Form, form_page
from tray.ui.settings.saving import save_draft
from tray.ui.widgets import PlainLabel, ProblemLabel, button, column, letters, row

_Button = QDialogButtonBox.StandardButton
_PLAIN_OPTIONS = (*(key for key in OPTION_KEYS if key != "mute"), "gentoo_news", "gentoo_glsa")
_MUTE_LABELS = ("Mute &releases", "Mute n&ews", "Mute announce&ments")


class SettingsDialog(QDialog):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._autostart = autostart_entry(backend.paths.config_home)
        self._draft = Draft(backend.overview.settings or Settings(feeds=()))
        self._saving = False
        self.setWindowTitle("Settings – notice-tray")
        self.form = Form(self, OPTION_KEYS)
        self.feeds = FeedsPage(backend, self._draft)
        self.test_button = button("Send a &test notification", self._send_test)
        self.test_result = PlainLabel()
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Settings pages")
        self.tabs.addTab(self.feeds, "&Feeds")
        self.tabs.addTab(self._general_page(), "&General")
        self.tabs.addTab(self._notifications_page(), "&Notifications")
        self.tabs.addTab(self._gentoo_page(), "Gent&oo")
        self.config_problem, self.problem = ProblemLabel(), ProblemLabel()
        self.buttons = QDialogButtonBox(_Button.Ok | _Button.Apply | _Button.Cancel)
        self.apply_button = self.buttons.button(_Button.Apply)
        self.setLayout(column(self.config_problem, self.tabs, self.problem, self.buttons))
        self.resize(letters(self, 90), letters(self, 56))

        for key, value in _fields(self._draft.base).items():
            self.form.show(key, value)
        self.form.show("autostart", self._autostart.is_on)
        self.form.edited.connect(self._update_buttons)
        self.feeds.edited.connect(self._update_buttons)
        self.buttons.accepted.connect(partial(self._save, close=True))
        self.apply_button.clicked.connect(lambda: self._save(close=False))
        self.buttons.rejected.connect(self.reject)
        backend.overview_changed.connect(self._show)
        self._show(backend.overview)

    def _general_page(self) -> QWidget:
        page, layout = form_page()
        self.form.text(layout, "interval", "Check feeds &every", "Such as 30m, 6h or 1d")
        self.form.flag(layout, "skip_metered", "Hold scheduled checks on a &metered connection")
        self.form.flag(layout, "autostart", "Start at &login")
        layout.addRow(PlainLabel(f"\nThese settings are kept in {self._backend.paths.config}"))
        return page

    def _notifications_page(self) -> QWidget:
        page, layout = form_page()
        for kind, label in zip(MUTABLE_TYPES, _MUTE_LABELS, strict=True):
            self.form.flag(layout, f"mute {kind}", label)
        layout.addRow(PlainLabel("Muted notices are still listed. Security is never muted.\n"))
        self.form.flag(layout, "downgrade_critical", "Send critical notices at normal &urgency")
        layout.addRow(row(self.test_button, None))
        layout.addRow(self.test_result)
        return page

    def _gentoo_page(self) -> QWidget:
        page, layout = form_page()
        layout.addRow(PlainLabel("These take effect only where Portage is found."))
        self.form.flag(layout, "gentoo_news", "Show unread &Portage news")
        self.form.flag(layout, "gentoo_glsa", "Show &security advisories that affect this system")
        self.form.text(layout, "system_root", "System &root", "/")
        return page

    def _show(self, overview: Overview) -> None:
        self.config_problem.show_problem("\n".join(overview.problems))
        if overview.settings and not self._saving:
            self._rebase(overview.settings)
        self.feeds.refresh()
        self._update_buttons()

    def _rebase(self, settings: Settings) -> None:
        """Follows an edit made elsewhere, in every field that the user has not touched."""
        before, after = _fields(self._draft.base), _fields(settings)
        for key in (key for key in after if after[key] != before[key]):
            with suppress(ValueError):
                if self.form.value(key) == before[key]:
                    self.form.show(key, after[key])
        self._draft.rebase(settings)

    def _options(self) -> Settings:
        """Raises ValueError."""
        values = {key: self.form.value(key) for key in _PLAIN_OPTIONS}
        muted = tuple(kind for kind in MUTABLE_TYPES if self.form.value(f"mute {kind}"))
        return replace(self._draft.base, mute=muted, **values)

    def _has_changes(self) -> bool:
        try:
            return self._draft.changes(self._options()) != Changes() or any(
                each.secret for each in self._draft.rows
            )
        except ValueError:
            return True

    def _update_buttons(self) -> None:
        moves_autostart = self.form.value("autostart") != self._autostart.is_on
        self.apply_button.setEnabled(not self._saving and (moves_autostart or self._has_changes()))
        self.buttons.button(_Button.Ok).setEnabled(not self._saving)
        self.tabs.setEnabled(not self._saving)

    def _save(self, *, close: bool) -> None:
        self.problem.show_problem(None)
        if self.form.values(_PLAIN_OPTIONS) is None:
            return
        try:
            if self.form.value("autostart") != self._autostart.is_on:
                self._autostart.turn(self.form.value("autostart"))
        except UserError as problem:
            self.problem.show_problem(problem)
            return
        if self._has_changes():
            self._saving = True
            save_draft(
                self._backend, self, self._draft, self._options(), partial(self._saved, close)
            )
        elif close:
            self.accept()
        self._update_buttons()

    def _saved(self, close: bool, result: Settings | UserError) -> None:
        self._saving = False
        if isinstance(result, UserError):
            self.problem.show_problem(result)
        elif close:
            self.accept()
        else:
            self._draft.reset(result)
            for key, value in _fields(result).items():
                self.form.show(key, value)
            self.feeds.note.clear()
            self.feeds.refresh()
        self._update_buttons()

    def _send_test(self) -> None:
        def sent(accepted: bool) -> None:
            failed = "No notification server took it. Install one, such as dunst or mako."
            self.test_result.setText("Sent." if accepted else failed)

        self._backend.test_notification(self, sent)


def _fields(settings: Settings) -> dict[str, object]:
    muted = {f"mute {kind}": kind in settings.mute for kind in MUTABLE_TYPES}
    return {key: getattr(settings, key) for key in _PLAIN_OPTIONS} | muted
