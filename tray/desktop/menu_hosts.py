"""Escapes `&` and `_` in menu labels, in the way that each kind of panel needs.

Qt marks a mnemonic with `&`, and D-Bus menus with `_`. On the way out, Qt turns the first `&` into
`_` and passes all else on as it is.
"""

from collections.abc import Callable
from enum import Enum, auto

from jeepney import Message
from jeepney.bus_messages import message_bus

from tray.desktop.bus import Bus

_LIKE_UNDERSCORE = "\N{MODIFIER LETTER LOW MACRON}"


class MenuHost(Enum):
    """The kind of program that draws the tray's menu."""

    QT = auto()  # our own process draws it
    GNOME = auto()
    PLASMA = auto()
    OTHER = auto()  # as a rule GTK's, such as Xfce's panel and waybar


def identify_host(bus: Bus, watcher: str, found: Callable[[MenuHost], None]) -> None:
    """Finds out which kind of panel draws the menu, and passes the answer to `found`.

    `watcher` is the unique bus name of the StatusNotifier watcher.
    """

    def got_shell(reply: Message) -> None:
        if reply.body == (watcher,):
            found(MenuHost.GNOME)
        else:
            bus.call(message_bus.NameHasOwner("org.kde.plasmashell"), got_plasma)

    def got_plasma(reply: Message) -> None:
        found(MenuHost.PLASMA if reply.body == (True,) else MenuHost.OTHER)

    bus.call(message_bus.GetNameOwner("org.gnome.Shell"), got_shell)


def menu_label(text: str, host: MenuHost) -> str:
    if host is MenuHost.QT:
        return text.replace("&", "&&")
    if "_" not in text:
        return text.replace("&", "&&", 1)
    if host is MenuHost.GNOME:  # it drops the first lone _ and knows no escape
        return f"&{text}"
    before, _, after = text.partition("_")
    if "&" not in before:  # Qt turns the first & into _, which here escapes the first _
        return f"{before}&_{after.replace('_', '__')}"
    # An escaped & arrives as a mnemonic, and then GTK unescapes the underscores twice.
    underscore = "__" if host is MenuHost.PLASMA else _LIKE_UNDERSCORE
    return text.replace("_", underscore).replace("&", "&&", 1)
