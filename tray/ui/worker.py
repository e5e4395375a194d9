"""The QThread that the service lives on."""

from collections.abc import Callable

from PySide6.QtCore import QThread, Signal

from tray.ui.loop import Mailbox

_GRACE_MS = 400


class Worker(QThread):
    """Runs `prepare`, emits `prepared`, and then runs what is posted to its mailbox."""

    prepared = Signal()

    def __init__(self, prepare: Callable[[], object] = lambda: None) -> None:
        super().__init__()
        self.setObjectName("worker")
        self.mailbox = Mailbox()
        self.mailbox.moveToThread(self)
        self._prepare = prepare

    def run(self) -> None:
        self._prepare()
        self.prepared.emit()
        self.exec()

    def stop(self) -> None:
        """Lets it finish what was posted, unless that takes too long."""
        self.mailbox.post(self.quit)
        self.wait(_GRACE_MS)
