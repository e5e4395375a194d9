import gzip
import socket
from datetime import datetime, timedelta

import pytest
import trustme

from tests.support.commands import run, run_installed, run_json
from tests.support.documents import rss, status_page
from tests.support.rig import write_config
from tests.support.server import Reply
from tray.config.presets import presets
from tray.config.reading import load_settings
from tray.subscribe.trial import row_from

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


def test_add_refuses_a_duplicate_and_a_taken_name_before_any_request(paths, server):
    write_config(paths, server.url())
    assert "already watched" in run("add", server.url() + "/#x").stderr
    assert "already named" in run("add", server.url("/other"), "--name", "TEST").stderr
    assert "already watched" in run("add", server.url().replace("https", "http")).stderr
    assert not server.requests


def test_every_preset_can_be_named_and_is_in_the_help(portage):
    portage.install("dev-libs/foo-1")
    help_text = "".join(run("add", "--help").stdout.split())
    for preset in presets():
        assert row_from(preset.feed.name.upper(), portage.root).feed == preset.feed
        assert preset.feed.name in help_text or preset.is_for_long_term_support
    assert len(presets()) == 8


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
        "plain": "https://three.example/",
    }
    for words in (
        "Again: already watched",
        "password",
        "Bookmark: it has no",
    ):
        assert words in report
    assert report.endswith("Imported 3 feeds, skipped 3.\n")
    assert "hunter2" not in report


@pytest.mark.parametrize(
    ("text", "reason"), [("<rss/>", "not an OPML"), ("\n<opml>\n<a>", "line 3")]
)
def test_import_refuses_what_is_not_opml(text, reason):
    result = run_installed("import", "-", input=text)
    assert (result.returncode, reason in result.stderr) == (1, True), result.stderr


def test_without_portage_its_presets_are_not_offered(monkeypatch):
    offered = run_installed("add", "--help").stdout
    monkeypatch.setenv("_NOTICE_TRAY_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", "notice-tray add ")
    monkeypatch.setenv("COMP_CWORD", "2")
    for text in (offered, run_installed().stdout):
        assert ("github-status" in text, "entoo" in text) == (True, False)


def test_what_is_exported_imports_again(paths):
    feeds = {"a": 'https://one.example/?a="<1>"&b', "b": "file:///srv/feed.xml"}
    write_config(paths, *({"name": name, "url": url} for name, url in feeds.items()))
    exported = run_installed("export").stdout
    write_config(paths)
    run_installed("import", "-", input=exported)
    assert watched(paths) == feeds


@pytest.mark.parametrize(
    ("words", "offer"), [("ch", "check"), ("add ubu", "ubuntu-security"), ("remove t", "test")]
)
def test_the_shell_completes_commands_presets_and_feeds(paths, monkeypatch, words, offer):
    write_config(paths, "feed.xml")
    monkeypatch.setenv("_NOTICE_TRAY_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", f"notice-tray {words}")
    monkeypatch.setenv("COMP_CWORD", str(len(words.split())))
    assert run_installed().stdout.split() == [f"plain,{offer}"]


def test_a_first_add_brings_only_what_was_asked_for(paths, server):
    paths.config.unlink()
    assert run_json("check")["feeds"] == []
    run("add", server.serve(rss()), "--name", "x")
    assert list(watched(paths)) == ["x"]


@pytest.mark.parametrize("scheme", ["http://", "feed://", "feed:https://"])
def test_add_tries_another_scheme_over_https(paths, server, scheme):
    url = server.serve(gzip.compress(rss("a")), path="/feed.xml.gz")
    assert run("add", url.replace("https://", scheme), "--name", "x").returncode == 0
    assert watched(paths) == {"x": url}


def test_an_http_address_whose_site_has_no_https_is_said_so_when_added_or_imported(paths):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/feed"
        assert "no https" in run_installed("add", url).stderr
        run_installed(
            "import", "-", input=f'<opml><body><outline text="x" xmlUrl="{url}"/></body></opml>'
        )
        (feed,) = run_json("check", code=1)["feeds"]
    assert (feed["error_code"], feed["url"]) == ("no-https", url.replace("http", "https"))


