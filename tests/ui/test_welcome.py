import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence

from tests.support.dialogs import make_system, saved, shown_words
from tests.support.documents import rss
from tests.support.server import Reply, stall
from tray.desktop.launchers import autostart_entry
from tray.desktop.predecessor import BentooTrayAutostart
from tray.profile.opening import FIRST_RUN
from tray.systems.detection import offer
from tray.ui.settings.welcome import TakeoverDialog, WelcomeDialog


@pytest.fixture
def welcome_on(app, portage):
    def show(system):
        make_system(portage, system)
        app.start()
        app.windows.show_welcome()
        return app.window(WelcomeDialog)

    return show


def answer(app, welcome):
    welcome.ok_button.click()
    app.until(lambda: not app.windows.open)
    return saved(app)


@pytest.mark.parametrize(
    ("system", "advisories", "ticks"),
    [
        ("debian", True, {"debian-security": False, "debian-lts": False}),
        ("ubuntu", True, {"ubuntu-security": False}),
        ("gentoo", True, {"bentoo": False, "gentoo-news": True, "gentoo-security": False}),
        ("bentoo", True, {"bentoo": True, "gentoo-news": False, "gentoo-security": False}),
        ("arch", True, {"arch-news": True}),
        ("alpine", False, {}),
        ("debian testing", True, {"debian-security": False}),
    ],
)
def test_what_suits_the_machine_is_ticked_and_saved(app, welcome_on, system, advisories, ticks):
    welcome, has_portage = welcome_on(system), "bentoo" in ticks
    assert {feed.name: box.isChecked() for feed, box in welcome.choices.items()} == ticks
    assert (welcome.advisories.isVisible() and welcome.advisories.isChecked()) == advisories
    assert ("entoo" in shown_words(welcome)) == has_portage
    settings = answer(app, welcome)
    assert [feed.name for feed in settings.feeds] == [name for name in ticks if ticks[name]]
    assert settings.advisories_enabled == (advisories and not has_portage)
    assert (settings.gentoo_glsa, settings.advisories_exploited) == (True, advisories)
    assert autostart_entry(app.paths.config_home).is_on


def test_it_names_the_distribution_and_the_site(welcome_on, portage):
    words = shown_words(welcome_on("debian"))
    assert f"Debian 12 are fetched from {offer(portage.root).site}" in words
    assert all(site in words for site in ("security-tracker.debian.org", "www.cisa.gov"))


@pytest.mark.parametrize(
    ("system", "switch"), [("debian", "advisories_enabled"), ("gentoo", "gentoo_glsa")]
)
def test_what_is_unticked_is_off(app, welcome_on, system, switch):
    welcome = welcome_on(system)
    welcome.advisories.click()
    welcome.autostart.click()
    assert not getattr(answer(app, welcome), switch)
    assert not autostart_entry(app.paths.config_home).is_on


def test_this_machine_and_a_status_page_take_one_paste_and_one_click(
    app, welcome_on, server, qtbot, qapp
):
    feed = server.serve(rss("a", title="Cloud Status"))
    link = b'<link rel="alternate" type="application/rss+xml" href="/feed">'
    page = server.serve(b"<!doctype html><html><head>" + link + b"</head></html>", path="/")
    welcome = welcome_on("debian")
    qapp.clipboard().setText(page)
    qtbot.keySequence(welcome.focusWidget(), QKeySequence.StandardKey.Paste)
    qapp.clipboard().clear()
    qtbot.mouseClick(welcome.ok_button, Qt.MouseButton.LeftButton)
    app.until(lambda: not app.windows.open and len(app.overview.feeds) == 3)
    assert [feed.name for feed in app.overview.feeds] == ["cloud-status", "advisories", "exploited"]
    assert (saved(app).feeds[0].url, app.overview.feeds[0].health) == (feed, "ok")
    assert [request.path for request in server.requests] == ["/", "/feed"]


def test_a_fresh_start_watches_nothing_and_closing_saves_nothing(app, server):
    app.start(configured=False)
    welcome = app.window(WelcomeDialog)
    welcome.address.setText(server.serve(stall))
    welcome.ok_button.click()
    app.until(lambda: server.requests)
    welcome.close()
    app.until(lambda: not app.windows.open)
    assert app.overview.settings.feeds == ()
    assert not app.paths.config.exists()
    assert not autostart_entry(app.paths.config_home).is_on


def test_not_now_is_an_answer_so_the_welcome_does_not_come_back(app):
    app.start(configured=False)
    app.window(WelcomeDialog).buttons.rejected.emit()
    app.until(lambda: app.stored(lambda store: store.values.get(FIRST_RUN)) == "done")
    assert not app.paths.config.exists()


def test_an_address_that_fails_is_explained_and_can_be_corrected(app, welcome_on, server):
    welcome = welcome_on("debian")
    welcome.address.setText(server.serve(Reply(404)))
    welcome.ok_button.click()
    assert "feed not found (404)" in app.until(welcome.problem.text)
    assert not saved(app).advisories_enabled
    welcome.address.clear()
    assert answer(app, welcome).advisories_enabled


def test_with_no_tray_it_says_how_to_get_the_icon(welcome_on):
    welcome = welcome_on("debian")
    welcome.set_has_tray(True)
    assert "AppIndicator" not in shown_words(welcome)
    welcome.set_has_tray(False)
    assert "AppIndicator" in shown_words(welcome)


@pytest.mark.parametrize("agrees", [True, False])
def test_it_takes_the_place_of_bentoo_tray_only_on_a_yes(app, qtbot, agrees):
    entry = app.paths.config_home / "autostart/bentoo-tray.desktop"
    entry.parent.mkdir(parents=True)
    entry.write_text("[Desktop Entry]\nExec=bentoo-tray\n")
    app.start()
    dialog = TakeoverDialog(app.backend)
    qtbot.addWidget(dialog)
    assert "in its place" in dialog.question.text()
    (dialog.buttons.ok if agrees else dialog.buttons.cancel).click()
    assert BentooTrayAutostart.of_user(app.paths.config_home).starts_at_login != agrees
    assert autostart_entry(app.paths.config_home).is_on == agrees
