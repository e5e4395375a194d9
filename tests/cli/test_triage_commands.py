import pytest

from tests.support.commands import run, run_json
from tests.support.documents import bentoo, item, rss
from tests.support.rig import write_config


@pytest.fixture(autouse=True)
def _three_unread(paths, server):
    flaws = (
        item("grave", "security", "critical", content_text="See cve-2026-12345."),
        item("mild", "security", "warning"),
    )
    blog = {"name": "blog", "url": server.serve(rss(), rss("post"), path="/blog")}
    write_config(paths, server.serve(bentoo(*flaws)), blog)
    run("check")
    run("check")


def listed(*arguments):
    return sorted(notice["id"] for notice in run_json("list", *arguments))


@pytest.mark.parametrize(
    ("filters", "ids"),
    [
        (["--feed", "BLOG"], ["post"]),
        (["--severity", "Warning"], ["grave", "mild"]),
        (["--search", "CVE-2026-12345"], ["grave"]),
        (["--search", "blog"], ["post"]),
        (["--feed", "blog", "--severity", "critical"], []),
    ],
)
def test_list_and_read_all_take_the_same_filters(filters, ids):
    assert listed(*filters) == ids
    assert run_json("read", "--all", *filters) == {"read": len(ids)}
    assert listed() == sorted({"grave", "mild", "post"} - set(ids))


def test_a_misspelt_feed_is_refused_and_marks_nothing():
    assert run("read", "--all", "--feed", "blgo").returncode == 1
    assert len(listed()) == 3


def test_markings_are_undone_one_by_one():
    run("read", "mild")
    run("read", "--all")
    run("unread", "mild")
    assert listed() == ["mild"]
    for count, unread in ((1, []), (2, ["grave", "post"]), (1, ["grave", "mild", "post"])):
        assert (run_json("undo"), listed()) == ({"undone": count}, unread)
    assert run_json("undo") == {"undone": 0}


def test_a_snoozed_notice_leaves_the_list_and_the_count():
    until = run_json("snooze", "grave", "2h")["snoozed_until"]
    assert (listed(), run_json("status")["unread"]) == (["mild", "post"], 2)
    shown = run_json("show", "grave")
    assert (shown["snoozed_until"], shown["cves"]) == (until, ["CVE-2026-12345"])


def test_a_hidden_notice_is_found_with_the_rule_that_hid_it(paths):
    paths.config.write_text(f'{paths.config.read_text()}\n[[rule]]\ntitle = "po*"\nthen = "hide"')
    assert listed() == ["grave", "mild"]
    assert "post (hidden by rule 1 (po*))" in run("list", "--all").stdout


def test_a_pause_can_end_at_a_time_of_day():
    assert run_json("pause", "--until", "7:30 pm", "--all")["paused_until"].endswith("T19:30:00Z")
    assert "critical notices too" in run("status").stdout
