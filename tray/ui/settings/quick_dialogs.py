"""The dialogs that add one feed or one rule, and save it at once."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from tray.base.errors import UserError
from tray.config.settings import Settings
from tray.i18n.language import _
from tray.store.records import StoredNotice
from tray.subscribe.draft import SettingsDraft
from tray.ui.backend import Backend
from tray.ui.settings.feed_dialog import FeedDialog
from tray.ui.settings.rule_dialog import NEW_RULE, RuleDialog


class QuickAddDialog(FeedDialog):
    def __init__(self, backend: Backend) -> None:
        self._settings = backend.overview.settings or Settings()
        super().__init__(backend, self._settings.feeds, None, None)

    def deliver(self) -> None:
        draft = SettingsDraft(self._settings)
        draft.rows.append(self.row)
        self.ok_button.setEnabled(False)
        self._backend.save(self, draft, self._saved)

    def _saved(self, result: Settings | UserError) -> None:
        self.ok_button.setEnabled(True)
        if isinstance(result, UserError):
            self.problem.show_problem(result.problem.words)
        else:
            title = _("Watching {feed}").format(feed=self.row.feed.title or self.row.feed.name)
            self._backend.say(title, _("New entries will appear here."))
            self.accept()


class QuickRuleDialog(RuleDialog):
    def __init__(self, backend: Backend, notice: StoredNotice, parent: QWidget) -> None:
        rule = replace(NEW_RULE, feeds=(notice.feed,), title=(notice.title,))
        labels = {feed.name: feed.label for feed in backend.overview.feeds}
        super().__init__(backend, rule, _settings(backend).rules, labels, parent)

    def deliver(self) -> None:
        draft = SettingsDraft(_settings(self._backend))
        draft.options = replace(draft.options, rules=(*draft.options.rules, self.rule))
        self.buttons.ok.setEnabled(False)
        self._backend.save(self, draft, self._saved)

    def _saved(self, result: Settings | UserError) -> None:
        self.buttons.ok.setEnabled(True)
        if isinstance(result, UserError):
            self.problem.show_problem(result.problem.words)
        else:
            self.accept()


def _settings(backend: Backend) -> Settings:
    return backend.overview.settings or Settings()
