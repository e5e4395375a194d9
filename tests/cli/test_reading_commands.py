import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.commands import run, run_installed, run_json
from tests.support.documents import below, bentoo, item, rss
from tests.support.rig import write_config
from tests.support.server import Reply, cached
from tray import __version__

FLAW = item("flaw", "security", "critical", below("2"), date_published="2026-09-30T02:00:00+02:00")
FLAW_JSON = {
    "id": "flaw",
    "title": "flaw",
    "url": "https://notices.example/flaw",
    "summary": "Text.",
    "type": "security",
    "severity": "critical",
    "published": "2026-09-30T00:00:00Z",
    "updated": None,
    "cves": [],
    "state": None,
    "snoozed_until": None,
}


@pytest.fixture
def checked(paths, portage, server):
    portage.install("dev-libs/foo-1")
    other = item("other", affects=below("2", "dev-libs/bar"))
    write_config(paths, server.serve(bentoo(FLAW, other, item("old"))))
    return run_json("check")


def test_version():
    assert run("--version").stdout == f"notice-tray {__version__}\n"


def test_fetch_reports_the_response_and_stores_nothing(server, paths):
    body = bentoo(FLAW)
    url = server.serve(cached(body))
    assert run_json("fetch", url) == {
        "url": url,
        "outcome": "ok",
        "status": 200,
        "bytes": len(body),
        "attempts": 1,
        "etag": '"v1"',
        "retry_after": None,
        "error": None,
        "warnings": [],
        "notices": [FLAW_JSON],
    }
    assert run_json("fetch", url, "--etag", '"v1"')["outcome"] == "not-modified"
    assert not paths.state_home.exists()


@pytest.mark.parametrize(
    ("reply", "code", "wanted"),
    [
        (Reply(204), 0, {"outcome": "no-content", "status": 204}),
        (Reply(503, b"busy"), 75, {"outcome": "retry", "attempts": 2, "bytes": 4}),
        (Reply(429, headers={"Retry-After": "90"}), 75, {"retry_after": 90, "attempts": 1}),
        (Reply(404), 1, {"outcome": "fail", "status": 404}),
        (b"<html>", 1, {"outcome": "fail", "status": 200, "bytes": 6}),
    ],
)
def test_fetch_exit_codes(server, reply, code, wanted):
    result = run_json("fetch", server.serve(reply), "--retries", 1, code=code)
    assert result | wanted == result
    assert bool(result["error"]) == bool(code)


def test_fetch_reads_a_pipe_and_keeps_escapes_from_the_terminal():
    feed = bentoo(item("a", title="red\x1b[31m \x9b2J\u202eevil\ud800")).decode()
    assert "  red ›2Jevil\n" in run_installed("fetch", "-", input=feed).stdout


def test_check_and_status_have_their_documented_shape(checked, server):
    status = run_json("status")
    (feed,) = status["feeds"]
    assert (status["unread"], status["paused_until"]) == (1, None)
    assert (feed["name"], feed["url"], feed["health"], feed["error"]) == (
        "test",
        server.url(),
        "ok",
        None,
    )
    assert feed["last_success"] < feed["next_check"]
    assert checked == status | {"feeds": [feed | {"new": 3, "updated": 0, "held_until": None}]}
    run_json("check", "--due")
    assert len(server.requests) == 1


def test_list_show_and_read(checked):
    (notice,) = run_json("list")
    reason = "dev-libs/foo-1 is installed, fixed in 2"
    extra = {"ref": notice["ref"], "feed": "test", "read": False, "applies": True, "reason": reason}
    assert notice == FLAW_JSON | extra | {"source": "test", "exploited": []}
    assert {n["id"]: n["applies"] for n in run_json("list", "--all")} == {
        "flaw": True,
        "old": True,
        "other": False,
    }
    assert "critical  test  flaw" in run("list").stdout
    assert run("show", notice["ref"]).stdout == run("show", "flaw").stdout
    assert (
        f"Applies: {reason}\nhttps://notices.example/flaw\n\nText.\n" in run("show", "flaw").stdout
    )
    assert run("read", notice["ref"], "nonsense").returncode == 1
    assert run_json("list") == [notice]
    assert run_json("read", notice["ref"]) == {"read": 1}
    assert (run_json("list"), run_json("read", "--all")) == ([], {"read": 0})


def test_a_bare_date_is_the_same_day_in_every_zone(checked, monkeypatch):
    monkeypatch.setenv("TZ", "PST8")
    assert "30 September 2026\n" in run("show", "flaw").stdout


