from pathlib import Path

import pytest
from PySide6.QtWidgets import QApplication

from tests.support.documents import advisory, fixed_in
from tray.files import write_atomically
from tray.profile.demo import Demo
from tray.ui.notices.window import NoticesWindow


def opened(app):
    app.windows.show_notices()
    window = app.window(NoticesWindow)
    window.show_machine()
    app.until(lambda: window.machine.machine)
    return window


def test_it_lists_packages_worst_first_until_they_are_upgraded(app, portage):
    portage.install("dev-libs/foo-1")
    portage.install("dev-libs/zed-1")
    portage.advise("202601-01", advisory(fixed_in("2"), title="&lt;b&gt;Foo"))
    portage.advise("202601-02", advisory(fixed_in("3")))
    portage.advise("202601-03", advisory(fixed_in("1.1"), "dev-libs/zed", impact="high"))
    app.start()
    page = opened(app).machine
    app.until(lambda: page.verdict.text() == "2 packages need security updates")
    assert [line.cells[:4] for line in page.table.lines] == [
        ("Critical", "dev-libs/zed", "1", "1.1"),
        ("Warning", "dev-libs/foo", "1", "3"),
    ]
    page.list.select_row(1)
    assert "<b>Foo" in page.details.toPlainText()
    links = {passage.link for passage in page.details.passages if passage.link}
    assert links == {f"https://security.gentoo.org/glsa/202601-0{n}" for n in (1, 2)}
    page.copy_button.click()
    assert QApplication.clipboard().text().endswith(" dev-libs/foo dev-libs/zed")

    portage.uninstall("dev-libs/foo-1")
    portage.uninstall("dev-libs/zed-1")
    portage.install("dev-libs/foo-3")
    app.backend.check_now()
    app.until(lambda: page.verdict.text() == "No advisory affects the installed packages")
    assert not page.copy_button.isVisible()


@pytest.mark.parametrize(("system", "is_offered"), [("debian", True), ("arch", False)])
def test_with_no_advisories_it_claims_nothing(app, portage, qtbot, system, is_offered):
    portage.write("etc/os-release", f"ID={system}\nVERSION_ID=12\nVERSION_CODENAME=bookworm\n")
    portage.write("var/lib/dpkg/status", "")
    app.start()
    window = opened(app)
    page = window.machine
    assert page.verdict.text().startswith("It is not known")
    assert (page.offer_button.isVisible(), page.doubts.isVisible()) == (is_offered, not is_offered)
    if is_offered:
        with qtbot.waitSignal(window.advisories_wanted):
            page.offer_button.click()

    page.show_machine(None)
    assert page.verdict.text().startswith("It is not known")


@pytest.mark.parametrize("manager", ["emerge", "apt"])
def test_the_demo_fills_the_page_in_the_machines_manner_and_has_an_incident(app, portage, manager):
    if manager == "emerge":
        portage.install("dev-libs/foo-1")
    demo = Demo(portage.root)
    try:
        for file in filter(Path.is_file, demo.paths.config.parent.iterdir()):
            write_atomically(app.paths.config.with_name(file.name), file.read_bytes())
        app.start(configured=False)
        page = opened(app).machine
        app.until(lambda: len(page.table.lines) == 4 and app.overview.incidents)
        assert (page.machine.standing.verdict.doubts, manager in page.machine.fix) == ((), True)
        worst = page.machine.packages[0].advisories[0]
        assert page.details.toPlainText().count(worst.id) == 1
    finally:
        demo.clean_up()
