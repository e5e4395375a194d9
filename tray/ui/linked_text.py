"""A pane of text whose links can be clicked and copied."""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, Qt, QUrl, Signal
from PySide6.QtGui import QColor, QFont, QTextCharFormat, QTextCursor, qGray
from PySide6.QtWidgets import QTextBrowser

from tray.ui.passages import Passage
from tray.ui.widgets import plain_tooltip


class LinkedText(QTextBrowser):
    """Text goes in through a cursor, so nothing in it is ever read as markup."""

    link_chosen = Signal(str)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.passages: list[Passage] = []
        self.setAccessibleName(name)
        self.setOpenLinks(False)
        self.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextBrowserInteraction
            | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self.anchorClicked.connect(self._chosen)

    def show_passages(self, passages: Iterable[Passage]) -> None:
        """Leaves the reader's place alone when they are the same."""
        if (wanted := list(passages)) != self.passages:
            self.passages = wanted
            self._write()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.PaletteChange and self.passages:
            self._write()

    def _write(self) -> None:
        self.clear()
        plain, bold, link = QTextCharFormat(), QTextCharFormat(), QTextCharFormat()
        bold.setFontWeight(QFont.Weight.Bold)
        link.setAnchor(True)
        link.setFontUnderline(True)
        link.setForeground(self._link_colour())
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        for passage in self.passages:
            if passage.link:
                link.setAnchorHref(passage.link)
                link.setToolTip(plain_tooltip(passage.link[:300]))
            cursor.insertText(
                passage.text, link if passage.link else bold if passage.is_bold else plain
            )
        cursor.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def _link_colour(self) -> QColor:
        """Some dark themes keep the deep blue that is meant for a white page."""
        colour = self.palette().link().color()
        is_lost = self.palette().base().color().lightness() < 128 and qGray(colour.rgb()) < 110
        return QColor("#8ab4f8") if is_lost else colour

    def _chosen(self, url: QUrl) -> None:
        """Gives the address as it was written, which QUrl may have tidied."""
        links = (passage.link for passage in self.passages if passage.link)
        if link := next((link for link in links if QUrl(link) == url), None):
            self.link_chosen.emit(link)
