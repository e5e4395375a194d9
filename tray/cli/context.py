"""Opens the user's profile for the length of a command, and defines the shared options."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import click
from click.shell_completion import CompletionItem

from tray.base.errors import BadValueError, UserError
from tray.config.reading import load_settings
from tray.config.settings import Settings
from tray.desktop.keyring import Keyring
from tray.i18n.language import _
from tray.machine.following import follow_settings
from tray.profile.opening import open_store
from tray.profile.paths import Paths
from tray.profile.profile import Profile
from tray.service.machine_status import follow_the_clock

log = logging.getLogger(__name__)
T = TypeVar("T")
json_option = click.option("--json", "as_json", is_flag=True, help=_("Print one JSON document."))


def read_with(read: Callable[[str], T]) -> Callable[[str], T]:
    """Turns a reader of config values into a click parameter type."""

    def convert(text: str) -> T:
        try:
            return read(text)
        except BadValueError as error:
            raise click.BadParameter(error.problem.words) from None

    return convert


def open_profile(*, with_settings: bool = True) -> Profile:
    paths = Paths.of_user()
    profile = Profile(paths, open_store(paths))
    click.get_current_context().call_on_close(profile.store.close)
    if with_settings:
        profile.adopt(profile.read_settings())
        follow_settings(profile)
        follow_the_clock(profile)
        for warning in profile.settings.warnings:
            log.warning("%s: %s", paths.config, warning)
    return profile


def open_keyring() -> Keyring:
    keyring = Keyring()
    click.get_current_context().call_on_close(keyring.close)
    return keyring


def settings_for_hints() -> Settings:
    """Returns the settings for help and completion, or the defaults if the config can't be read."""
    config = Paths.of_user().config
    with suppress(UserError):
        if config.exists():
            return load_settings(config)
    return Settings()


def complete_feed_name(_context: object, _parameter: object, start: str) -> list[CompletionItem]:
    feeds = settings_for_hints().feeds
    return [CompletionItem(feed.name) for feed in feeds if feed.name.startswith(start)]
