"""The dialogs of the first start: the welcome, and taking the place of bentoo-tray at login."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QCheckBox, QDialog, QLabel, QLineEdit, QStyle

from tray.base.errors import UserError
from tray.config.built_in import with_advisories
from tray.config.presets import Preset
from tray.config.settings import Feed, Settings
from tray.desktop.launchers import autostart_entry
from tray.desktop.predecessor import BentooTrayAutostart
from tray.fetch import CancelToken
from tray.i18n.language import _
from tray.i18n.problem import Problem
from tray.model.notices import NoticeType
from tray.profile.opening import FIRST_RUN
from tray.profile.takeover import has_monitors
from tray.subscribe.advisories import catalog_words, mozilla_words, offer_words, suggestions
from tray.subscribe.draft import DraftFeed, SettingsDraft
from tray.subscribe.subscriptions import accepted
from tray.subscribe.trial import FeedTrial, address_key, row_from
from tray.systems.detection import offer
from tray.ui.backend import Backend
from tray.ui.settings.form import Buttons, ScrollingPage, fit
from tray.ui.widgets import PlainLabel, ProblemLabel, column, letters

_WIDTH = 68


class TakeoverDialog(QDialog):
    """Asks whether notice-tray should start at login in place of bentoo-tray."""

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._autostart = autostart_entry(backend.paths.config_home)
        self._predecessor = BentooTrayAutostart.of_user(backend.paths.config_home)
        self.setWindowTitle(_("Moving from bentoo-tray"))
        if self._predecessor.starts_at_login:
            self.question = PlainLabel(
                _(
                    "bentoo-tray starts when you log in. With both running, you would hear of each "
                    "notice twice. Shall notice-tray start in its place?\n\n"
                    "bentoo-tray stays installed with its settings, and you can turn it on again. "
                    "If it is running now, quit it from its menu."
                )
            )
            self.buttons = Buttons(self, _("&Take its place"), _("&Leave it as it is"))
        else:
            self.question = PlainLabel(
                _("bentoo-tray is not set to start at login. Shall notice-tray start at login?")
            )
            self.buttons = Buttons(self, _("Start at &login"), _("Not now"))
        self.monitors = ProblemLabel()
        if self._predecessor.starts_at_login and has_monitors(backend.paths):
            self.monitors.show_problem(
                _("Its system monitors, such as for the disk, will stop. notice-tray has none.")
            )
        self.problem = ProblemLabel()
        self.buttons.accepted.connect(self._take_its_place)
        page = ScrollingPage(column(self.question, self.monitors, None))
        self.setLayout(column(page, self.problem, self.buttons))
        fit(self, _WIDTH)

    def _take_its_place(self) -> None:
        try:
            # Ours goes on first: if that fails, bentoo-tray still starts at login.
            self._autostart.turn(True)
            self._predecessor.turn_off()
        except UserError as error:
            self.problem.show_problem(error.problem.words)
            fit(self, _WIDTH)
        else:
            self.accept()


class WelcomeDialog(QDialog):
    """Asks what to watch, on the first start. Saves nothing and contacts nobody until answered."""

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._cancel = CancelToken()
        self._autostart = autostart_entry(backend.paths.config_home)
        self.setWindowTitle(_("Welcome to notice-tray"))
        root = self._settings.system_root
        introduction = PlainLabel(
            _(
                "notice-tray tells you when this computer needs a security update, and helps you "
                "to install it. While all is well, it stays quiet in your system tray. It can "
                "also follow news feeds and status pages."
            )
        )
        advice = Problem("no-tray-advice").words
        self.tray_advice = PlainLabel(
            _("No system tray was found, so there is no icon. {advice}").format(advice=advice)
        )
        self.tray_advice.hide()
        self.advisories = _box(
            _("&Warn me when an installed program has a known security flaw"), True
        )
        self._has_advisories = not offer(root).unsupported
        mozilla = f" {mozilla_words(self._settings)}" if self._has_advisories else ""
        self.source = PlainLabel(offer_words(self._settings) + mozilla)
        self.exploited = _box(
            _("Warn me more urgently if attackers are already e&xploiting it"), True
        )
        self.catalog = PlainLabel(catalog_words(self._settings))
        self.advisories.toggled.connect(self.exploited.setEnabled)
        indicator = self.style().pixelMetric(QStyle.PixelMetric.PM_IndicatorWidth)
        for note in (self.source, self.catalog) if self._has_advisories else ():
            note.setIndent(indicator + letters(self, 1))
        self.choices = {
            preset.feed: _box(_label(preset), ticked) for preset, ticked in suggestions(root)
        }
        self.address = QLineEdit(placeholderText=_("Paste its address, or leave this empty"))
        self.address.setAccessibleName(_("Another feed or status page"))
        caption = QLabel(_("&Another feed or status page:"))
        caption.setBuddy(self.address)
        self.autostart = _box(_("Start at &login"), True)
        self.problem = ProblemLabel()
        self.buttons = Buttons(self, _("Done"), _("Not now"))
        self.ok_button = self.buttons.ok

        layout = column(introduction, self.tray_advice)
        watched = (
            self.advisories,
            self.source,
            self.exploited,
            self.catalog,
            *self.choices.values(),
        )
        for section in (watched, (caption, self.address), (self.autostart,)):
            layout.addSpacing(letters(self, 1))
            layout.addLayout(column(*section))
        layout.addStretch()
        self._page = ScrollingPage(layout)
        self.setLayout(column(self._page, self.problem, self.buttons))
        for each in (self.advisories, self.exploited, self.catalog):
            each.setVisible(self._has_advisories)
        self.address.setFocus()
        self.buttons.accepted.connect(self._answer)
        self.buttons.rejected.connect(lambda: backend.remember(FIRST_RUN, "done"))
        self.finished.connect(lambda: self._cancel.cancel())
        fit(self, _WIDTH)

    def set_has_tray(self, has_tray: bool) -> None:
        if self.tray_advice.isHidden() != has_tray:
            self.tray_advice.setVisible(not has_tray)
            fit(self, _WIDTH)

    @property
    def _settings(self) -> Settings:
        return self._backend.overview.settings or Settings()

    def _answer(self) -> None:
        self._set_busy(True)
        draft = SettingsDraft(self._settings)
        if self._has_advisories:
            wants_catalog = self.advisories.isChecked() and self.exploited.isChecked()
            options = replace(draft.options, advisories_exploited=wants_catalog)
            draft.options = with_advisories(options, self.advisories.isChecked())
        try:
            for feed, box in self.choices.items():
                if box.isChecked() and not _watches(draft, feed):
                    _add(draft, DraftFeed(feed), None)
            typed = self.address.text().strip()
            pasted = row_from(typed, self._settings.system_root) if typed else None
        except UserError as error:
            self._failed(error)
            return
        if pasted and not _watches(draft, pasted.feed):
            self._backend.try_out(self, pasted, self._cancel, partial(self._tried, draft))
        else:
            self._save(draft)

    def _tried(self, draft: SettingsDraft, trial: FeedTrial | UserError) -> None:
        if isinstance(trial, UserError):
            self._failed(trial)
            return
        try:
            if error := trial.error:
                raise error
            if not _watches(draft, trial.row.feed):
                _add(draft, trial.row, trial)
            if trial.size_words:
                self._backend.say(_("Add feed"), trial.size_words)
        except UserError as refusal:
            self._failed(UserError(Problem("feed-not-added", problem=refusal.problem)))
        else:
            self._save(draft)

    def _save(self, draft: SettingsDraft) -> None:
        try:
            if self.autostart.isChecked() != self._autostart.is_on:
                self._autostart.turn(self.autostart.isChecked())
        except UserError as error:
            self._failed(error)
        else:
            self._backend.save(self, draft, self._saved)

    def _saved(self, result: Settings | UserError) -> None:
        if isinstance(result, UserError):
            self._failed(result)
        else:
            self._backend.remember(FIRST_RUN, "done")
            self.accept()

    def _failed(self, error: UserError) -> None:
        self._set_busy(False)
        self.problem.show_problem(error.problem.words)
        self.address.setFocus()
        fit(self, _WIDTH)

    def _set_busy(self, busy: bool) -> None:
        self.problem.show_problem(None)
        self._page.setEnabled(not busy)
        self.ok_button.setEnabled(not busy)
        self.ok_button.setText(_("Checking…") if busy else _("Done"))


def _label(preset: Preset) -> str:
    """Returns a preset's label, which tells a security feed from the machine's own advisories."""
    if preset.feed.type is NoticeType.SECURITY:
        return _("{title}, also for what is not installed").format(title=_(preset.title))
    return _(preset.title)


def _box(label: str, ticked: bool) -> QCheckBox:
    box = QCheckBox(label)
    box.setChecked(ticked)
    return box


def _watches(draft: SettingsDraft, feed: Feed) -> bool:
    return any(address_key(each.feed.url) == address_key(feed.url) for each in draft.rows)


def _add(draft: SettingsDraft, row: DraftFeed, trial: FeedTrial | None) -> None:
    draft.rows.append(accepted(row, trial, draft.feeds_besides(None)))
