"""The list of feeds in the settings dialog."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QHeaderView

from tray.base.errors import UserError
from tray.base.files import write_atomically
from tray.config.changes import ConfigEdits
from tray.config.settings import Feed
from tray.fetch.urls import redact
from tray.i18n.language import _, counted
from tray.i18n.problem import Problem, system_error_words
from tray.model.health import FeedStatus
from tray.model.labels import label
from tray.model.notices import Health
from tray.subscribe.draft import DraftFeed, SettingsDraft
from tray.subscribe.feed_lists import OpmlImport, export_opml, import_opml
from tray.ui.backend import Backend
from tray.ui.settings.feed_dialog import BatchDialog, FeedDialog
from tray.ui.settings.form import ScrollingPage, open_over
from tray.ui.table import Line, Table
from tray.ui.widgets import ListView, PlainLabel, button, column, letters, plain_tooltip, row

_MOST_PROBLEMS = 6
_GROUP_COLUMN = 1


class FeedsPage(ScrollingPage):
    edited = Signal()

    def __init__(self, backend: Backend, draft: SettingsDraft) -> None:
        layout = column()
        super().__init__(layout)
        self._backend = backend
        self._draft = draft
        self.table = Table(self, (_("Feed"), _("Group"), _("Health"), _("Address")), icon_column=2)
        self.list = ListView(_("Feeds"))
        self.list.setModel(self.table)
        self.list.setSelectionMode(ListView.SelectionMode.ExtendedSelection)
        self.list.set_empty_text(_("No feeds yet. Add a preset, paste an address, or import OPML."))
        self.list.header().setMinimumSectionSize(letters(self, 12))
        for section in range(3):
            self.list.header().setSectionResizeMode(
                section, QHeaderView.ResizeMode.ResizeToContents
            )
        self.note = PlainLabel(selectable=True)
        self.add_button = button(_("A&dd…"), partial(self._edit_one, None))
        self.edit_button = button(_("&Edit…"), self._edit_selected)
        self.remove_button = button(_("Remo&ve"), self._remove)
        self.import_button = button(_("&Import…"), partial(self._choose, self.import_file, False))
        self.export_button = button(_("E&xport…"), partial(self._choose, self.export_file, True))
        editing = (self.add_button, self.edit_button, self.remove_button)
        buttons = column(*editing, None, self.import_button, self.export_button)
        layout.addLayout(row(self.list, buttons), stretch=1)
        layout.addWidget(self.note)
        self.list.selectionModel().selectionChanged.connect(self._show_selected)
        self.list.doubleClicked.connect(self._edit_selected)

    def refresh(self) -> None:
        statuses = {feed.name: feed for feed in self._backend.overview.feeds}
        rows = self._draft.rows
        self.table.show(
            [self._line(r, statuses.get(r.saved.name) if r.saved else None) for r in rows]
        )
        self.list.setColumnHidden(_GROUP_COLUMN, not any(each.feed.group for each in rows))
        self._show_selected()

    def edit(self, name: str) -> None:
        """Selects the feed that was saved under `name`, and opens its dialog."""
        for position, each in enumerate(self._draft.rows):
            if each.saved and each.saved.name == name:
                self.list.select_row(position)
                self._edit_one(each)

    def import_file(self, path: str) -> None:
        feeds = self._resolved_feeds()
        self._backend.in_background(self, partial(import_opml, path, feeds), self._imported)

    def export_file(self, path: str) -> None:
        feeds = self._resolved_feeds()
        document, warnings = export_opml(feeds)
        try:
            write_atomically(Path(path), document, mode=0o600)
        except OSError as error:
            failed = _("{path} could not be written: {reason}.")
            self._tell(failed.format(path=path, reason=system_error_words(str(error.strerror))))
        else:
            done = counted(
                "Exported {count} feed to {path}.",
                "Exported {count} feeds to {path}.",
                len(feeds),
                path=path,
            )
            self._tell(done, warnings)

    def _line(self, each: DraftFeed, status: FeedStatus | None) -> Line:
        feed = each.feed
        if status is None or feed != each.saved:
            shown, health, icon = feed.title or feed.name, _("Not saved yet"), Health.PENDING.value
        elif not feed.enabled:
            shown, health, icon = status.label, _("Disabled"), ""
        else:
            is_checking = feed.name in self._backend.overview.checking
            health = _("Checking…") if is_checking else label(status.health)
            shown, icon = status.label, status.health
        return Line(feed.name, (shown, feed.group, health, redact(feed.url)), icon)

    def _resolved_feeds(self) -> list[Feed]:
        folder = self._backend.paths.config.parent
        return [each.feed.resolved_in(folder) for each in self._draft.rows]

    def _selected(self) -> list[DraftFeed]:
        return [self._draft.rows[position] for position in self.list.selected_rows()]

    def _show_selected(self) -> None:
        has_selection = self.list.selectionModel().hasSelection()
        self.edit_button.setEnabled(has_selection)
        self.remove_button.setEnabled(has_selection)
        self.export_button.setEnabled(bool(self._draft.rows))

    def _edit_selected(self) -> None:
        selected = self._selected()
        if len(selected) == 1:
            self._edit_one(selected[0])
        elif selected:
            dialog = BatchDialog([each.feed for each in selected], self)
            dialog.accepted.connect(lambda: self._change_all(selected, dialog.values))
            open_over(dialog)

    def _edit_one(self, old: DraftFeed | None) -> None:
        dialog = FeedDialog(self._backend, self._draft.feeds_besides(old), old, self)
        dialog.accepted.connect(lambda: self._put(old, dialog.row))
        open_over(dialog)

    def _put(self, old: DraftFeed | None, new: DraftFeed) -> None:
        position = self._draft.put(old, new)
        if old and not old.saved:  # saving makes rules follow only a feed that had been saved
            renaming = ConfigEdits(edited={old.feed.name: {"name": new.feed.name}})
            options = self._draft.options
            self._draft.options = replace(options, rules=renaming.rules_after(options.rules))
        self._changed("")
        self.list.select_row(position)

    def _change_all(self, rows: Sequence[DraftFeed], values: dict[str, Any]) -> None:
        names = {each.feed.name for each in rows}
        self._draft.rows = [
            replace(each, feed=replace(each.feed, **values), first_result=None)
            if each.feed.name in names
            else each
            for each in self._draft.rows
        ]
        self._changed("")

    def _remove(self) -> None:
        selected = self._selected()
        names = {each.feed.name for each in selected}
        self._draft.rows = [each for each in self._draft.rows if each.feed.name not in names]
        count = sum(1 for each in selected if each.saved)
        words = counted(
            "{count} feed and its notices will be removed when you apply.",
            "{count} feeds and their notices will be removed when you apply.",
            count,
        )
        self._changed(words if count else "")

    def _choose(self, chosen: Callable[[str], None], saving: bool) -> None:
        title = _("Export feeds") if saving else _("Import feeds")
        kinds = ";;".join((_("Feed lists (*.opml *.xml)"), _("All files (*)")))
        dialog = QFileDialog(self, title, str(Path.home()), kinds)
        if saving:
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
            dialog.setDefaultSuffix("opml")
            dialog.selectFile("feeds.opml")
        else:
            dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.fileSelected.connect(chosen)
        open_over(dialog)

    def _imported(self, result: OpmlImport | UserError) -> None:
        if isinstance(result, UserError):
            self._tell(result.problem.words)
        else:
            self._draft.rows += result.rows
            self._changed(result.summary, result.skipped)

    def _changed(self, summary: str, problems: Sequence[Problem] = ()) -> None:
        self._tell(summary, problems)
        self.edited.emit()

    def _tell(self, summary: str, problems: Sequence[Problem] = ()) -> None:
        lines = [problem.words for problem in problems]
        self.note.setText("\n".join([summary, *lines[:_MOST_PROBLEMS]]))
        self.note.setToolTip(plain_tooltip("\n".join(lines)) if lines else "")
