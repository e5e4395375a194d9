"""Adding a feed straight from the menu, saved at once."""

from tray.config.settings import Settings
from tray.errors import UserError
from tray.subscribe.draft import Draft
from tray.ui.backend import Backend
from tray.ui.settings.feed_dialog import FeedDialog
from tray.ui.settings.saving import save_draft


class QuickAddDialog(FeedDialog):
    def __init__(self, backend: Backend) -> None:
        self._settings = backend.overview.settings or Settings(feeds=())
        super().__init__(backend, self._settings.feeds, None, None)

    def deliver(self) -> None:
        draft = Draft(self._settings)
        draft.rows.append(self.row)
        self.ok_button.setEnabled(False)
        save_draft(self._backend, self, draft, self._settings, self._saved)

    def _saved(self, result: Settings | UserError) -> None:
        self.ok_button.setEnabled(True)
        if isinstance(result, UserError):
            self.problem.show_problem(result)
        else:
            self._backend.say(f"Watching {self.row.feed.name}", "New entries will appear here.")
            self.accept()
