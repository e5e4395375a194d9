"""The top of the page: the verdict, what it rests on, and what could be turned on."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tray.base.errors import UserError
from tray.base.text import one_line
from tray.config.settings import Settings
from tray.i18n.language import _
from tray.machine import status_words
from tray.machine.status import MachineStatus
from tray.machine.verdict import Verdict
from tray.model.labels import and_more
from tray.profile.profile import wall_clock
from tray.subscribe.advisories import catalog_words
from tray.subscribe.draft import Draft
from tray.ui.backend import Backend
from tray.ui.widgets import Heading, PlainLabel, ProblemLabel, button, column, row

_SWITCHED_OFF = "advisories-off"
_MOST_WARNINGS = 4


class Summary(QWidget):
    advisories_wanted = Signal()
    accept_wanted = Signal()

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self.verdict = Heading()
        self.verdict.setText(_("Looking at the installed packages…"))
        self.accept_button = button(_("Acce&pt the risk…"), self.accept_wanted.emit)
        headline = row(self.verdict, self.accept_button)
        headline.setStretch(0, 1)
        self.exploited = PlainLabel()
        self.basis = PlainLabel(selectable=True)
        self.doubts = ProblemLabel()
        self.restarts = ProblemLabel()
        self.failure = ProblemLabel()
        self.offer = PlainLabel(_("This machine's security advisories are not being watched."))
        self.offer_button = button(_("&Watch advisories…"), self.advisories_wanted.emit)
        self.catalog_offer = PlainLabel()
        self.catalog_button = button(_("Put exploited flaws &first"), self._turn_catalog_on)
        catalog = row(self.catalog_offer, self.catalog_button)
        catalog.setStretch(0, 1)
        problems = (self.doubts, self.restarts, self.failure)
        offers = (self.offer, row(self.offer_button, None), catalog)
        layout = column(headline, self.exploited, self.basis, *problems, *offers)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        for each in (
            self.accept_button,
            self.exploited,
            self.offer,
            self.offer_button,
            self.catalog_offer,
            self.catalog_button,
        ):
            each.hide()

    def show_status(self, status: MachineStatus) -> None:
        self.verdict.setText(status_words.headline(status))
        self.accept_button.setVisible(status.is_only_unchecked)
        self.exploited.setText(status_words.exploited_words(status) or "")
        self.exploited.setVisible(bool(self.exploited.text()))
        self.basis.setText(one_line(status_words.basis_words(status, wall_clock())))
        doubts = tuple(each for each in status.verdict.doubts if each.code != _SWITCHED_OFF)
        warnings = status_words.warning_lines(replace(status, verdict=Verdict(False, doubts)))
        if (more := len(warnings) - _MOST_WARNINGS) > 1:  # Feed health lists them all
            warnings[_MOST_WARNINGS:] = [and_more(more)]
        self.doubts.show_problem("\n".join(warnings))
        self.restarts.show_problem("\n".join(status_words.other_restart_lines(status, 12)))
        for each in (self.offer, self.offer_button):
            each.setVisible(doubts != status.verdict.doubts)
        settings = self._backend.overview.settings
        is_offered = bool(settings and status.is_watched and not settings.advisories_exploited)
        self.catalog_offer.setText(catalog_words(settings) if settings else "")
        for each in (self.catalog_offer, self.catalog_button):
            each.setVisible(is_offered)

    def show_outcome(self, result: object) -> None:
        self.failure.show_problem(result.problem.words if isinstance(result, UserError) else None)

    def _turn_catalog_on(self) -> None:
        draft = Draft(self._backend.overview.settings or Settings())
        draft.options = replace(draft.options, advisories_exploited=True)
        self._backend.save(self, draft, self.show_outcome)
