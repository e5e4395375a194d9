"""Opens each window at most once, and loads its code only then. A closed one is destroyed."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar, cast

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QWidget

from tray.store.records import StoredNotice
from tray.text import is_web_link
from tray.ui.backend import Backend
from tray.ui.icons import bundled_icon

if TYPE_CHECKING:
    from tray.ui.notices.window import NoticesWindow

Window = TypeVar("Window", bound=QWidget)


class Windows(QObject):
    """Set `activation_token` first to let the next window or link take the focus on Wayland."""

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        self.activation_token = ""
        self.open: dict[type, QWidget] = {}
        self._backend = backend

    def open_notice(self, notice: StoredNotice) -> None:
        if is_web_link(notice.url):
            self._backend.open_notice(notice, self._take_token())
        else:
            self._backend.mark_read([notice])
            self._notices().show_notice(notice)

    def show_notices(self, *, unread_only: bool = False) -> None:
        window = self._notices()
        if unread_only:
            window.show_unread()

    def show_health(self) -> None:
        self._notices().show_health()

    def show_settings(self) -> None:
        from tray.ui.settings.dialog import SettingsDialog

        self._present(SettingsDialog)

    def show_add_feed(self) -> None:
        from tray.ui.settings.quick_add import QuickAddDialog

        self._present(QuickAddDialog)

    def show_welcome(self) -> None:
        from tray.ui.settings.welcome import WelcomeDialog

        self._present(WelcomeDialog)

    def close_all(self) -> None:
        for window in list(self.open.values()):
            window.close()

    def _notices(self) -> "NoticesWindow":
        from tray.ui.notices.window import NoticesWindow

        is_new = NoticesWindow not in self.open
        window = self._present(NoticesWindow)
        if is_new:
            window.settings_wanted.connect(self.show_settings)
        return window

    def _present(self, kind: type[Window]) -> Window:
        if kind not in self.open:
            window = self.open[kind] = cast(Callable[[Backend], QWidget], kind)(self._backend)
            window.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            window.setWindowIcon(bundled_icon("notice-tray"))
            window.destroyed.connect(lambda: self.open.pop(kind))
        window = self.open[kind]
        if token := self._take_token():
            os.putenv("XDG_ACTIVATION_TOKEN", token)  # where Qt looks for it; Qt also clears it
        window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
        window.show()
        window.raise_()
        window.activateWindow()
        return cast(Window, window)

    def _take_token(self) -> str:
        token, self.activation_token = self.activation_token, ""
        return token
