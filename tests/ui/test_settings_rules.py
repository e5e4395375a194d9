from dataclasses import replace

import pytest

from tests.support.dialogs import apply, child, feed_dialog, fill, open_settings, saved
from tests.support.documents import rss
from tray.config.settings import Rule, RuleEffect
from tray.store.records import NoticeFilter
from tray.ui.notices.window import MainWindow
from tray.ui.settings.rule_dialog import RuleDialog

OUTAGES = Rule(title=("outage",), then=RuleEffect.CRITICAL)


@pytest.fixture
def dialog(app, server):
    status = server.serve(rss("Outage in Europe", "Maintenance, planned"), path="/status")
    blog = server.serve(rss("After the outage", "Europe office"), path="/blog")
    app.start(
        {"name": "status", "url": status},
        {"name": "blog", "url": blog},
        rule=[{"title": ["outage"], "then": "critical"}],
    )
    app.until(lambda: [feed.health for feed in app.overview.feeds] == ["ok", "ok"])
    dialog = open_settings(app)
    dialog.tabs.setCurrentWidget(dialog.rules)
    return dialog


def rule_dialog(dialog, button):
    button.click()
    return child(dialog, RuleDialog)


def caught(editor):
    return sorted(line.cells[0] for line in editor.table.lines)


def listed(app, owner):
    answers = []
    app.backend.select(owner, NoticeFilter(), answers.append)
    return {notice.title: notice for notice in app.until(lambda: answers)[0]}


def test_the_editor_shows_what_a_rule_would_catch_before_it_is_saved(app, dialog):
    editor = rule_dialog(dialog, dialog.rules.add_button)
    fill(editor, title="europe")
    app.until(lambda: caught(editor) == ["Europe office"])
    assert editor.summary.text() == (
        "It would catch 1 stored notice. 1 more fits, but an earlier rule decides it."
    )
    fill(editor, feeds=("status",))
    app.until(lambda: caught(editor) == [])
    assert saved(app).rules == (OUTAGES,)


def test_a_rule_that_is_edited_does_not_stand_in_its_own_way(app, dialog):
    dialog.rules.list.select_row(0)
    editor = rule_dialog(dialog, dialog.rules.edit_button)
    assert app.until(lambda: caught(editor)) == ["After the outage", "Outage in Europe"]


def test_typing_makes_one_query_at_a_time_and_skips_what_is_out_of_date(app, dialog, qtbot):
    asked, ask = [], app.backend.preview_rule
    app.backend.preview_rule = lambda *query: asked.append(query)
    editor = rule_dialog(dialog, dialog.rules.add_button)
    with qtbot.waitSignal(editor._pause.timeout):
        qtbot.keyClicks(editor.form.fields["title"].widget, "office")
    assert len(asked) == 1
    ask(*asked[0])
    app.until(lambda: len(asked) > 1)
    assert ([query[1].title for query in asked], caught(editor)) == ([(), ("office",)], [])
    ask(*asked[1])
    assert app.until(lambda: caught(editor)) == ["Europe office"]


def test_a_rule_made_from_a_notice_takes_one_dialog_and_hides_it(app, dialog):
    notice = listed(app, dialog)["Maintenance, planned"]
    app.windows.show_notices()
    window = app.window(MainWindow)
    window.rule_wanted.emit(notice)
    editor = child(window, RuleDialog)
    assert app.until(lambda: caught(editor)) == ["Maintenance, planned"]
    assert not dialog.findChildren(RuleDialog)
    fill(editor, then=RuleEffect.HIDE)
    editor.buttons.ok.click()
    app.until(lambda: len(app.overview.settings.rules) == 2)
    assert saved(app).rules[1] == Rule(("status",), ("Maintenance, planned",), then=RuleEffect.HIDE)
    assert "Maintenance, planned" not in listed(app, dialog)


def test_rules_are_moved_and_removed(app, dialog):
    rules, quiet = dialog.rules, Rule(text=("ads",), then=RuleEffect.SILENT)
    editor = rule_dialog(dialog, rules.add_button)
    fill(editor, text="ads")
    editor.buttons.ok.click()
    assert not rules.down_button.isEnabled()
    rules.up_button.click()
    assert not rules.up_button.isEnabled()
    apply(app, dialog)
    assert saved(app).rules == (quiet, OUTAGES)
    rules.down_button.click()
    rules.remove_button.click()
    apply(app, dialog)
    assert saved(app).rules == (OUTAGES,)


def test_a_rule_for_everything_is_questioned_once(dialog):
    editor = rule_dialog(dialog, dialog.rules.add_button)
    editor.buttons.ok.click()
    assert (editor.isVisible(), editor.problem.isVisible()) == (True, True)
    editor.buttons.ok.click()
    assert len(dialog.rules.table.lines) == 2


def test_an_edit_finds_its_rule_after_the_config_has_changed(app, dialog):
    dialog.rules.list.select_row(0)
    editor = rule_dialog(dialog, dialog.rules.edit_button)
    config, first = app.paths.config, '[[rule]]\ntext = ["ads"]\nthen = "hide"\n\n[[rule]]'
    config.write_text(config.read_text().replace("[[rule]]", first))
    app.until(lambda: len(dialog.rules.table.lines) == 2)
    fill(editor, then=RuleEffect.INFO)
    editor.buttons.ok.click()
    apply(app, dialog)
    assert saved(app).rules == (
        Rule(text=("ads",), then=RuleEffect.HIDE),
        replace(OUTAGES, then=RuleEffect.INFO),
    )


def test_a_rule_follows_a_renamed_feed_and_keeps_an_unknown_one(app, dialog):
    dialog.rules.list.select_row(0)
    editor = rule_dialog(dialog, dialog.rules.edit_button)
    fill(editor, feeds=("gone", "STATUS"))
    assert [item.text() for item in editor.feeds.items.values()] == [
        "gone (no such feed)",
        "status",
        "blog",
    ]
    editor.buttons.ok.click()
    feed_editor = feed_dialog(dialog, dialog.feeds.edit_button)
    fill(feed_editor, name="cloud")
    feed_editor.ok_button.click()
    apply(app, dialog)
    assert saved(app).rules[0].feeds == ("gone", "cloud")
