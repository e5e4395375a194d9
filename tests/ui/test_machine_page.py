from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu

from tests.support.dialogs import child, saved
from tests.support.distros import DebianRoot, catalog, dsa, tracker_list
from tests.support.documents import advisory, fixed_in
from tests.support.firmware import Fwupd
from tests.support.updaters import stand_ins
from tray.base.files import write_atomically
from tray.desktop import updating
from tray.desktop.instance import TrayCommand
from tray.machine import status
from tray.machine.packages import PackageSection
from tray.machine.plan import usual_command
from tray.profile.demo import Demo
from tray.ui.machine import fix_box, summary
from tray.ui.machine.accept_dialog import AcceptDialog
from tray.ui.machine.tree import Column
from tray.ui.notices.window import MainWindow

Key = Qt.Key


def opened(app):
    app.windows.show_machine()
    window = app.window(MainWindow)
    app.until(lambda: window.machine.machine)
    return window


def cells(page, column=Column.PACKAGE):
    model = page.list.model()
    return [model.index(row, column).data() for row in range(model.rowCount())]


def command_ends(app, page, end):
    app.until(lambda: page.fix.command.toPlainText().endswith(end))


@pytest.fixture
def debian(home):
    root = DebianRoot(home / "root")
    root.install("libssl3", "1-1", source="openssl")
    root.install("openssl", "1-1")
    root.install("zip", "1-1")
    root.install("curl", "1-1", status="hold ok installed")
    return root


@pytest.fixture
def page(app, debian, server):
    listed = tracker_list(
        dsa("DSA-3-1", {"zip": "2-1"}, cves=["CVE-2026-3000"], day="03 Jun 2026"),
        dsa("DSA-2-1", {"openssl": "2-1"}, day="02 Jun 2026"),
        dsa("DSA-1-1", {"curl": "2-1"}, cves=["CVE-2026-2000"], day="01 Jun 2026"),
    )
    kev = server.serve(catalog("CVE-2026-2000"), path="/kev")
    app.start(advisories={"enabled": True, "urls": [server.serve(listed)], "exploited_url": kev})
    app.announced(1)
    page = opened(app).machine
    app.until(lambda: len(cells(page)) == 3)
    return page


def test_a_row_is_a_source_package_with_how_bad_why_and_what_is_in_the_way(app, page):
    headline = "3 packages need security updates: 2 can be updated now; 1 is held back by you"
    assert (page.summary.verdict.text(), cells(page)) == (headline, ["zip", "openssl", "curl"])
    assert [cells(page, column)[2] for column in Column] == [
        "curl",
        "A package",
        "Warning",
        "advisory of 1 June 2026",
        "held",
    ]
    assert page.list.header().length() <= page.list.viewport().width()
    assert "3 packages need security updates" in " ".join(app.menu())
    app.until(lambda: not app.overview.unread)  # seeing the page has read its advisories


def test_asking_for_the_page_while_it_is_open_reads_what_came_since(app, page, debian):
    app.until(lambda: not app.overview.unread)
    debian.install("zip", "2-1")
    app.backend.check_now()
    app.announced(2)
    debian.install("zip", "1-1")
    app.backend.check_now()
    app.announced(3)
    app.until(lambda: app.overview.unread == 1)
    app.windows.show_machine()
    app.until(lambda: not app.overview.unread)


def test_the_command_follows_the_selection_by_keyboard(app, page, qtbot):
    command_ends(app, page, "sudo apt upgrade")
    assert not page.fix.command.isVisible()
    page.fix.unfold.click()
    page.list.select_row(0)
    qtbot.keyClick(page.list, Key.Key_Down)
    command_ends(app, page, "--only-upgrade libssl3 openssl")
    for key in (Key.Key_Right, Key.Key_Down):
        qtbot.keyClick(page.list, key)
    command_ends(app, page, "--only-upgrade libssl3")
    page.fix.copy_button.click()
    assert QApplication.clipboard().text() == page.fix.command.toPlainText()
    page.list.select_row(2)
    app.until(lambda: "You hold it back" in page.details.toPlainText())
    assert page.fix.command.toPlainText().startswith("sudo apt-mark unhold curl; ")
    assert not page.fix.update_button.isVisible()  # since it is for another root
    page.fix.all_button.click()
    command_ends(app, page, "sudo apt upgrade")


def test_sorting_and_a_new_scan_keep_the_selection(app, page, debian):
    page.list.select_row(1)
    page.list.customContextMenuRequested.emit(QPoint())
    menu = child(page, QMenu)
    next(action for action in menu.actions() if action.text() == "Sort by name").trigger()
    menu.close()
    assert cells(page) == ["curl", "openssl", "zip"]
    debian.remove("curl")
    app.backend.check_now()
    app.until(lambda: cells(page) == ["openssl", "zip"])
    assert [each.name for each in page.list.selected()] == ["openssl"]


