"""The "This machine" page, which says what to update today, why, and whether that is finished."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QAction, QKeySequence, QShowEvent
from PySide6.QtWidgets import (
    QFileDialog,
    QLineEdit,
    QMenu,
    QTabBar,
    QWidget,
)

from tray.base.text import cves_in
from tray.i18n.language import _, number
from tray.machine.accepting import unaccept
from tray.machine.listing import PackageDetails
from tray.machine.packages import NOT_JUDGED, AffectedPackage, PackageSection, SourcePackage
from tray.machine.status import MachineStatus
from tray.machine.status_words import automatic_words
from tray.machine.why import WhyAnswer
from tray.model.inventory import InventoryEntry
from tray.profile.profile import Profile, wall_clock
from tray.report.writing import write_report
from tray.service.overview import Overview
from tray.store.machine.history import InstalledFix
from tray.ui.backend import Backend
from tray.ui.linked_text import LinkedText
from tray.ui.machine.accept_dialog import AcceptDialog
from tray.ui.machine.details import (
    answer_passages,
    history_passages,
    not_covered_passages,
    overview_passages,
    package_passages,
)
from tray.ui.machine.fix_box import FixBox
from tray.ui.machine.summary import Summary
from tray.ui.machine.tree import Column, PackageTree
from tray.ui.settings.form import open_over
from tray.ui.widgets import button, column, letters, row, split

_MOST_CHOICES = 200
_NOT_COVERED_TAB, _HISTORY_TAB = len(PackageSection), len(PackageSection) + 1
_TYPING_PAUSE_MS = 400


class MachinePage(QWidget):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self.machine: MachineStatus | None = None
        self._backend = backend
        self._basis: object = None
        self._is_loading = False
        self._matching: set[str] | None = None  # None while nothing is searched for
        self._details = PackageDetails()
        self._answer: WhyAnswer | None = None  # to the search, from the kept advisories
        self.summary = Summary(backend)
        self.sections = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.sections.setAccessibleName(_("Lists of packages"))
        self.search = QLineEdit(clearButtonEnabled=True, placeholderText=_("Package or CVE"))
        self.search.setAccessibleName(_("Search"))
        self.list = PackageTree()
        self.details = LinkedText(_("Advisories of the package"))
        self.fix = FixBox(backend)
        self.accept_button = button(_("&Accept…"), self._accept)
        self.unaccept_button = button(_("Ta&ke back"), self._unaccept)
        self.export_button = button(_("E&xport…"), self._export)
        self._lay_out()
        # Refilling the list changes the selection many times, and only the last one counts.
        self._selected = QTimer(self, singleShot=True, interval=0)
        self._selected.timeout.connect(self._show_selected)
        self.list.selection_changed.connect(self._selected.start)
        self.list.customContextMenuRequested.connect(self._show_menu)
        self.sections.currentChanged.connect(self._show_section)
        # An answer reads the whole inventory, so it waits for a pause in the typing.
        self._typed = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._typed.timeout.connect(self._ask_why)
        self.search.textChanged.connect(self._find)
        self.fix.all_wanted.connect(self.list.clearSelection)
        self.summary.accept_wanted.connect(self._accept_unchecked)
        self.search.returnPressed.connect(self.list.setFocus)
        self.details.link_chosen.connect(lambda url: backend.open_link(url))
        self._add_actions()

    @property
    def section(self) -> PackageSection | None:
        """The section of the current tab, or None for "Not covered" and "History"."""
        return [*PackageSection, None, None][self.sections.currentIndex()]

    def show_overview(self, overview: Overview) -> None:
        """Reloads the machine's status if the overview shows that it may have changed.

        One query runs at a time, since a large one takes longer than the overview takes to change.
        """
        basis = (overview.generation, overview.machine, overview.problems, overview.settings)
        if basis != self._basis and not self._is_loading:
            self._basis, self._is_loading = basis, True
            self._backend.machine(self, self._loaded)

    def start_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not event.spontaneous():
            self._backend.machine_shown()

    def _lay_out(self) -> None:
        for _section in PackageSection:
            self.sections.addTab("")
        self.sections.addTab("")
        self.sections.addTab(_("History"))
        self.search.setMaximumWidth(letters(self, 30))
        buttons = (self.accept_button, self.unaccept_button, self.export_button)
        tools = row(self.sections, None, self.search, *buttons)
        layout = column(self.summary, tools, split(self.list, self.details, (3, 2)), self.fix)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        for each in (self.sections, self.search, self.list, self.fix, *buttons):
            each.hide()

    def _add_actions(self) -> None:
        sorting = {Column.SEVERITY: _("Sort by severity"), Column.PACKAGE: _("Sort by name")}
        sorting[Column.NEXT_STEP] = _("Sort by next step")
        for text, keys, run in (
            (_("Copy the command"), "Ctrl+C", self.fix.copy),
            (_("Select none"), "Ctrl+Shift+A", self.list.clearSelection),
            *((text, "", partial(self.list.sort_by, each)) for each, text in sorting.items()),
        ):
            action = QAction(text, self.list, shortcut=QKeySequence(keys))
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            action.triggered.connect(lambda _checked=False, run=run: run())
            self.list.addAction(action)

    def _loaded(self, machine: MachineStatus | None) -> None:
        """Shows the status that was loaded. `machine` is None if the store can't be read."""
        self._is_loading, self.machine = False, machine or MachineStatus()
        problem = next(iter(self._backend.overview.problems), None)
        self.summary.show_status(self.machine.despite(problem))
        self._find()
        self.show_overview(self._backend.overview)

    def _find(self) -> None:
        def found(search: str, matching: set[str] | None) -> None:
            if search == self.search.text():
                self._matching = matching
                self._show_section()

        self._answer = None
        self._typed.start()
        if (search := self.search.text()).strip():
            self._backend.find_sources(self, search, partial(found, search))
        else:
            found(search, None)

    def _ask_why(self) -> None:
        """Asks where this machine stands on the search word, if it is a CVE or matches nothing.

        A listed package explains itself, but a CVE may also concern others that are fixed.
        """

        def answered(answer: WhyAnswer) -> None:
            if name == self.search.text().strip():
                self._answer = answer
                self._show_selected()

        name = self.search.text().strip()
        if len(name.split()) == 1 and (cves_in(name) or not self._matching):
            self._backend.why(self, name, answered)

    def _not_covered(self) -> list[InventoryEntry]:
        entries, search = self.machine.not_covered if self.machine else (), self.search.text()
        return [
            each
            for each in entries
            if all(
                word in f"{each.name} {each.title} {each.origin}".lower()
                for word in search.lower().split()
            )
        ]

    def _listed(self, section: PackageSection | None) -> list[SourcePackage]:
        sources = self.machine.sources(section) if self.machine and section else ()
        return [each for each in sources if self._matching is None or each.name in self._matching]

    def _show_section(self) -> None:
        machine = self.machine or MachineStatus()
        if self.section and not machine.sources(self.section):  # its tab is about to be hidden
            self.sections.setCurrentIndex(0)
        names = (_("To do"), _("Accepted"), _("No fix yet"))
        for position, (section, name) in enumerate(zip(PackageSection, names, strict=True)):
            is_counted = section is not PackageSection.OPEN
            count = sum(is_counted or s.threat is not NOT_JUDGED for s in self._listed(section))
            self.sections.setTabText(position, f"{name} ({number(count)})")
            self.sections.setTabVisible(position, not position or bool(machine.sources(section)))
        self.sections.setTabText(
            _NOT_COVERED_TAB, f"{_('Not covered')} ({number(len(self._not_covered()))})"
        )
        self.sections.setTabVisible(_NOT_COVERED_TAB, bool(machine.not_covered))
        self.sections.updateGeometry()  # which showing a tab does not do
        has_content = machine.is_watched or any(map(machine.sources, PackageSection))
        for each in (self.sections, self.search, self.export_button, self.details):
            each.setVisible(has_content)
        was_hidden = self.list.isHidden()
        self.list.setVisible(bool(self.section and machine.sources(self.section)))
        if was_hidden and self.list.isVisible():
            self.list.setFocus()
        self.list.show_sources(self.section or PackageSection.OPEN, self._listed(self.section))
        self.list.set_empty_text(_("No package in this list matches the search."))
        self._show_selected()

    def _show_selected(self) -> None:
        machine, selected = self.machine or MachineStatus(), self.list.selected()
        has_rows = bool(self.section and machine.sources(self.section))
        is_accepted = self.section is PackageSection.ACCEPTED
        for each, is_shown in (
            (self.accept_button, not is_accepted),
            (self.unaccept_button, is_accepted),
        ):
            each.setVisible(has_rows and is_shown)
            each.setEnabled(bool(selected))
        self.fix.show_command(machine, selected)
        if len(selected) == 1:
            self._backend.details(self, selected[0].binaries, partial(self._show_details, selected))
            return
        self._details = PackageDetails()
        if self.sections.currentIndex() == _NOT_COVERED_TAB:
            self.details.show_passages(not_covered_passages(self._not_covered()))
        elif self.section is None:
            self._backend.history(self, self.search.text().strip(), self._show_history)
        elif self._answer:
            self.details.show_passages(answer_passages(self._answer))
        else:
            self.details.show_passages(overview_passages(machine, has_rows=has_rows))

    def _show_history(self, fixes: list[InstalledFix]) -> None:
        if self.sections.currentIndex() == _HISTORY_TAB:
            self.details.show_passages(history_passages(fixes))

    def _show_details(self, selected: list[SourcePackage], details: PackageDetails) -> None:
        if selected == self.list.selected():
            self._details = details
            automatic = automatic_words(self.machine or MachineStatus(), selected[0], wall_clock())
            self.details.show_passages(package_passages(selected[0], details, automatic))

    def _show_menu(self, place: QPoint) -> None:
        menu = QMenu(self.list)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for each in (self.accept_button, self.unaccept_button):
            if each.isVisible() and each.isEnabled():
                menu.addAction(each.text(), each.click)
        menu.addActions(self.list.actions()[:2])
        menu.addSeparator()
        menu.addActions(self.list.actions()[2:])
        menu.popup(self.list.viewport().mapToGlobal(place))

    def _accept(self) -> None:
        selected = self.list.selected()
        sources = [(each.name, each.manager) for each in selected]
        binaries = [(each.name, each.manager) for each in _binaries(selected)]
        is_whole = all(each in self.list.rows for each in selected)
        cves = dict.fromkeys(fact.cve for group in self._details.groups for fact in group.cves)
        choices = [sources] if is_whole else [binaries, sources]
        choices += [[(name, "")] for name in SourcePackage("", tuple(_binaries(selected))).blankets]
        choices += [[(cve, "")] for cve in list(cves)[:_MOST_CHOICES]]
        open_over(AcceptDialog(self, self._backend, choices))

    def _accept_unchecked(self) -> None:
        unchecked = self.machine.unchecked if self.machine else []
        names = list(dict.fromkeys((each.source, each.manager) for each in unchecked))
        singly = [[name] for name in names] if len(names) > 1 else []
        open_over(AcceptDialog(self, self._backend, [names, *singly]))

    def _unaccept(self) -> None:
        decisions = {each.decision for each in _binaries(self.list.selected()) if each.decision}

        def unaccept_all(profile: Profile) -> None:
            for decision in decisions:
                unaccept(profile, decision.name, decision.manager)

        self._backend.attempt(self, unaccept_all, self.summary.show_outcome)

    def _export(self) -> None:
        endings = {_("Web page (*.html)"): "html", _("Table (*.csv)"): "csv"}
        dialog = QFileDialog(self, _("Export a report"), str(Path.home()), ";;".join(endings))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("html")
        dialog.selectFile("security-report")
        dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(endings[chosen]))
        dialog.fileSelected.connect(self._write_report)
        open_over(dialog)

    def _write_report(self, file: str) -> None:
        """Writes the report, over any existing file, since the file dialog has asked about that."""
        problem = next(iter(self._backend.overview.problems), None)
        write = partial(write_report, path=Path(file), problem=problem, overwrite=True)
        self._backend.attempt(self, write, self.summary.show_outcome)


def _binaries(sources: Sequence[SourcePackage]) -> list[AffectedPackage]:
    return [binary for source in sources for binary in source.binaries]
