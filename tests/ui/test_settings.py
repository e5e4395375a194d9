from datetime import timedelta

import pytest
from PySide6.QtCore import Qt

from tests.support.dialogs import (
    apply,
    child,
    feed_dialog,
    fill,
    make_system,
    open_settings,
    saved,
    shown_words,
)
from tests.support.documents import rss
from tests.support.server import Reply, stall
from tray.config.presets import preset_named
from tray.config.settings import Feed
from tray.desktop.keyring import Keyring
from tray.desktop.launchers import autostart_entry
from tray.systems.detection import offer
from tray.ui.settings.feed_dialog import BatchDialog, FeedDialog
from tray.ui.settings.quick_dialogs import QuickAddDialog


@pytest.fixture
def dialog(app, server):
    app.start(server.serve(rss("a")))
    return open_settings(app)


@pytest.fixture
def keyring(desktop):
    desktop.start_keyring()
    opened = Keyring()
    yield opened
    opened.close()


def test_apply_takes_effect_at_once_and_cancel_saves_nothing(app, dialog):
    assert not dialog.apply_button.isEnabled()
    fill(dialog, interval="2 hours", autostart=True, gentoo_glsa=False, mute=("news",))
    apply(app, dialog)
    app.until(lambda: app.overview.settings.interval == timedelta(hours=2))
    assert (saved(app).mute, saved(app).gentoo_glsa) == (("news",), False)
    assert autostart_entry(app.paths.config_home).is_on
    assert (dialog.isVisible(), dialog.apply_button.isEnabled()) == (True, False)
    before = app.paths.config.read_bytes()
    fill(dialog, interval="3h")
    dialog.buttons.cancel.click()
    app.until(lambda: not app.windows.open)
    assert app.paths.config.read_bytes() == before


def test_an_error_shows_beside_its_field_on_its_page(app, dialog):
    fill(dialog, interval="1m")
    dialog.buttons.ok.click()
    problem = dialog.form.problems["interval"]
    assert (problem.isVisible(), problem.text()) == (True, "This must be at least 5m.")
    fill(dialog, interval="5m")
    assert not problem.isVisible()


def test_a_save_does_not_undo_an_edit_made_meanwhile(app, dialog):
    fill(dialog, interval="2h")
    path = app.paths.config
    path.write_text(f"skip_metered = false  # mine\n{path.read_text()}")
    app.until(lambda: not dialog.form.value("skip_metered"))
    path.write_text(f'{path.read_text()}\n[[feed]]\nname = "unseen"\nurl = "x"\n')
    dialog.buttons.ok.click()
    app.until(lambda: not app.windows.open)
    assert (saved(app).interval, len(saved(app).feeds)) == (timedelta(hours=2), 2)
    assert "skip_metered = false  # mine" in path.read_text()


def test_a_broken_config_is_shown_and_not_overwritten(app, dialog):
    app.paths.config.write_text("[[")
    app.until(dialog.config_problem.isVisible)
    fill(dialog, interval="2h")
    apply(app, dialog)
    assert (dialog.problem.isVisible(), app.paths.config.read_text()) == (True, "[[")


def test_a_preset_takes_two_clicks_in_the_dialog(app, qtbot):
    app.start()
    app.windows.show_add_feed()
    editor = app.window(QuickAddDialog)
    last = editor.pages.presets.visualItemRect(
        editor.pages.presets.item(editor.pages.presets.count() - 1)
    )
    qtbot.mouseClick(editor.pages.presets.viewport(), Qt.MouseButton.LeftButton, pos=last.center())
    editor.ok_button.click()
    app.until(lambda: not app.windows.open)
    assert saved(app).feeds == (preset_named("github-status").feed,)


def test_a_pasted_address_is_checked_and_named(app, server, qtbot):
    app.start()
    app.windows.show_add_feed()
    editor = app.window(QuickAddDialog)
    qtbot.keyClicks(editor.focusWidget(), server.serve(rss("a", title="My Blog")))
    qtbot.keyClick(editor.focusWidget(), Qt.Key.Key_Return)
    app.until(lambda: [feed.health for feed in app.overview.feeds] == ["ok"])
    assert saved(app).feeds == (Feed("my-blog", server.url()),)


