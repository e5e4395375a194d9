"""Gives the menu and the windows access to the service, without blocking the GUI thread."""

from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import Future
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal
from shiboken6 import isValid

from tray.announce.quiet import resume
from tray.base.errors import UserError
from tray.base.logs import log_fault
from tray.base.loop import run_on_thread
from tray.config.settings import Rule, Settings
from tray.desktop import instance, leaving
from tray.desktop.keyring import Keyring
from tray.desktop.links import open_link
from tray.desktop.updating import DesktopUpdater, open_update, open_updater
from tray.fetch import CancelToken
from tray.i18n.language import _
from tray.machine.listing import PackageDetails, details_of, sources_matching
from tray.machine.packages import AffectedPackage
from tray.machine.status import MachineStatus
from tray.machine.telling import remind_tomorrow
from tray.machine.why import WhyAnswer
from tray.model.concerns import Concern
from tray.model.restarts import RestartScope
from tray.profile.paths import Paths
from tray.profile.profile import Profile
from tray.service.machine import answer_of, machine_of
from tray.service.overview import Overview
from tray.service.service import Service
from tray.service.sources import Network
from tray.store.machine.history import InstalledFix
from tray.store.memos import Message
from tray.store.records import NoticeFilter, Pause, StoredNotice, StorePosition
from tray.subscribe.draft import DraftFeed, RulePreview, SettingsDraft, preview
from tray.subscribe.subscriptions import SavedSettings, Subscriptions
from tray.subscribe.trial import FeedTrial
from tray.ui.host import ServiceHost
from tray.ui.worker import Mailbox, Worker

T = TypeVar("T")
_MOST_FIXES = 2000
Until = Callable[[datetime], datetime]  # takes the current time, and gives when a wait ends


