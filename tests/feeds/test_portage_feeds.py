import shutil

import pytest

from tests.support.documents import advisory, below, bentoo, fixed_in, item

ID = "2026-08-02-change"
BAR = "dev-libs/bar needs a security update"


def names(rig):
    return [feed.name for feed in rig.overview.feeds]


def test_the_sources_appear_only_with_portage_and_can_be_turned_off(rig, portage):
    rig.configure()
    assert names(rig) == []
    portage.list_unread()
    portage.advise("202605-01", advisory(fixed_in("2")))
    rig.wait(seconds=40)
    assert names(rig) == ["portage-news", "glsa"]
    rig.configure(gentoo={"news": False})
    assert names(rig) == ["glsa"]


def test_news_is_unread_on_the_first_run_and_withdrawn_by_eselect(rig, portage):
    portage.news(ID, "A change")
    portage.list_unread(ID)
    rig.configure()
    assert rig.popups() == rig.unread == ["A change"]
    portage.list_unread()
    rig.wait(seconds=40)
    assert (rig.unread, rig.screen.open) == ([], {})


@pytest.mark.parametrize("order", ["news first", "feed first", "both at the first check"])
def test_an_id_in_both_is_one_notice_announced_once_in_the_feeds_version(
    rig, portage, server, order
):
    def news():
        portage.news(ID)
        portage.list_unread(ID)

    def feed():
        server.serve(bentoo(item(ID, title="The feed's title")))

    portage.list_unread()
    if order == "both at the first check":
        news(), feed()
        rig.configure(server.url())
    else:
        rig.configure(server.serve(bentoo()))
        for arrive in (news, feed) if order == "news first" else (feed, news):
            arrive()
            rig.check()
    assert len(rig.popups()) == len(rig.screen.open) == len(rig.notices(inapplicable_too=True)) == 1
    assert rig.unread == ["The feed's title"]
    portage.list_unread()
    rig.wait(seconds=40)
    assert (rig.unread, rig.screen.open) == ([], {})


def test_a_twin_read_with_eselect_can_be_marked_unread_for_good(rig, portage, server):
    portage.news(ID)
    portage.list_unread(ID)
    rig.configure(server.serve(bentoo(item(ID))))
    portage.list_unread()
    rig.check()
    rig.store.marking.unread([rig.notices()[0]])
    rig.check()
    assert rig.unread == [ID]


def test_a_twin_that_the_feed_drops_shows_again_without_a_second_popup(rig, portage, server):
    portage.news(ID)
    portage.list_unread(ID)
    rig.configure(server.serve(bentoo(item(ID)), bentoo()))
    rig.check()
    assert (len(rig.popups()), rig.unread) == (1, ["Portage's title"])


def test_advisories_follow_syncs_and_emerges(rig, portage):
    portage.install("dev-libs/foo-1", repository="gentoo")
    portage.advise("202605-01", advisory(fixed_in("2"), title="Foo"))
    portage.advise("202605-02", advisory(fixed_in("2"), "dev-libs/bar", title="Bar"))
    rig.configure()
    assert rig.popups() == ["1 package needs security updates"]

    portage.uninstall("dev-libs/foo-1")
    portage.install("dev-libs/bar-1")
    rig.wait(seconds=40)
    rig.check()
    rig.restart()
    assert (rig.popups(), rig.unread) == ([BAR], ["Bar"])

    portage.advise("202605-03", advisory(fixed_in("3"), "dev-libs/bar", title="Bar again"))
    portage.write("var/lib/portage/glsa_injected", "202605-02\n")
    rig.wait(seconds=40)
    assert (rig.popups(), rig.unread) == ([BAR], ["Bar again"])


def test_an_idle_tick_reads_nothing(rig, portage):
    portage.list_unread()
    portage.advise("202605-01", advisory(fixed_in("2")))
    rig.configure()
    rig.service.tick()
    assert not rig.pending


def test_advisories_that_vanish_fail_visibly_and_withdraw_nothing(rig, portage):
    portage.install("dev-libs/foo-1")
    portage.advise("202605-01", advisory(fixed_in("2"), title="Foo"))
    rig.configure()
    shutil.rmtree(portage.root / "var/db/repos")
    rig.wait(seconds=40)
    assert (rig.status.health, rig.unread) == ("failed", ["Foo"])


@pytest.mark.parametrize(
    ("keys", "fields"),
    [({"enabled": False}, {}), ({"exclude": ["change"]}, {}), ({}, {"affects": below("2")})],
    ids=["disabled", "filtered out", "not applying"],
)
def test_a_twin_hides_only_behind_a_notice_that_is_shown(rig, portage, server, keys, fields):
    portage.list_unread()
    url = server.serve(bentoo(item(ID, **fields)))
    rig.configure(url)
    rig.configure({"name": "test", "url": url, **keys})
    portage.news(ID)
    portage.list_unread(ID)
    rig.wait(seconds=40)
    assert rig.popups() == rig.unread == ["Portage's title"]


def test_a_hidden_twin_comes_out_when_its_feed_is_disabled(rig, portage, server):
    portage.news(ID)
    portage.list_unread(ID)
    rig.configure(server.serve(bentoo(item(ID))))
    rig.configure({"name": "test", "url": server.url(), "enabled": False})
    assert rig.unread == ["Portage's title"]
    rig.configure(server.url())
    assert rig.unread == [ID]
    rig.configure({"name": "test", "url": server.url(), "enabled": False})
    portage.list_unread()  # read with eselect
    rig.wait(seconds=40)
    assert rig.unread == []


def test_a_source_that_is_being_read_is_not_started_again_and_misses_no_change(rig, portage):
    portage.list_unread()
    rig.configure()
    portage.news(ID)
    portage.list_unread(ID)
    rig.service.tick()
    portage.list_unread(ID, "2026-09-09-later")
    rig.service.tick()
    rig.service.check_now()
    assert len(rig.pending) == 1
    rig.settle()
    portage.list_unread()
    rig.wait(seconds=40)
    assert rig.unread == []
