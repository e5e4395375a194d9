"""Opens a user's store, for the tray and the commands alike."""

import logging
import os

from tray.profile.paths import Paths
from tray.store import Store
from tray.store.memos import Message

log = logging.getLogger(__name__)
FIRST_RUN = "first run"
WELCOME_DUE = "welcome due"


def open_store(paths: Paths, *, signal_changes: bool = False) -> Store:
    """On the very first run, also takes over from bentoo-tray. Raises UserError."""
    store = Store(paths.state, signal_changes=signal_changes)
    try:
        if store.set_aside:
            body = f"It was set aside as {store.set_aside}, and the feeds are being read afresh."
            _tell(store, Message("damaged", "The notice-tray store was damaged", body))
        if store.memos.get(FIRST_RUN) is None:
            _first_run(paths, store)
    except BaseException:
        store.close()
        raise
    return store


def _first_run(paths: Paths, store: Store) -> None:
    from tray.profile.takeover import take_over

    with store.transaction():
        is_new = store.memos.get(FIRST_RUN) is None and not os.path.lexists(paths.config)
        if account := is_new and take_over(paths, store):
            _tell(store, Message("takeover", "Moving from bentoo-tray", account))
        if store.memos.get(FIRST_RUN) is None:
            store.memos.set(FIRST_RUN, WELCOME_DUE if is_new and not account else "done")


def _tell(store: Store, message: Message) -> None:
    log.warning("%s: %s", message.title, message.body)
    store.memos.tell_once(message)
