"""The settings dialog."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QTabWidget, QWidget

from tray.base.errors import UserError
from tray.config.keys import Key, SettingsPage, keys_of
from tray.config.kinds import FLAG
from tray.config.settings import Feed, Settings
from tray.desktop.launchers import autostart_entry
from tray.i18n.language import N_, _
from tray.model.notices import SourceKind
from tray.service.overview import Overview
from tray.subscribe.advisories import mozilla_words, offer_words, superseded_feed
from tray.subscribe.draft import SettingsDraft
from tray.systems.detection import offer
from tray.ui.backend import Backend
from tray.ui.settings.feeds_page import FeedsPage
from tray.ui.settings.fields import field_for
from tray.ui.settings.form import Buttons, Form, ScrollingPage, fit, form_layout
from tray.ui.settings.rules_page import RulesPage
from tray.ui.widgets import PlainLabel, ProblemLabel, button, column, row


class AdvisoriesOffer(QWidget):
    """Describes this machine's advisories, and offers them in place of a feed that has them all."""

    switched = Signal()

    def __init__(self, draft: SettingsDraft) -> None:
        super().__init__()
        self._draft = draft
        self._shown: Settings | None = None
        self._superseded: Feed | None = None
        self.source = PlainLabel(selectable=True)
        self.reason = PlainLabel()
        self.switch_button = button(_("Switch to these &advisories"), self._switch)
        layout = column(self.source, self.reason, row(self.switch_button, None))
        layout.setContentsMargins(0, 0, 0, layout.spacing())
        self.setLayout(layout)

    @property
    def is_futile(self) -> bool:
        """Whether the advisory settings are useless: the system is unsupported and they are off."""
        saved = self._draft.base
        return bool(offer(saved.system_root).unsupported) and not saved.advisories_enabled

    def refresh(self) -> None:
        """Updates the text from the draft.

        It uses the saved system root, so that the page holds still while another one is typed.
        """
        feeds = tuple(each.feed for each in self._draft.rows)
        wanted = replace(self._draft.options, feeds=feeds, system_root=self._draft.base.system_root)
        if wanted == self._shown:
            return
        self._shown, self._superseded = wanted, superseded_feed(wanted)
        mozilla = "" if offer(wanted.system_root).unsupported else f" {mozilla_words(wanted)}"
        self.source.setText(offer_words(wanted) + mozilla)
        if self._superseded:
            words = _(
                "You watch {feed}, which announces every advisory. Switch to remove that feed, "
                "and hear only about the packages that are installed here."
            )
            self.reason.setText(words.format(feed=self._superseded.name))
        self.reason.setVisible(bool(self._superseded))
        self.switch_button.setVisible(bool(self._superseded))

    def _switch(self) -> None:
        if self._superseded:
            self._draft.watch_advisories(instead_of=self._superseded.name)
            self.switched.emit()


_AUTOSTART = Key(FLAG, SettingsPage.GENERAL, N_("Start at &login"), attribute="autostart")


