"""What the dialogs share: pages that scroll, and a size that keeps the buttons on the screen."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QFrame,
    QLayout,
    QPushButton,
    QScrollArea,
    QTabWidget,
    QWidget,
)

from tray.i18n.language import _
from tray.ui.widgets import letters

# Wayland does not say how much of the screen its panels take, and no system counts the title bar.
_SHARE_OF_SCREEN = 0.85


class ScrollingPage(QScrollArea):
    """Scrolls only if its content can't fit, as with a large font on a small screen."""

    def __init__(self, layout: QLayout) -> None:
        super().__init__()
        self.content = QWidget()
        self.content.setLayout(layout)
        self.setWidget(self.content)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.content.setAutoFillBackground(False)
        self.viewport().setAutoFillBackground(False)


class Buttons(QDialogButtonBox):
    """Its words come from our catalogs, as Qt's own may not be installed."""

    def __init__(self, dialog: QDialog, accept: str, reject: str = "") -> None:
        super().__init__(dialog)
        self.ok: QPushButton = self.addButton(accept, self.ButtonRole.AcceptRole)
        self.cancel: QPushButton = self.addButton(reject or _("Cancel"), self.ButtonRole.RejectRole)
        self.ok.setDefault(True)
        self.rejected.connect(dialog.reject)


def form_layout() -> QFormLayout:
    layout = QFormLayout()
    layout.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return layout


def fit(dialog: QDialog, width: int, height: int = 0) -> None:
    """Sizes are in letters. It grows to show its pages whole, as far as the screen allows."""
    room = dialog.screen().availableSize() * _SHARE_OF_SCREEN
    pages = dialog.findChildren(ScrollingPage)
    margins = letters(dialog, 8)
    widest = max(page.content.minimumSizeHint().width() for page in pages) + margins
    across = min(max(letters(dialog, width), widest), room.width())
    around_pages = dialog.sizeHint().height() - max(page.sizeHint().height() for page in pages)
    tallest = max(_height(page.content, across - margins) for page in pages) + around_pages
    dialog.resize(QSize(across, max(letters(dialog, height), tallest)).boundedTo(room))


def open_over(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


def reveal(control: QWidget) -> None:
    """Turns to its page, scrolls to it and gives it the focus."""
    for tabs in control.window().findChildren(QTabWidget):
        for index in range(tabs.count()):
            if (page := tabs.widget(index)) and page.isAncestorOf(control):
                tabs.setCurrentIndex(index)
    for area in control.window().findChildren(ScrollingPage):
        area.ensureWidgetVisible(control)
    control.setFocus()


def _height(content: QWidget, width: int) -> int:
    wraps = content.hasHeightForWidth()
    return content.heightForWidth(width) if wraps else content.sizeHint().height()
