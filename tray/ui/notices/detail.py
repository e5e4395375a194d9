"""One notice in full."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from tray.profile.profile import wall_clock
from tray.service import details
from tray.store.records import StoredNotice
from tray.text import one_line
from tray.ui.widgets import PlainLabel, column


class DetailPane(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._notice: StoredNotice | None = None
        self._text: str | None = None
        self.title = PlainLabel(selectable=True)
        font = self.title.font()
        font.setBold(True)
        font.setPointSizeF(font.pointSizeF() * 1.2)
        self.title.setFont(font)
        self.facts = PlainLabel(selectable=True)
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.text.setAccessibleName("Text of the notice")
        self.text.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse
            | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        layout = column(self.title, self.facts, self.text)
        layout.setContentsMargins(0, 6, 0, 0)
        self.setLayout(layout)

    def show_notice(self, notice: StoredNotice | None, selected: int) -> None:
        if not (notice and self._notice and notice.ref == self._notice.ref):
            self._text = None
            self.text.clear()
        self._notice = notice
        if notice is None:
            self.title.setText(f"{selected} selected" if selected else "")
            self.facts.clear()
            return
        facts = (
            details.facts(notice, wall_clock()),
            details.relevance(notice),
            one_line(notice.url or ""),
        )
        self.title.setText(notice.title)
        self.facts.setText("\n".join(filter(None, facts)))

    def show_text(self, ref: int, text: str) -> None:
        """Leaves the reader's place alone when the text is the same."""
        if self._notice and self._notice.ref == ref and text != self._text:
            self._text = text
            self.text.setPlainText(details.with_summary(self._notice, text))
