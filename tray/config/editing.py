"""Edits config.toml in place: only the keys that changed, on the file as it is right now."""

from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from tray.config.keys import feed_table
from tray.config.reading import canonical_key, parse_settings, read_config_text
from tray.config.settings import Feed, Settings
from tray.config.toml_sections import Section, join_sections, split_sections
from tray.errors import ConfigError
from tray.files import locked, write_atomically


@dataclass(frozen=True)
class Changes:
    """Values are as `keys.written` gives them; None removes a key. Feeds go by their old name."""

    options: Mapping[str, Any] = field(default_factory=dict)
    gentoo: Mapping[str, Any] = field(default_factory=dict)
    added: Sequence[Feed] = ()
    edited: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    removed: Sequence[str] = ()


def save_changes(path: Path, changes: Changes) -> Settings:
    """Refuses to touch a broken file, or to write one."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with locked(path.parent):
            before = read_config_text(path)
            current = parse_settings(before, path)
            after = _edited(before.replace("\r\n", "\n"), current, changes)
            settings = parse_settings(after, path)
            after = after.replace("\n", "\r\n") if "\r\n" in before else after
            if after != before:
                write_atomically(path, after.encode(), mode=0o600)
    except OSError as error:
        raise ConfigError(f"{path}: can't be saved ({error.strerror})") from None
    except TOMLKitError:
        raise ConfigError(f"{path}: its layout can't be kept, so edit it by hand") from None
    return settings


def _edited(text: str, current: Settings, changes: Changes) -> str:
    sections = split_sections(text)
    appended: list[str] = []
    gentoo = next((s for s in sections if _is_table(s, "gentoo", {})), None)
    if gentoo:
        with gentoo.edited() as table:
            _update(table, changes.gentoo)
    with sections[0].edited() as top:
        _update(top, changes.options)
        if changes.gentoo and not gentoo:
            if (key := _spelling(top, "gentoo")) in top:
                _update(top[key], changes.gentoo)
            else:
                appended.append(tomlkit.dumps({"gentoo": changes.gentoo}))
        touched = {*changes.edited, *changes.removed}
        if changes.added or any(feed.name in touched for feed in current.feeds):
            appended += _edit_feeds(top, sections, current.feeds, changes)
    return join_sections(sections, appended)


def _edit_feeds(
    top: Any, sections: list[Section], feeds: Sequence[Feed], changes: Changes
) -> list[str]:
    """Returns the tables to put at the end of the file."""
    added = [feed_table(feed) for feed in changes.added]
    blocks = [section for section in sections if _is_table(section, "feed", [{}])]
    key = next(iter(blocks[0].header)) if blocks else _spelling(top, "feed")
    if blocks:
        for feed, block in zip(feeds, blocks, strict=True):
            if feed.name in changes.removed:
                block.remove()
            elif feed.name in changes.edited:
                with block.edited() as table:
                    _update(table, changes.edited[feed.name])
    elif top.get(key):  # an array of inline tables
        _edit_list(top[key], feeds, changes)
        for table in added:
            top[key].append(tomlkit.inline_table())
            top[key][-1].update(table)
        return []
    else:  # `feed = []`, or no key and so the default feed, which must now be written out
        implied = [feed_table(feed) for feed in feeds]
        _edit_list(implied, feeds, changes)
        added = implied + added
        if key in top and (remark := top.pop(key).trivia.comment):
            top.add(tomlkit.comment(remark.lstrip("# ")))
    if not added and not any(block.header for block in blocks):
        top[key] = []
    return [f"[[{key}]]\n{tomlkit.dumps(table)}" for table in added]


def _edit_list(tables: Any, feeds: Sequence[Feed], changes: Changes) -> None:
    for index, feed in reversed(list(enumerate(feeds))):
        if feed.name in changes.removed:
            del tables[index]
        else:
            _update(tables[index], changes.edited.get(feed.name, {}))


def _is_table(section: Section, name: str, shape: object) -> bool:
    return {canonical_key(key): value for key, value in section.header.items()} == {name: shape}


def _update(table: MutableMapping[str, Any], values: Mapping[str, Any]) -> None:
    for key, value in values.items():
        if value is None:
            table.pop(_spelling(table, key), None)
        else:
            table[_spelling(table, key)] = value


def _spelling(table: Mapping[str, Any], key: str) -> str:
    return next((spelling for spelling in table if canonical_key(spelling) == key), key)
