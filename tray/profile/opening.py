"""Opens a user's store, for the tray and the commands alike."""

import logging
import os
import time
from contextlib import suppress

from tray.base.errors import DamagedStoreError
from tray.i18n.problem import Problem
from tray.profile.paths import Paths
from tray.profile.takeover import take_over
from tray.store.memos import Message
from tray.store.store import Store

log = logging.getLogger(__name__)
FIRST_RUN = "first run"
WELCOME_DUE = "welcome due"
TAKEOVER_DUE = "takeover due"
_VERIFIED = "last verified"
_QUICK_TO_VERIFY = 2 * 2**20


def open_store(paths: Paths, *, timeout: float = 60, repair: bool = False) -> Store:
    """Opens the user's store, repairing it if it is damaged, or raises UserError.

    On the very first run, it also takes over from bentoo-tray.
    """
    # Asked first, since another process may mark the very store that this one is about to make.
    had_store = os.path.exists(paths.store_marker)
    store = Store(paths.state, timeout=timeout, repair=repair)
    try:
        _report_losses(paths, store, had_store)
        if not store.opened.set_aside:
            verify_now_and_then(store, always=store.path.stat().st_size < _QUICK_TO_VERIFY)
        if store.values.get(FIRST_RUN) is None:
            _first_run(paths, store)
    except BaseException as error:
        store.close()
        if isinstance(error, DamagedStoreError) and not store.opened.set_aside:
            return open_store(paths, timeout=timeout, repair=True)
        raise
    return store


def verify_now_and_then(store: Store, *, always: bool = False) -> None:
    """Checks the store for damage: once a day unless `always`, since it reads the whole file."""
    today = str(int(time.time() // 86_400))
    if always or store.values.get(_VERIFIED) != today:
        store.verify()
        store.values.set(_VERIFIED, today)


def _report_losses(paths: Paths, store: Store, had_store: bool) -> None:
    _, is_new, set_aside, rescued = store.opened
    if set_aside:
        account = (
            Problem("store-set-aside", path=str(set_aside))
            if rescued is None
            else Problem("store-rebuilt", path=str(set_aside), count=rescued)
        )
        _tell(store, Message("damaged", Problem("store-was-damaged"), (account,)))
    marker = paths.store_marker
    if not had_store:
        with suppress(OSError):
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.touch()
    elif is_new:
        _tell(store, Message("lost", Problem("store-was-lost"), (Problem("store-made-anew"),)))


def _first_run(paths: Paths, store: Store) -> None:
    with store.transaction():
        if store.values.get(FIRST_RUN) is not None:  # another process was quicker
            return
        is_new = not os.path.lexists(paths.config)
        if account := is_new and take_over(paths, store):
            _tell(store, Message("takeover", Problem("takeover"), account))
            store.values.set(FIRST_RUN, TAKEOVER_DUE)
        else:
            store.values.set(FIRST_RUN, WELCOME_DUE if is_new else "done")


def _tell(store: Store, message: Message) -> None:
    log.warning("%s: %s", message.title, " ".join(map(str, message.lines)))
    store.outbox.tell(message)
