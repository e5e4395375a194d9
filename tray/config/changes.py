"""An edit of the config, as a value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tray.config.settings import Feed, Rule


@dataclass(frozen=True)
class ConfigEdits:
    """The options, feeds and rules to change in config.toml.

    Values are keyed by attribute and spelt as in the file; None removes a key. Feeds are keyed by
    their old name. `rules`, if given, replaces all the rules.
    """

    options: Mapping[str, Any] = field(default_factory=dict)
    added: Sequence[Feed] = ()
    edited: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    removed: Sequence[str] = ()
    rules: Sequence[Rule] | None = None

    @property
    def renamed(self) -> dict[str, str]:
        return {old: values["name"] for old, values in self.edited.items() if "name" in values}

    def rules_after(self, current: Sequence[Rule]) -> tuple[Rule, ...]:
        """Returns the rules after this edit, with each renamed feed under its new name."""
        names = {old.casefold(): new for old, new in self.renamed.items()}
        return tuple(
            replace(rule, feeds=tuple(names.get(name.casefold(), name) for name in rule.feeds))
            for rule in (current if self.rules is None else self.rules)
        )
