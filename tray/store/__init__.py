"""The state: one SQLite file, shared by the tray and the commands."""

from pathlib import Path

from tray.store.database import Database
from tray.store.deadlines import Deadlines
from tray.store.feeds import FeedStates
from tray.store.intake import Entries
from tray.store.memos import Memos
from tray.store.notices import Notices


class Store(Database):
    """Every method of every part may raise StoreError."""

    def __init__(self, path: Path, *, signal_changes: bool = False) -> None:
        super().__init__(path, signal_changes=signal_changes)
        self.feeds = FeedStates(self)
        self.entries = Entries(self)
        self.notices = Notices(self)
        self.deadlines = Deadlines(self)
        self.memos = Memos(self)
