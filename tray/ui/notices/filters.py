"""The search and the filters above the list. The less usual ones are folded away."""

from collections.abc import Iterable, Mapping, Sequence

from PySide6.QtCore import QSignalBlocker, QSize, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QComboBox, QLineEdit, QPushButton, QWidget

from tray.base.text import one_line
from tray.i18n.language import _
from tray.model.health import FeedStatus
from tray.model.labels import label
from tray.model.notices import IncidentState, Severity
from tray.store.records import NoticeFilter
from tray.ui.widgets import button, column, letters, row

Choices = Iterable[tuple[str, str]]  # values and their words; the value "" means no filter
UNREAD, SNOOZED, HIDDEN, EVERYTHING = "unread", "snoozed", "hidden", "everything"
_LONGEST_NAME = 40
_NARROWEST = 48  # letters


class FilterBox(QComboBox):
    """A drop-down list for one filter, whose choices each have a value and a label."""

    def __init__(self, name: str, choices: Choices = ()) -> None:
        super().__init__()
        self._choices: list[tuple[str, str]] = []
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.offer(choices)

    @property
    def value(self) -> str:
        return str(self.currentData() or "")

    def choose(self, value: object) -> None:
        """Selects the choice with this value, or the first choice if there is no such value."""
        self.setCurrentIndex(max(self.findData(value) if isinstance(value, str) else 0, 0))

    def offer(self, choices: Choices) -> None:
        if (wanted := list(choices)) != self._choices:
            chosen, self._choices = self.value, wanted
            with QSignalBlocker(self):
                self.clear()
                for value, words in wanted:
                    self.addItem(words, str(value))
                self.choose(chosen)


class FilterBar(QWidget):
    """Holds the search box and the filters, and turns them into a `NoticeFilter`.

    `preferred` is what the user last chose, even while `set_aside` shows something else.
    """

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.preferred: dict[str, str] = {}
        self._feeds: Sequence[FeedStatus] = ()
        self.search = QLineEdit(placeholderText=_("Search (Ctrl+F)"), clearButtonEnabled=True)
        self.search.setAccessibleName(_("Search notices"))
        self.search.setMinimumWidth(letters(self, 16))
        self.feed = FilterBox(_("Filter by feed or group"))
        self.view = FilterBox(_("Which notices to show"), _views())
        self.severity = FilterBox(_("Filter by severity"), _severities())
        states = ((state, label(state)) for state in IncidentState)
        self.state = FilterBox(_("Filter by incident state"), (("", _("Any state")), *states))
        self.clear_button = button(_("C&lear filters"), self._clear)
        self.more_button = QPushButton(_("More &filters"))
        self.more_button.setCheckable(True)
        self._more = QWidget()
        self._choices = {
            "feed": self.feed,
            "view": self.view,
            "severity": self.severity,
            "state": self.state,
        }
        self._lay_out()
        self.search.textChanged.connect(self._announce)
        self.more_button.toggled.connect(self._fold)
        for choice in self._choices.values():
            choice.currentIndexChanged.connect(self._chosen)

    @property
    def is_narrowed(self) -> bool:
        """Whether the search or any filter other than the view narrows the list."""
        choices = (self.feed, self.severity, self.state)
        return bool(self.search.text().strip()) or any(choice.value for choice in choices)

    def values(self) -> dict[str, str]:
        return {name: choice.value for name, choice in self._choices.items()}

    def selection(self) -> NoticeFilter:
        view, source = self.view.value, self.feed.value
        names = (f.name for f in self._feeds if source in (f"feed:{f.name}", f"group:{f.group}"))
        return NoticeFilter(
            unread_only=view == UNREAD,
            snoozed_only=view == SNOOZED,
            hidden_only=view == HIDDEN,
            inapplicable_too=view == EVERYTHING,
            feeds=tuple(names) if source else None,
            severity=Severity(self.severity.value or Severity.INFO),
            state=IncidentState(self.state.value) if self.state.value else None,
            search=self.search.text(),
        )

    def show_feeds(self, feeds: Sequence[FeedStatus]) -> None:
        names = [(feed.name, feed.label, feed.group) for feed in feeds]
        is_same = names == [(feed.name, feed.label, feed.group) for feed in self._feeds]
        self._feeds = feeds
        if not (is_same and self.feed.count()):
            self.feed.offer(_sources(feeds))

    def set_aside(self, values: Mapping[str, object], search: str = "") -> None:
        """Sets the filters to these values, without remembering them as the user's choice."""
        for name, choice in self._choices.items():
            with QSignalBlocker(choice):
                choice.choose(values.get(name))
        with QSignalBlocker(self):
            self.search.setText(search)
        self.more_button.setChecked(bool(self.severity.value or self.state.value))
        self._announce()

    def minimumSizeHint(self) -> QSize:
        return QSize(letters(self, _NARROWEST), super().minimumSizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Uses two rows if the window is too narrow for one, as on a tiling desktop."""
        others = (self.clear_button, self.feed, self.view, self.more_button)
        needed = self.search.minimumWidth()
        needed += sum(each.sizeHint().width() + letters(self, 1) for each in others)
        ways = QBoxLayout.Direction
        fits = event.size().width() >= needed
        self._first.setDirection(ways.LeftToRight if fits else ways.TopToBottom)

    def _lay_out(self) -> None:
        more = row(None, self.severity, self.state)
        self._more.setLayout(more)
        self._more.hide()
        self.clear_button.hide()
        self._first = row(
            row(self.search, self.clear_button), row(self.feed, self.view, self.more_button)
        )
        layout = column(self._first, self._more)
        for each in (more, layout):
            each.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)

    def _clear(self) -> None:
        self.preferred = {}
        self.set_aside({})

    def _fold(self, is_open: bool) -> None:
        """Shows or hides the extra filters. Hiding clears them, so none hides notices unseen."""
        self._more.setVisible(is_open)
        if not is_open:
            self.severity.choose("")
            self.state.choose("")

    def _chosen(self) -> None:
        self.preferred = self.values()
        self._announce()

    def _announce(self) -> None:
        self.clear_button.setVisible(any(self.values().values()))
        self.changed.emit()


def _views() -> Choices:
    return (
        ("", _("Read and unread")),
        (UNREAD, _("Unread")),
        (SNOOZED, _("Snoozed")),
        (HIDDEN, _("Hidden by rules")),
        (EVERYTHING, _("Also what doesn't apply")),
    )


def _severities() -> Choices:
    return (
        ("", _("Any severity")),
        (Severity.WARNING, _("Warning or critical")),
        (Severity.CRITICAL, label(Severity.CRITICAL)),
    )


def _sources(feeds: Sequence[FeedStatus]) -> Choices:
    yield "", _("All feeds")
    for group in sorted({feed.group for feed in feeds if feed.group}, key=str.casefold):
        yield f"group:{group}", _("Group: {name}").format(name=one_line(group, _LONGEST_NAME))
    for feed in sorted(feeds, key=lambda feed: feed.label.casefold()):
        yield f"feed:{feed.name}", one_line(feed.label, _LONGEST_NAME)
