import pytest

from tests.support.documents import rss
from tray.base.errors import ConfigError
from tray.config.changes import ConfigEdits


@pytest.fixture
def unnamed(rig, server):
    """Two feeds on one host, each with an unread notice that is named after its path."""
    feeds = [{"url": server.serve(rss(), rss(path), path=f"/{path}")} for path in "ab"]
    rig.configure(*feeds)
    rig.check()
    assert rig.popups() == ["b", "a"]
    return feeds


def owners(rig):
    addresses = {feed.name: feed.url[-1] for feed in rig.overview.feeds}
    return {notice.title: (notice.feed, addresses[notice.feed]) for notice in rig.notices()}


def test_unnamed_feeds_keep_their_names_and_notices_however_they_are_ordered(rig, unnamed):
    before = owners(rig)
    rig.configure(*reversed(unnamed))
    rig.restart()
    rig.check()
    assert (owners(rig), rig.popups()) == (before, [])
    rig.service.profile().save(ConfigEdits(removed=[before["a"][0]]))
    assert owners(rig) == {"b": before["b"]}


def test_a_feed_dropped_by_hand_is_forgotten_after_90_days(rig, unnamed):
    rig.configure(unnamed[0])
    for days, stored in ((89, 2), (2, 2), (1, 1)):
        rig.wait(days=days)
        assert rig.store.rows("SELECT count(*) FROM notices") == [(stored,)]
        assert len(rig.store.feeds.all()) == stored


def test_a_feed_put_back_by_hand_with_another_address_keeps_its_unread_notices(rig, server):
    rig.configure(server.serve(rss(), rss("unread")))
    rig.check()
    rig.configure()
    rig.configure(server.serve(rss("history", "unread"), path="/corrected"))
    assert (rig.unread, rig.popups()) == (["unread"], ["unread"])


@pytest.mark.parametrize("text", ["", "\ufeff \r\n"])
def test_a_config_that_has_become_empty_is_broken_and_not_the_default_feed(rig, server, text):
    rig.configure(server.serve(rss()))
    rig.paths.config.write_text(text)
    rig.restart()
    assert [feed.name for feed in rig.overview.feeds] == ["test"]
    assert str(rig.overview.problems[0]).startswith("config.toml: has become empty")
    with pytest.raises(ConfigError):
        rig.service.profile().save(ConfigEdits({"interval": "1h"}))


def test_no_config_watches_nothing_also_after_another_setting_is_saved(rig):
    rig.restart()
    assert (rig.overview.feeds, rig.paths.config.exists()) == ((), False)
    assert rig.service.profile().save(ConfigEdits({"interval": "1h"})).feeds == ()


def test_a_rule_for_a_feed_that_is_not_watched_brings_a_warning(rig, server):
    rig.configure(server.serve(rss()), rule=[{"feeds": ["TEST", "tset"], "then": "silent"}])
    assert list(map(str, rig.overview.settings.warnings)) == ["rule 1: no feed is named tset"]
