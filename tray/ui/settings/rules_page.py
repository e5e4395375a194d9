"""The ordered list of rules in the settings dialog."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal

from tray.config.keys import keys_of
from tray.config.settings import Rule
from tray.i18n.language import _, number
from tray.model.labels import label
from tray.model.notices import SourceKind
from tray.subscribe.draft import SettingsDraft
from tray.ui.backend import Backend
from tray.ui.settings.form import ScrollingPage, open_over
from tray.ui.settings.rule_dialog import NEW_RULE, RuleDialog
from tray.ui.table import Line, Table
from tray.ui.widgets import ListView, PlainLabel, button, column, letters, row


class RulesPage(ScrollingPage):
    edited = Signal()

    def __init__(self, backend: Backend, draft: SettingsDraft) -> None:
        layout = column(PlainLabel(_("The first rule that fits a notice decides.")))
        super().__init__(layout)
        self._backend = backend
        self._draft = draft
        self.table = Table(self, (_("No."), _("Title has"), _("Text has"), _("Feeds"), _("Then")))
        self.list = ListView(_("Rules"))
        self.list.setModel(self.table)
        self.list.set_empty_text(
            _("No rules yet. A rule hides notices, silences them or sets their severity.")
        )
        for section, width in enumerate((5, 19, 13, 15)):
            self.list.header().resizeSection(section, letters(self, width))
        self.add_button = button(_("A&dd…"), partial(self._edit, NEW_RULE, None))
        self.edit_button = button(_("&Edit…"), self._edit_selected)
        self.remove_button = button(_("Remo&ve"), self._remove)
        self.up_button = button(_("Move &up"), partial(self._move, -1))
        self.down_button = button(_("Move do&wn"), partial(self._move, 1))
        editing = (self.add_button, self.edit_button, self.remove_button)
        buttons = column(*editing, None, self.up_button, self.down_button)
        layout.addLayout(row(self.list, buttons), stretch=1)
        self.list.selectionModel().selectionChanged.connect(self._show_selected)
        self.list.doubleClicked.connect(self._edit_selected)

    def refresh(self) -> None:
        labels = self._feed_labels() if self._rules else {}
        self.table.show([_line(n, rule, labels) for n, rule in enumerate(self._rules, 1)])
        self._show_selected()

    @property
    def _rules(self) -> list[Rule]:
        return list(self._draft.options.rules)

    def _feed_labels(self) -> dict[str, str]:
        """Returns the label of each feed that a rule can name, by the feed's name.

        A renamed feed goes by its saved name, as its notices do. Saving renames it in the rules.
        """
        statuses = self._backend.overview.feeds
        shown = {feed.name: feed.label for feed in statuses}
        labels = {feed.name: feed.label for feed in statuses if feed.kind is not SourceKind.WEB}
        for each in self._draft.rows:
            feed = each.feed
            labels[(each.saved or feed).name] = feed.title or shown.get(feed.name, feed.name)
        return labels

    def _selected(self) -> int | None:
        return next(iter(self.list.selected_rows()), None)

    def _show_selected(self) -> None:
        position = self._selected()
        self.edit_button.setEnabled(position is not None)
        self.remove_button.setEnabled(position is not None)
        self.up_button.setEnabled(position not in (None, 0))
        self.down_button.setEnabled(position not in (None, len(self._rules) - 1))

    def _edit_selected(self) -> None:
        if (position := self._selected()) is not None:
            self._edit(self._rules[position], position)

    def _edit(self, rule: Rule, position: int | None) -> None:
        dialog = RuleDialog(self._backend, rule, self._rules[:position], self._feed_labels(), self)
        dialog.accepted.connect(lambda: self._put(rule, position, dialog.rule))
        open_over(dialog)

    def _put(self, old: Rule, position: int | None, new: Rule) -> None:
        """Puts `new` in the place of `old`, or at the end if it is a new rule or `old` is gone.

        The config may have been edited meanwhile, so `old` may no longer be at `position`.
        """
        rules = self._rules
        if position is None or old not in rules:
            position = len(rules)
        elif rules[position : position + 1] != [old]:
            position = rules.index(old)
        rules[position : position + 1] = [new]
        self._changed(rules, position)

    def _remove(self) -> None:
        if (position := self._selected()) is not None:
            rules = self._rules
            del rules[position]
            self._changed(rules, min(position, len(rules) - 1))

    def _move(self, step: int) -> None:
        if (position := self._selected()) is not None:
            rules = self._rules
            rules.insert(position + step, rules.pop(position))
            self._changed(rules, position + step)

    def _changed(self, rules: list[Rule], selected: int) -> None:
        self._draft.options = replace(self._draft.options, rules=tuple(rules))
        self.edited.emit()
        self.list.select_row(selected)


def _line(position: int, rule: Rule, labels: dict[str, str]) -> Line:
    feeds = ", ".join((*(labels.get(name, name) for name in rule.feeds), *rule.groups))
    states = f" ({', '.join(map(label, rule.states))})" if rule.states else ""
    feeds = (feeds or _("All feeds")) + states
    effect = _(keys_of(Rule)["then"].kind.choices[rule.then])
    return Line(
        position, (number(position), ", ".join(rule.title), ", ".join(rule.text), feeds, effect)
    )
