"""Making a rule straight from a notice, saved at once."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from tray.config.settings import Settings
from tray.errors import UserError
from tray.store.records import StoredNotice
from tray.subscribe.draft import Draft
from tray.ui.backend import Backend
from tray.ui.settings.rule_dialog import NEW_RULE, RuleDialog


class QuickRuleDialog(RuleDialog):
    def __init__(self, backend: Backend, notice: StoredNotice, parent: QWidget) -> None:
        rule = replace(NEW_RULE, feeds=(notice.feed,), title=(notice.title,))
        labels = {feed.name: feed.label for feed in backend.overview.feeds}
        super().__init__(backend, rule, _settings(backend).rules, labels, parent)

    def deliver(self) -> None:
        draft = Draft(_settings(self._backend))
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
