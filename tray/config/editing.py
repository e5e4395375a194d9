"""Edits config.toml in place: only the keys that changed, on the file as it is right now."""

from collections.abc import Callable, Mapping, MutableMapping, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from tray.base.errors import ConfigError
from tray.base.files import locked, write_atomically
from tray.config.changes import ConfigEdits
from tray.config.keys import keys_of, table_of
from tray.config.reading import TABLES, canonical_key, parse_settings, read_config_text
from tray.config.settings import Feed, Rule, Settings
from tray.config.toml_sections import Section, join_sections, remove_table, split_sections
from tray.i18n.problem import Problem


def save_changes(
    path: Path,
    changes: ConfigEdits,
    parse: Callable[[str, Path], Settings] = parse_settings,
) -> Settings:
    """Writes the changes to the config file, and returns the resulting settings.

    Raises ConfigError instead of touching a broken file, or writing one.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with locked(path.parent):
            before = read_config_text(path) or ""
            after = _edited(before.replace("\r\n", "\n"), parse(before, path), changes)
            settings = parse(after, path)
            after = after.replace("\n", "\r\n") if "\r\n" in before else after
            if after != before:
                write_atomically(path, after.encode(), mode=0o600)
    except OSError as error:
        raise ConfigError(
            Problem("config-unsaved", reason=str(error.strerror)).about(path)
        ) from None
    except TOMLKitError:
        raise ConfigError(Problem("config-layout").about(path)) from None
    return settings


def _edited(text: str, current: Settings, changes: ConfigEdits) -> str:
    sections = split_sections(text)
    appended: list[str] = []
    options: dict[str, dict[str, Any]] = {table: {} for table in ("", *TABLES)}
    for attribute, value in changes.options.items():
        key = keys_of(Settings)[attribute]
        options[key.table][key.name] = value
    with sections[0].edited() as top:
        _update(top, options.pop(""))
        for name, values in options.items():
            if values:
                appended += _edit_table(top, sections, name, values)
        touched = {*changes.edited, *changes.removed}
        if changes.added or any(feed.name in touched for feed in current.feeds):
            appended += _edit_feeds(top, sections, current.feeds, changes)
        if (rules := changes.rules_after(current.rules)) != current.rules:
            appended += _edit_rules(top, sections, current.rules, rules)
    return join_sections(sections, appended)


def _edit_table(top: Any, sections: list[Section], name: str, values: dict[str, Any]) -> list[str]:
    """Sets values in the table `name`, and returns any table to append to the file."""
    if found := _sections_named(sections, name, {}):
        with found[0].edited() as table:
            _update(table, values)
    elif (key := _spelling(top, name)) in top:
        _update(top[key], values)
    else:
        return [tomlkit.dumps({name: values})]
    return []


def _edit_feeds(
    top: Any, sections: list[Section], feeds: Sequence[Feed], changes: ConfigEdits
) -> list[str]:
    added = [table_of(feed) for feed in changes.added]
    # An unnamed feed is named after its address, so write the name out if the address changes.
    edits = {
        name: {"name": name, **values} if "url" in values else values
        for name, values in changes.edited.items()
    }
    blocks = _sections_named(sections, "feed", [{}])
    key = next(iter(blocks[0].header)) if blocks else _spelling(top, "feed")
    if blocks:
        for feed, block in zip(feeds, blocks, strict=True):
            if feed.name in changes.removed:
                remove_table(sections, block)
            elif feed.name in edits:
                with block.edited() as table:
                    _update(table, edits[feed.name])
    elif top.get(key):  # an array of inline tables
        _edit_list(top[key], feeds, edits, changes.removed)
        for table in added:
            top[key].append(tomlkit.inline_table())
            top[key][-1].update(table)
        return []
    elif key in top and (remark := top.pop(key).trivia.comment):  # `feed = []`
        top.add(tomlkit.comment(remark.lstrip("# ")))
    if not added and not any(block.header for block in blocks):
        top[key] = []  # a file that has become empty would count as broken
    return [f"[[{key}]]\n{tomlkit.dumps(table)}" for table in added]


def _edit_list(
    tables: Any, feeds: Sequence[Feed], edits: Mapping[str, Any], removed: Sequence[str]
) -> None:
    for index, feed in reversed(list(enumerate(feeds))):
        if feed.name in removed:
            del tables[index]
        else:
            _update(tables[index], edits.get(feed.name, {}))


def _edit_rules(
    top: Any, sections: list[Section], old: Sequence[Rule], new: Sequence[Rule]
) -> list[str]:
    """Turns the `old` rules into the `new`, and returns the tables to append to the file.

    An unchanged rule keeps its lines and comments.
    """
    blocks = _sections_named(sections, "rule", [{}])
    key = next(iter(blocks[0].header)) if blocks else "rule"
    if not blocks:
        top.pop(_spelling(top, key), None)
        old = ()
    appended = []
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        pairs = zip_longest(blocks[start:end], new[new_start:new_end]) if change != "equal" else ()
        for block, rule in pairs:
            if rule is None:
                remove_table(sections, block)
            elif block:
                with block.edited() as table:
                    _update(table, dict.fromkeys(keys_of(Rule)) | table_of(rule))
            elif end == len(blocks):
                appended.append(f"[[{key}]]\n{tomlkit.dumps(table_of(rule))}")
            else:
                position = sections.index(blocks[end])
                body, before = tomlkit.dumps(table_of(rule)), sections[position - 1]
                # The comment that leads up to the next rule stays in front of that one.
                sections.insert(position, Section({key: [{}]}, f"[[{key}]]\n{body}", before.gap))
                before.gap = "\n"
    return appended


def _sections_named(sections: list[Section], name: str, shape: object) -> list[Section]:
    return [
        section
        for section in sections
        if {canonical_key(key): value for key, value in section.header.items()} == {name: shape}
    ]


def _update(table: MutableMapping[str, Any], values: Mapping[str, Any]) -> None:
    for key, value in values.items():
        spelling = _spelling(table, key)
        if value is None:
            table.pop(spelling, None)
        elif table.get(spelling) != value:
            table[spelling] = value


def _spelling(table: Mapping[str, Any], key: str) -> str:
    return next((spelling for spelling in table if canonical_key(spelling) == key), key)