def test_the_test_button_shows_the_entries_or_the_problem_without_blocking(app, dialog, server):
    editor = feed_dialog(dialog, dialog.feeds.add_button)
    fill(editor, url=server.serve(stall, path="/slow"))
    editor.test_button.click()
    app.until(lambda: server.requests[-1].path == "/slow")
    assert editor.pages.outcome.toPlainText() == "Testing…"
    entries = (
        {"title": title, "pubDate": date}
        for title, date in (("old", "2020-01-01"), ("new", "2021-01-01"))
    )
    fill(editor, url=server.serve(Reply(404), rss(*entries), path="/new"))
    editor.test_button.click()
    assert app.until(editor.form.problems["url"].text) == "feed not found (404)"
    assert editor.ok_button.text() == "Add anyway"
    editor.test_button.click()
    app.until(lambda: editor.pages.outcome.toPlainText() == "Test Feed: 2 items\n• new\n• old")
    assert (editor.ok_button.text(), editor.form.problems["url"].text()) == ("Add", "")


def test_the_test_button_honours_a_retry_after(app, dialog, server):
    editor = feed_dialog(dialog, dialog.feeds.edit_button)
    server.serve(Reply(429, headers={"Retry-After": "600"}))
    for words in ("too many requests", "the server asked us to wait"):
        editor.test_button.click()
        assert words in app.until(editor.form.problems["url"].text)
    assert len(server.requests) == 2


def test_typing_over_a_preset_drops_its_settings(dialog, qtbot):
    editor = feed_dialog(dialog, dialog.feeds.add_button)
    editor.pages.presets.setCurrentRow(2)
    editor.pages.address.selectAll()
    qtbot.keyClicks(editor.pages.address, "https://other.example/")
    assert editor.pages.read().feed == Feed("", "https://other.example/")


def test_a_duplicate_is_refused_beside_the_address(app, dialog, server):
    editor = feed_dialog(dialog, dialog.feeds.add_button)
    fill(editor, url=server.url())
    editor.ok_button.click()
    assert "already watched" in editor.form.problems["url"].text()


def test_renaming_keeps_the_notices_and_removing_takes_them(app, dialog, server):
    assert dialog.feeds.table.lines[0].cells == ("test", "", "OK", server.url())
    editor = feed_dialog(dialog, dialog.feeds.edit_button)
    fill(editor, name="renamed", include=("a", "b c"))
    editor.ok_button.click()
    apply(app, dialog)
    app.until(lambda: app.overview.feeds[0].name == "renamed")
    assert (saved(app).feeds[0].include, len(server.requests)) == (("a", "b c"), 1)
    dialog.feeds.list.select_row(0)
    dialog.feeds.remove_button.click()
    apply(app, dialog)
    app.until(lambda: app.overview.feeds == ())


def test_a_password_typed_in_the_address_goes_to_the_keyring_and_follows_the_feed(
    app, desktop, keyring, dialog, server
):
    url = server.serve(rss(title="Private"), path="/private")
    editor = feed_dialog(dialog, dialog.feeds.add_button)
    fill(editor, url=url.replace("//", "//me:hunter2@"))
    editor.ok_button.click()
    app.until(lambda: len(dialog.feeds.table.lines) == 2)
    apply(app, dialog)
    app.until(lambda: [feed.health for feed in app.overview.feeds] == ["ok", "ok"])
    private = saved(app).feeds[1]
    assert (private.url, private.username, keyring.get(private)) == (url, "me", "hunter2")
    assert server.requests[-1].headers["Authorization"] == "Basic bWU6aHVudGVyMg=="

    dialog.feeds.edit_button.click()
    editor = next(found for found in dialog.findChildren(FeedDialog) if found.isVisible())
    fill(editor, name="renamed", url=url.replace("127.0.0.1", "localhost"))
    editor.ok_button.click()
    assert "no stored password" in editor.form.problems["secret"].text()
    fill(editor, url=url)
    editor.ok_button.click()
    apply(app, dialog)
    assert keyring.get(saved(app).feeds[1]) == "hunter2"
    app.until(lambda: desktop.secret_labels() == ["notice-tray: renamed"])


