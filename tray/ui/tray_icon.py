"""The icon in the panel, with its tooltip and menu."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from jeepney.bus_messages import message_bus
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QMenu, QSystemTrayIcon

from tray.desktop.bus import Bus
from tray.desktop.instance import WATCHER_NAME
from tray.model import Attention, Health
from tray.ui.icons import bundled_icon, state_icon


class MenuItem(NamedTuple):
    """With no `run` it is a line of status, and with no `label` a separator."""

    label: str = ""
    run: Callable[[], object] | None = None
    icon: str = ""


QUIT = MenuItem("Quit", lambda: QApplication.exit(0))


class TrayIcon(QObject):
    """`has_watcher` says whether a StatusNotifier host is there now."""

    clicked = Signal()

    def __init__(self, bus: Bus, has_watcher: bool) -> None:
        super().__init__(bus)
        self._over_dbus = has_watcher
        self._state = (Attention.NONE, Health.PENDING, False)
        self._tooltip = "notice-tray"
        self._items: Sequence[MenuItem] = (MenuItem("Starting…"), QUIT)
        self._create()
        bus.watch_name(WATCHER_NAME, lambda _old, new: self._host_is_there(bool(new)))
        # It may have come between the first look and that subscription.
        bus.call(message_bus.NameHasOwner(WATCHER_NAME), lambda r: self._host_is_there(r.body[0]))

    @property
    def has_host(self) -> bool:
        return self._over_dbus or QSystemTrayIcon.isSystemTrayAvailable()

    def show_state(self, attention: Attention, health: Health, paused: bool) -> None:
        if (attention, health, paused) != self._state:
            self._state = attention, health, paused
            self._icon.setIcon(state_icon(*self._state))

    def show_tooltip(self, lines: Sequence[str]) -> None:
        # Hosts differ on whether this is markup, so no escaping is right for all of them.
        tooltip = "\n".join(lines).translate(str.maketrans("<>", "‹›"))
        if tooltip != self._tooltip:
            self._tooltip = tooltip
            self._icon.setToolTip(tooltip)

    def show_menu(self, items: Sequence[MenuItem]) -> None:
        def looks(menu: Sequence[MenuItem]) -> object:
            return [(item.label, item.icon, item.run is None) for item in menu]

        before, self._items = self._items, items
        if looks(before) != looks(items):
            self._fill_menu()

    def _host_is_there(self, is_there: bool) -> None:
        """Qt chooses D-Bus only when an icon is made, and from then on follows restarts itself."""
        if is_there and not self._over_dbus:
            self._over_dbus = True
            self._icon.hide()
            self._icon.deleteLater()
            self._menu.deleteLater()
            self._create()

    def _create(self) -> None:
        self._menu = QMenu()
        self._menu.triggered.connect(self._triggered)
        self._fill_menu()
        self._icon = QSystemTrayIcon(state_icon(*self._state), self)
        self._icon.setToolTip(self._tooltip)
        self._icon.setContextMenu(self._menu)
        self._icon.activated.connect(self._activated)
        self._icon.show()

    def _fill_menu(self) -> None:
        """New actions each time: hosts don't redraw an item that turns into a separator."""
        self._menu.clear()
        for item in self._items:
            if item.label:
                label = menu_label(item.label, over_dbus=self._over_dbus)
                action = self._menu.addAction(bundled_icon(item.icon), label)
                action.setEnabled(item.run is not None)
            else:
                self._menu.addSeparator()

    def _triggered(self, action: QAction) -> None:
        if run := self._items[self._menu.actions().index(action)].run:
            run()

    def _activated(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason is QSystemTrayIcon.ActivationReason.Trigger:
            self.clicked.emit()


def menu_label(text: str, *, over_dbus: bool) -> str:
    """Keeps `&` and `_` from being read as the mark of a mnemonic."""
    if not over_dbus:
        return text.replace("&", "&&")
    # Qt turns only the first & into _, and passes the rest on as they are.
    if "_" not in text:
        return text.replace("&", "&&", 1)
    # An escaped & arrives as a mnemonic, and then GTK hosts unescape the underscores twice.
    before, _, after = text.partition("_")
    return f"{before.replace('&', '+')}&_{after.replace('_', '__')}"
