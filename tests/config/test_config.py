import re
import tomllib
from collections import Counter
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.distros import DebianRoot, Root, UbuntuRoot
from tests.support.documents import rss
from tray.base.errors import ConfigError
from tray.config.changes import ConfigEdits
from tray.config.editing import save_changes
from tray.config.keys import SettingsPage, key, keys_of, table_of
from tray.config.kinds import SIZE, ValueType
from tray.config.presets import presets_for, presets_shown
from tray.config.reading import load_settings, settings_from, settings_table
from tray.config.settings import Auth, Feed, Rule, RuleEffect, Settings
from tray.config.units import format_duration, parse_duration
from tray.model.notices import NoticeType, Severity
from tray.subscribe.draft import DraftFeed, SettingsDraft
from tray.subscribe.trial import row_from

COMMENTED = """\
# my settings
interval = "2h"  # often
future_key = 1

# about one
[[feed]]
name = "one"  # first
url = "https://one.example/"
colour = "red"

# about two
[[feed]]
name = "two"
url = "https://two.example/"

# about gentoo
[gentoo]
news = false
"""
NEW = Feed("new", "https://new.example/", include=('"quoted" \\ é',))


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "config.toml"

    def write(text):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


def test_a_config_that_lists_no_feed_means_none(config, tmp_path):
    assert load_settings(config("")).feeds == load_settings(config("mute = []")).feeds == ()
    assert load_settings(tmp_path / "missing").feeds == ()
    assert load_settings(config("feed = []")).feeds == ()


def test_every_key_is_read_and_written_back(config):
    text = """interval = "1h30m"
        mute = ["news", "release"]
        downgrade_critical = true
        skip_metered = false
        system_root = "/mnt"
        quiet_hours = "22:00-07:00"
        on_notice = ["a", " b "]
        hide_idle_icon = true
        advisories = { enabled = true, urls = ["list"] }
        rule = [{ feeds = ["a"], title = ["b*"], text = ["c"], then = "hide" }]
        gentoo = { news = false, glsa = false }
        [[feed]]
        name = "a"
        url = "file:///a"
        interval = "10m"
        severity = "warning"
        type = "security"
        announce_updates = true
        include = ["x"]
        exclude = ["y"]
        max_size = "4MiB"
        auth = "basic"
        username = "me"
        title = "A"
        group = "B"
        ca_file = "~/ca.pem"
        prereleases = false
        notify = false
        enabled = false"""
    settings = load_settings(config(text))
    (feed,) = settings.feeds
    assert (settings.interval, settings.mute) == (timedelta(minutes=90), ("release", "news"))
    assert (feed.severity, feed.type, feed.auth) == (
        Severity.WARNING,
        NoticeType.SECURITY,
        Auth.BASIC,
    )
    assert settings_table(settings) == tomllib.loads(text) | {"mute": ["release", "news"]}
    assert settings_from(settings_table(settings)) == settings


def test_a_file_as_people_type_it_reads_the_same(config):
    clean = load_settings(config('interval = "90m"\n[[feed]]\nurl = "a"\nseverity = "warning"'))
    messy = (
        '\ufeff\r\nInterval = " 1.5 Hours"\r\n\r\n[[Feed]]\r\nURL = " a "\r\nseverity = "WARNING"'
    )
    assert load_settings(config(messy)) == clean


def test_a_name_may_hold_any_visible_text(config):
    name = "👩\u200d💻 Café\xa0news"
    assert load_settings(config(f'[[feed]]\nurl = "a"\nname = "{name}"')).feeds[0].name == name


@given(st.integers(1, 300 * 86_400))
def test_durations_survive_being_written(seconds):
    assert parse_duration(format_duration(timedelta(seconds=seconds))).total_seconds() == seconds


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("\n\ninterval = 6h", "line 3"),
        ('interval = "4m"', "interval must be at least 5m"),
        ("interval = 600", "interval must be a duration with its unit"),
        ('mute = ["Security"]', "mute can't hold security"),
        ('skip_metered = "maybe"', "skip_metered must be true or false"),
        ('[feed]\nurl = "a"', "start each feed with [[feed]]"),
        ('[[feeds]]\nurl = "a"', "write [[feed]]"),
        ('[[feed]]\nname = "a"', "feed 1: url is missing"),
        ('[[feed]]\nurl = "a"\nmax_size = "17MiB"', "feed 1: max_size must be"),
        ('[[feed]]\nurl = "a"\nname = "GLSA"', "reserved"),
        ('[[feed]]\nurl = "a"\nauth = "basic"', "username is needed"),
        ('feed = [{name = "a", url = "a"}, {name = "A", url = "b"}]', "feed 2: name A is already"),
        ('[[feed]]\nurl = "https://me:hunter2@x.example/"', "url must not hold a user name"),
        ('[[feed]]\nurl = "me:hunter2@x.example/feed"', "url must not hold a user name"),
        ('quiet_hours = "22:00"', "quiet_hours must be two different times"),
        ('quiet_hours = "22:00-25:00"', "quiet_hours must be two different times"),
        ('on_notice = "script --token hunter2"', "on_notice must be a program and its arguments"),
        ('[[rule]]\ntitle = "a"', "rule 1: then is missing"),
        ('[[rule]]\ntitel = "a"\nthen = "hide"', "rule 1: a rule has no key titel"),
        ("a = 1".encode("utf-16"), "not in UTF-8"),
    ],
)
def test_a_broken_config_names_its_place_and_is_never_overwritten(config, text, words):
    path = config(text)
    before = path.read_bytes()
    with pytest.raises(ConfigError) as caught:
        save_changes(path, ConfigEdits(added=[NEW]))
    assert str(caught.value).startswith(f"{path}: ")
    assert words in str(caught.value)
    assert "hunter2" not in str(caught.value)
    assert path.read_bytes() == before


