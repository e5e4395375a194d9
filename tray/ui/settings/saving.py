"""Saves a draft: its secrets to the keyring, and the rest to the config."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from tray.config.settings import Settings
from tray.desktop import keyring
from tray.errors import UserError
from tray.subscribe.draft import Draft, apply_changes
from tray.ui.backend import Backend


def save_draft(
    backend: Backend,
    owner: QObject,
    draft: Draft,
    options: Settings,
    then: Callable[[Settings | UserError], None],
) -> None:
    """Secrets go first, so that no feed is checked without its own. Runs on if `owner` closes."""
    rows, removed, changes = list(draft.rows), draft.removed, draft.changes(options)
    answer = backend.answer(owner, then)

    def secrets_stored(problem: UserError | None) -> None:
        if problem:
            answer(UserError(f"The secret was not saved: {problem}."))
        else:
            backend.edit(backend, partial(apply_changes, changes=changes), config_saved)

    def config_saved(result: Settings | UserError) -> None:
        answer(result)
        if isinstance(result, Settings):
            backend.retry_private_feeds([row.feed.name for row in rows if row.secret])
            backend.in_background(
                backend, partial(keyring.forget_secrets_of, rows, removed), tidied
            )

    def tidied(problem: UserError | None) -> None:
        if problem:
            backend.say("An unused secret is still in the keyring", str(problem))

    backend.in_background(backend, partial(keyring.store_secrets_of, rows), secrets_stored)