def test_opml_goes_out_and_comes_back(app, dialog, home, server):
    dialog.feeds.export_file(str(home / "feeds.opml"))
    dialog.feeds.import_file(str(home / "feeds.opml"))
    app.until(lambda: "test: already watched" in dialog.feeds.note.text())
    dialog.feeds.list.select_row(0)
    dialog.feeds.remove_button.click()
    dialog.feeds.import_file(str(home / "feeds.opml"))
    app.until(lambda: dialog.feeds.note.text() == "Imported 1 feed, skipped 0.")
    apply(app, dialog)
    assert saved(app).feeds == (Feed("test", server.url()),)


def test_the_test_notification_says_whether_it_was_taken(app, dialog):
    dialog.test_button.click()
    assert app.until(dialog.test_result.text) == "Sent."
    app.notifications.refusing = True
    dialog.test_button.click()
    app.until(lambda: "No notification server" in dialog.test_result.text())


@pytest.mark.parametrize("scheme", ["https", "http", "feed"])
def test_adding_a_feed_costs_one_request_whatever_its_scheme(app, server, scheme):
    app.start()
    dialog = open_settings(app)
    editor = feed_dialog(dialog, dialog.feeds.add_button)
    fill(editor, url=server.serve(rss("a")).replace("https", scheme))
    editor.test_button.click()
    app.until(lambda: "1 item" in editor.pages.outcome.toPlainText())
    fill(editor, group="Work")
    editor.ok_button.click()
    apply(app, dialog)
    app.until(lambda: [feed.health for feed in app.overview.feeds] == ["ok"])
    assert saved(app).feeds == (Feed("test-feed", server.url(), group="Work"),)
    assert len(server.requests) == 1
    assert dialog.feeds.table.lines[0].cells[:3] == ("Test Feed", "Work", "OK")


def test_a_trial_is_not_stored_for_a_feed_that_has_changed_since(app, dialog, server):
    editor = feed_dialog(dialog, dialog.feeds.add_button)
    fill(editor, url=server.serve(rss("a"), path="/new"))
    editor.test_button.click()
    app.until(lambda: "1 item" in editor.pages.outcome.toPlainText())
    fill(editor, max_size="10B")
    editor.ok_button.click()
    apply(app, dialog)
    app.until(lambda: [feed.health for feed in app.overview.feeds] == ["ok", "failed"])


def test_commas_and_spaces_survive_an_edit_of_something_else(app, server):
    include, command = ["1,000 users", '"quoted"', "x"], ["my script", "--say", "it's $5", ""]
    app.start({"name": "a", "url": server.serve(rss()), "include": include}, on_notice=command)
    dialog = open_settings(app)
    assert not dialog.apply_button.isEnabled()
    dialog.edit_feed("a")
    editor = child(dialog, FeedDialog)
    fill(editor, title="Mine", prereleases=False)
    editor.ok_button.click()
    fill(dialog, quiet_hours="10pm-7", hide_idle_icon=True)
    apply(app, dialog)
    after = saved(app)
    assert after.feeds == (
        Feed("a", server.url(), include=tuple(include), title="Mine", prereleases=False),
    )
    assert after.on_notice == tuple(command)
    assert (str(after.quiet_hours), after.hide_idle_icon) == ("22:00-07:00", True)


def test_a_command_with_an_open_quote_is_refused(app, dialog):
    fill(dialog, on_notice="say 'hello")
    dialog.buttons.ok.click()
    assert dialog.form.problems["on_notice"].isVisible()
    assert "quote" in dialog.form.problems["on_notice"].text()