def test_add_tries_each_feed_of_a_page_until_one_reads(paths, server):
    link = '<link rel=alternate type="application/rss+xml" href="{}">'.format
    page = f'<html>{link("/comments/feed")}{link("/gone")}<a href="/rss.xml">Subscribe</a>'
    good = server.serve(rss(), path="/rss.xml")
    run("add", server.serve(page.encode()), "--name", "x")
    paths_asked = [request.path for request in server.requests]
    assert (paths_asked, watched(paths)) == (
        ["/feed", "/gone", "/comments/feed", "/rss.xml"],
        {"x": good},
    )


def test_a_feed_added_again_under_its_name_keeps_its_unread_notices(server):
    run("add", server.serve(rss("old"), rss("unread", "old")), "--name", "x")
    run("check")
    run("remove", "x")
    assert run_json("list", "--all") == []
    run("add", server.serve(rss("history", "unread"), path="/corrected"), "--name", "x")
    assert [notice["id"] for notice in run_json("list")] == ["unread"]


def test_a_list_from_a_server_adds_no_file(paths, server):
    opml = b'<opml><body><outline text="x" xmlUrl="file:///srv/feed.xml"/></body></opml>'
    assert "can't add a file" in run("import", server.serve(opml)).stdout
    assert watched(paths) == {}


@pytest.mark.parametrize(
    "typed",
    [
        "me:hunter2@{}/x",
        "me:hun/hunter2@{}/x",
        "hunter2@{}/x",
        "{}/x?token=hunter2",
        "http://me:hunter2@{}/x",
    ],
)
def test_a_secret_in_a_typed_address_reaches_no_message_or_log(server, monkeypatch, typed):
    monkeypatch.setenv("NOTICE_TRAY_LOG_LEVEL", "debug")
    address = typed.format(f"localhost:{server.server_address[1]}")
    for command in ("add", "fetch", "import"):
        result = run(command, address)
        assert (result.returncode, "hunter2" in result.stdout + result.stderr) == (1, False)


def test_a_token_in_an_address_makes_no_name_and_export_warns_of_it(paths, server):
    url = server.url("/feed?token=hunter2")
    server.serve(rss(title=f"Feed at {url}"), path="/feed?token=hunter2")
    run("add", url)
    assert list(watched(paths)) == ["feed-at"]
    assert "hunter2" not in run("status", "--json").stdout
    assert "feed-at holds a token" in run("export").stderr


def test_folders_and_titles_survive_import_and_export(paths):
    run_installed("import", "-", input=OPML.format("utf-8"))
    imported = load_settings(paths.config).feeds
    assert (imported[0].group, imported[0].title) == ("Folder/Deeper", "Café & Co")
    exported = run_installed("export").stdout
    write_config(paths)
    run_installed("import", "-", input=exported)
    assert set(load_settings(paths.config).feeds) == set(imported)


def test_a_private_ca_is_trusted_for_its_own_feed_alone(paths, new_server, tmp_path):
    private = trustme.CA()
    private.cert_pem.write_to_path(tmp_path / "ca.pem")
    server = new_server(private.issue_cert("127.0.0.1"))
    assert "ca_file" in run("add", server.serve(rss())).stderr
    run("add", server.url(), "--name", "x", "--ca-file", tmp_path / "ca.pem")
    other = {"name": "other", "url": server.serve(rss(), path="/other")}
    write_config(
        paths, {"name": "x", "url": server.url(), "ca_file": str(tmp_path / "ca.pem")}, other
    )
    assert [feed["health"] for feed in run_json("check", code=1)["feeds"]] == ["ok", "failed"]


def test_a_status_page_is_checked_every_ten_minutes_and_its_open_incident_is_unread(paths, server):
    run("add", server.serve(status_page("Investigating")))
    (feed,) = run_json("status")["feeds"]
    wait = datetime.fromisoformat(feed["next_check"]) - datetime.fromisoformat(feed["last_success"])
    assert (load_settings(paths.config).feeds[0].interval, wait <= timedelta(minutes=12)) == (
        None,
        True,
    )
    assert [notice["state"] for notice in run_json("list")] == ["open"]


