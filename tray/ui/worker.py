"""The QThread that the service lives on, and Qt's event loop as the service needs it."""

import math
from collections.abc import Callable

from PySide6.QtCore import QObject, QSocketNotifier, Qt, QThread, QTimer, Signal, Slot

from tray.base.loop import Call, Loop, Timer


class Mailbox(QObject):
    """Runs what is posted to it, from any thread, on the thread that it belongs to."""

    _posted = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._posted.connect(self._run, Qt.ConnectionType.QueuedConnection)

    def post(self, call: Call) -> None:
        self._posted.emit(call)

    @Slot(object)
    def _run(self, call: Call) -> None:
        call()


class _QtTimer:
    def __init__(self, owner: QObject, fire: Call) -> None:
        self._timer = QTimer(owner, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(lambda: fire())

    @property
    def remaining(self) -> float | None:
        return self._timer.remainingTime() / 1000 if self._timer.isActive() else None

    def start(self, seconds: float) -> None:
        self._timer.start(math.ceil(seconds * 1000))

    def stop(self) -> None:
        self._timer.stop()


class QtLoop(Loop):
    """Runs the service's timers and callbacks on the Qt event loop of the mailbox's thread.

    After `close` it calls nothing more.
    """

    def __init__(self, mailbox: Mailbox) -> None:
        self._mailbox = mailbox
        self._is_open = True

    def post(self, call: Call) -> None:
        if self._is_open:
            self._mailbox.post(lambda: self._is_open and call())

    def timer(self, fire: Call) -> Timer:
        return _QtTimer(self._mailbox, fire)

    def when_readable(self, descriptor: int, call: Call) -> None:
        notifier = QSocketNotifier(descriptor, QSocketNotifier.Type.Read, self._mailbox)
        notifier.activated.connect(lambda: call())

    def close(self) -> None:
        self._is_open = False
        for notifier in self._mailbox.findChildren(QSocketNotifier):
            notifier.setEnabled(False)
        for timer in self._mailbox.findChildren(QTimer):
            timer.stop()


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
        """Ends the thread once it has run what was posted, and waits only briefly for that."""
        self.mailbox.post(self.quit)
        self.wait(_GRACE_MS)
