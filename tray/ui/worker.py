"""The QThread that the service lives on, and the way to reach it."""

from collections.abc import Callable
from importlib import import_module

from PySide6.QtCore import QObject, Qt, QThread, Signal, Slot

_GRACE_MS = 400


class Mailbox(QObject):
    """Runs what is posted to it, from any thread, on the thread that it belongs to."""

    _posted = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._posted.connect(self._run, Qt.ConnectionType.QueuedConnection)

    def post(self, call: Callable[[], object]) -> None:
        self._posted.emit(call)

    @Slot(object)
    def _run(self, call: Callable[[], object]) -> None:
        call()


class Worker(QThread):
    loaded = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("worker")
        self.mailbox = Mailbox()
        self.mailbox.moveToThread(self)

    def run(self) -> None:
        import_module("tray.ui.host")  # most of the product, loaded while the icon already answers
        self.loaded.emit()
        self.exec()

    def stop(self) -> None:
        """Lets it finish what was posted, unless that takes too long."""
        self.mailbox.post(self.quit)
        self.wait(_GRACE_MS)
