"""Edits config.toml in place: only the keys that changed, on the file as it is right now."""

from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT, Comment, Table, Whitespace

from tray.core.config import canonical_key, parse_settings, read_config_text
from tray.core.errors import ConfigError
from tray.core.keys import feed_table
from tray.core.settings import Feed, Settings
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
    document = tomlkit.parse(text + "\n" if text and not text.endswith("\n") else text)
    if changes.added or any(f.name in (*changes.edited, *changes.removed) for f in current.feeds):
        # Reading it back settles which table each comment now belongs to.
        document = tomlkit.parse(_with_feed_changes(document, current, changes))
    _update(document, changes.options)
    if changes.gentoo:
        _update(document.setdefault(_spelling(document, "gentoo"), {}), changes.gentoo)
    return document.as_string()


def _with_feed_changes(document: Any, current: Settings, changes: Changes) -> str:
    key = _spelling(document, "feed")
    if not document.get(key):  # with no key at all, this writes out the default feed
        remark = document.pop(key).trivia.comment if key in document else ""
        document.append(key, tomlkit.aot())
        for feed in current.feeds:
            _append(document[key], feed)
    else:
        remark = ""
    tables, remarks = document[key], [remark] if remark else []
    for index, feed in reversed(list(enumerate(current.feeds))):
        if feed.name in changes.removed:
            remarks = _trailing_remarks(tables[index]) + remarks
            del tables[index]
        else:
            _update(tables[index], changes.edited.get(feed.name, {}))
            remarks = _attach(remarks, tables[index]) if isinstance(tables, AoT) else remarks
    for feed in changes.added:
        _append(tables, feed)
    if not tables:
        del document[key]
        document = tomlkit.parse(document.as_string())
        document[key] = []
    return _with_leading_remarks(document.as_string(), remarks)


def _append(tables: Any, feed: Feed) -> None:
    table = tomlkit.table() if isinstance(tables, AoT) else tomlkit.inline_table()
    table.update(feed_table(feed))
    tables.append(table)


def _trailing_remarks(table: object) -> list[str]:
    """The comments after a table's last key, which introduce whatever comes next."""
    remarks: list[str] = []
    for _, item in reversed(table.value.body if isinstance(table, Table) else []):
        if isinstance(item, Comment):
            remarks.insert(0, item.trivia.comment)
        elif not isinstance(item, Whitespace):
            break
    return remarks


def _attach(remarks: list[str], table: Table) -> list[str]:
    for remark in remarks:
        table.add(tomlkit.comment(remark.lstrip("# ")))
    return []


def _with_leading_remarks(text: str, remarks: list[str]) -> str:
    """Puts them before the first feed, or at the end when there is none."""
    lines = text.splitlines(keepends=True)
    heads = (n for n, line in enumerate(lines) if line.strip().lower().startswith("[[feed]]"))
    position = next(heads, len(lines))
    lines[position:position] = [f"{remark}\n" for remark in remarks]
    return "".join(lines)


def _update(table: MutableMapping[str, Any], values: Mapping[str, Any]) -> None:
    for key, value in values.items():
        if value is None:
            table.pop(_spelling(table, key), None)
        else:
            table[_spelling(table, key)] = value


def _spelling(table: Mapping[str, Any], key: str) -> str:
    return next((spelling for spelling in table if canonical_key(spelling) == key), key)
