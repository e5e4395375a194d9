"""Opens each window at most once. A closed one is destroyed.

Their modules are imported only when needed, since they would cost an idle tray 7 MiB.
"""

import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeVar, cast

from PySide6.QtCore import QCoreApplication, QLibraryInfo, QObject, Qt, QTranslator, Signal
from PySide6.QtWidgets import QApplication, QDialog, QMenu, QWidget

from tray.base.text import is_web_link
from tray.desktop.menu_hosts import MenuHost
from tray.i18n.language import chosen
from tray.machine.status import DangerLevel
from tray.profile.profile import wall_clock
from tray.service.overview import StatusLine, StatusTopic
from tray.store.records import StoredNotice
from tray.ui.backend import Backend
from tray.ui.icons import bundled_icon
from tray.ui.menu import window_items
from tray.ui.tray_icon import every_item, fill_menu

if TYPE_CHECKING:
    from tray.ui.notices.window import MainWindow
    from tray.ui.settings.dialog import SettingsDialog

Window = TypeVar("Window", bound=QWidget)


class Windows(QObject):
    """Opens the application's windows, or raises those that are open.

    Set `activation_token` first to let the next window or link take the focus on Wayland.
    """

    opening = Signal()

    def __init__(self, backend: Backend, has_tray: Callable[[], bool]) -> None:
        super().__init__(backend)
        self.activation_token = ""
        self.open: dict[type, QWidget] = {}
        self._backend = backend
        self._has_tray = has_tray
        self._unseen: StoredNotice | None = None  # shown in a window that is not yet in front

    def open_notice(self, notice: StoredNotice) -> None:
        """Opens a notice's web link or, if it has none, shows the notice in the window.

        There it is marked read only once the window is active, as a compositor may refuse to raise
        it.
        """
        if is_web_link(notice.url):
            self._backend.open_notice(notice, self._take_token())
        else:
            self._show_notice(notice)

    def explain(self, line: StatusLine) -> None:
        if line.subject is StatusTopic.MACHINE:
            self.show_machine()
        elif line.subject is StatusTopic.HEALTH:
            self.show_health(line.feed)
        elif line.subject is StatusTopic.NOTICES:
            self.show_notices(unread_only=bool(self._backend.overview.unread))
        elif self._backend.paths.config.exists():
            self.show_settings()
        else:
            self.show_welcome()

    def show_window(self) -> None:
        """Shows the main window. A new one opens on This machine if there is work to do there."""
        from tray.ui.notices.window import MainWindow

        is_new = MainWindow not in self.open
        window = self._notices()
        if is_new and self._backend.overview.danger is not DangerLevel.NONE:
            window.show_machine()

    def show_notices(self, *, unread_only: bool = False) -> None:
        window = self._notices()
        if unread_only:
            window.show_unread()

    def show_health(self, feed_name: str | None = None) -> None:
        self._notices().show_health(feed_name)

    def show_machine(self) -> None:
        self._notices().show_machine()

    def show_settings(self) -> None:
        self._settings()

    def show_add_feed(self) -> None:
        from tray.ui.settings.quick_dialogs import QuickAddDialog

        self._present(QuickAddDialog)

    def show_pause(self) -> None:
        from tray.ui.pause_dialog import PauseDialog

        self._present(PauseDialog)

    def show_welcome(self) -> None:
        from tray.ui.settings.welcome import WelcomeDialog

        self._present(WelcomeDialog, lambda welcome: welcome.set_has_tray(self._has_tray()))

    def show_takeover(self) -> None:
        from tray.ui.settings.welcome import TakeoverDialog

        self._present(TakeoverDialog)

    def close_all(self) -> None:
        for window in list(self.open.values()):
            window.close()

    def _settings(self) -> "SettingsDialog":
        from tray.ui.settings.dialog import SettingsDialog

        return self._present(SettingsDialog)

    def _notices(self) -> "MainWindow":
        from tray.ui.notices.window import MainWindow

        self._unseen = None
        return self._present(MainWindow, self._connect)

    def _show_notice(self, notice: StoredNotice) -> None:
        window = self._notices()
        window.show_notice(notice)
        self._unseen = notice
        self._read_if_seen(window)

    def _connect(self, window: "MainWindow") -> None:
        window.settings_wanted.connect(self.show_settings)
        window.edit_feed_wanted.connect(lambda name: self._settings().edit_feed(name))
        window.rule_wanted.connect(self._make_rule)
        window.advisories_wanted.connect(lambda: self._settings().show_machine_page())
        self._fill_commands(window.commands)
        window.commands.aboutToShow.connect(partial(self._fill_commands, window.commands))
        window.winId()  # makes the handle
        window.windowHandle().activeChanged.connect(partial(self._read_if_seen, window))

    def _make_rule(self, notice: StoredNotice) -> None:
        from tray.ui.settings.form import open_over
        from tray.ui.settings.quick_dialogs import QuickRuleDialog

        open_over(QuickRuleDialog(self._backend, notice, self._notices()))

    def _fill_commands(self, menu: QMenu) -> None:
        items = window_items(self._backend.overview, wall_clock(), self._backend, self)
        for action, item in zip(
            fill_menu(menu, items, MenuHost.QT), every_item(items), strict=True
        ):
            if item.run:
                action.triggered.connect(lambda _checked=False, run=item.run: run())

    def _read_if_seen(self, window: QWidget) -> None:
        if self._unseen and window.windowHandle().isActive():
            self._backend.mark_read([self._unseen])
            self._unseen = None

    def _present(
        self, kind: type[Window], prepare: Callable[[Window], None] = lambda _: None
    ) -> Window:
        if kind not in self.open:
            self.opening.emit()
            translate_qt()
            made = self.open[kind] = cast(Callable[[Backend], Window], kind)(self._backend)
            made.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            made.setWindowIcon(bundled_icon("notice-tray"))
            made.destroyed.connect(lambda: self.open.pop(kind))
            prepare(made)
        return self._raise(cast(Window, self.open[kind]))

    def _raise(self, window: Window) -> Window:
        if token := self._take_token():
            os.putenv("XDG_ACTIVATION_TOKEN", token)  # where Qt looks for it; Qt also clears it
        elif _is_stuck_behind(window):
            window.hide()
            window.windowHandle().destroy()  # or GNOME never draws it again
        window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
        window.show()
        window.raise_()
        window.activateWindow()
        return window

    def _take_token(self) -> str:
        token, self.activation_token = self.activation_token, ""
        return token


def _is_stuck_behind(window: QWidget) -> bool:
    """Returns whether a window must be hidden and shown again to come to the front.

    Wayland raises an open window only for a token, but puts a newly shown one in front. This is
    False while a dialog is open on the window, since the dialog would lose its parent.
    """
    is_wayland = QApplication.platformName().startswith("wayland")
    is_behind = is_wayland and window.isVisible() and not window.isActiveWindow()
    return is_behind and not any(each.isVisible() for each in window.findChildren(QDialog))


def translate_qt() -> None:
    """Loads Qt's own translations, once.

    Call it before a window is made, and no sooner, as an idle tray has no use for them.
    """
    application = QCoreApplication.instance()
    if application is None or chosen() == "en" or application.findChild(QTranslator):
        return
    translator = QTranslator(application)
    folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
    if translator.load(f"qtbase_{chosen()}", folder):
        application.installTranslator(translator)
