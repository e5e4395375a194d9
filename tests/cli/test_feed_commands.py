import pytest

from tests.support.commands import run, run_json
from tests.support.documents import rss
from tests.support.rig import write_config
from tests.support.server import Reply
from tray.config.presets import presets
from tray.config.reading import load_settings
from tray.subscribe.addresses import row_from

OPML = """<?xml version="1.0" encoding="{}"?>
<opml version="1.0"><body>
  <outline text="Folder"><outline text="Deeper">
    <outline text="Café & Co" xmlUrl="https://one.example/?a=1&b=2"/>
  </outline></outline>
  <outline title="Café <Co> &" xmlurl=" https://two.example/feed "/>
  <outline text="Again" xmlUrl="https://TWO.example:443/feed/"/>
  <outline text="Plain" xmlUrl="http://three.example/"/>
  <outline xmlUrl="https://me:hunter2@four.example/"/>
  <outline text="Bookmark" type="link" url="https://five.example/"/>
  <outline text="Empty folder"/>
</body></opml>"""


@pytest.fixture(autouse=True)
def _no_feeds(paths):
    write_config(paths)


def watched(paths):
    return {feed.name: feed.url for feed in load_settings(paths.config).feeds}


def test_add_costs_one_request_and_names_the_feed_from_its_title(paths, server):
    url = server.serve(rss("old", title="Example: Status Page"))
    assert run("add", url).returncode == 0
    status = run_json("check", "--due")
    assert watched(paths) == {"example-status-page": url}
    assert (status["feeds"][0]["health"], status["unread"], len(server.requests)) == ("ok", 0, 1)


def test_add_follows_a_pages_link_to_its_feed(paths, server):
    feed = server.serve(rss(), path="/blog/feed?a&b")
    page = b"""<!doctype html><link rel=stylesheet href=x.css><base href="/blog/">
        <LINK REL="Alternate" type='application/rss+xml' href="feed?a&amp;b">"""
    run("add", server.serve(page).removeprefix("https://"), "--name", "My blog")
    assert watched(paths) == {"My blog": feed}


@pytest.mark.parametrize(
    ("reply", "code", "reason"),
    [
        (b"<html>Hello", 1, "links to no feed"),
        (
            b'<html><link rel=alternate type="application/rss+xml" href="file:///x">',
            1,
            "links to no feed",
        ),
        (b"{}", 1, "not a feed"),
        (Reply(204), 1, "sent no feed"),
        (Reply(429), 75, "too many requests"),
        (Reply(301, headers={"Location": "/known"}), 1, "already watched, as test"),
    ],
)
def test_add_refuses_with_the_reason_and_saves_nothing(paths, server, reply, code, reason):
    write_config(paths, server.serve(rss(), path="/known"))
    before = paths.config.read_bytes()
    result = run("add", server.serve(reply))
    assert (result.returncode, reason in result.stderr) == (code, True), result.stderr
    assert paths.config.read_bytes() == before


def test_add_refuses_a_duplicate_a_taken_name_and_http_before_any_request(paths, server):
    write_config(paths, server.url())
    assert "already watched" in run("add", server.url() + "/#x").stderr
    assert "already named" in run("add", server.url("/other"), "--name", "TEST").stderr
    assert "with https" in run("add", server.url().replace("https", "http")).stderr
    assert not server.requests


def test_every_preset_can_be_named_and_is_in_the_help():
    help_text = "".join(run("add", "--help").stdout.split())
    for preset in presets():
        assert row_from(preset.feed.name.upper()).feed == preset.feed
        assert preset.feed.name in help_text
    assert len(presets()) == 7


def test_remove_takes_the_notices_with_it(paths, server):
    run("add", server.serve(rss("a"), rss("b")), "--name", "x")
    assert (run("remove", "x").returncode, run("remove", "x").returncode) == (0, 1)
    assert watched(paths) == {}
    run("add", server.url(), "--name", "x")
    assert [notice["id"] for notice in run_json("list", "--all")] == ["b"]


def test_removing_a_portage_source_turns_it_off(paths, portage):
    portage.list_unread()
    run("remove", "portage-news")
    assert (load_settings(paths.config).gentoo_news, run_json("status")["feeds"]) == (False, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_import_reads_nested_folders_and_says_what_it_skipped(paths, tmp_path, encoding):
    (tmp_path / "feeds.opml").write_bytes(
        OPML.format(encoding).replace("\n", "\r\n").encode(encoding)
    )
    report = run("import", tmp_path / "feeds.opml").stdout
    assert watched(paths) == {
        "café-co": "https://one.example/?a=1&b=2",
        "café-co-2": "https://two.example/feed",
    }
    for words in (
        "Again: already watched",
        "try adding https://three",
        "password",
        "Bookmark: it has no",
    ):
        assert words in report
    assert report.endswith("Imported 2 feeds, skipped 4.\n")
    assert "hunter2" not in report


@pytest.mark.parametrize(
    ("text", "reason"), [("<rss/>", "not an OPML"), ("\n<opml>\n<a>", "line 3")]
)
def test_import_refuses_what_is_not_opml(text, reason):
    result = run("import", "-", input=text)
    assert (result.returncode, reason in result.stderr) == (1, True), result.stderr


def test_what_is_exported_imports_again(paths):
    feeds = {"a": 'https://one.example/?a="<1>"&b', "b": "file:///srv/feed.xml"}
    write_config(paths, *({"name": name, "url": url} for name, url in feeds.items()))
    exported = run("export").stdout
    write_config(paths)
    run("import", "-", input=exported)
    assert watched(paths) == feeds


@pytest.mark.parametrize(
    ("words", "offer"), [("ch", "check"), ("add ubu", "ubuntu-security"), ("remove t", "test")]
)
def test_the_shell_completes_commands_presets_and_feeds(paths, monkeypatch, words, offer):
    write_config(paths, "feed.xml")
    monkeypatch.setenv("_NOTICE_TRAY_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", f"notice-tray {words}")
    monkeypatch.setenv("COMP_CWORD", str(len(words.split())))
    assert run().stdout.split() == [f"plain,{offer}"]
