"""Keeps the notices that fit a selection loaded, a page at a time."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from tray.store.records import Horizon, Selection, StoredNotice
from tray.ui.backend import Backend

PAGE = 200


class Listing(QObject):
    """`shown` selects exactly what `notices` are the start of, and nothing that came later."""

    loaded = Signal()

    def __init__(self, backend: Backend, parent: QObject) -> None:
        super().__init__(parent)
        self.notices: list[StoredNotice] = []
        self.shown: Selection | None = None
        self.loading = False
        self._backend = backend
        self._wanted: Selection | None = None
        self._horizon: Horizon | None = None
        self._is_outdated = False

    @property
    def has_more(self) -> bool:
        return bool(self.shown and len(self.notices) == self.shown.limit)

    def select(self, selection: Selection) -> None:
        self._wanted = replace(selection, limit=PAGE)
        self.reload()

    def load_more(self) -> None:
        if self._wanted and self.has_more and self._wanted.limit == len(self.notices):
            self._wanted = replace(self._wanted, limit=len(self.notices) + PAGE)
            self.reload()

    def reload(self) -> None:
        """One query at a time, so that fast typing can't queue up searches."""
        self._is_outdated = self.loading
        if self._wanted and not self.loading:
            self.loading = True
            self._backend.horizon(self, self._note_horizon)
            self._backend.select(self, self._wanted, partial(self._take, self._wanted))

    def _note_horizon(self, horizon: Horizon | None) -> None:
        self._horizon = horizon

    def _take(self, selection: Selection, notices: list[StoredNotice]) -> None:
        self.loading = False
        self.notices = notices
        self.shown = replace(selection, horizon=self._horizon) if self._horizon else None
        if self._is_outdated:
            self.reload()
        self.loaded.emit()
