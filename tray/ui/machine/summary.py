"""The top of the page: one sentence with one button, then the concerns, then one offer at most."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tray.base.errors import UserError
from tray.config.settings import Settings
from tray.desktop import leaving
from tray.i18n.language import _
from tray.machine import status_words
from tray.machine.concerns import concerns_of
from tray.machine.packages import PackageSection
from tray.machine.status import MachineStatus
from tray.model.concerns import ConcernKind
from tray.model.restarts import RestartScope
from tray.subscribe.advisories import catalog_words
from tray.subscribe.draft import SettingsDraft
from tray.systems.installation import is_this_machine
from tray.ui.backend import Backend
from tray.ui.machine.concerns import ConcernList
from tray.ui.widgets import Heading, PlainLabel, ProblemLabel, button, column, row

_SWITCHED_OFF = "advisories-off"
_OFFER_ANSWERED = "automatic updates offered"
Action = tuple[str, Callable[[], object]]  # a button's label, and what it does


class OfferBanner(QWidget):
    """Shows an offer, with a button to accept it and optionally one to decline it."""

    def __init__(self, accept: Action, decline: Action | None = None) -> None:
        super().__init__()
        self.label = PlainLabel()
        self.accept_button = button(*accept)
        self.decline_button = button(*decline) if decline else None
        layout = row(self.label, self.accept_button, *filter(None, [self.decline_button]))
        layout.setStretch(0, 1)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        self.hide()

    def show_text(self, text: str) -> None:
        self.label.setText(text)
        self.setVisible(bool(text))


class Summary(QWidget):
    """Shows the machine's headline with its main button, its concerns, and at most one offer."""

    advisories_wanted = Signal()
    accept_wanted = Signal()

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._status = MachineStatus()
        self._action: Action | None = None
        self._is_offer_answered = True  # until the store says otherwise
        self.verdict = Heading()
        self.verdict.setText(_("Looking at the installed packages…"))
        self.primary_button = button("", lambda: self._action and self._action[1]())
        self.primary_button.setDefault(True)
        self.primary_button.hide()
        headline = row(self.verdict, self.primary_button)
        headline.setStretch(0, 1)
        self.detail = PlainLabel()
        self.detail.hide()
        self.concerns = ConcernList(backend)
        self.failure = ProblemLabel()
        self.catalog_offer = OfferBanner((_("Put exploited flaws &first"), self._turn_catalog_on))
        self.updater_offer = OfferBanner(
            (_("Turn them on…"), self._turn_updater_on), (_("No thanks"), self._answer_offer)
        )
        offers = self.catalog_offer, self.updater_offer
        layout = column(headline, self.detail, self.concerns, self.failure, *offers)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        backend.recall(self, _OFFER_ANSWERED, self._recalled)

    def show_status(self, status: MachineStatus) -> None:
        self._status, self._action = status, self._primary_action(status)
        self.verdict.setText(status_words.headline(status))
        self.primary_button.setText(self._action[0] if self._action else "")
        self.primary_button.setVisible(bool(self._action))
        self.detail.setText(_detail(status) or "")
        self.detail.setVisible(bool(self.detail.text()))
        problems = [p for p in status_words.other_problems(status) if p.code != _SWITCHED_OFF]
        curable = [each for each in concerns_of(status) if each.cure]
        self.concerns.show_problems(problems, curable if is_this_machine(status.root) else ())
        self._show_offers()

    def show_outcome(self, result: object) -> None:
        self.failure.show_problem(result.problem.words if isinstance(result, UserError) else None)

    def _primary_action(self, status: MachineStatus) -> Action | None:
        backend, dialog = self._backend, status.restart_dialog
        if _is_switched_off(status) and not status.can_update:
            return _("&Watch advisories…"), self.advisories_wanted.emit
        if status.can_update and not status.is_staged:
            return _("&Update now"), backend.update_now
        if dialog and leaving.has_dialog():
            label = _("Log out…") if dialog is RestartScope.SESSION else _("Restart…")
            return label, lambda: backend.open_restart_dialog(dialog)
        restarts = [
            each for each in concerns_of(status) if each.kind is ConcernKind.RESTART and each.cure
        ]
        if restarts and status.is_only_restart and is_this_machine(status.root):
            return _("Restart the services…"), lambda: backend.update_now(concern=restarts[0])
        for alone in (each for each in status.packages(PackageSection.OPEN) if each.stands_alone):
            label = _("Update {name}…").format(name=alone.title.replace("&", "&&"))
            return label, partial(backend.update_now, [alone.name])
        if status.is_only_unchecked:
            return _("Acce&pt the risk…"), self.accept_wanted.emit
        return None

    def _show_offers(self) -> None:
        status, settings = self._status, self._backend.overview.settings
        updater = status.updater
        is_off = updater and updater.is_on is False and updater.cure and not updater.fault
        offers_updater = (
            bool(is_off) and is_this_machine(status.root) and not self._is_offer_answered
        )
        self.updater_offer.show_text(
            _("Automatic updates are off. With them on, you would rarely have to do anything.")
            * offers_updater
        )
        lacks_catalog = settings and status.is_watched and not settings.advisories_exploited
        is_offered = lacks_catalog and not offers_updater
        self.catalog_offer.show_text(catalog_words(settings) if settings and is_offered else "")

    def _recalled(self, answer: str | None) -> None:
        self._is_offer_answered = bool(answer)
        self._show_offers()

    def _turn_updater_on(self) -> None:
        self._backend.turn_on_automatic_updates()
        self._answer_offer()

    def _answer_offer(self) -> None:
        self._backend.remember(_OFFER_ANSWERED, "yes")
        self._recalled("yes")

    def _turn_catalog_on(self) -> None:
        draft = SettingsDraft(self._backend.overview.settings or Settings())
        draft.options = replace(draft.options, advisories_exploited=True)
        self._backend.save(self, draft, self.show_outcome)


def _is_switched_off(status: MachineStatus) -> bool:
    return any(each.code == _SWITCHED_OFF for each in status.verdict.doubts)


def _detail(status: MachineStatus) -> str | None:
    """Returns the one sentence that may have to stand under the headline."""
    if _is_switched_off(status):
        return _("This machine's security advisories are not being watched.")
    if status.counts.exploited:
        return status_words.exploited_words(status)
    return status_words.old_code_words(status.restarts) if status.is_only_restart else None
