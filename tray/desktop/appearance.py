"""Follows the desktop's dark mode, as the settings portal tells it. Qt alone doesn't on GNOME."""

from jeepney import DBusAddress, Message, new_method_call
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from tray.desktop.bus import Bus

_PORTAL = DBusAddress(
    "/org/freedesktop/portal/desktop",
    "org.freedesktop.portal.Desktop",
    "org.freedesktop.portal.Settings",
)
_SETTING = ("org.freedesktop.appearance", "color-scheme")
_NO_PREFERENCE, _DARK, _LIGHT = range(3)
_GREY = "#8c8c8c"  # reads on light and on dark


class Appearance(QObject):
    """Keeps the application's colours in step with the desktop's light or dark preference.

    It changes nothing until `follow` is called, as a tray with no window needs no palette.
    """

    def __init__(self, bus: Bus) -> None:
        super().__init__(bus)
        self._preference = _NO_PREFERENCE
        self._is_following = False
        bus.subscribe(self._changed, interface=_PORTAL.interface, member="SettingChanged")
        bus.call(new_method_call(_PORTAL, "Read", "ss", _SETTING), self._read)

    def follow(self) -> None:
        if not self._is_following:
            self._is_following = True
            self._apply()

    def _read(self, reply: Message) -> None:
        match reply.body:
            case [("v", ("u", preference))] | [
                ("u", preference)
            ]:  # most portals nest the value in two variants
                self._prefer(preference)

    def _changed(self, signal: Message) -> None:
        match signal.body:
            case namespace, key, ("u", preference) if (namespace, key) == _SETTING:
                self._prefer(preference)

    def _prefer(self, preference: int) -> None:
        self._preference = preference
        if self._is_following:
            self._apply()

    def _apply(self) -> None:
        schemes = {_DARK: Qt.ColorScheme.Dark, _LIGHT: Qt.ColorScheme.Light}
        wanted = schemes.get(self._preference, Qt.ColorScheme.Unknown)
        hints = QApplication.styleHints()
        if hints.colorScheme() != wanted:  # where Qt follows by itself, keep the desktop's colours
            hints.setColorScheme(wanted)
        # Qt's GTK theme may keep its old colours, and the plain one, as on Sway, has no others.
        QApplication.setPalette(QPalette())
        looks_dark = QApplication.palette().window().color().lightness() < 128
        if self._preference in schemes and looks_dark != (self._preference == _DARK):
            QApplication.setPalette(_light_palette() if looks_dark else _dark_palette())


def _light_palette() -> QPalette:
    return _palette(window="#efefef", base="#ffffff", link="#1a5fb4")


def _dark_palette() -> QPalette:
    return _palette(window="#323232", base="#1c1c1c", link="#78aeed")


def _palette(window: str, base: str, link: str) -> QPalette:
    """Builds a palette. Qt derives the text colour and the shades from the window's colour."""
    palette, role = QPalette(QColor(window)), QPalette.ColorRole
    colours = {
        role.Base: base,
        role.AlternateBase: window,
        role.Link: link,
        role.LinkVisited: link,
        role.Highlight: "#2a76c6",
        role.HighlightedText: "#ffffff",
        role.PlaceholderText: _GREY,
    }
    for each, colour in colours.items():
        palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(_GREY))
    return palette
