"""Carries a bentoo-tray set-up over. Its files are only read."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tray.config.keys import FEED_KEYS, MUTABLE_TYPES, OPTION_KEYS, written
from tray.config.settings import DEFAULT_FEED, Settings
from tray.formats.dates import parse_date
from tray.profile.paths import Paths
from tray.profile.profile import wall_clock
from tray.store import Store
from tray.store.records import FeedState
from tray.text import counted, printable

_OPTIONS = ("interval", "mute", "downgrade_critical", "skip_metered")


def take_over(paths: Paths, store: Store) -> str:
    """An account for the user of what was and wasn't carried over; empty if there was nothing."""
    account: list[str] = []
    settings = Settings()
    config = paths.config_home / "bentoo/config.yaml"
    state = paths.state_home / "bentoo-notices/state.json"
    if os.path.exists(config):
        try:
            if section := _tray_section(config):
                settings = _carry_settings(section, paths.config, account)
        except ValueError:
            account.append(f"{config} is damaged, and was skipped.")
    if os.path.exists(state):
        try:
            account += _carry_state(_state(state), settings.feeds[0].url, store)
        except ValueError:
            account.append(f"{state} is damaged or in an unknown format, and was skipped.")
    return "\n".join(account)


def _tray_section(path: Path) -> dict[str, Any] | None:
    import yaml

    try:
        whole = yaml.safe_load(path.read_bytes()) or {}
    except (OSError, yaml.YAMLError, RecursionError) as error:
        raise ValueError from error
    if not isinstance(whole, dict) or not isinstance(whole.get("tray") or {}, dict):
        raise ValueError
    return whole.get("tray")


def _carry_settings(section: dict[str, Any], target: Path, account: list[str]) -> Settings:
    from tray.config.editing import Changes, save_changes

    values = {key: value for key, value in section.items() if value not in (None, "")}
    if isinstance(muted := values.get("mute"), list):  # one stray type must not cost the others
        values["mute"] = [w for w in muted if isinstance(w, str) and w.lower() in MUTABLE_TYPES]
        if len(values["mute"]) < len(muted):
            account.append("Only release, news and announcement can be muted.")
    readers = {key: OPTION_KEYS[key] for key in _OPTIONS} | {"feed_url": FEED_KEYS["url"]}
    options = {}
    for key in (key for key in readers if key in values):
        try:
            options[key] = written(readers[key](values[key]))
        except ValueError as problem:
            account.append(f"{key} was skipped: it {problem}.")
    url = options.pop("feed_url", None)
    changes = Changes(options, edited={DEFAULT_FEED.name: {"url": url}} if url else {})
    account.insert(0, f"Your settings were taken over into {target}.")
    if "monitors" in section:
        account.append("Its monitors (disk, memory and the like) were not carried over.")
    return save_changes(target, changes)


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


def _carry_state(state: dict[str, Any], url: str, store: Store) -> Iterator[str]:
    records = state.get("notices") or {}
    usable = [
        (printable(notice_id), record.get("read") is True, record.get("notified") is True)
        for notice_id, record in records.items()
        if isinstance(record, dict)
    ]
    store.entries.inherit(usable)
    serial = state.get("serial")
    if type(serial) is int and 0 < serial < 2**63:
        # Its first check is behind it, so whatever it has no record of is news, not history.
        store.feeds.save(FeedState(DEFAULT_FEED.name, url, established=True, serial=serial))
    now, pause = wall_clock(), parse_date(str(state.get("pause_until")))
    if pause and pause > now:
        store.deadlines.pause(now, pause)
    yield f"What you had read or been told of ({counted(len(usable), 'notice')}) was taken over."
    if len(usable) < len(records):
        yield f"Skipped {counted(len(records) - len(usable), 'damaged record')}."
