"""Migrates a config from before 0.4.0, in which having no `feed` key meant Bentoo's feed."""

from tray.base.errors import ConfigError
from tray.config.changes import Changes
from tray.config.presets import preset_named
from tray.config.reading import has_feed_key, parse_settings, read_config_text
from tray.i18n.problem import Problem
from tray.profile.paths import Paths
from tray.store import Store

_IMPLIED_FEED = "implied feed"  # set by the store's migration to format 4


def write_out_implied_feed(paths: Paths, store: Store) -> None:
    """Raises ConfigError, and is then tried again. The last good settings keep the feed."""
    if not (preset := preset_named(store.values.get(_IMPLIED_FEED) or "")):
        return
    from tray.config.editing import save_changes  # tomlkit, which an idle tray never needs

    text = read_config_text(paths.config) or ""
    parse_settings(text, paths.config)
    if not has_feed_key(text):
        try:
            save_changes(paths.config, Changes(added=[preset.feed]))
        except ConfigError as error:
            raise ConfigError(Problem("implied-feed-unsaved", problem=error.problem)) from None
    store.values.set(_IMPLIED_FEED, "")
