"""Reads config.toml."""

import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from tray.config.keys import FEED_KEYS, GENTOO_KEYS, OPTION_KEYS, feed_table
from tray.config.naming import free_name
from tray.config.presets import preset_named
from tray.config.settings import Auth, Feed, Settings
from tray.errors import ConfigError
from tray.text import one_line

_LARGEST_FILE = 4 * 2**20


def load_settings(path: Path) -> Settings:
    return parse_settings(read_config_text(path), path)


def read_config_text(path: Path) -> str:
    """A missing file is an empty one. Line endings are left as they are."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            text = file.read(_LARGEST_FILE + 1)
    except FileNotFoundError:
        if path.is_symlink():
            raise ConfigError(f"{path}: a link to a file that is missing") from None
        return ""
    except OSError as error:
        raise ConfigError(f"{path}: can't be read ({error.strerror})") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path}: not in UTF-8; save it again in that encoding") from None
    if len(text) > _LARGEST_FILE:
        raise ConfigError(f"{path}: larger than 4 MiB")
    return text


def parse_settings(text: str, path: Path) -> Settings:
    try:
        return settings_from(tomllib.loads(text))
    except RecursionError:
        raise ConfigError(f"{path}: nested too deeply") from None
    except ValueError as error:  # TOMLDecodeError is one, and names its line
        raise ConfigError(f"{path}: {one_line(str(error))}") from None


def settings_from(table: Mapping[str, Any]) -> Settings:
    """Raises ValueError that names the key."""
    warnings: list[str] = []
    options = _read(table, OPTION_KEYS | {"gentoo": _as_is, "feed": _as_is}, "", warnings)
    gentoo = _read(options.pop("gentoo", {}), GENTOO_KEYS, "[gentoo]: ", warnings)
    options |= {f"gentoo_{key}": value for key, value in gentoo.items()}
    if "feed" in options:
        options["feeds"] = _feeds(options.pop("feed"), warnings)
    return Settings(**options, warnings=tuple(warnings))


def _as_is(value: object) -> object:
    return value


def _read(
    table: object, keys: Mapping[str, Callable[[object], Any]], where: str, warnings: list[str]
) -> dict[str, Any]:
    if not isinstance(table, Mapping):
        raise ValueError(f"{where}must be a table")
    values = {}
    for spelling, value in table.items():
        key = canonical_key(spelling)
        if key in values:
            raise ValueError(f"{where}{key} is given twice")
        if key in keys:
            try:
                values[key] = keys[key](value)
            except ValueError as problem:
                raise ValueError(f"{where}{key} {problem}") from None
        elif key == "feeds" and not where:  # ignoring it would silently watch the wrong feed
            raise ValueError("write [[feed]], not [[feeds]]")
        else:
            hint = ": it belongs above the first [table]" if key in OPTION_KEYS else ""
            warnings.append(f"{where}ignored the unknown key {one_line(spelling, 40)}{hint}")
    return values


def canonical_key(spelling: str) -> str:
    return spelling.lower().replace("-", "_")


def _feeds(tables: object, warnings: list[str]) -> tuple[Feed, ...]:
    if not isinstance(tables, list):
        raise ValueError("feed must be a list: start each feed with [[feed]]")
    feeds = []
    names: set[str] = set()
    for number, table in enumerate(tables, 1):
        where = f"feed {number}: "
        values = _read(table, FEED_KEYS, where, warnings)
        if "url" not in values:
            if not (preset := preset_named(values.get("name", ""))):
                raise ValueError(f"{where}url is missing")
            values = _read(feed_table(preset.feed), FEED_KEYS, where, warnings) | values
        values["name"] = values.get("name") or free_name("", values["url"], names)
        feed = Feed(**values)
        if feed.name.casefold() in names:
            raise ValueError(f"{where}name {feed.name} is already used by another feed")
        if feed.auth is Auth.BASIC and not feed.username:
            raise ValueError(f'{where}username is needed with auth = "basic"')
        names.add(feed.name.casefold())
        feeds.append(feed)
    return tuple(feeds)