def test_the_tray_goes_on_with_the_last_good_settings_even_after_a_restart(rig, server):
    rig.configure(server.serve(rss(), rss("a")))
    rig.paths.config.write_text("interval = ")
    rig.restart()
    rig.check()
    assert (rig.overview.health, rig.popups()) == ("failed", ["a"])
    assert rig.overview.problems[0].words.startswith("config.toml: ")
    rig.configure(server.url())
    assert rig.overview.health == "ok"


def test_a_config_that_was_never_good_watches_nothing(rig):
    rig.paths.config.parent.mkdir(parents=True)
    rig.paths.config.write_text("[[")
    rig.restart()
    assert (rig.overview.feeds, rig.overview.health) == ((), "failed")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_edit_changes_only_its_own_lines(config, newline):
    path = config(COMMENTED.replace("\n", newline))
    save_changes(
        path, ConfigEdits({"interval": "3h", "gentoo_news": True}, edited={"one": {"name": "1"}})
    )
    wanted = COMMENTED.replace("2h", "3h").replace("false", "true").replace('"one"', '"1"')
    assert path.read_bytes().decode() == wanted.replace("\n", newline)


def test_a_new_key_goes_with_its_own_table(config):
    path = config(COMMENTED.replace("= 1", '= [\n[1],\n"""\n[[feed]]\n"""]'))
    save_changes(path, ConfigEdits({"mute": ["news"]}, edited={"one": {"notify": False}}))
    assert 'mute = ["news"]\n\n# about one\n[[feed]]' in path.read_text()
    assert "notify = false\n\n# about two\n[[feed]]" in path.read_text()


def test_an_added_feed_does_not_take_the_next_tables_comment(config):
    path = config(COMMENTED)
    assert save_changes(path, ConfigEdits(added=[NEW])).feeds[-1] == NEW
    assert "# about gentoo\n[gentoo]" in path.read_text()


@pytest.mark.parametrize(
    ("removed", "kept"),
    [
        (["one"], ['# about two\n[[feed]]\nname = "two"', "# about gentoo\n[gentoo]"]),
        (["two"], ["# about one\n[[feed]]", "# first", "colour", "# about gentoo\n[gentoo]"]),
        (["one", "two"], ["feed = []", "# about gentoo\n[gentoo]"]),
    ],
)
def test_removing_a_feed_keeps_the_comments_around_it(config, removed, kept):
    path = config(COMMENTED)
    settings = save_changes(path, ConfigEdits(removed=removed))
    assert {feed.name for feed in settings.feeds} == {"one", "two"} - set(removed)
    for text in ["# my settings\n", "# often", "future_key", *kept]:
        assert text in path.read_text()


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("", []),
        ("# only a comment", []),
        ("feed = []  # none yet\nmute = []\n[gentoo]\nnews = true", []),
        ('feed = [{name = "a", url = "a"}]  # inline', ["a"]),
        (
            '[[Feed]]\nname = "a"\nurl = "a"\n[gentoo]\n[[Feed]]\nname = "b"\nurl = "b"  # end',
            ["a", "b"],
        ),
    ],
)
def test_feeds_can_be_added_and_removed_in_any_layout(config, text, names):
    path = config(text)
    added = save_changes(path, ConfigEdits({"interval": "1h", "gentoo_glsa": False}, [NEW]))
    assert [feed.name for feed in added.feeds] == [*names, "new"]
    assert (added.interval, added.gentoo_glsa, added.warnings) == (timedelta(hours=1), False, ())
    assert text.partition("#")[2].split("\n")[0] in path.read_text()
    assert save_changes(path, ConfigEdits(removed=[*names, "new"])) == replace(added, feeds=())


