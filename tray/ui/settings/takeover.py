"""After moving from bentoo-tray: whether to take its place at login."""

from PySide6.QtWidgets import QDialog

from tray.base.errors import UserError
from tray.desktop.launchers import autostart_entry
from tray.desktop.predecessor import Predecessor
from tray.i18n.language import _
from tray.ui.backend import Backend
from tray.ui.settings.frame import Buttons, ScrollingPage, fit
from tray.ui.widgets import PlainLabel, ProblemLabel, column

_WIDTH = 64


class TakeoverDialog(QDialog):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._autostart = autostart_entry(backend.paths.config_home)
        self._predecessor = Predecessor.of_user(backend.paths.config_home)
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
        self.problem = ProblemLabel()
        self.buttons.accepted.connect(self._take_its_place)
        page = ScrollingPage(column(self.question, None))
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
