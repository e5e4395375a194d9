"""Hosts the service on the worker thread, and joins it to the session bus."""

from jeepney.io.blocking import DBusConnection
from PySide6.QtCore import QObject, Signal

from tray.desktop.bus import Bus
from tray.desktop.instance import SECRETS_NAME
from tray.desktop.notifications import DesktopNotifier
from tray.feeds.sources import SecretStore
from tray.profile.paths import Paths
from tray.service.scheduler import Scheduler
from tray.service.sources import Network
from tray.ui.worker import Mailbox, QtLoop


class ServiceHost(QObject):
    """Owns the scheduler and its bus connection, and reports to the GUI through signals."""

    overview_changed = Signal(object)
    popup_activated = Signal(object, str, str)  # Popup, action, activation token

    def __init__(
        self,
        mailbox: Mailbox,
        connection: DBusConnection,
        paths: Paths,
        secrets: SecretStore,
        network: Network,
    ) -> None:
        super().__init__(mailbox)
        self._loop = QtLoop(mailbox)
        self._bus = Bus(connection, self)
        notifier = DesktopNotifier(self._bus)
        show = self.overview_changed.emit
        self._scheduler = scheduler = Scheduler(paths, self._loop, notifier, secrets, network, show)
        self.service = scheduler.service

        screen = self.service.announcer.screen
        notifier.activated.connect(self._activated)
        notifier.closed.connect(lambda popup_id: screen.shown.pop(popup_id, None))
        notifier.server_left.connect(lambda: screen.shown.clear())
        notifier.slots_known.connect(self._limit_slots)
        notifier.server_appeared.connect(lambda: scheduler.changed())
        self._bus.watch_name(SECRETS_NAME, lambda *_: scheduler.keyring_changed())
        secrets_path = "/org/freedesktop/secrets"
        self._bus.subscribe(lambda _: scheduler.keyring_changed(), path_namespace=secrets_path)

    def start(self) -> None:
        self._scheduler.start()

    def stop(self) -> None:
        self._loop.close()
        self._scheduler.stop()
        self._bus.close()
        self.deleteLater()

    def _limit_slots(self, slots: int | None) -> None:
        self.service.announcer.screen.slots = slots

    def _activated(self, popup_id: int, action: str, token: str) -> None:
        if popup := self.service.announcer.screen.shown.get(popup_id):
            self.popup_activated.emit(popup, action, token)