def test_a_symlinked_config_stays_a_link_with_its_mode(config, tmp_path):
    target, link = config(COMMENTED), tmp_path / "link.toml"
    target.chmod(0o640)
    link.symlink_to(target)
    save_changes(link, ConfigEdits(added=[NEW]))
    assert (link.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o640)
    assert NEW in load_settings(target).feeds


def test_a_draft_keeps_its_edits_and_those_made_meanwhile():
    one, two, three = (Feed(name, name) for name in "123")
    draft = SettingsDraft(Settings(feeds=(one, two)))
    draft.put(draft.rows[0], DraftFeed(replace(one, notify=False), one))
    del draft.rows[1]
    draft.rebase(Settings(feeds=(replace(one, enabled=False), two, three)))
    assert [row.feed for row in draft.rows] == [replace(one, notify=False, enabled=False), three]
    assert draft.changes == ConfigEdits(edited={"1": {"notify": False}}, removed=("2",))


@pytest.mark.parametrize(
    ("os_release", "names"),
    [
        ({"ID": "linuxmint", "ID_LIKE": "ubuntu debian"}, ["ubuntu-security"]),
        ({"ID": "gentoo"}, ["gentoo-news", "gentoo-security"]),
        ({"ID": "fedora"}, []),
    ],
)
def test_presets_that_fit_a_system(home, os_release, names):
    root = Root(home / "root", **os_release).root
    assert [preset.feed.name for preset in presets_for(root)] == names


def test_ubuntus_preset_asks_for_this_release(home):
    (preset,) = presets_for(UbuntuRoot(home / "root").root)
    assert preset.feed.url == "https://ubuntu.com/security/notices/rss.xml?release=noble"
    assert row_from("ubuntu-security", home / "root").feed == preset.feed


@pytest.mark.parametrize(("ends", "is_offered"), [("2020-01-01", True), ("2100-01-01", False)])
def test_the_dlas_are_offered_in_long_term_support(home, ends, is_offered):
    debian = DebianRoot(home / "root")
    debian.write("usr/share/distro-info/debian.csv", f"version,series,eol\n12,bookworm,{ends}\n")
    assert ("debian-lts" in [p.feed.name for p in presets_shown(debian.root)]) is is_offered


def test_removing_a_feed_takes_its_sub_tables(config):
    notes = '[feed.notes]\nowner = "ops"\n[[feed.log]]\nday = 1\n'
    path = config(
        COMMENTED.replace("\n# about gentoo", f"{notes}\n# about gentoo") + "[feed.late]\n"
    )
    save_changes(path, ConfigEdits(removed=["two"]))
    assert tomllib.loads(path.read_text())["feed"] == [
        {"name": "one", "url": "https://one.example/", "colour": "red"}
    ]


def test_a_value_is_written_by_its_keys_kind():
    @dataclass(frozen=True)
    class Limits:
        count: int = key(1, ValueType(int, int), SettingsPage.GENERAL, "Count")
        size: int = key(1, SIZE, SettingsPage.GENERAL, "Size")

    assert table_of(Limits(2048, 2048)) == {"count": 2048, "size": "2KiB"}


RULES = [Rule(title=(letter,), then=RuleEffect.HIDE) for letter in "abcde"]


@given(*[st.lists(st.sampled_from(RULES), unique=True)] * 2)
def test_rules_are_saved_in_any_order_and_a_rule_that_stays_keeps_its_comment(config, old, new):
    tables = (f'[[Rule]]\ntitle = "{r.title[0]}"  # why {r.title[0]}\nthen = "hide"\n' for r in old)
    path = config(COMMENTED + "".join(tables))
    assert save_changes(path, ConfigEdits(rules=new)).rules == tuple(new)
    assert path.read_text().startswith(COMMENTED)
    if [rule for rule in old if rule in new] == [rule for rule in new if rule in old]:
        for letter in (rule.title[0] for rule in new if rule in old):
            assert f'"{letter}"  # why {letter}' in path.read_text()


def test_a_rule_follows_a_renamed_feed(config):
    path = config(f'{COMMENTED}[[rule]]\nfeeds = ["ONE", "two"]\nthen = "silent"')
    (rule,) = save_changes(path, ConfigEdits(edited={"one": {"name": "1"}})).rules
    assert rule.feeds == ("1", "two")


def test_the_manual_explains_every_key():
    manual = (Path(__file__).parents[2] / "docs/configuration.md").read_text()
    names = [
        key.name for declaring in (Settings, Feed, Rule) for key in keys_of(declaring).values()
    ]
    assert Counter(
        re.findall(r"(?m)^\| (?:`\[\w+\]` )?`(\w+)` \|.*\|.*\|", manual.partition("## Presets")[0])
    ) == Counter(names)
