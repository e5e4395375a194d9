"""The user's profile, opened for the length of one command."""

import logging

import click
from click.shell_completion import CompletionItem

from tray.config.reading import load_settings
from tray.errors import UserError
from tray.profile.opening import open_store
from tray.profile.paths import Paths
from tray.profile.profile import Profile

log = logging.getLogger(__name__)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def open_profile(*, with_settings: bool = True) -> Profile:
    paths = Paths.of_user()
    profile = Profile(paths, open_store(paths, signal_changes=True))
    click.get_current_context().call_on_close(profile.store.close)
    if with_settings:
        profile.adopt(load_settings(paths.config))
        for warning in profile.settings.warnings:
            log.warning("%s: %s", paths.config, warning)
    return profile


def complete_feed_name(_context: object, _parameter: object, start: str) -> list[CompletionItem]:
    try:
        feeds = load_settings(Paths.of_user().config).feeds
    except UserError:
        return []
    return [CompletionItem(feed.name) for feed in feeds if feed.name.startswith(start)]
