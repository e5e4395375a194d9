"""A pane of text whose links can be clicked and copied."""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, Qt, QUrl, Signal
from PySide6.QtGui import QColor, QFont, QTextCharFormat, QTextCursor, qGray
from PySide6.QtWidgets import QTextBrowser

from tray.ui.passages import Passage
from tray.ui.widgets import plain_tooltip


class LinkedText(QTextBrowser):
    """Shows passages of text with links. They go in through a cursor, and never as markup."""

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
        """Shows these passages. If they are unchanged, the scroll position is left alone."""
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
        """Returns the theme's link colour, or a light blue if that is too dark for a dark page."""
        colour = self.palette().link().color()
        is_lost = self.palette().base().color().lightness() < 128 and qGray(colour.rgb()) < 110
        return QColor("#8ab4f8") if is_lost else colour

    def _chosen(self, url: QUrl) -> None:
        """Emits the clicked link as it was written, since QUrl may have tidied it."""
        links = (passage.link for passage in self.passages if passage.link)
        if link := next((link for link in links if QUrl(link) == url), None):
            self.link_chosen.emit(link)
