"""What the menu and the windows can ask for. Called on the GUI thread; nothing here blocks it."""

from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal
from shiboken6 import isValid

from tray.check.network import Network
from tray.check.status import Overview
from tray.desktop import instance, keyring
from tray.desktop.links import open_link
from tray.errors import UserError
from tray.logs import log_fault
from tray.profile.paths import Paths
from tray.profile.profile import Profile
from tray.service.background import on_threads
from tray.service.service import Service
from tray.store.memos import Message
from tray.store.records import Selection, StoredNotice
from tray.ui.host import ServiceHost
from tray.ui.worker import Mailbox, Worker

T = TypeVar("T")


class Backend(QObject):
    """An answer goes to `then` on the GUI thread, unless its `owner` has been destroyed by then."""

    overview_changed = Signal(object)
    popup_activated = Signal(object, str, str)

    def __init__(self, worker: Worker, paths: Paths, network: Network) -> None:
        super().__init__()
        self.paths = paths
        self.overview = Overview()
        self._to_worker = worker.mailbox.post
        self._to_gui = Mailbox(self).post
        self._host: ServiceHost  # made and used on the worker only
        self._to_worker(partial(self._start_host, worker.mailbox, network))

    def stop(self) -> None:
        self._to_worker(lambda: self._host.stop())

    def check_now(self, names: Collection[str] | None = None) -> None:
        self._tell(lambda service: service.check_now(names))

    def set_network(self, network: Network) -> None:
        self._tell(lambda service: service.set_network(network))

    def retry_private_feeds(self, names: Collection[str] = ()) -> None:
        self._tell(lambda service: service.retry(lambda s: s.needs_secret or s.name in names))

    def mark_read(self, refs: Iterable[int], read: bool = True) -> None:
        wanted = list(refs)
        self.change(lambda profile: profile.store.notices.mark_read(wanted, read))

    def mark_all_read(self) -> None:
        self.change(lambda profile: profile.store.notices.mark_all_read())

    def pause(self, until: Callable[[datetime], datetime]) -> None:
        self.change(lambda p: p.store.deadlines.pause(p.clock(), until(p.clock())))

    def resume(self) -> None:
        self.change(lambda profile: profile.store.deadlines.resume())

    def remember(self, name: str, value: str) -> None:
        self.change(lambda profile: profile.store.memos.set(name, value))

    def tell_once(self, message: Message) -> None:
        self.change(lambda profile: profile.store.memos.tell_once(message))

    def say(self, title: str, body: str) -> None:
        self._tell(lambda service: service.announcer.say(title, body))

    def test_notification(self, owner: QObject, then: Callable[[bool], None]) -> None:
        title, body = "Test notification", "New notices will appear like this."
        self._tell(lambda service: service.announcer.say(title, body, self.answer(owner, then)))

    def open_notice(self, notice: StoredNotice, token: str = "") -> None:
        def opened(success: bool | UserError) -> None:
            if success is True:
                self.mark_read([notice.ref])
            else:
                self.say("The link could not be opened", f"Is a web browser set up?\n{notice.url}")

        self.in_background(self, partial(open_link, notice.url or "", token), opened)

    def unlock_keyring(self) -> None:
        def unlocked(problem: UserError | None) -> None:
            if problem:
                self.say("The keyring was not unlocked", str(problem))
            self.retry_private_feeds()

        self.in_background(self, keyring.unlock, unlocked)

    def select(
        self, owner: QObject, selection: Selection, then: Callable[[list[StoredNotice]], None]
    ) -> None:
        nothing: list[StoredNotice] = []
        self._ask(owner, lambda profile: profile.store.notices.select(selection), nothing, then)

    def text_of(self, owner: QObject, ref: int, then: Callable[[str], None]) -> None:
        self._ask(owner, lambda profile: profile.store.notices.text(ref), "", then)

    def recall(self, owner: QObject, name: str, then: Callable[[str | None], None]) -> None:
        self._ask(owner, lambda profile: profile.store.memos.get(name), None, then)

    def edit(
        self, owner: QObject, action: Callable[[Profile], T], then: Callable[[T | UserError], None]
    ) -> None:
        answer = self.answer(owner, then)

        def run(service: Service) -> None:
            answer(_result_or_problem(lambda: action(service.profile())))
            service.refresh()

        self._tell(run)

    def in_background(
        self, owner: QObject, work: Callable[[], T], then: Callable[[T | UserError], None]
    ) -> None:
        """For what may block for long: the network, the keyring, another program."""
        on_threads(lambda call: call())(partial(_result_or_problem, work), self.answer(owner, then))

    def _start_host(self, mailbox: Mailbox, network: Network) -> None:
        self._host = ServiceHost(mailbox, instance.connect(), self.paths, network)
        self._host.overview_changed.connect(self._show)
        self._host.popup_activated.connect(self.popup_activated)
        self._host.start()

    def _show(self, overview: Overview) -> None:
        self.overview = overview
        self.overview_changed.emit(overview)

    def _ask(
        self, owner: QObject, query: Callable[[Profile], T], nothing: T, then: Callable[[T], None]
    ) -> None:
        """If the store fails the answer is `nothing`, and the overview shows why."""
        answer = self.answer(owner, then)
        self._tell(lambda service: answer(service.use(query) or nothing))

    def _tell(self, action: Callable[[Service], object]) -> None:
        self._to_worker(lambda: action(self._host.service))

    def change(self, action: Callable[[Profile], object]) -> None:
        self._tell(lambda service: service.change(action))

    def answer(self, owner: QObject, then: Callable[[Any], None]) -> Callable[[Any], None]:
        return lambda result: self._to_gui(lambda: then(result) if isValid(owner) else None)


def _result_or_problem(work: Callable[[], T]) -> T | UserError:
    try:
        return work()
    except UserError as problem:
        return problem
    except Exception as error:  # noqa: BLE001 - the window that waits must hear something
        return UserError(log_fault("background work", error))