class Backend(QObject):
    """Passes requests from the GUI thread to the service, and brings the answers back.

    An answer goes to `then` on the GUI thread, unless its `owner` has been destroyed by then.
    """

    overview_changed = Signal(object)
    popup_activated = Signal(object, str, str)

    def __init__(self, parent: QObject, worker: Worker, paths: Paths, network: Network) -> None:
        super().__init__(parent)
        self.paths = paths
        self.overview = Overview()
        self._keyring = Keyring()
        self._subscriptions = Subscriptions(self._on_profile, self._keyring)
        self._to_worker = worker.mailbox.post
        self._to_gui = Mailbox(self).post
        self._host: ServiceHost  # made and used on the worker only
        self._to_worker(partial(self._start_host, worker.mailbox, network))

    def stop(self) -> None:
        self._to_worker(lambda: self._host.stop())
        self._to_worker(self._keyring.close)

    # Checking and announcing.

    def check_now(self, names: Collection[str] | None = None) -> None:
        self._tell(lambda service: service.check_now(names))

    def set_network(self, network: Network) -> None:
        self._tell(lambda service: service.set_network(network))

    def pause(self, until: Until, *, total: bool = False) -> None:
        self._change(lambda p: p.store.deadlines.pause(p.clock(), Pause(until(p.clock()), total)))

    def resume(self) -> None:
        self._change(lambda p: resume(p.store, p.settings.quiet_hours, p.clock()))

    def tell_once(self, message: Message) -> None:
        self._change(lambda profile: profile.store.outbox.tell_once(message))

    def say(self, title: str, body: str) -> None:
        self._tell(lambda service: service.announcer.say(title, body))

    def test_notification(self, owner: QObject, then: Callable[[bool], None]) -> None:
        title, body = _("Test notification"), _("New notices will appear like this.")
        self._tell(lambda service: service.announcer.say(title, body, self._answer(owner, then)))

    def unlock_keyring(self) -> None:
        def unlocked(error: UserError | None) -> None:
            if error:
                self.say(_("The keyring was not unlocked"), error.problem.words)
            self._tell(lambda service: service.retry(lambda state: state.schedule.needs_secret))

        self.in_background(self, self._keyring.unlock, unlocked)

    # Notices. Each marking can be undone.

    def mark_read(self, notices: Iterable[StoredNotice]) -> None:
        shown = list(notices)
        self._change(lambda profile: profile.store.marking.read(shown))

    def mark_unread(self, notices: Iterable[StoredNotice]) -> None:
        shown = list(notices)
        self._change(lambda profile: profile.store.marking.unread(shown))

    def mark_all_read(self, selection: NoticeFilter | None = None) -> None:
        self._change(lambda profile: profile.store.marking.read_all(selection))

    def snooze(self, notices: Iterable[StoredNotice], until: Until) -> None:
        shown = list(notices)
        self._change(lambda p: p.store.marking.snooze(shown, p.clock(), until(p.clock())))

    def undo(self) -> None:
        self._change(lambda profile: profile.store.marking.undo())

    def open_link(self, url: str, token: str = "", notices: Sequence[StoredNotice] = ()) -> None:
        """Opens a link in the browser, and marks the notices as read if that works."""

        def opened(success: bool | UserError) -> None:
            if success is True:
                self.mark_read(notices)
            else:
                advice = _("Is a web browser set up?")
                self.say(_("The link could not be opened"), f"{advice}\n{url}")

        self.in_background(self, partial(open_link, url, token), opened)

    def open_notice(self, notice: StoredNotice, token: str = "") -> None:
        self.open_link(notice.url or "", token, [notice])

    def select(
        self, owner: QObject, selection: NoticeFilter, then: Callable[[list[StoredNotice]], None]
    ) -> None:
        nothing: list[StoredNotice] = []
        self._ask(owner, lambda profile: profile.store.notices.select(selection), nothing, then)

    def horizon(self, owner: QObject, then: Callable[[StorePosition | None], None]) -> None:
        self._ask(owner, lambda p: p.store.notices.horizon(p.clock()), None, then)

    def text_of(self, owner: QObject, ref: int, then: Callable[[str], None]) -> None:
        self._ask(owner, lambda profile: profile.store.notices.text(ref), "", then)

    def remember(self, name: str, value: str) -> None:
        self._change(lambda profile: profile.store.values.set(name, value))

    def recall(self, owner: QObject, name: str, then: Callable[[str | None], None]) -> None:
        self._ask(owner, lambda profile: profile.store.values.get(name), None, then)

    # This machine.

    def machine(self, owner: QObject, then: Callable[[MachineStatus | None], None]) -> None:
        self._ask(owner, machine_of, None, then)

    def machine_shown(self) -> None:
        self._change(lambda profile: profile.store.marking.machine_seen())
        self._tell(lambda service: service.use(partial(service.restarts.look_if_due, asked=True)))

    def details(
        self,
        owner: QObject,
        packages: Sequence[AffectedPackage],
        then: Callable[[PackageDetails], None],
    ) -> None:
        self._ask(owner, lambda profile: details_of(profile, packages), PackageDetails(), then)

    def find_sources(self, owner: QObject, search: str, then: Callable[[set[str]], None]) -> None:
        self._ask(owner, lambda profile: sources_matching(profile, search), set[str](), then)

    def why(self, owner: QObject, name: str, then: Callable[[WhyAnswer], None]) -> None:
        self._ask(owner, partial(answer_of, name=name), WhyAnswer(name, ()), then)

    def history(
        self, owner: QObject, word: str, then: Callable[[list[InstalledFix]], None]
    ) -> None:
        nothing: list[InstalledFix] = []
        self._ask(owner, lambda p: p.store.history.newest_first(word, _MOST_FIXES), nothing, then)

    def remind_tomorrow(self, concerns: Sequence[Concern] = ()) -> None:
        self._change(partial(remind_tomorrow, keys=[each.key for each in concerns]))

    def update_now(
        self, names: Sequence[str] = (), concern: Concern | None = None, token: str = ""
    ) -> None:
        """Opens a terminal that updates the named packages, fixes the concern, or does all."""
        arguments = [f"--concern={concern.key}"] if concern and concern.cure else []
        self._open_update([*arguments, "--", *names] if names else arguments, token)

    def turn_on_automatic_updates(self) -> None:
        self._open_update(["--automatic"], "")

    def _open_update(self, arguments: Sequence[str], token: str) -> None:
        self.in_background(self, partial(open_update, arguments, token), self._say_if_failed)

    def open_restart_dialog(self, restart: RestartScope, token: str = "") -> None:
        def opened(error: UserError | None) -> None:
            if error:
                self.say(_("Nothing was restarted"), error.problem.words)

        self.in_background(self, partial(leaving.open_dialog, restart, token), opened)

    def open_updater(self, updater: DesktopUpdater) -> None:
        self.in_background(self, partial(open_updater, updater), self._say_if_failed)

    def _say_if_failed(self, error: UserError | None) -> None:
        if error:
            self.say(_("The update could not be started"), error.problem.words)

    def attempt(
        self, owner: QObject, action: Callable[[Profile], T], then: Callable[[T | UserError], None]
    ) -> None:
        """Runs `action` on the profile, and gives `then` its result or the UserError it raised."""
        self.in_background(owner, partial(self._on_profile, action), then)

    # Settings.

    def try_out(
        self,
        owner: QObject,
        row: DraftFeed,
        cancel: CancelToken,
        then: Callable[[FeedTrial | UserError], None],
    ) -> None:
        """Fetches a feed as a test, and gives `then` the outcome, unless it was cancelled."""
        work = partial(self._subscriptions.try_out, row, cancel)
        self.in_background(owner, work, lambda result: None if cancel.cancelled else then(result))

    def save(
        self, owner: QObject, draft: SettingsDraft, then: Callable[[Settings | UserError], None]
    ) -> None:
        """Saves the draft as it is now, also if `owner` closes meanwhile."""
        answer = self._answer(owner, then)

        def saved(result: SavedSettings | UserError) -> None:
            if not isinstance(result, UserError) and result.warning:
                self.say(_("An unused secret is still in the keyring"), result.warning.words)
            answer(result if isinstance(result, UserError) else result.settings)

        self.in_background(self, partial(self._subscriptions.save, draft.copy()), saved)

    def preview_rule(
        self,
        owner: QObject,
        rule: Rule,
        earlier: Sequence[Rule],
        then: Callable[[RulePreview], None],
    ) -> None:
        self._ask(owner, lambda p: preview(p, rule, earlier), RulePreview(0, [], 0), then)

    def in_background(
        self, owner: QObject, work: Callable[[], T], then: Callable[[T | UserError], None]
    ) -> None:
        """Runs `work` on a thread of its own, and gives `then` its result or a UserError.

        Use it for what may block for long: the network, the keyring, another program.
        """
        answer = self._answer(owner, then)
        run_on_thread(lambda: answer(_result_or_error(work)), "background")

    def _start_host(self, mailbox: Mailbox, network: Network) -> None:
        self._host = ServiceHost(mailbox, instance.connect(), self.paths, self._keyring, network)
        self._host.overview_changed.connect(self._show)
        self._host.popup_activated.connect(self.popup_activated)
        self._host.start()

    def _show(self, overview: Overview) -> None:
        self.overview = overview
        self.overview_changed.emit(overview)

    def _on_profile(self, action: Callable[[Profile], T]) -> T:
        """Runs `action` on the worker and waits for its result. Only for a background thread."""
        outcome: Future[T | UserError] = Future()

        def run(service: Service) -> None:
            outcome.set_result(_result_or_error(lambda: action(service.profile())))
            service.refresh()

        self._tell(run)
        if isinstance(result := outcome.result(), UserError):
            raise result
        return result

    def _ask(
        self, owner: QObject, query: Callable[[Profile], T], nothing: T, then: Callable[[T], None]
    ) -> None:
        """Runs a query on the worker, and gives `then` the answer.

        If the store fails, the answer is `nothing`, and the overview shows why.
        """
        answer = self._answer(owner, then)
        self._tell(lambda service: answer(service.use(query) or nothing))

    def _tell(self, action: Callable[[Service], object]) -> None:
        self._to_worker(lambda: action(self._host.service))

    def _change(self, action: Callable[[Profile], object]) -> None:
        self._tell(lambda service: service.change(action))

    def _answer(self, owner: QObject, then: Callable[[Any], None]) -> Callable[[Any], None]:
        return lambda result: self._to_gui(lambda: then(result) if isValid(owner) else None)


def _result_or_error(work: Callable[[], T]) -> T | UserError:
    try:
        return work()
    except UserError as error:
        return error
    except Exception as error:  # noqa: BLE001 - the window that waits must hear something
        return UserError(log_fault("background work", error))
