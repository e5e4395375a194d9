"""Adding a feed straight from the menu, saved at once."""

from tray.config.settings import Settings
from tray.errors import UserError
from tray.language import _
from tray.subscribe.draft import Draft
from tray.ui.backend import Backend
from tray.ui.settings.feed_dialog import FeedDialog


class QuickAddDialog(FeedDialog):
    def __init__(self, backend: Backend) -> None:
        self._settings = backend.overview.settings or Settings()
        super().__init__(backend, self._settings.feeds, None, None)

    def deliver(self) -> None:
        draft = Draft(self._settings)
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