class SettingsDialog(QDialog):
    """Edits the settings. Every page changes the same draft, which OK and Apply save."""

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._autostart = autostart_entry(backend.paths.config_home)
        self._draft = SettingsDraft(backend.overview.settings or Settings())
        self._keys = keys_of(Settings)
        self._saving = False
        self.setWindowTitle(_("Settings – notice-tray"))
        self.form = Form(self, map(field_for, (*self._keys.values(), _AUTOSTART)))
        self.feeds = FeedsPage(backend, self._draft)
        self.rules = RulesPage(backend, self._draft)
        self.advisories = AdvisoriesOffer(self._draft)
        self.test_button = button(_("Send a &test notification"), self._send_test)
        self.test_result = PlainLabel()
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName(_("Settings pages"))
        self.tabs.addTab(self.feeds, _("&Feeds"))
        self.tabs.addTab(self.rules, _("&Rules"))
        self._pages = {page: self._add_page(page) for page in self.form.pages}
        self.config_problem, self.problem = ProblemLabel(), ProblemLabel()
        self.buttons = Buttons(self, _("OK"))
        self.apply_button = button(_("Apply"), partial(self._save, close=False))
        self.buttons.addButton(self.apply_button, Buttons.ButtonRole.ApplyRole)
        self.setLayout(column(self.config_problem, self.tabs, self.problem, self.buttons))

        self.form.show_all(self._draft.options, self._keys)
        self.form.show("autostart", self._autostart.is_on)
        for attribute, field in self.form.fields.items():
            field.edited.connect(partial(self._field_edited, attribute))
        self.feeds.edited.connect(self._refresh)
        self.rules.edited.connect(self._refresh)
        self.advisories.switched.connect(self._show_draft)
        self.buttons.accepted.connect(partial(self._save, close=True))
        backend.overview_changed.connect(self._show)
        self._show_relevant_keys()
        self._show(backend.overview)
        fit(self, 96, 56)

    def edit_feed(self, name: str) -> None:
        """Opens a feed's form or, for a built-in source, the machine's page with its settings."""
        feeds = self._backend.overview.feeds
        if any(feed.name == name and feed.kind is not SourceKind.WEB for feed in feeds):
            self.show_machine_page()
        else:
            self.tabs.setCurrentWidget(self.feeds)
            self.feeds.edit(name)

    def show_machine_page(self) -> None:
        self.tabs.setCurrentWidget(self._pages[SettingsPage.MACHINE])

    def _add_page(self, page: SettingsPage) -> ScrollingPage:
        layout = form_layout()
        if page is SettingsPage.MACHINE:
            layout.addRow(self.advisories)
        self.form.lay_out(page, layout)
        if page is SettingsPage.GENERAL:
            where = _("These settings are kept in {path}").format(path=self._backend.paths.config)
            layout.addRow(PlainLabel(f"\n{where}", selectable=True))
        elif page is SettingsPage.NOTIFICATIONS:
            layout.addRow(row(self.test_button, None))
            layout.addRow(self.test_result)
        made = ScrollingPage(column(layout, None))
        self.tabs.addTab(made, _(page.value))
        return made

    def _show(self, overview: Overview) -> None:
        self.config_problem.show_problem("\n".join(each.words for each in overview.problems))
        if overview.settings and overview.settings != self._draft.base and not self._saving:
            self._draft.rebase(overview.settings)
            self._show_draft()
        else:
            self._refresh()

    def _show_draft(self) -> None:
        """Updates the fields from the draft, except those that match already or are half typed."""
        options = self._draft.options
        for attribute, value in self.form.good_values(self._keys).items():
            if value != getattr(options, attribute):
                self.form.show(attribute, getattr(options, attribute))
        self._show_relevant_keys()
        self._refresh()

    def _show_relevant_keys(self) -> None:
        saved = self._draft.base
        for attribute, key in self._keys.items():
            is_futile = key.table == "advisories" and self.advisories.is_futile
            self.form.set_visible(attribute, key.relevant(saved.system_root) and not is_futile)

    def _field_edited(self, attribute: str) -> None:
        if attribute in self._keys:
            self._draft.options = replace(self._draft.options, **self.form.good_values([attribute]))
        self.advisories.refresh()
        self._update_buttons()

    def _refresh(self) -> None:
        self.feeds.refresh()
        self.rules.refresh()
        self.advisories.refresh()
        self._update_buttons()

    @property
    def _moves_autostart(self) -> bool:
        return bool(self.form.value("autostart") != self._autostart.is_on)

    def _update_buttons(self) -> None:
        has_mistake = len(self.form.good_values(self._keys)) < len(self._keys)
        is_touched = has_mistake or self._draft.is_changed or self._moves_autostart
        self.apply_button.setEnabled(is_touched and not self._saving)
        self.buttons.ok.setEnabled(not self._saving)
        self.tabs.setEnabled(not self._saving)

    def _save(self, *, close: bool) -> None:
        self.problem.show_problem(None)
        if self.form.values(self._keys) is None:
            return
        try:
            if self._moves_autostart:
                self._autostart.turn(self.form.value("autostart"))
        except UserError as error:
            self.problem.show_problem(error.problem.words)
            return
        if self._draft.is_changed:
            self._saving = True
            self._backend.save(self, self._draft, partial(self._saved, close))
        elif close:
            self.accept()
        self._update_buttons()

    def _saved(self, close: bool, result: Settings | UserError) -> None:
        self._saving = False
        if isinstance(result, UserError):
            self.problem.show_problem(result.problem.words)
            self._update_buttons()
        elif close:
            self.accept()
        else:
            self._draft.reset(result)
            self.form.show_all(result, self._keys)
            self.feeds.note.clear()
            self._show_draft()

    def _send_test(self) -> None:
        def sent(accepted: bool) -> None:
            failed = _("No notification server took it. Install one, such as dunst or mako.")
            self.test_result.setText(_("Sent.") if accepted else failed)

        self._backend.test_notification(self, sent)
