"""Opens the file, and puts the parts of the store together."""

from pathlib import Path

from tray.store.database import Database
from tray.store.deadlines import Deadlines
from tray.store.intake import NoticeWriter
from tray.store.machine.acceptances import Acceptances
from tray.store.machine.concerns import ConcernTimesTable
from tray.store.machine.findings import Findings
from tray.store.machine.history import FixHistory
from tray.store.machine.inventories import Inventories
from tray.store.machine.packages import FixedPackages, PackageSummaries
from tray.store.marking import NoticeMarker
from tray.store.memos import HookQueue, KeyValues, Outbox
from tray.store.notices import Notices
from tray.store.opening import open_file
from tray.store.records import FeedState, MachineSourceState
from tray.store.schema import STEPS
from tray.store.states import StateTable


class Store(Database):
    """The open store, with an attribute for each of its parts, such as `notices` and `findings`.

    Every method of every part may raise StoreError. `opened` says what happened on opening the
    file.
    """

    def __init__(self, path: Path, *, timeout: float = 60, repair: bool = False) -> None:
        self.opened = open_file(path, timeout, repair=repair)
        super().__init__(path, self.opened.connection, len(STEPS))
        self.feeds = StateTable(self, "feeds", FeedState)
        self.machine_sources = StateTable(self, "machine_sources", MachineSourceState)
        self.findings = Findings(self)
        self.inventories = Inventories(self)
        self.acceptances = Acceptances(self)
        self.summaries = PackageSummaries(self)
        self.fixed_packages = FixedPackages(self)
        self.tellings = ConcernTimesTable(self)
        self.history = FixHistory(self)
        self.intake = NoticeWriter(self)
        self.notices = Notices(self)
        self.marking = NoticeMarker(self)
        self.deadlines = Deadlines(self)
        self.values = KeyValues(self)
        self.outbox = Outbox(self)
        self.hook_queue = HookQueue(self)

    def state_of(self, name: str) -> FeedState | MachineSourceState | None:
        """Returns the state of a source's checks, from whichever table holds it."""
        return self.machine_sources.get(name) or self.feeds.get(name)

    def save_state(self, state: FeedState | MachineSourceState) -> None:
        self.feeds.save(state) if isinstance(state, FeedState) else self.machine_sources.save(state)
