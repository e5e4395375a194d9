"""Adds or edits one rule, and shows which stored notices it would catch."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog, QWidget

from tray.config.keys import SettingsPage, keys_of
from tray.config.settings import Rule, RuleEffect
from tray.i18n.language import _, counted
from tray.subscribe.draft import RulePreview
from tray.ui.backend import Backend
from tray.ui.settings.fields import NamesField, field_for
from tray.ui.settings.form import Buttons, Form, ScrollingPage, fit, form_layout
from tray.ui.table import Line, Table
from tray.ui.widgets import ListView, PlainLabel, ProblemLabel, column, letters

NEW_RULE = Rule(then=RuleEffect.SILENT)  # the safest default: the notices stay listed
_TYPING_PAUSE_MS = 250


class RuleDialog(QDialog):
    """Edits one rule, with a preview of the stored notices that it would catch.

    Once the dialog is accepted, `rule` is the result. `feeds` maps feed names to their labels.
    """

    def __init__(
        self,
        backend: Backend,
        rule: Rule,
        earlier: Sequence[Rule],
        feeds: Mapping[str, str],
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self.rule = rule
        self._backend = backend
        self._earlier = earlier
        self._keys = keys_of(Rule)
        self._is_asking = False
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self.setWindowTitle(_("Rule"))
        self.feeds = NamesField(self._keys["feeds"], feeds)
        rest = [field_for(key) for key in self._keys.values() if key is not self.feeds.key]
        self.form = Form(self, [self.feeds, *rest])
        self.summary = PlainLabel()
        self.table = Table(self, (_("Notice"), _("Feed")))
        self.list = ListView(_("Notices that the rule would catch"))
        self.list.setModel(self.table)
        self.list.header().resizeSection(0, letters(self, 56))
        self.problem = ProblemLabel()
        self.buttons = Buttons(self, _("OK"))

        fields = form_layout()
        fields.addRow(
            PlainLabel(
                _(
                    "Words and phrases must match whole, in any letter case. * stands for any "
                    "run of characters but spaces. Put a phrase that has a comma in double quotes."
                )
            )
        )
        self.form.lay_out(SettingsPage.RULE, fields)
        page = column(fields, self.summary)
        page.addWidget(self.list, stretch=1)
        self.setLayout(column(ScrollingPage(page), self.problem, self.buttons))
        self.form.show_all(rule, self._keys)
        self.form.fields["title"].widget.setFocus()
        self.form.edited.connect(self._edited)
        self._pause.timeout.connect(self._ask)
        self.buttons.accepted.connect(self._submit)
        self._ask()
        fit(self, 84)

    def _typed(self) -> Rule:
        return replace(self.rule, **self.form.good_values(self._keys))

    def _edited(self) -> None:
        self.problem.show_problem(None)
        self.buttons.ok.setText(_("OK"))
        self._pause.start()

    def _ask(self) -> None:
        """Asks for the rule's preview, one query at a time, as each reads every stored notice."""
        if not self._is_asking:
            self._is_asking, rule = True, self._typed()
            self._backend.preview_rule(self, rule, self._earlier, partial(self._answered, rule))

    def _answered(self, rule: Rule, preview: RulePreview) -> None:
        self._is_asking = False
        if rule != self._typed():
            self._pause.start()
            return
        self.summary.setText(_summary(preview))
        self.table.show(
            [Line(n.ref, (n.title, n.shown_source), n.severity) for n in preview.newest]
        )

    def _submit(self) -> None:
        values = self.form.values(self._keys)
        if values is None:
            return
        rule = replace(self.rule, **values)
        if rule == Rule(then=rule.then) and not self.problem.text():
            warning = _("This rule fits every notice, security advisories too.")
            self.problem.show_problem(warning)
            self.buttons.ok.setText(_("Keep it anyway"))
        else:
            self.rule = rule
            self.deliver()

    def deliver(self) -> None:
        self.accept()


def _summary(preview: RulePreview) -> str:
    caught = counted(
        "It would catch {count} stored notice.",
        "It would catch {count} stored notices.",
        preview.total,
    )
    sentences = [caught]
    if preview.taken:
        taken = counted(
            "{count} more fits, but an earlier rule decides it.",
            "{count} more fit, but an earlier rule decides them.",
            preview.taken,
        )
        sentences.append(taken)
    return " ".join(sentences)
