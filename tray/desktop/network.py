"""Reports the state of the network, from whichever service Qt finds."""

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtNetwork import QNetworkInformation

from tray.service.sources import Network

_OFFLINE = (QNetworkInformation.Reachability.Disconnected, QNetworkInformation.Reachability.Local)
_SETTLE_MS = 2000  # one change of network is several signals, and DNS is ready last


class NetworkMonitor(QObject):
    """Emits `changed` with the new `Network` once a change of network has settled."""

    changed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        QNetworkInformation.loadDefaultBackend()
        self._information = QNetworkInformation.instance()
        self._settled = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settled.timeout.connect(lambda: self.changed.emit(self.state))
        if self._information:
            self._information.reachabilityChanged.connect(self._unsettle)
            self._information.isMeteredChanged.connect(self._unsettle)
            self._information.transportMediumChanged.connect(self._unsettle)
            self._information.isBehindCaptivePortalChanged.connect(self._unsettle)

    @property
    def state(self) -> Network:
        if not self._information:
            return Network()
        is_online = self._information.reachability() not in _OFFLINE
        return Network(is_online, self._information.isMetered())

    def _unsettle(self) -> None:
        self._settled.start()
