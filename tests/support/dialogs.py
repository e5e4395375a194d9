"""Drives the settings dialogs."""

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QAbstractButton, QLabel, QListWidget, QTabBar, QTabWidget, QWidget

from tests.support.documents import advisory, fixed_in
from tray.config.reading import load_settings
from tray.ui.settings.dialog import SettingsDialog
from tray.ui.settings.feed_dialog import FeedDialog
from tray.ui.settings.fields import TextField


def open_settings(app):
    app.windows.show_settings()
    return app.window(SettingsDialog)


def saved(app):
    return load_settings(app.paths.config)


def child(dialog, kind):
    return next(found for found in dialog.findChildren(kind) if found.isVisible())


def feed_dialog(dialog, button):
    dialog.feeds.list.select_row(0)
    button.click()
    return child(dialog, FeedDialog)


def fill(dialog, **values):
    """A string is typed as it is; any other value is shown as the dialog would spell it."""
    for attribute, value in values.items():
        field = dialog.form.fields[attribute]
        if isinstance(field, TextField) and isinstance(value, str):
            field.widget.setText(value)
        else:
            field.show(value)


def apply(app, dialog):
    dialog.apply_button.click()
    app.until(dialog.tabs.isEnabled)


def shown_words(window):
    """All that can be read in a window, on any of its pages."""
    words = [window.windowTitle()]
    for _ in each_page(window):
        for widget in filter(QWidget.isVisible, window.findChildren(QWidget)):
            if isinstance(widget, QLabel | QAbstractButton):
                words.append(widget.text())
            elif isinstance(widget, QListWidget):
                words += [widget.item(n).text() for n in range(widget.count())]
            elif isinstance(widget, QTabBar):
                words += map(widget.tabText, range(widget.count()))
    return "\n".join(words)


def each_page(window):
    tabs = next((t for t in window.findChildren(QTabWidget) if t.window() is window), None)
    for index in range(tabs.count() if tabs else 1):
        if tabs:
            tabs.setCurrentIndex(index)
        QCoreApplication.processEvents()
        yield index


_OS_RELEASES = {
    "alpine": 'ID=alpine\nNAME="Alpine Linux"',
    "debian": 'ID=debian\nNAME="Debian GNU/Linux"\nVERSION_ID=12\nVERSION_CODENAME=bookworm',
    "ubuntu": "ID=ubuntu\nID_LIKE=debian\nNAME=Ubuntu\nVERSION_ID=24.04\nUBUNTU_CODENAME=noble",
    "debian testing": 'ID=debian\nNAME="Debian GNU/Linux"\nVERSION_CODENAME=forky',
    "gentoo": "ID=gentoo\nNAME=Gentoo",
    "bentoo": "ID=bentoo\nID_LIKE=gentoo\nNAME=Bentoo",
    "arch": 'ID=arch\nNAME="Arch Linux"',
}


def make_system(portage, name):
    portage.write("etc/os-release", f"{_OS_RELEASES[name]}\n")
    if name in ("gentoo", "bentoo"):
        portage.install("dev-libs/foo-1.0")
        portage.advise("202601-01", advisory(fixed_in("0.9")))
