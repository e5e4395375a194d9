"""The foot of the page: the command that applies the fixes, and the ways to run it."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QLabel, QPlainTextEdit, QWidget

from tray.desktop.updating import desktop_updater
from tray.i18n.language import _, counted
from tray.machine.packages import Section, SourcePackage
from tray.machine.status import MachineStatus
from tray.systems.installation import is_this_machine
from tray.ui.backend import Backend
from tray.ui.widgets import button, column, row


class FixBox(QWidget):
    all_wanted = Signal()

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self.caption = QLabel()
        self.command = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.command.setAccessibleName(_("Command that applies the fixes"))
        self.command.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.command.setFixedHeight(self.command.fontMetrics().lineSpacing() * 3)
        self.caption.setBuddy(self.command)
        self.all_button = button(_("A&ll fixes"), self.all_wanted.emit)
        self.copy_button = button(_("&Copy"), self.copy)
        self.update_button = button(
            _("&Update now"), lambda: backend.update_now(self.command.toPlainText())
        )
        self.update_button.setToolTip(_("Opens a terminal with this command."))
        self._updater = updater = desktop_updater()
        label = _("&Open {updater}").format(updater=updater.name if updater else "")
        self.updater_button = button(
            label, lambda: backend.open_updater(updater) if updater else None
        )
        buttons = self.all_button, self.copy_button, self.updater_button, self.update_button
        layout = column(self.caption, row(self.command, *buttons))
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        self.hide()

    def show_command(self, machine: MachineStatus, selected: Sequence[SourcePackage]) -> None:
        """With nothing selected and nothing to upgrade, it lifts whatever holds the fixes back."""
        usual = machine.usual_command()
        binaries = [binary for source in selected for binary in source.binaries]
        command = (
            machine.next_command(binaries or machine.packages(Section.OPEN))
            if binaries or not usual
            else usual
        )
        if not selected:
            self.caption.setText(_("To appl&y the fixes, run:"))
        elif command:
            count = len(selected)
            self.caption.setText(
                counted("To up&grade this package, run:", "To up&grade these packages, run:", count)
            )
        else:
            self.caption.setText(
                _("No command upgrades what is selected. Its details say what to do.")
            )
        self.setVisible(bool(usual or command))
        self.all_button.setVisible(bool(selected and usual))
        self.update_button.setVisible(is_this_machine(machine.root))
        self.updater_button.setVisible(
            bool(self._updater and usual and is_this_machine(machine.root))
        )
        for each in (self.copy_button, self.update_button):
            each.setEnabled(bool(command))
        if (command or "") != self.command.toPlainText():
            self.command.setPlainText(command or "")
            self.copy_button.setText(_("&Copy"))

    def copy(self) -> None:
        if command := self.command.toPlainText():
            QGuiApplication.clipboard().setText(command)
            self.copy_button.setText(_("&Copied"))
