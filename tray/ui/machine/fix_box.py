"""The foot of the page, which unfolds to show the command that applies the fixes."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QLabel, QPlainTextEdit, QToolButton, QWidget

from tray.desktop.updating import desktop_updater
from tray.i18n.language import _, counted
from tray.machine.packages import PackageSection, SourcePackage
from tray.machine.plan import chosen_command, usual_command
from tray.machine.status import MachineStatus
from tray.systems.installation import is_this_machine
from tray.ui.backend import Backend
from tray.ui.widgets import button, column, row


class FixBox(QWidget):
    """Shows the command that applies the fixes, with buttons to copy it and to update."""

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
        self._names: list[str] = []
        self.update_button = button(
            _("Update the selected"), lambda: backend.update_now(self._names)
        )
        self.unfold = QToolButton(autoRaise=True)
        self.unfold.setCheckable(True)
        self.unfold.setText(_("Show the command"))
        self.unfold.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.unfold.toggled.connect(self._set_unfolded)
        self._updater = updater = desktop_updater()
        label = _("&Open {updater}").format(updater=updater.name if updater else "")
        self.updater_button = button(
            label, lambda: backend.open_updater(updater) if updater else None
        )
        self._folded = QWidget()
        inside = column(self.caption, row(self.command, self.all_button, self.copy_button))
        inside.setContentsMargins(0, 0, 0, 0)
        self._folded.setLayout(inside)
        self._set_unfolded(False)
        layout = column(
            row(self.unfold, None, self.updater_button, self.update_button), self._folded
        )
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        self.hide()

    def show_command(self, machine: MachineStatus, selected: Sequence[SourcePackage]) -> None:
        """Shows the command for the selected packages, or the usual upgrade if none is selected.

        With nothing selected and nothing to upgrade, it shows the command that lifts whatever holds
        the fixes back.
        """
        usual = usual_command(machine)
        binaries = [binary for source in selected for binary in source.binaries]
        command = (
            chosen_command(machine, binaries or machine.packages(PackageSection.OPEN))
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
        self._names = list(dict.fromkeys(each.name for each in binaries))
        self.update_button.setVisible(bool(selected) and is_this_machine(machine.root))
        self.updater_button.setVisible(
            bool(self._updater and usual and is_this_machine(machine.root))
        )
        for each in (self.copy_button, self.update_button):
            each.setEnabled(bool(command))
        if (command or "") != self.command.toPlainText():
            self.command.setPlainText(command or "")
            self.copy_button.setText(_("&Copy"))

    def _set_unfolded(self, is_unfolded: bool) -> None:
        self.unfold.setArrowType(Qt.ArrowType.DownArrow if is_unfolded else Qt.ArrowType.RightArrow)
        self._folded.setVisible(is_unfolded)

    def copy(self) -> None:
        if command := self.command.toPlainText():
            QGuiApplication.clipboard().setText(command)
            self.copy_button.setText(_("&Copied"))
