"""Changes a few keys of several feeds at once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QCheckBox, QDialog, QWidget

from tray.config.keys import keys_of
from tray.config.settings import Feed
from tray.i18n.language import N_, _, ngettext, number
from tray.ui.settings.fields import field_for
from tray.ui.settings.form import Form
from tray.ui.settings.frame import Buttons, ScrollingPage, fit, form_layout
from tray.ui.widgets import PlainLabel, column

_CHANGES = {
    "interval": N_("Change the &interval"),
    "severity": N_("Change the &severity"),
    "group": N_("Change the &group"),
    "enabled": N_("Turn them on or &off"),
}


class BatchDialog(QDialog):
    """After it is accepted, `values` has the ticked keys, by attribute."""

    def __init__(self, feeds: Sequence[Feed], parent: QWidget) -> None:
        super().__init__(parent)
        self.values: dict[str, Any] = {}
        title = ngettext("Edit {count} feed", "Edit {count} feeds", len(feeds))
        self.setWindowTitle(title.format(count=number(len(feeds))))
        keys = {attribute: keys_of(Feed)[attribute] for attribute in _CHANGES}
        keys["enabled"] = replace(keys["enabled"], label=N_("C&heck these feeds"))
        self.form = Form(self, map(field_for, keys.values()))
        self.form.show_all(feeds[0], keys)
        self.ticks = {attribute: QCheckBox(_(label)) for attribute, label in _CHANGES.items()}
        layout = form_layout()
        layout.addRow(PlainLabel(_("What is not ticked stays as it is in each feed.")))
        for attribute, tick in self.ticks.items():
            field = self.form.fields[attribute]
            field.edited.connect(partial(tick.setChecked, True))
            layout.addRow(tick, column(field.widget, self.form.problems[attribute]))
        self.buttons = Buttons(self, _("OK"))
        self.buttons.accepted.connect(self._submit)
        self.setLayout(column(ScrollingPage(layout), self.buttons))
        fit(self, 60)

    def _submit(self) -> None:
        values = self.form.values(name for name, tick in self.ticks.items() if tick.isChecked())
        if values is not None:
            self.values = values
            self.accept()
