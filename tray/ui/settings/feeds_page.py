"""The list of feeds in the settings dialog."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFileDialog, QHeaderView, QWidget

from tray.config.settings import Feed
from tray.errors import UserError
from tray.fetch.urls import redact
from tray.files import write_atomically
from tray.subscribe.draft import Draft, Row
from tray.subscribe.feed_lists import Import, export_opml, import_opml
from tray.text import counted
from tray.ui.backend import Backend
from tray.ui.notices.health_page import health_label
from tray.ui.settings.feed_dialog import FeedDialog
from tray.ui.table import Line, Table
from tray.ui.widgets import ListView, PlainLabel, button, column, plain_tooltip, row

_MOST_SKIPPED = 6


class FeedsPage(QWidget):
    edited = Signal()

    def __init__(self, backend: Backend, draft: Draft) -> None:
        super().__init__()
        self._backend = backend
        self._draft = draft
        self.table = Table(self, ("Feed", "Health", "Address"), icon_column=1)
        self.list = ListView("Feeds")
        self.list.setModel(self.table)
        self.list.set_empty_text("No feeds yet. Add a preset, paste an address, or import OPML.")
        for section in (0, 1):
            self.list.header().setSectionResizeMode(
                section, QHeaderView.ResizeMode.ResizeToContents
            )
        self.note = PlainLabel(selectable=True)
        self.add_button = button("A&dd…", partial(self._edit, None))
        self.edit_button = button("&Edit…", self._edit_selected)
        self.remove_button = button("&Remove", self._remove)
        self.import_button = button("&Import…", partial(self._choose_file, self.import_file, False))
        self.export_button = button("E&xport…", partial(self._choose_file, self.export_file, True))
        editing = (self.add_button, self.edit_button, self.remove_button)
        buttons = row(*editing, None, self.import_button, self.export_button)
        self.setLayout(column(self.list, self.note, buttons))
        self.list.selectionModel().selectionChanged.connect(self._show_selected)
        self.list.doubleClicked.connect(self._edit_selected)

    def refresh(self) -> None:
        overview = self._backend.overview
        statuses = {feed.name: feed for feed in overview.feeds}
        lines = []
        for each in self._draft.rows:
            status = statuses.get(each.feed.name) if each.feed == each.saved else None
            health = health_label(status, overview) if status else "Not saved yet"
            cells = (each.feed.name, health, redact(each.feed.url))
            lines.append(Line(each.feed.name, cells, status.health if status else "pending"))
        self.table.show(lines)
        self._show_selected()

    def import_file(self, path: str) -> None:
        feeds = self._resolved_feeds()
        self._backend.in_background(self, partial(import_opml, path, feeds), self._imported)

    def export_file(self, path: str) -> None:
        feeds = self._resolved_feeds()
        try:
            write_atomically(Path(path), export_opml(feeds), mode=0o600)
        except OSError as error:
            self.note.setText(f"{path} could not be written: {error.strerror}.")
        else:
            self.note.setText(f"Exported {counted(len(feeds), 'feed')} to {path}.")

    def _resolved_feeds(self) -> list[Feed]:
        folder = self._backend.paths.config.parent
        return [each.feed.resolved_in(folder) for each in self._draft.rows]

    def _selected(self) -> Row | None:
        return next((self._draft.rows[number] for number in self.list.selected_rows()), None)

    def _show_selected(self) -> None:
        selected = self._selected()
        self.edit_button.setEnabled(selected is not None)
        self.remove_button.setEnabled(selected is not None)
        self.export_button.setEnabled(bool(self._draft.rows))

    def _edit_selected(self) -> None:
        if selected := self._selected():
            self._edit(selected)

    def _edit(self, old: Row | None) -> None:
        dialog = FeedDialog(self._backend, self._draft.feeds_besides(old), old, self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.accepted.connect(lambda: self._put(old, dialog.row))
        dialog.open()

    def _put(self, old: Row | None, new: Row) -> None:
        position = self._draft.put(old, new)
        self._changed("")
        self.list.select_row(position)

    def _remove(self) -> None:
        if selected := self._selected():
            self._draft.rows.remove(selected)
            note = f"{selected.feed.name} and its notices will be removed when you apply."
            self._changed(note if selected.saved else "")

    def _choose_file(self, chosen: Callable[[str], None], saving: bool) -> None:
        title = "Export feeds" if saving else "Import feeds"
        dialog = QFileDialog(self, title, str(Path.home()), "OPML (*.opml *.xml);;All files (*)")
        if saving:
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
            dialog.setDefaultSuffix("opml")
            dialog.selectFile("feeds.opml")
        else:
            dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.fileSelected.connect(chosen)
        dialog.open()

    def _imported(self, result: Import | UserError) -> None:
        if isinstance(result, UserError):
            self.note.setText(str(result))
            return
        self._draft.rows += map(Row, result.feeds)
        lines = [f"Imported {counted(len(result.feeds), 'feed')}, skipped {len(result.skipped)}."]
        self._changed("\n".join(lines + result.skipped[:_MOST_SKIPPED]))
        self.note.setToolTip(plain_tooltip("\n".join(result.skipped)) if result.skipped else "")

    def _changed(self, note: str) -> None:
        self.note.setText(note)
        self.note.setToolTip("")
        self.refresh()
        self.edited.emit()