def test_add_and_edit_set_a_group_and_an_interval_and_take_the_shown_name(paths, server):
    run("add", server.serve(rss()), "--name", "x", "--group", "Work/Status", "--interval", "2h")
    (feed,) = load_settings(paths.config).feeds
    assert (feed.group, feed.interval) == ("Work/Status", timedelta(hours=2))
    write_config(paths, {"name": "x", "url": server.url(), "title": "My Cloud", "group": "Work"})
    assert run("edit", "my cloud", "--interval", "30m").returncode == 0
    (feed,) = load_settings(paths.config).feeds
    assert (feed.group, feed.interval) == ("Work", timedelta(minutes=30))
    run("edit", "x", "--interval", "", "--group", "", "--name", "y")
    (feed,) = load_settings(paths.config).feeds
    assert (feed.name, feed.group, feed.interval) == ("y", "", None)
    assert [run("edit", "y", *more).returncode for more in ([], ["--interval", "1m"])] == [2, 2]


def test_a_shown_name_that_two_feeds_share_is_refused(paths):
    write_config(paths, *({"name": n, "url": f"{n}.xml", "title": "Status"} for n in "ab"))
    assert "use one of their names: a, b" in run("remove", "status").stderr
    assert len(load_settings(paths.config).feeds) == 2


def test_a_401_says_how_to_give_a_token(server):
    assert "--bearer" in run("add", server.serve(Reply(401))).stderr


LARGE = rss({"title": "a", "description": "x" * 3 * 2**20})


def test_add_gives_a_large_feed_room_and_says_so_unless_a_limit_was_chosen(paths, server):
    url = server.serve(LARGE)
    assert run("add", url, "--max-size", "1MiB").returncode == 1
    assert "its max_size is now 7MiB" in run("add", url).stdout
    assert load_settings(paths.config).feeds[0].max_size == 7 * 2**20


def test_add_leaves_a_small_feeds_limit_alone(paths, server):
    run("add", server.serve(rss("a")))
    assert "max_size" not in paths.config.read_text()


def test_a_refusal_names_the_user_agent_which_is_then_sent(paths, server):
    def for_browsers(handler):
        (Reply(200, rss("a")) if handler.headers["User-Agent"] == "Mozilla" else Reply(403))(
            handler
        )

    url = server.serve(for_browsers)
    assert "user_agent" in run("add", url).stderr
    assert run("add", url, "--user-agent", "Mozilla").returncode == 0
    assert run("check").returncode == 0


def test_the_servers_charset_reaches_the_reader(paths, server):
    headers = {"Content-Type": "text/xml; charset=windows-1257"}
    url = server.serve(Reply(200, rss("Tīkla").decode().encode("cp1257"), headers))
    run("add", url)
    assert run_json("list", "--all")[0]["title"] == "Tīkla"
    assert run_json("fetch", url)["notices"][0]["title"] == "Tīkla"


@pytest.mark.parametrize("command", ["check", "status"])
def test_a_garbled_feed_is_not_shown_as_just_ok(paths, server, command):
    run("add", server.serve(rss("Привет").decode().encode("koi8-r")))
    assert "some letters are lost" in run(command).stdout


def test_an_empty_group_removes_its_key(paths, server):
    run("add", server.serve(rss("a")), "--name", "a", "--group", "Work")
    run("edit", "a", "--group", "")
    assert "group" not in paths.config.read_text()


def test_an_empty_size_removes_its_key(paths, server):
    run("add", server.serve(rss("a")), "--name", "a", "--max-size", "2MiB")
    assert run("edit", "a", "--max-size", "").returncode == 0
    assert "max_size" not in paths.config.read_text()


def test_a_feed_over_the_ceiling_is_not_told_to_raise_its_limit(home):
    (home / "huge.xml").write_bytes(rss({"description": "a" * 2**24}))
    assert "16 MiB, which can't be raised" in run("add", home / "huge.xml").stderr


def test_fetch_can_try_the_user_agent_that_a_403_suggests(server):
    url = server.serve(Reply(403), rss("a"))
    assert "--user-agent" in run("fetch", url).stderr
    assert run("fetch", url, "--user-agent", "Browser/1").returncode == 0
    assert server.requests[-1].headers["User-Agent"] == "Browser/1"
