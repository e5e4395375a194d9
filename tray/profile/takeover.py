"""Carries a bentoo-tray set-up over. Its files are only read."""

import json
import os
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from tray.base.errors import BadValueError, ConfigError
from tray.base.text import printable
from tray.config.changes import ConfigEdits
from tray.config.keys import keys_of
from tray.config.kinds import ADDRESS, MUTED_TYPES
from tray.config.settings import Feed, Settings
from tray.config.units import parse_duration
from tray.formats.dates import parse_date
from tray.i18n.problem import Problem
from tray.profile.paths import Paths
from tray.profile.profile import wall_clock
from tray.store.records import DocumentFacts, FeedState, Pause
from tray.store.store import Store

_OPTIONS = ("interval", "mute", "downgrade_critical", "skip_metered")
# These three are bentoo-tray's own.
_MONITORS = ("disk", "memory", "cpu", "network")
_FEED_URL = "https://obentoo.org/notices.json"
_SHORTEST_INTERVAL = timedelta(hours=1)


def take_over(paths: Paths, store: Store) -> tuple[Problem, ...]:
    """Imports bentoo-tray's settings and state, and returns a report for the user.

    The report says what was and wasn't carried over, and is empty if there was nothing.
    """
    account: list[Problem] = []
    options: dict[str, Any] = {}
    state = paths.state_home / "bentoo-notices/state.json"
    if config := _config_of(paths):
        try:
            section = _tray_section(config)
        except ConfigError as error:
            account.append(error.problem)
        else:
            options = _carry_settings(section, paths.config, account) if section else {}
    feed = Feed("bentoo", options.pop("feed_url", _FEED_URL))
    if os.path.exists(state):
        try:
            account += _carry_state(_state(state), feed, store)
        except ValueError:
            account.append(Problem("takeover-state-damaged", path=str(state)))
    if account and has_monitors(paths):
        account.append(Problem("takeover-monitors"))
    if account:
        from tray.config.editing import save_changes  # tomlkit, which an idle tray never needs

        save_changes(paths.config, ConfigEdits(options, added=[feed]))
    return tuple(account)


def has_monitors(paths: Paths) -> bool:
    """Returns whether bentoo-tray runs a system monitor, which notice-tray lacks.

    Each of its monitors is on unless the config turns that one off.
    """
    try:
        section = _tray_section(config) if (config := _config_of(paths)) else None
    except ConfigError:
        return True
    monitors = (section or {}).get("monitors")
    return not isinstance(monitors, dict) or not all(_is_off(monitors.get(m)) for m in _MONITORS)


def _is_off(monitor: object) -> bool:
    return isinstance(monitor, dict) and monitor.get("enabled") is False


def _config_of(paths: Paths) -> Path | None:
    configs = (paths.config_home / "bentoo/config.yaml", paths.home / ".bentoo/config.yaml")
    return next(filter(os.path.exists, configs), None)


def _tray_section(path: Path) -> dict[str, Any] | None:
    import yaml  # heavy, and needed once in a profile's life

    damaged = ConfigError(Problem("takeover-config-damaged", path=str(path)))
    try:
        text = path.read_bytes()
        # bentoo-tray writes no tags, and PyYAML fails on some in ways that it does not declare.
        for token in yaml.scan(text, yaml.SafeLoader):
            if isinstance(token, yaml.TagToken):
                line = token.start_mark.line + 1
                raise ConfigError(Problem("takeover-config-tagged", path=str(path), line=line))
        whole = yaml.safe_load(text) or {}
    except (OSError, ValueError, yaml.YAMLError, RecursionError) as error:
        raise damaged from error
    if not isinstance(whole, dict) or not isinstance(whole.get("tray") or {}, dict):
        raise damaged
    return whole.get("tray")


def _carry_settings(
    section: dict[str, Any], target: Path, account: list[Problem]
) -> dict[str, Any]:
    values = {key: value for key, value in section.items() if value not in (None, "")}
    if isinstance(muted := values.get("mute"), list):  # one stray type must not cost the others
        values["mute"] = [
            word for word in muted if isinstance(word, str) and word.lower() in MUTED_TYPES.choices
        ]
        if len(values["mute"]) < len(muted):
            account.append(Problem("takeover-mute"))
    kinds = {key: keys_of(Settings)[key].kind for key in _OPTIONS} | {"feed_url": ADDRESS}
    options = {}
    for key in (key for key in kinds if key in values):
        try:
            if key == "interval" and parse_duration(str(values[key])) < _SHORTEST_INTERVAL:
                values[key] = kinds[key].written(_SHORTEST_INTERVAL)
                account.append(Problem("takeover-interval"))
            options[key] = kinds[key].written(kinds[key].read(values[key]))
        except BadValueError as error:
            account.append(Problem("takeover-bad-value", key=key, rule=error.problem))
    account.insert(0, Problem("takeover-settings", path=str(target)))
    return options


def _state(path: Path) -> dict[str, Any]:
    try:
        state = json.loads(path.read_bytes())
    except (OSError, RecursionError) as error:
        raise ValueError from error
    if not isinstance(state, dict) or state.get("format") not in (1, 2):
        raise ValueError
    if not isinstance(state.get("notices") or {}, dict):
        raise ValueError
    return state


def _carry_state(state: dict[str, Any], feed: Feed, store: Store) -> Iterator[Problem]:
    records = state.get("notices") or {}
    usable = [
        (printable(notice_id), record.get("read") is True, record.get("notified") is True)
        for notice_id, record in records.items()
        if isinstance(record, dict)
    ]
    store.intake.inherit(usable)
    serial = state.get("serial")
    if type(serial) is int and 0 < serial < 2**63:
        # Its first check is behind it, so whatever it has no record of is news, not history.
        store.feeds.save(
            FeedState(feed.name, feed.url, content=DocumentFacts(established=True, serial=serial))
        )
    now, pause = wall_clock(), parse_date(str(state.get("pause_until")))
    if pause and pause > now:
        store.deadlines.pause(now, Pause(pause))
    yield Problem("takeover-notices", count=len(usable))
    if len(usable) < len(records):
        yield Problem("takeover-records-damaged", count=len(records) - len(usable))
