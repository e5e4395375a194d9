import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.documents import bentoo, item
from tray.config.reading import load_settings
from tray.profile.takeover import has_monitors


@pytest.fixture
def old(paths):
    def write(config=None, state=None):
        files = {
            paths.config_home / "bentoo/config.yaml": config,
            paths.state_home / "bentoo-notices/state.json": state,
        }
        for path, text in files.items():
            if text is not None:
                path.parent.mkdir(parents=True)
                path.write_bytes(text.encode())
        return {path: text.encode() for path, text in files.items() if text is not None}

    return write


@pytest.mark.parametrize("format", [1, 2])
def test_the_set_up_is_taken_over_once_and_nothing_is_announced_again(rig, server, old, format):
    records = {
        "read": {"read": True, "notified": True},
        "told": {"read": False, "notified": True},
        "held": {"read": False, "notified": False},
    }
    url = server.serve(bentoo(*(item(id, "security") for id in [*records, "fresh"]), serial=7))
    config = f"""\ufeffoverlay: {{path: /x}}\r
tray:\r
  interval: 1h30m  # a comment\r
  feed_url: "{url}"\r
  mute:\r
    - release\r
  downgrade_critical: yes\r
  skip_metered: false\r
  monitors: {{disk: {{enabled: true}}}}\r
"""
    state = {
        "format": format,
        "serial": 7,
        "pause_until": "0001-01-01T00:00:00Z",
        "notices": records,
    }
    files = old(config, json.dumps(state))
    rig.restart()
    settings = load_settings(rig.paths.config)
    assert (settings.interval, settings.mute) == (timedelta(minutes=90), ("release",))
    assert (settings.downgrade_critical, settings.skip_metered) == (True, False)
    assert "monitors (disk, memory and the like) were not carried" in rig.screen.shown[-1].body
    rig.restart()
    assert rig.popups() == ["held", "fresh", "Moving from bentoo-tray"]
    assert (rig.unread, rig.overview.pause) == (["told", "held", "fresh"], None)
    assert {path: path.read_bytes() for path in files} == files


def test_the_serial_and_a_running_pause_carry_over(rig, server, old):
    state = {"format": 2, "serial": 7, "pause_until": "2200-01-01T03:00:00.123456789+03:00"}
    old(f"tray: {{feed_url: '{server.serve(bentoo(serial=6))}'}}", json.dumps(state))
    rig.now = datetime.now(UTC) + timedelta(hours=1)
    rig.restart()
    assert "rollback" in rig.error
    assert rig.overview.pause.until == datetime(2200, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize(("config", "state"), [("tray: [", "{"), ("- 1", '{"format": 3}')])
def test_damaged_files_are_reported_and_skipped(rig, old, config, state):
    old(config, state)
    rig.restart()
    assert rig.screen.shown[0].body.count("was skipped") == 2
    assert [feed.name for feed in load_settings(rig.paths.config).feeds] == ["bentoo"]


def test_one_bad_value_costs_only_itself(rig, old):
    old("tray: {interval: soon, mute: [security, news], feed_url: 'https://me:hunter2@x.invalid/'}")
    rig.restart()
    assert rig.paths.config.read_text().startswith('mute = ["news"]\n\n[[feed]]')
    assert "interval was skipped: it must be a duration" in rig.screen.shown[0].body
    assert "hunter2" not in rig.screen.shown[0].body


def test_the_older_place_is_found_and_a_short_interval_raised_to_an_hour(rig, home):
    (home / ".bentoo").mkdir()
    (home / ".bentoo/config.yaml").write_text("tray: {interval: 10m}")
    rig.restart()
    assert load_settings(rig.paths.config).interval == timedelta(hours=1)
    assert "raised to one hour" in rig.screen.shown[-1].body


@pytest.mark.parametrize("value", ["!!timestamp x", "!!int x", "!!bool x", "!env X", "!!binary é"])
def test_a_yaml_tag_is_named_with_its_line(rig, old, value):
    old(f"tray:\n  interval: {value}")
    rig.restart()
    assert "has a YAML tag on line 2" in rig.screen.shown[0].body


def test_a_config_of_our_own_means_no_takeover(rig, old):
    old("tray: {interval: 1h}")
    rig.configure()
    assert (rig.overview.settings.interval, rig.popups()) == (timedelta(hours=6), [])


OFF = "{enabled: false}"
THREE_OFF = f"disk: {OFF}, memory: {OFF}, cpu: {OFF}"


@pytest.mark.parametrize(
    ("config", "is_any_on"),
    [
        (None, True),
        ("tray: {interval: 2h}", True),
        ("tray: [", True),
        ("tray: {monitors: {enabled: false, disk: 5}}", True),
        ("tray: {monitors: false}", True),
        (f"tray: {{monitors: {{{THREE_OFF}}}}}", True),
        (f"tray: {{monitors: {{{THREE_OFF}, network: {OFF}}}}}", False),
    ],
)
def test_its_monitors_are_on_until_each_is_turned_off(rig, old, config, is_any_on):
    old(config, '{"format": 2}')
    assert has_monitors(rig.paths) == is_any_on
    rig.restart()
    assert ("Its monitors" in rig.screen.shown[-1].body) == is_any_on
