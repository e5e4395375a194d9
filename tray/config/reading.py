"""Reads config.toml."""

import json
import re
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tray.base.errors import BadValueError, ConfigError
from tray.base.text import invisible_in, one_line
from tray.config.keys import differences, keys_of, table_of
from tray.config.kinds import WORDS
from tray.config.naming import with_names
from tray.config.presets import preset_named
from tray.config.settings import Auth, Feed, Rule, Settings
from tray.i18n.problem import Problem

_LARGEST_FILE = 4 * 2**20
TABLES = tuple(dict.fromkeys(key.table for key in keys_of(Settings).values() if key.table))


def load_settings(path: Path) -> Settings:
    return parse_settings(read_config_text(path) or "", path)


def read_config_text(path: Path) -> str | None:
    """Returns the file's text with its line endings unchanged, or None if there is no file."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            text = file.read(_LARGEST_FILE + 1)
    except FileNotFoundError:
        if path.is_symlink():
            raise ConfigError(Problem("config-dangling").about(path)) from None
        return None
    except OSError as error:
        problem = Problem("config-unreadable", reason=str(error.strerror))
        raise ConfigError(problem.about(path)) from None
    except UnicodeDecodeError:
        raise ConfigError(Problem("config-encoding").about(path)) from None
    if len(text) > _LARGEST_FILE:
        raise ConfigError(Problem("config-too-large").about(path))
    return text


def has_feed_key(text: str) -> bool:
    """Returns whether the config has a `feed` key. `text` must be valid TOML."""
    return "feed" in map(canonical_key, tomllib.loads(text))


def parse_settings(text: str, path: Path) -> Settings:
    try:
        return settings_from(tomllib.loads(text))
    except RecursionError:
        problem = Problem("config-too-deep")
    except ValueError as error:  # TOMLDecodeError is one, and names its line
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1 if number else -1]
        problem = _naming_invisible(Problem("config-syntax", detail=one_line(str(error))), line)
    except ConfigError as error:
        problem = error.problem
    raise ConfigError(problem.about(path))


def settings_from(document: Mapping[str, Any]) -> Settings:
    """Builds the settings from parsed TOML, or raises a ConfigError that names the bad key."""
    reader = _TableReader()
    top = _canonical(document)
    if "feeds" in top:  # ignoring it would silently watch the wrong feed
        raise ConfigError(Problem("plural-table", right="feed", wrong="feeds"))
    tables = {name: top.pop(name) for name in (*TABLES, "feed", "rule") if name in top}
    values = reader.read(top, Settings)
    for name in TABLES:
        values |= reader.read(tables.get(name, {}), Settings, f"[{name}]", name)
    if "feed" in tables:
        feeds = [_feed(reader, *each) for each in _numbered(tables["feed"], "feed")]
        _refuse_shared_names(feeds)
        values["feeds"] = with_names(feeds, {})
    rules = [_rule(reader, *each) for each in _numbered(tables.get("rule", []), "rule")]
    return Settings(**values, rules=tuple(rules), warnings=tuple(reader.warnings))


def settings_table(settings: Settings) -> dict[str, Any]:
    """Returns the settings as a table that `settings_from` can read back."""
    document: dict[str, Any] = {}
    for attribute, value in differences(Settings(), settings).items():
        key = keys_of(Settings)[attribute]
        (document.setdefault(key.table, {}) if key.table else document)[key.name] = value
    document["feed"] = list(map(table_of, settings.feeds))
    return document | ({"rule": list(map(table_of, settings.rules))} if settings.rules else {})


def canonical_key(spelling: str) -> str:
    return spelling.lower().replace("-", "_")


def _naming_invisible(problem: Problem, *values: object) -> Problem:
    """Adds to the problem the name of any invisible character in the values.

    Text that was pasted from a web page may hold a character that no editor shows.
    """
    texts = (each for value in values for each in (value if isinstance(value, list) else [value]))
    character = invisible_in("".join(each for each in texts if isinstance(each, str)))
    return Problem("invisible", problem=problem, character=character) if character else problem


def _canonical(table: object) -> dict[str, Any]:
    if not isinstance(table, Mapping):
        raise ConfigError(Problem("not-a-table"))
    values = {}
    for spelling, value in table.items():
        if (name := canonical_key(spelling)) in values:
            raise ConfigError(Problem("key-twice", key=one_line(name, 40)))
        values[name] = value
    return values


class _TableReader:
    def __init__(self) -> None:
        self.warnings: list[Problem] = []

    def read(
        self, table: object, declaring: type, place: str = "", table_name: str = ""
    ) -> dict[str, Any]:
        """Checks a table, and returns its values by attribute.

        `place` names the table, and goes in front of any problem.
        """

        def placed(problem: Problem) -> Problem:
            return problem.about(place) if place else problem

        keys = {key.name: key for key in keys_of(declaring).values() if key.table == table_name}
        values, name, value = {}, "", None
        try:
            for name, value in _canonical(table).items():
                if name in keys:
                    values[keys[name].attribute] = keys[name].kind.read(value)
                    if keys[name].kind is WORDS and isinstance(value, str) and "," in value:
                        self.warnings.append(placed(_comma_warning(name, value)))
                elif place and name in keys_of(Settings):
                    self.warnings.append(placed(Problem("key-misplaced", key=name)))
                else:
                    self.warnings.append(
                        placed(
                            _naming_invisible(Problem("key-unknown", key=one_line(name, 40)), name)
                        )
                    )
        except BadValueError as error:
            problem = Problem("bad-value", key=name, rule=error.problem)
            raise ConfigError(placed(_naming_invisible(problem, value))) from None
        except ConfigError as error:
            raise ConfigError(placed(error.problem)) from None
        return values


def _comma_warning(name: str, value: str) -> Problem:
    """Returns a warning that a phrase with commas may have been meant as a list.

    It is not an error, since a phrase may have a comma.
    """
    words = json.dumps(
        [word.strip() for word in one_line(value, 100).split(",")], ensure_ascii=False
    )
    return Problem("comma-in-phrase", key=name, words=words)


def _numbered(tables: object, name: str) -> list[tuple[str, object]]:
    if not isinstance(tables, list):
        raise ConfigError(Problem("not-a-list", table=name))
    return [(f"{name} {number}", table) for number, table in enumerate(tables, 1)]


def _feed(reader: _TableReader, place: str, table: object) -> Feed:
    values = reader.read(table, Feed, place)
    if "url" in values:
        feed = Feed(**values, is_named="name" in values)
    elif preset := preset_named(values.get("name", "")):
        feed = replace(preset.feed, **values)
    else:
        problem = _naming_invisible(Problem("key-missing", key="url"), *_canonical(table))
        raise ConfigError(problem.about(place))
    if feed.auth is Auth.BASIC and not feed.username:
        raise ConfigError(Problem("username-needed").about(place))
    return feed


def _refuse_shared_names(feeds: list[Feed]) -> None:
    names = set()
    for number, feed in enumerate(feeds, 1):
        if feed.is_named and feed.name.casefold() in names:
            raise ConfigError(Problem("name-twice", name=feed.name).about(f"feed {number}"))
        names.add(feed.name.casefold())


def _rule(reader: _TableReader, place: str, table: object) -> Rule:
    rule = Rule(**reader.read(table, Rule, place))
    # A misspelt key, if ignored, would widen the rule, and a rule can hide advisories.
    if unknown := _canonical(table).keys() - keys_of(Rule).keys():
        problem = Problem("rule-key-unknown", key=one_line(min(unknown), 40))
        raise ConfigError(_naming_invisible(problem, min(unknown)).about(place))
    if rule.then is None:
        raise ConfigError(Problem("key-missing", key="then").about(place))
    return rule
