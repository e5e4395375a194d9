"""Spreads the cost of the first window over several turns of the event loop.

Loading its modules, fonts and icons in one go would keep the icon and the menu from answering. A
thread is no way out, since PySide builds its classes on first use, and not safely on two at once.
"""

from collections import deque
from collections.abc import Callable
from functools import partial
from importlib import import_module

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QFontMetrics, QGuiApplication

_MODULES = ("widgets", "table", "notices.detail", "notices.list_page", "notices.window")
Step = Callable[[], object]


class WarmUp(QObject):
    """Takes its steps once, when it is first needed. `last` is the step that makes the window."""

    def __init__(self, parent: QObject, last: Step) -> None:
        super().__init__(parent)
        imports = (partial(import_module, f"tray.ui.{name}") for name in _MODULES)
        self._steps: deque[Step] = deque((*imports, _load_fonts, _load_style, last))
        self._timer = QTimer(self, interval=0)
        self._timer.timeout.connect(self._take_step)

    def then(self, action: Step) -> None:
        if self._steps:
            self._steps.append(action)
            self._timer.start()
        else:
            action()

    def cancel(self) -> None:
        self._steps.clear()
        self._timer.stop()

    def _take_step(self) -> None:
        step = self._steps.popleft()
        if not self._steps:
            self._timer.stop()
        step()


def _load_fonts() -> None:
    QFontMetrics(QGuiApplication.font()).horizontalAdvance("n")


def _load_style() -> None:
    from PySide6.QtWidgets import QApplication, QStyle  # an idle tray has no use for QStyle

    QApplication.style().standardIcon(QStyle.StandardPixmap.SP_LineEditClearButton)
