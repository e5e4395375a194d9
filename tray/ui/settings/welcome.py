"""The first launch: which feeds to watch, and whether to start at login."""

from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox

from tray.config.presets import presets, presets_for, this_system
from tray.config.settings import DEFAULT_FEED, LocalSource, Settings
from tray.desktop.launchers import autostart_entry
from tray.errors import UserError
from tray.model import NoticeType
from tray.subscribe.draft import Draft, Row
from tray.ui.backend import Backend
from tray.ui.settings.saving import save_draft
from tray.ui.widgets import PlainLabel, ProblemLabel, column, letters


class WelcomeDialog(QDialog):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self.setWindowTitle("Welcome to notice-tray")
        fitting = presets_for(this_system())
        offered = [p for p in presets() if p.feed == DEFAULT_FEED or p in fitting]
        self.choices = {preset.feed: QCheckBox(preset.title) for preset in offered}
        self.autostart = QCheckBox("Start at &login")
        self.autostart.setChecked(True)
        # Portage's own advisories are the same ones, less those that don't apply.
        has_advisories = any(f.name == LocalSource.GLSA.value for f in backend.overview.feeds)
        for feed, box in self.choices.items():
            box.setChecked(not (has_advisories and feed.type is NoticeType.SECURITY))
        self.problem = ProblemLabel()
        self.buttons = QDialogButtonBox()
        self.ok_button = self.buttons.addButton("Done", QDialogButtonBox.ButtonRole.AcceptRole)
        self.buttons.addButton("Not now", QDialogButtonBox.ButtonRole.RejectRole)
        self.buttons.accepted.connect(self._save)
        self.buttons.rejected.connect(self.reject)
        introduction = PlainLabel(
            "notice-tray sits in your system tray and tells you once about each new notice. "
            "Its icon shows when a feed stops working.\n\nWatch these feeds:"
        )
        later = PlainLabel("You can add any other feed from the icon's menu.\n")
        self.setLayout(
            column(
                introduction,
                *self.choices.values(),
                later,
                self.autostart,
                self.problem,
                self.buttons,
            )
        )
        width = letters(self, 56)
        self.resize(width, self.heightForWidth(width))

    def _save(self) -> None:
        settings = self._backend.overview.settings or Settings()
        draft = Draft(settings)
        for feed, box in self.choices.items():
            watched = [each for each in draft.rows if each.feed.name == feed.name]
            if box.isChecked() and not watched:
                draft.rows.append(Row(feed))
            elif watched and not box.isChecked():
                draft.rows.remove(watched[0])
        try:
            if self.autostart.isChecked():
                autostart_entry(self._backend.paths.config_home).turn(True)
        except UserError as problem:
            self.problem.show_problem(problem)
        else:
            self.ok_button.setEnabled(False)
            save_draft(self._backend, self, draft, settings, self._saved)

    def _saved(self, result: Settings | UserError) -> None:
        self.ok_button.setEnabled(True)
        if isinstance(result, UserError):
            self.problem.show_problem(result)
        else:
            self.accept()