@pytest.mark.parametrize(
    ("words", "found"), [("LIBSSL", ["openssl"]), ("cve 3000", ["zip"]), ("%", [])]
)
def test_search_finds_binaries_and_cves_on_this_page(app, page, words, found):
    page.window()._find()
    assert page.window().focusWidget() is page.search
    page.search.setText(words)
    app.until(lambda: cells(page) == found)


def test_one_click_puts_the_exploited_first(app, page):
    page.summary.catalog_offer.accept_button.click()
    app.until(lambda: cells(page, Column.WHY)[0] == "exploited since 3 March 2026")
    assert (
        saved(app).advisories_exploited,
        page.summary.catalog_offer.accept_button.isVisible(),
    ) == (
        True,
        False,
    )


def test_a_risk_is_accepted_and_taken_back(app, page):
    page.list.select_row(2)
    app.until(lambda: "CVE-2026-2000" in page.details.toPlainText())
    page.accept_button.click()
    dialog = child(page, AcceptDialog)
    assert [dialog.what.itemText(n) for n in range(dialog.what.count())] == [
        "curl",
        "CVE-2026-2000",
    ]
    dialog.buttons.ok.click()
    app.until(lambda: "give a reason" in dialog.problem.text())
    dialog.reason.setText("<b>pinned</b>")
    dialog.buttons.ok.click()
    app.until(lambda: cells(page) == ["zip", "openssl"])
    page.sections.setCurrentIndex(1)
    assert cells(page, Column.NEXT_STEP) == ["<b>pinned</b>"]
    page.list.select_row(0)
    app.until(page.unaccept_button.isEnabled)
    page.unaccept_button.click()
    app.until(lambda: len(cells(page)) == 3)


def test_export_writes_a_report(app, page, home):
    page.export_button.click()
    dialog = child(page, QFileDialog)
    dialog.fileSelected.emit(str(home / "r.html"))
    dialog.close()
    app.until(lambda: (home / "r.html").exists())
    assert "DSA-3-1" in (home / "r.html").read_text()


def test_the_details_are_the_publishers_words_and_an_all_clear_names_its_limits(app, portage):
    portage.install("dev-libs/foo-1")
    portage.advise("202601-01", advisory(fixed_in("2"), title="&lt;b&gt;Foo"))
    app.start()
    page = opened(app).machine
    app.until(lambda: cells(page))
    page.list.select_row(0)
    app.until(lambda: "<b>Foo · 4 May 2026" in page.details.toPlainText())
    assert "A bad bug." in page.details.toPlainText()
    links = {passage.link for passage in page.details.passages if passage.link}
    assert links == {"https://security.gentoo.org/glsa/202601-01"}

    portage.uninstall("dev-libs/foo-1")
    portage.install("dev-libs/foo-3", repository="gentoo")
    app.backend.check_now()
    app.until(lambda: page.summary.verdict.text() == "Up to date: no security update is needed")
    app.until(lambda: "What this covers" in page.details.toPlainText())
    assert "last fixes installed" in page.details.toPlainText()
    assert not page.fix.copy_button.isVisible()


@pytest.mark.parametrize(("system", "is_offered"), [("debian", True), ("alpine", False)])
def test_with_no_advisories_it_claims_nothing(app, portage, qtbot, system, is_offered):
    portage.write("etc/os-release", f"ID={system}\nVERSION_ID=12\nVERSION_CODENAME=bookworm\n")
    portage.write("var/lib/dpkg/status", "")
    app.start()
    window = opened(app)
    top = window.machine.summary
    assert top.verdict.text().startswith("Can't tell")
    assert (top.primary_button.isVisible(), top.concerns.isVisible()) == (
        is_offered,
        not is_offered,
    )
    if is_offered:
        with qtbot.waitSignal(window.advisories_wanted):
            top.primary_button.click()


@pytest.mark.parametrize("manager", ["emerge", "apt"])
def test_the_demo_fills_the_page_in_the_machines_manner_and_has_an_incident(app, portage, manager):
    if manager == "emerge":
        portage.install("dev-libs/foo-1")
    demo = Demo(portage.root)
    try:
        for file in filter(Path.is_file, demo.paths.config.parent.iterdir()):
            write_atomically(app.paths.config.with_name(file.name), file.read_bytes())
        write_atomically(app.paths.state, demo.paths.state.read_bytes())
        app.start(configured=False)
        page = opened(app).machine
        app.until(lambda: page.machine.counts.exploited and app.overview.incidents)
        assert (page.machine.warnings, manager in usual_command(page.machine)) == (
            (),
            True,
        )
        counts, rules = page.machine.counts, app.overview.settings.rules
        assert (counts.exploited, counts.accepted, rules) == (1, 1, ())
        assert "Firefox (Snap)" in [
            each.title for each in page.machine.packages(PackageSection.OPEN)
        ]
        demo.go_on()
        app.backend.check_now()
        app.until(lambda: page.machine.last_fixed and "Restart" in page.summary.concerns.text())
    finally:
        demo.clean_up()


