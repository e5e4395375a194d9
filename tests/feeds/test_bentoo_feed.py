import pytest

from tests.support.documents import below, bentoo, item, json_feed
from tests.support.server import Reply, cached

FLAW = item("flaw", "security", "critical", below("1.2.3"))


@pytest.fixture
def watching(rig, server):
    """The feed is past its first check, with foo 1.2.1 installed and its flaw announced."""
    rig.portage.install("dev-libs/foo-1.2.1")
    rig.configure(server.serve(cached(bentoo(FLAW, serial=5))))
    assert rig.popups() == ["flaw"]
    return rig


def test_the_first_check_is_quiet_but_for_security_that_applies(rig, server):
    rig.portage.install("dev-libs/foo-1.2.1")
    elsewhere = item("elsewhere", "security", "critical", below("9", "dev-libs/bar"))
    rig.configure(server.serve(bentoo(FLAW, elsewhere, item("old", "release", "critical"))))
    assert rig.popups() == rig.unread == ["flaw"]
    assert (
        str(rig.notices(unread_only=True)[0].reason)
        == "dev-libs/foo-1.2.1 is installed, fixed in 1.2.3"
    )
    assert len(rig.notices(inapplicable_too=True)) == 3


@pytest.mark.parametrize(
    ("package", "details", "applies"),
    [
        ("dev-libs/foo-1.1-r2", {"slot": "1/7"}, True),
        ("dev-libs/foo-0.9", {"slot": "1"}, False),
        ("dev-libs/foo-2", {"slot": "1"}, False),
        ("dev-libs/foo-1.1", {"slot": "0"}, False),
        ("dev-libs/foo-1.1", {"slot": "1", "repository": "gentoo"}, False),
        ("dev-libs/foo-bar-1.1", {"slot": "1"}, False),
        ("dev-libs/-MERGING-foo-1.1", {"slot": "1"}, False),
    ],
)
def test_package_slot_repository_and_every_range_must_match(rig, server, package, details, applies):
    rig.portage.install(package, **details)
    rig.portage.write("var/db/pkg/dev-libs/foo-1.5", "a stray file")
    affects = below("2", slot="1")
    affects[0]["ranges"].append({"op": ">=", "ver": "1.0"})
    rig.configure(server.serve(bentoo(item("flaw", "security", affects=affects))))
    assert bool(rig.unread) is applies


@pytest.mark.parametrize("reply", [Reply(304), Reply(404), Reply(503)])
def test_a_later_install_announces_whatever_the_server_says(rig, server, reply):
    rig.configure(server.serve(bentoo(FLAW, item("release", "release", affects=below("2"))), reply))
    assert (rig.popups(), rig.status.health) == ([], "ok")
    rig.portage.install("dev-libs/foo-1.2.1")
    rig.check()
    assert rig.popups() == ["flaw", "release"]


def test_an_upgrade_withdraws_it_with_no_request_and_a_downgrade_announces_it_again(
    watching, server
):
    watching.portage.uninstall("dev-libs/foo-1.2.1")
    watching.portage.install("dev-libs/foo-1.2.3")
    watching.wait(seconds=40)
    assert (
        [*watching.screen.open.values()]
        == watching.popups()[-1:]
        == ["Flaws were fixed in 1 package"]
    )
    assert (watching.unread, len(server.requests)) == ([], 1)
    watching.portage.install("dev-libs/foo-1.0")
    watching.wait(seconds=40)
    assert (watching.unread, watching.popups()) == (["flaw"], ["Applies again: flaw"])


def test_a_dropped_notice_is_withdrawn_and_closed(watching, server):
    server.serve(bentoo(serial=6))
    watching.check()
    assert (watching.unread, watching.screen.open) == ([], {})


def test_a_dropped_notice_that_returns_is_the_same_notice(watching, server):
    before = watching.notices()
    server.serve(bentoo(serial=6), bentoo(FLAW, serial=7))
    watching.check()
    watching.check()
    assert (watching.notices(inapplicable_too=True), watching.popups()) == (before, [])