def test_a_fatal_failure_outranks_a_retryable_one_and_a_hold_is_reported(paths, server, new_server):
    busy = new_server().serve(Reply(503, headers={"Retry-After": "600"}))
    write_config(paths, server.url(), {"name": "busy", "url": busy})
    assert run("check").returncode == 1
    result = run("check", "BUSY")
    assert (result.returncode, "the server asked us to wait until" in result.stdout) == (75, True)


def test_pause_and_resume():
    until = run_json("pause", "90m")["paused_until"]
    assert run_json("status")["paused_until"] == until
    run("resume")
    assert run_json("status")["paused_until"] is None


@pytest.mark.parametrize(
    "arguments",
    [["pause", "soon"], ["read"], ["fetch"], ["fetch", "x", "--timeout", "nan"], ["nonsense"]],
)
def test_bad_usage_exits_2_with_json(arguments):
    assert run_json(*arguments, code=2)["error"]


def test_a_broken_config_is_one_json_error(paths):
    write_config(paths, interval="1s")
    assert run_json("status", code=1) == {"error": f"{paths.config}: interval must be at least 5m"}


@pytest.mark.parametrize(
    ("variables", "logs"),
    [
        ({}, False),
        ({"NOTICE_TRAY_LOG_LEVEL": "Info"}, True),
        ({"BENTOO_TRAY_LOG_LEVEL": "debug"}, True),
        ({"NOTICE_TRAY_LOG_LEVEL": "error", "BENTOO_TRAY_LOG_LEVEL": "debug"}, False),
    ],
)
def test_the_log_level_comes_from_the_environment(paths, server, monkeypatch, variables, logs):
    write_config(paths, server.serve(rss()))
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert ("INFO test: checked" in run("check").stderr) is logs


def test_checking_a_public_feed_loads_neither_qt_nor_the_keyring(paths, server):
    write_config(paths, server.serve(rss("a")))
    script = "import sys, tray.cli.main as m; m.run(['check']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "requests" in modules
    assert not {"PySide6", "secretstorage", "keyring", "feedparser"} & set(modules)


def test_check_shows_progress_on_a_terminal(paths, server):
    write_config(paths, server.serve(rss()))
    script = "import pty, sys; pty.spawn([sys.executable, '-m', 'tray', 'check'])"
    shown = subprocess.check_output([sys.executable, "-c", script], stdin=subprocess.DEVNULL)
    assert b"Checking" in shown
    assert b"1/1" in shown


def test_check_due_judges_again_when_the_packages_have_changed(checked, portage, server):
    portage.uninstall("dev-libs/foo-1")
    assert (run_json("check", "--due")["unread"], len(server.requests)) == (0, 1)


def test_a_failure_has_english_words_and_a_code(paths, server):
    write_config(paths, server.url())
    (feed,) = run_json("check", code=1)["feeds"]
    assert (feed["error"], feed["error_code"]) == ("feed not found (404)", "http-status")


def test_a_quiet_check_prints_only_problems(paths, server):
    good = {"name": "good", "url": server.serve(rss("a"), path="/good")}
    write_config(paths, good)
    result = run("check", "--quiet")
    assert (result.returncode, result.stdout + result.stderr) == (0, "")
    write_config(paths, good, server.url())
    (line,) = run("check", "--quiet").stdout.splitlines()
    assert line.startswith("test  failed  feed not found (404)")


def test_a_plain_feed_makes_no_claim_about_whom_it_applies_to(paths, server):
    write_config(paths, server.serve(rss("a")))
    run("check")
    assert "pplies" not in run("show", "a").stdout


@pytest.mark.parametrize("wanted", ["test", "work", "Work/Status", "the SHOWN title"])
def test_a_feed_is_chosen_by_its_name_its_group_or_its_title(paths, server, wanted):
    url = server.serve(bentoo(item("a", "security")))
    other = {"name": "other", "url": f"{url}?other", "group": "Workshop"}
    write_config(
        paths,
        {"name": "test", "url": url, "group": "Work/Status", "title": "The shown title"},
        other,
    )
    run("check")
    assert [notice["feed"] for notice in run_json("list", "--feed", wanted)] == ["test"]


def test_resume_ends_the_quiet_hours_and_says_when_there_was_nothing_to_end(paths):
    now = datetime.now(UTC)
    write_config(
        paths, quiet_hours=f"{now - timedelta(hours=1):%H:%M}-{now + timedelta(hours=1):%H:%M}"
    )
    assert [run("resume").stdout for _ in range(2)] == ["Resumed.\n", "Nothing was paused.\n"]
    assert run_json("status")["quiet_until"] is None
