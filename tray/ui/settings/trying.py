"""Tries a feed out for a dialog, off the GUI thread."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from tray.check.storing import note_retry_after
from tray.desktop import keyring
from tray.errors import UserError
from tray.fetch import CancelToken
from tray.subscribe.adding import Trial, refuse_if_held, try_feed
from tray.subscribe.draft import Row
from tray.ui.backend import Backend


def try_row(
    backend: Backend,
    owner: QObject,
    row: Row,
    cancel: CancelToken,
    then: Callable[[Trial | UserError], None],
) -> None:
    """Honours and records a Retry-After, as a check does. Once cancelled, there is no answer."""
    feed = row.feed.resolved_in(backend.paths.config.parent)

    def fetch() -> Trial:
        if row.saved and row.keeps_secret and not row.secret:
            return try_feed(feed, keyring.secret_of(row.saved), cancel)
        return try_feed(feed, row.secret, cancel)

    def cleared(problem: UserError | None) -> None:
        if problem:
            finished(problem)
        else:
            backend.in_background(owner, fetch, finished)

    def finished(result: Trial | UserError) -> None:
        if isinstance(result, Trial):
            backend.change(partial(note_retry_after, url=result.feed.url, reading=result.reading))
        if not cancel.cancelled:
            then(result)

    backend.edit(owner, partial(refuse_if_held, url=feed.url), cleared)
