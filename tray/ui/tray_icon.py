"""The icon in the panel, with its tooltip and menu."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from jeepney import Message, MessageType
from jeepney.bus_messages import message_bus
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QMenu, QSystemTrayIcon

from tray.desktop.bus import Bus
from tray.desktop.instance import WATCHER_NAME
from tray.desktop.menu_hosts import MenuHost, identify_host, menu_label
from tray.i18n.language import _
from tray.ui.icons import IconState, bundled_icon, state_icon


class MenuItem(NamedTuple):
    """One entry of a menu.

    With neither `run` nor `children` it is disabled, and with no `label` it is a separator.
    """

    label: str = ""
    run: Callable[[], object] | None = None
    icon: str = ""
    children: tuple["MenuItem", ...] = ()


def quit_item() -> MenuItem:
    return MenuItem(_("Quit"), lambda: QApplication.exit(0))


def fill_menu(menu: QMenu, items: Sequence[MenuItem], host: MenuHost) -> list[QAction]:
    """Refills a menu, and returns its actions in the order of `every_item`.

    The actions are new each time, since panels don't redraw an item that turns into a separator.
    """
    _empty(menu)
    actions = []
    for item in items:
        if item.children:
            submenu = QMenu(menu_label(item.label, host), menu)
            actions += [menu.addMenu(submenu), *fill_menu(submenu, item.children, host)]
        elif item.label:
            actions.append(menu.addAction(bundled_icon(item.icon), menu_label(item.label, host)))
            actions[-1].setEnabled(item.run is not None)
        else:
            actions.append(menu.addSeparator())
    return actions


def _empty(menu: QMenu) -> None:
    """Clears a menu and its submenus.

    Qt frees an entry's D-Bus counterpart when its menu is cleared, and not when it is deleted.
    """
    for submenu in menu.findChildren(QMenu):
        submenu.clear()
        submenu.deleteLater()
    menu.clear()


def every_item(items: Sequence[MenuItem]) -> list[MenuItem]:
    return [each for item in items for each in (item, *item.children)]


class TrayIcon(QObject):
    """Shows the icon in the panel, with its tooltip and menu.

    `has_watcher` says whether a StatusNotifier host is there now. Qt chooses D-Bus only when an
    icon is made, and from then on follows the host's restarts by itself. So a new icon is made for
    a host that comes late, and each time that the icon is shown again.
    """

    clicked = Signal()

    def __init__(self, bus: Bus, has_watcher: bool) -> None:
        super().__init__(bus)
        self._bus = bus
        self._has_watcher = has_watcher
        self._host = MenuHost.OTHER
        self._is_shown = True
        self._state = IconState()
        self._tooltip = "notice-tray"
        self._items: Sequence[MenuItem] = (MenuItem(_("Starting…")), quit_item())
        self._create()
        bus.watch_name(WATCHER_NAME, lambda _old, new: self._watcher_changed(new))
        # It may have come between the first look and that subscription.
        bus.call(message_bus.GetNameOwner(WATCHER_NAME), self._watcher_looked_up)

    @property
    def has_host(self) -> bool:
        return self._has_watcher or (
            not self._over_dbus and QSystemTrayIcon.isSystemTrayAvailable()
        )

    def set_shown(self, shown: bool) -> None:
        if shown != self._is_shown:
            self._is_shown = shown
            self._renew()

    def show_state(self, state: IconState) -> None:
        if state != self._state:
            self._state = state
            self.redraw()

    def redraw(self) -> None:
        self._icon.setIcon(state_icon(self._state))

    def show_tooltip(self, lines: Sequence[str]) -> None:
        # Hosts differ on whether this is markup, so no escaping is right for all of them.
        tooltip = "\n".join(lines).translate(str.maketrans("<>", "‹›"))
        if tooltip != self._tooltip:
            self._tooltip = tooltip
            self._icon.setToolTip(tooltip)

    def show_menu(self, items: Sequence[MenuItem]) -> None:
        def looks(menu: Sequence[MenuItem]) -> object:
            return [(item.label, item.icon, item.run is None) for item in every_item(menu)]

        before, self._items = self._items, items
        if looks(before) != looks(items):
            self._fill_menu()

    def _watcher_looked_up(self, reply: Message) -> None:
        is_there = reply.header.message_type is MessageType.method_return
        self._watcher_changed(reply.body[0] if is_there else "")

    def _watcher_changed(self, owner: str) -> None:
        self._has_watcher = bool(owner)
        if owner:
            if not self._over_dbus:
                self._renew()
            identify_host(self._bus, owner, self._host_identified)

    def _host_identified(self, host: MenuHost) -> None:
        if host is not self._host:
            self._host = host
            self._fill_menu()

    def _renew(self) -> None:
        self._icon.hide()
        _empty(self._menu)
        self._icon.deleteLater()
        self._create()

    def _create(self) -> None:
        self._over_dbus = self._has_watcher
        self._menu = QMenu()
        self._fill_menu()
        self._icon = QSystemTrayIcon(state_icon(self._state), self)
        self._icon.setToolTip(self._tooltip)
        self._icon.setContextMenu(self._menu)
        self._icon.destroyed.connect(self._menu.deleteLater)  # only a widget could be its parent
        self._icon.activated.connect(self._activated)
        self._icon.setVisible(self._is_shown)

    def _fill_menu(self) -> None:
        host = self._host if self._over_dbus else MenuHost.QT
        for position, action in enumerate(fill_menu(self._menu, self._items, host)):
            action.triggered.connect(lambda _checked=False, at=position: self._triggered(at))

    def _triggered(self, position: int) -> None:
        """Runs the menu item at this position.

        The item is looked up only now, since a menu that looks the same is not rebuilt.
        """
        if run := every_item(self._items)[position].run:
            run()

    def _activated(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason is QSystemTrayIcon.ActivationReason.Trigger:
            self.clicked.emit()