def test_an_unreadable_package_database_is_reported_and_withdraws_nothing(watching):
    database = watching.portage.root / "var/db/pkg"
    database.rename(database.with_name("aside"))
    database.write_text("not a folder")
    watching.check()
    assert (watching.status.health, watching.unread) == ("failed", ["flaw"])
    assert "package database can't be read" in watching.error
    database.unlink()
    database.with_name("aside").rename(database)
    watching.wait(seconds=40)
    assert (watching.status.health, list(watching.screen.open.values())) == ("ok", ["flaw"])


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (bentoo(item("new"), serial=4), "rollback"),
        (json_feed(item("new")), "lost its serial"),
        (bentoo(item("new"), serial="soon"), "serial"),
        (bentoo(item("new"), serial=6, expires="1/2/2027"), "expiry date"),
        (b"<html>Sign in</html>", "a web page"),
    ],
)
def test_a_refused_body_changes_nothing_stored(watching, server, body, reason):
    before = watching.notices(inapplicable_too=True)
    server.serve(Reply(200, body, {"ETag": '"bad"'}), Reply(304))
    watching.check()
    assert (watching.status.health, watching.notices(inapplicable_too=True)) == ("failed", before)
    assert reason in watching.error
    watching.check()
    assert server.requests[-1].headers["If-None-Match"] == '"v1"'


def test_an_expired_feed_fails_and_announces_but_withdraws_nothing(watching, server):
    for items in ([item("new")], [item("flaw", "security", "critical", below("0.1"))]):
        server.serve(bentoo(*items, serial=6, expires="2026-11-01T00:00:00Z"))
        watching.check()
        assert (watching.status.health, watching.error) == (
            "failed",
            "the feed expired on 2026-11-01",
        )
        assert watching.unread == ["new", "flaw"]
    assert watching.popups() == ["new", "test is not working"]


def test_a_feed_expires_behind_304s(rig, server):
    rig.configure(server.serve(cached(bentoo(expires="2026-12-02T00:00:00Z"))))
    assert rig.status.health == "ok"
    rig.wait(days=1)
    assert (rig.status.health, len(server.requests)) == ("failed", 2)


def test_a_bad_item_costs_only_itself(watching, server):
    items = [
        {"id": "flaw"},
        "junk",
        item("", title="no id"),
        item("bad-news", affects=below("?")),
        item("bad-flaw", "Security", "dire", affects="everything"),
        item("odd", "gossip", 7),
        item("twice", "release"),
        item("twice"),
    ]
    server.serve(bentoo(*items, serial=6))
    watching.check()
    found = {n.id: (n.type, n.severity) for n in watching.notices(unread_only=True)}
    assert found == {
        "flaw": ("security", "critical"),
        "bad-flaw": ("security", "warning"),
        "odd": ("news", "info"),
        "twice": ("release", "info"),
    }
    for name in ("flaw", "2", "no id", "bad-news", "bad-flaw", "odd", "twice"):
        assert any(str(warning).startswith(f"item {name}:") for warning in watching.status.warnings)


def test_a_new_url_clears_the_failure_validators_and_serial(watching, server):
    server.serve(Reply(410))
    watching.check()
    watching.configure(server.serve(bentoo(FLAW, item("new"), serial=1), path="/mirror"))
    assert (watching.status.health, watching.unread) == ("ok", ["new", "flaw"])
    assert server.requests[-1].headers["If-None-Match"] is None


def test_a_disabled_feed_is_judged_again_but_never_pops_up(rig, server):
    rig.configure(server.serve(bentoo(FLAW)))
    rig.configure({"name": "test", "url": server.url(), "enabled": False})
    rig.portage.install("dev-libs/foo-1")
    rig.wait(seconds=40)
    assert (rig.unread, rig.popups()) == (["flaw"], [])
    rig.portage.uninstall("dev-libs/foo-1")
    rig.wait(seconds=40)
    assert rig.unread == []


def test_a_notice_that_does_not_apply_is_not_read_with_the_rest_and_comes_when_it_does(rig, server):
    rig.configure(server.serve(bentoo(), bentoo(FLAW, item("other", affects=below("1.2.3")))))
    rig.check()
    assert rig.store.marking.read_all() == 0
    rig.store.marking.read(rig.store.notices.with_id("other"))
    rig.portage.install("dev-libs/foo-1")
    rig.wait(seconds=40)
    assert rig.popups() == ["flaw", "other"]