def test_export_warns_of_a_token_in_an_address(app, server, home):
    app.start({"name": "mine", "url": server.url("/f?token=abcdef0123456789"), "enabled": False})
    feeds = open_settings(app).feeds
    feeds.export_file(str(home / "feeds.opml"))
    assert "the address of mine holds a token" in feeds.note.text()


def test_several_feeds_are_changed_and_removed_at_once(app, server):
    severities = {"a": "info", "b": "warning", "c": "critical"}
    app.start(
        *(
            {"name": n, "url": server.serve(rss(), path=f"/{n}"), "severity": s}
            for n, s in severities.items()
        )
    )
    dialog = open_settings(app)
    dialog.feeds.list.selectAll()
    dialog.feeds.edit_button.click()
    batch = child(dialog, BatchDialog)
    fill(batch, interval="1m", enabled=False)
    batch.buttons.ok.click()
    assert batch.form.problems["interval"].isVisible()
    fill(batch, interval="1h")
    batch.buttons.ok.click()
    apply(app, dialog)
    assert [(f.interval, f.enabled, f.severity) for f in saved(app).feeds] == [
        (timedelta(hours=1), False, severity) for severity in severities.values()
    ]
    dialog.feeds.list.selectAll()
    dialog.feeds.remove_button.click()
    assert dialog.feeds.note.text().startswith("3 feeds and their notices")
    apply(app, dialog)
    assert saved(app).feeds == ()


@pytest.mark.parametrize("system", ["debian", "ubuntu"])
def test_whoever_watches_the_security_preset_is_offered_the_switch(app, portage, system):
    make_system(portage, system)
    app.start({"name": f"{system}-security", "enabled": False})
    dialog = open_settings(app)
    dialog.show_machine_page()
    assert system.capitalize() in dialog.advisories.source.text()
    assert offer(portage.root).site in dialog.advisories.source.text()
    assert dialog.advisories.switch_button.isVisible()
    dialog.advisories.switch_button.click()
    assert dialog.form.value("advisories_enabled")
    assert not dialog.advisories.switch_button.isVisible()
    apply(app, dialog)
    assert (saved(app).feeds, saved(app).advisories_enabled) == ((), True)


@pytest.mark.parametrize("was_on", [False, True])
def test_with_no_source_the_page_says_so_and_only_lets_it_be_turned_off(app, portage, was_on):
    make_system(portage, "alpine")
    app.start(advisories={"enabled": was_on})
    dialog = open_settings(app)
    dialog.show_machine_page()
    assert dialog.advisories.source.text().startswith("Alpine Linux has no security advisories")
    assert dialog.form.fields["advisories_enabled"].widget.isVisible() == was_on


@pytest.mark.parametrize(("system", "is_named"), [("debian", False), ("gentoo", True)])
def test_gentoo_is_named_only_where_portage_is_found(app, portage, system, is_named):
    make_system(portage, system)
    app.start()
    dialog = open_settings(app)
    assert ("Portage" in shown_words(dialog)) == is_named
    dialog.tabs.setCurrentIndex(0)
    assert ("entoo" in shown_words(feed_dialog(dialog, dialog.feeds.add_button))) == is_named


def test_editing_a_built_in_source_turns_to_the_machines_page(app, portage):
    make_system(portage, "gentoo")
    app.start()
    dialog = open_settings(app)
    dialog.edit_feed("glsa")
    assert dialog.form.fields["gentoo_glsa"].widget.isVisible()


def test_a_large_feed_gets_room_and_the_user_is_told(app, server, qtbot):
    app.start()
    app.windows.show_add_feed()
    editor = app.window(QuickAddDialog)
    fill(editor, url=server.serve(rss({"title": "a", "description": "x" * 2**20})))
    editor.ok_button.click()
    app.until(lambda: [feed.health for feed in app.overview.feeds] == ["ok"])
    assert saved(app).feeds[0].max_size == 3 * 2**20
    assert "3MiB" in app.until(lambda: app.notifications.shown)[0]["body"]
