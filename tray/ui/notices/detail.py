"""The pane that shows one notice in full."""

from PySide6.QtWidgets import QWidget

from tray.base.text import one_line
from tray.i18n.language import _, counted
from tray.profile.profile import wall_clock
from tray.service import details
from tray.store.records import StoredNotice
from tray.ui.linked_text import LinkedText
from tray.ui.passages import (
    LONGEST_TEXT,
    MOST_LINKS,
    Passage,
    cve_link,
    excerpt,
    link_to,
    listed,
    more,
)
from tray.ui.widgets import Heading, PlainLabel, column

_GAP = Passage("\n\n")


class DetailPane(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.notice: StoredNotice | None = None
        self.title = Heading()
        self.facts = PlainLabel(selectable=True)
        self.text = LinkedText(_("Text of the notice"))
        self.cut_note = PlainLabel(selectable=True)
        self.cut_note.hide()
        layout = column(self.title, self.facts, self.text, self.cut_note)
        layout.setContentsMargins(0, 6, 0, 0)
        self.setLayout(layout)

    def show_notice(self, notice: StoredNotice | None, selected: int) -> None:
        if not (notice and self.notice and notice.ref == self.notice.ref):
            self.text.show_passages(())
            self.cut_note.hide()
        self.notice = notice
        if notice is None:
            words = counted("{count} notice selected", "{count} notices selected", selected)
            self.title.setText(words if selected else "")
            self.facts.clear()
            return
        facts = (details.facts(notice, wall_clock()), details.relevance(notice))
        self.title.setText(one_line(notice.title))
        self.facts.setText("\n".join(one_line(fact) for fact in facts if fact))

    def show_text(self, ref: int, text: str) -> None:
        notice = self.notice
        if notice is None or notice.ref != ref:
            return
        body = excerpt(details.with_summary(notice, text[: LONGEST_TEXT + 1]))
        passages = [link_to(notice.url), _GAP, *body.passages] if notice.url else body.passages
        shown = {passage.text.upper() for passage in passages if passage.link}
        if cves := [cve for cve in notice.cves if cve not in shown]:
            passages += [
                _GAP,
                *listed(map(cve_link, cves[:MOST_LINKS])),
                more(len(cves) - MOST_LINKS),
            ]
        self.text.show_passages(passages)
        note = _("This text is too long to show in full. This command prints it: {command}")
        self.cut_note.setText(note.format(command=f"notice-tray show {ref}"))
        self.cut_note.setVisible(body.is_cut)