def test_the_search_answers_for_a_cve_that_is_fixed_and_the_history_has_it(app, page, debian):
    debian.install("zip", "2-1")
    app.backend.check_now()
    app.until(lambda: len(cells(page)) == 2)
    page.search.setText("cve-2026-3000")
    app.until(lambda: "is not affected" in page.details.toPlainText())
    assert "zip 2-1 is installed; the fix came in 2-1" in page.details.toPlainText()
    page.sections.setCurrentIndex(4)
    app.until(lambda: "zip · 1-1 → 2-1 · CVE-2026-3000" in page.details.toPlainText())


def test_the_dialog_shows_the_end_before_it_is_saved(app, page):
    page.list.select_row(0)
    app.until(page.accept_button.isEnabled)
    page.accept_button.click()
    dialog = child(page, AcceptDialog)
    ends = []
    for typed in ("", "2099-03-01", "3m"):
        dialog.length.setText(typed)
        ends.append(dialog.end.text())
    assert ends == [
        "It has no end.",
        "It ends on 1 March 2099 at 23:59.",
        "The length is ambiguous: write out months or minutes.",
    ]
    dialog.close()


def test_a_new_window_opens_on_the_machine_if_something_is_to_do_there(app, page):
    app.windows.close_all()
    app.until(lambda: not app.windows.open)
    app.controller.obey(TrayCommand.SHOW_NOTICES, "")
    assert app.window(MainWindow).machine.isVisible()


def test_what_cannot_be_checked_is_accepted_from_the_headline(app, home, server):
    DebianRoot(home / "root").install(
        "linux-image-6.11.2-xanmod1", "6.11.2", source="linux-upstream"
    )
    listed = server.serve(tracker_list(dsa("DSA-1-1", {"zip": "2"})))
    app.start(advisories={"enabled": True, "urls": [listed]})
    top = opened(app).machine.summary
    app.until(lambda: top.verdict.text() == "Up to date, but 1 package can't be checked")
    top.primary_button.click()
    dialog = child(top.parent(), AcceptDialog)
    dialog.reason.setText("I follow it")
    dialog.buttons.ok.click()
    app.until(lambda: top.verdict.text() == "Up to date, except 1 risk that you accepted")
    assert not top.primary_button.isVisible()


@pytest.mark.parametrize("place", ["notification", "menu", "page"])
def test_update_now_opens_a_terminal_with_the_command(app, home, server, monkeypatch, place):
    ran = stand_ins(home, monkeypatch)
    DebianRoot(home / "root").install("zip", "1-1")
    monkeypatch.setattr(updating, "own_command", lambda: ["sudo"])  # the stand-in, which only notes
    for module in (status, fix_box):
        monkeypatch.setattr(module, "is_this_machine", lambda _root: True)
    listed = tracker_list(dsa("DSA-1-1", {"zip": "2-1"}).replace("security update", "$(id)"))
    app.start(advisories={"enabled": True, "urls": [server.serve(listed)]})
    (shown,) = app.announced(1)
    if place == "notification":
        assert shown["actions"][::2] == ["default", "update", "tomorrow"]
        app.notifications.act(1, "update")
    elif place == "menu":
        app.choose("Update now…")
    else:
        page = opened(app).machine
        app.until(page.summary.primary_button.isVisible)
        page.summary.primary_button.click()
    app.until(lambda: ran() == ["update"])


def test_automatic_updates_are_offered_once(app, debian, server, monkeypatch):
    monkeypatch.setattr(summary, "is_this_machine", lambda _root: True)
    app.start(advisories={"enabled": True, "urls": [server.serve(tracker_list())]})
    offer = opened(app).machine.summary.updater_offer
    app.until(offer.isVisible)
    offer.decline_button.click()
    app.until(lambda: app.stored(lambda store: store.values.get("automatic updates offered")))
    app.restart()
    top = opened(app).machine.summary
    app.until(top.catalog_offer.isVisible)
    assert not top.updater_offer.isVisible()


def test_what_is_not_covered_is_listed_with_its_origin(app, page, debian):
    debian.install("code", "1-1")
    debian.offer("bookworm", {"zip": "1-1"})
    debian.offer("stable", {"code": "2-1", "dpkg": None}, Origin="A maker")
    app.backend.check_now()
    app.until(lambda: page.sections.isTabVisible(3))
    page.sections.setCurrentIndex(3)
    app.until(lambda: "A maker\ncode 1-1 · an update waits" in page.details.toPlainText())


def test_a_long_next_step_is_not_cut_off(app, debian, server):
    with Fwupd(debian) as fwupd:
        fwupd.connect("Webcam", "1.2", ("1.3", "CVE-2026-1000"))
        app.start(advisories={"enabled": True, "urls": [server.serve(tracker_list())]})
        page = opened(app).machine
        app.until(lambda: cells(page))
    assert page.list.columnWidth(Column.NEXT_STEP) >= page.list.sizeHintForColumn(Column.NEXT_STEP)
