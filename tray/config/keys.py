"""Declares a config key once, for reading, writing, the dialog and the check of the manual."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from tray.config.kinds import SIZE, ValueType
from tray.i18n.language import N_

T = TypeVar("T")


class SettingsPage(Enum):
    """Where a dialog shows a key. The value is the tab's title, not yet translated."""

    GENERAL = N_("&General")
    NOTIFICATIONS = N_("&Notifications")
    MACHINE = N_("This &machine")
    FEED = N_("&Feed")
    NOTICES = N_("N&otices")
    ACCESS = N_("Acc&ess")
    RULE = N_("&Rule")


@dataclass(frozen=True)
class Key:
    """The declaration of one config key: its type of value, and how a dialog shows it.

    `label` and `hint` are not yet translated. A key of `[table]` is held in the attribute
    `table_name`. `relevant` is given the system root, and says whether the dialog shows the key. A
    page shows its keys by rising `place`, and then in the order of their declaration.
    """

    kind: ValueType
    page: SettingsPage
    label: str
    hint: str = ""
    table: str = ""
    relevant: Callable[[Path], bool] = lambda _root: True
    place: int = 0
    attribute: str = ""
    default: Any = None

    @property
    def name(self) -> str:
        return self.attribute.removeprefix(f"{self.table}_")


def key(
    default: T, kind: ValueType, page: SettingsPage, label: str, hint: str = "", **more: Any
) -> T:
    """Returns a dataclass field that is also a config key."""
    return field(default=default, metadata={Key: Key(kind, page, label, hint, **more)})


@cache
def keys_of(declaring: type[Any]) -> dict[str, Key]:
    """Returns the config keys of a dataclass by attribute, in the order of their declaration."""
    return {
        each.name: replace(each.metadata[Key], attribute=each.name, default=each.default)
        for each in fields(declaring)
        if Key in each.metadata
    }


def _is_unset(declared: Key, value: object) -> bool:
    """Other defaults are written out, since they may have to override a preset's value."""
    return bool(value == declared.default and (value == "" or declared.kind is SIZE))


def differences(old: T, new: T) -> dict[str, Any]:
    """Returns the values of `new` that differ, by attribute, as config.toml spells them.

    A value that is no longer set gives None, which removes its key.
    """
    declaring: type = type(new)
    return {
        attribute: None if _is_unset(declared, value) else declared.kind.written(value)
        for attribute, declared in keys_of(declaring).items()
        if getattr(old, attribute) != (value := getattr(new, attribute))
    }


def table_of(values: object) -> dict[str, Any]:
    """Returns a feed or a rule as a TOML table, with only what differs from the defaults."""
    return differences(type(values)(), values)
