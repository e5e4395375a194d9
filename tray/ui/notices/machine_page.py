"""Which installed packages are vulnerable, how badly, and what to type."""

from collections.abc import Iterator

from PySide6.QtCore import Signal
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QLabel, QPlainTextEdit, QWidget

from tray.labels import label
from tray.language import _, ngettext, number
from tray.profile.profile import wall_clock
from tray.service.machine import (
    UNKNOWN,
    AffectedPackage,
    Machine,
    basis_words,
    notes_of,
    verdict_words,
)
from tray.service.overview import Overview
from tray.text import one_line
from tray.ui.backend import Backend
from tray.ui.notices.linked_text import LinkedText
from tray.ui.notices.passages import Passage, cve_link, link_to, listed
from tray.ui.table import Line, Table
from tray.ui.widgets import (
    Heading,
    ListView,
    PlainLabel,
    ProblemLabel,
    button,
    column,
    letters,
    row,
    split,
)

_SWITCHED_OFF = "advisories-off"
_NOTE = 4  # its column
_MOST_LINKS = 600  # a kernel's advisories can name thousands of CVEs


class MachinePage(QWidget):
    advisories_wanted = Signal()

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self.machine: Machine | None = None
        self._backend = backend
        self._basis: object = None
        self._is_loading = False
        self.verdict = Heading()
        self.verdict.setText(_("Looking at the installed packages…"))
        self.basis = PlainLabel(selectable=True)
        self.doubts = ProblemLabel()
        self.offer = PlainLabel(_("This machine's security advisories are not being watched."))
        self.offer_button = button(_("&Watch advisories…"), self.advisories_wanted.emit)
        headings = (_("Severity"), _("Package"), _("Installed"), _("Fixed in"), _("Note"))
        self.table = Table(self, (*headings, _("Advisories")))
        self.list = ListView(_("Packages that need security updates"))
        self.list.setModel(self.table)
        self.details = LinkedText(_("Advisories of the package"))
        self.command = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.command.setAccessibleName(_("Command that applies the fixes"))
        self.command.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.copy_button = button(_("&Copy"), self._copy)
        self._packages = split(self.list, self.details, (2, 1))
        self._fix = QWidget()
        self._lay_out()
        self.list.selectionModel().selectionChanged.connect(self._show_selected)
        self.details.link_chosen.connect(self._open_link)

    def show_overview(self, overview: Overview) -> None:
        """One query at a time: a large one takes longer than the overview takes to change."""
        basis = (overview.generation, overview.machine, overview.problems)
        if basis != self._basis and not self._is_loading:
            self._basis, self._is_loading = basis, True
            self._backend.machine(self, self._loaded)

    def show_machine(self, machine: Machine | None) -> None:
        """None stands for a store that can't be read."""
        earlier, self.machine = self.machine, machine
        machine = machine or Machine(UNKNOWN)
        standing = machine.standing.despite(next(iter(self._backend.overview.problems), None))
        self.verdict.setText(verdict_words(standing))
        self.basis.setText(one_line(basis_words(standing, wall_clock())))
        all_doubts = standing.verdict.doubts
        doubts = [doubt for doubt in all_doubts if doubt.code != _SWITCHED_OFF]
        warning = _("Warning: {problem}")
        self.doubts.show_problem("\n".join(warning.format(problem=d.words) for d in doubts))
        for widget in (self.offer, self.offer_button):
            widget.setVisible(len(doubts) < len(all_doubts))
        self.table.show(list(map(_line, machine.packages)))
        self._packages.setVisible(bool(machine.packages))
        self.list.setColumnHidden(_NOTE, not any(line.cells[_NOTE] for line in self.table.lines))
        if machine.packages and not self.list.selected_rows():
            self.list.select_row(0)
        if machine.packages and not (earlier and earlier.packages == machine.packages):
            self._fit_columns()
        self._show_selected()
        self._show_command(machine.fix or "")

    def _lay_out(self) -> None:
        caption = QLabel(_("To apply the &fixes, run:"))
        caption.setBuddy(self.command)
        self.command.setFixedHeight(self.command.fontMetrics().lineSpacing() * 4)
        fix = column(caption, row(self.command, column(self.copy_button, None)))
        fix.setContentsMargins(0, 0, 0, 0)
        self._fix.setLayout(fix)
        top = (self.verdict, self.basis, self.doubts, self.offer, row(self.offer_button, None))
        layout = column(*top, self._packages, self._fix, None)
        layout.setStretchFactor(self._packages, 1)
        self.setLayout(layout)
        for widget in (self.offer, self.offer_button, self._packages, self._fix):
            widget.hide()

    def _fit_columns(self) -> None:
        for section in range(self.table.columnCount() - 1):
            longest = max((line.cells[section] for line in self.table.lines), key=len)
            fitting = self.fontMetrics().horizontalAdvance(longest[:100]) + letters(self, 5)
            least = self.list.header().sectionSizeHint(section)
            self.list.setColumnWidth(section, max(least, min(fitting, letters(self, 28))))

    def _loaded(self, machine: Machine | None) -> None:
        self._is_loading = False
        self.show_machine(machine)
        self.show_overview(self._backend.overview)

    def _show_selected(self) -> None:
        packages = self.machine.packages if self.machine else ()
        rows = self.list.selected_rows()
        self.details.show_passages(_passages(packages[rows[0]]) if rows else ())

    def _show_command(self, command: str) -> None:
        self._fix.setVisible(bool(command))
        if command != self.command.toPlainText():
            self.command.setPlainText(command)
            self.copy_button.setText(_("&Copy"))

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.command.toPlainText())
        self.copy_button.setText(_("&Copied"))

    def _open_link(self, url: str) -> None:
        self._backend.open_link(url)


def _line(package: AffectedPackage) -> Line:
    cells = (
        label(package.severity),
        package.name,
        package.installed,
        package.fixed or _("no fix yet"),
        ", ".join(notes_of(package, _)),
        ", ".join(notice.id for notice in package.advisories),
    )
    return Line(package.name, cells, package.severity)


def _passages(package: AffectedPackage) -> Iterator[Passage]:
    advisories = package.advisories[:_MOST_LINKS]
    most_cves = _MOST_LINKS // len(advisories)
    for position, notice in enumerate(advisories):
        yield Passage("\n" if position else "")
        yield link_to(notice.url, notice.id)
        title = one_line(notice.title).removeprefix(f"{notice.id}: ")
        yield Passage(f" · {title}")
        if notice.cves:
            yield Passage(" · ")
            yield from listed(map(cve_link, notice.cves[:most_cves]))
            yield _more(len(notice.cves) - most_cves)
    yield _more(len(package.advisories) - len(advisories))


def _more(count: int) -> Passage:
    if count <= 0:
        return Passage("")
    words = ngettext("({count} more is not shown)", "({count} more are not shown)", count)
    return Passage(f" {words.format(count=number(count))}")
