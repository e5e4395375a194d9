"""The state: one SQLite file, shared by the tray and the commands."""

from pathlib import Path

from tray.core.store.database import Database
from tray.core.store.deadlines import Deadlines
from tray.core.store.entries import Entries
from tray.core.store.feeds import FeedStates
from tray.core.store.memos import Memos
from tray.core.store.notices import Notices


class Store(Database):
    """Every method of every part may raise StoreError."""

    def __init__(self, path: Path, *, signal_changes: bool = False) -> None:
        super().__init__(path, signal_changes=signal_changes)
        self.feeds = FeedStates(self)
        self.entries = Entries(self)
        self.notices = Notices(self)
        self.deadlines = Deadlines(self)
        self.memos = Memos(self)
