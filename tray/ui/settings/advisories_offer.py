"""Says where this machine's advisories come from, and offers them in place of a security feed."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tray.config.settings import Feed, Settings
from tray.i18n.language import _
from tray.subscribe.advisories import offer_words, superseded_feed
from tray.subscribe.draft import Draft
from tray.systems.detection import offer
from tray.ui.widgets import PlainLabel, button, column, row


class AdvisoriesOffer(QWidget):
    switched = Signal()

    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self._draft = draft
        self._shown: Settings | None = None
        self._superseded: Feed | None = None
        self.source = PlainLabel(selectable=True)
        self.reason = PlainLabel()
        self.switch_button = button(_("Switch to these &advisories"), self._switch)
        layout = column(self.source, self.reason, row(self.switch_button, None))
        layout.setContentsMargins(0, 0, 0, layout.spacing())
        self.setLayout(layout)

    @property
    def is_futile(self) -> bool:
        """There is no source to turn on, and none that is on and might be turned off."""
        saved = self._draft.base
        return bool(offer(saved.system_root).unsupported) and not saved.advisories_enabled

    def refresh(self) -> None:
        """Follows the saved system root, so that the page holds still while another is typed."""
        feeds = tuple(each.feed for each in self._draft.rows)
        wanted = replace(self._draft.options, feeds=feeds, system_root=self._draft.base.system_root)
        if wanted == self._shown:
            return
        self._shown, self._superseded = wanted, superseded_feed(wanted)
        self.source.setText(offer_words(wanted))
        if self._superseded:
            words = _(
                "You watch {feed}, which announces every advisory. Switch to remove that feed, "
                "and hear only about the packages that are installed here."
            )
            self.reason.setText(words.format(feed=self._superseded.name))
        self.reason.setVisible(bool(self._superseded))
        self.switch_button.setVisible(bool(self._superseded))

    def _switch(self) -> None:
        if self._superseded:
            self._draft.watch_advisories(instead_of=self._superseded.name)
            self.switched.emit()
