from datetime import UTC, datetime

import pytest

from tray.systems.portage.news import read_news
from tray.systems.portage.repositories import Repositories

ID = "2026-08-02-change"


def test_an_item_has_its_title_date_and_layout_but_no_link(portage):
    portage.news(ID, "A change")
    portage.news("2026-01-01-already-read")
    portage.list_unread(ID)
    (notice,) = read_news(portage.root).notices
    assert (notice.guid, notice.title, notice.url) == (ID, "A change", None)
    assert notice.published == datetime(2026, 8, 2, tzinfo=UTC)
    assert (notice.summary, notice.text) == ("First paragraph.", "First\nparagraph.\n\n  indented")


@pytest.mark.parametrize(("setting", "title"), [("de_AT.UTF-8", "Deutsch"), ("fr_FR", "English")])
def test_the_users_language_comes_before_english(portage, monkeypatch, setting, title):
    monkeypatch.setenv("LANG", setting)
    portage.news(ID, "English")
    portage.news(ID, "Deutsch", language="de")
    portage.list_unread(ID)
    assert read_news(portage.root).notices[0].title == title


def test_an_unreadable_item_shows_under_its_id_and_no_id_leaves_its_folder(portage):
    portage.list_unread(ID, "../../outside", "..")
    document = read_news(portage.root)
    assert [notice.title for notice in document.notices] == [ID]
    assert len(document.warnings) == 3


def test_locations_come_from_a_repos_conf_folder(portage):
    for name, text in {
        "a.conf": "[DEFAULT]\nlocation = /shared\n[one]\nlocation = /first\n[inherits]\n",
        "deep/er/no-extension": "\ufeff[one]\r\nLocation = /srv/100%\r\n",
        "z.conf~": "[one]\nlocation = /backup\n",
        ".hidden": "[two]\nlocation = /hidden\n",
        "junk": "not a config",
    }.items():
        portage.write(f"etc/portage/repos.conf/{name}", text)
    found = Repositories(portage.root)
    assert found.location("one") == portage.root / "srv/100%"
    assert found.location("inherits") == portage.root / "shared"
    assert found.location("two") == portage.root / "var/db/repos/two"
    assert len(found.warnings) == 1


def test_every_repository_is_read_from_its_own_location(portage):
    portage.write("etc/portage/repos.conf", "[overlay]\nlocation = /srv/overlay\n")
    portage.news(ID, "From the overlay", location="srv/overlay")
    portage.list_unread(ID, repository="overlay")
    portage.list_unread()
    assert [notice.title for notice in read_news(portage.root).notices] == ["From the overlay"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("etc/portage/repos.conf", "[gentoo]\nlocation = %(EPREFIX)s/srv/tree\n"),
        (
            "etc/portage/repos.conf",
            "[DEFAULT]\ntop = %(EROOT)ssrv\n[gentoo]\nlocation=%(top)s/tree",
        ),
        ("usr/share/portage/config/repos.conf", "[gentoo]\nlocation = /srv/tree\n"),
        ("etc/portage/make.conf", '#PORTDIR=/no\r\nTOP=/srv\r\nPORTDIR="${EPREFIX}$TOP/tree"\r\n'),
        ("etc/portage/make.conf/paths", "export PORTDIR='/srv/tree' # moved\n"),
        ("etc/make.conf", "PORTDIR=/srv/tree\n"),
    ],
)
def test_the_gentoo_tree_is_found_however_it_is_set(portage, name, text):
    portage.write(name, text)
    assert Repositories(portage.root).location("gentoo") == portage.root / "srv/tree"


def test_portdir_comes_first_if_it_exists(portage):
    portage.write("etc/portage/make.conf", "PORTDIR=/usr/portage\n")
    portage.write("etc/portage/repos.conf", "[gentoo]\nlocation = /srv/tree\n")
    for tree in "srv/tree", "usr/portage":
        (portage.root / tree).mkdir(parents=True)
        assert Repositories(portage.root).location("gentoo") == portage.root / tree
