"""Drives the settings dialogs."""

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
