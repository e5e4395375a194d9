"""Feeds' secrets, in the Secret Service. Every function blocks, and raises SecretError.

`secret_of` never prompts. The others act on the user's word, and may.
"""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import closing
from typing import TYPE_CHECKING, Any, TypeVar

from tray.config.settings import Auth, Feed
from tray.errors import KEYRING_LOCKED, SecretError
from tray.fetch.urls import https_origin

if TYPE_CHECKING:
    from tray.subscribe.draft import Row

T = TypeVar("T")
_APPLICATION = {"application": "notice-tray"}
_PATIENCE = 10
_PROMPT_PATIENCE = 300


def secret_of(feed: Feed) -> str:
    def read(keyring: Any, bus: Any) -> str:
        for item in keyring.search_items(bus, _attributes(feed)):
            if item.is_locked():
                raise SecretError(KEYRING_LOCKED, retryable=True)
            return str(item.get_secret().decode(errors="replace"))
        if _default_is_locked(keyring, bus):  # some keyrings can't be searched while locked
            raise SecretError(KEYRING_LOCKED, retryable=True)
        raise SecretError(f"no secret is stored for {https_origin(feed.url)}")

    return _with_keyring(read, _PATIENCE)


def store_secret(feed: Feed, secret: str) -> None:
    def write(keyring: Any, bus: Any) -> None:
        collection = _unlocked(keyring.get_default_collection(bus))
        label = f"notice-tray: {feed.name}"
        collection.create_item(label, _attributes(feed), secret.encode(), replace=True)

    _with_keyring(write, _PROMPT_PATIENCE)


def forget_secrets(name: str, *, keep: Feed | None = None) -> None:
    def delete(keyring: Any, bus: Any) -> None:
        for item in list(keyring.search_items(bus, _APPLICATION | {"feed": name})):
            origin = _unlocked(item).get_attributes().get("origin")
            if keep is None or origin != _attributes(keep)["origin"]:
                item.delete()

    _with_keyring(delete, _PROMPT_PATIENCE)


def unlock() -> None:
    def open_up(keyring: Any, bus: Any) -> None:
        items = list(keyring.search_items(bus, _APPLICATION))
        for locked in items or [keyring.get_default_collection(bus)]:
            _unlocked(locked)

    _with_keyring(open_up, _PROMPT_PATIENCE)


def is_locked() -> bool:
    return _with_keyring(_default_is_locked, _PATIENCE)


def store_secrets_of(rows: Iterable["Row"]) -> None:
    """Before a draft is saved: stores what was typed, and copies a renamed feed's secret."""
    for row in rows:
        if row.secret:
            store_secret(row.feed, row.secret)
        elif row.saved and row.keeps_secret and row.saved.name != row.feed.name:
            store_secret(row.feed, secret_of(row.saved))


def forget_secrets_of(rows: Iterable["Row"], removed: Iterable[Feed]) -> None:
    """After a draft is saved: drops the secrets that no feed can use any more."""
    private = {row.feed.name: row.feed for row in rows if row.feed.auth is not Auth.NONE}
    edited = [row.saved for row in rows if row.saved and row.saved != row.feed]
    for feed in (*removed, *edited):
        successor = private.get(feed.name)
        is_used = successor and _attributes(successor) == _attributes(feed)
        if feed.auth is not Auth.NONE and not is_used:
            forget_secrets(feed.name, keep=successor)


def _attributes(feed: Feed) -> dict[str, str]:
    return _APPLICATION | {"feed": feed.name, "origin": f"https://{https_origin(feed.url)}"}


def _default_is_locked(keyring: Any, bus: Any) -> bool:
    try:
        return bool(keyring.Collection(bus).is_locked())
    except keyring.ItemNotFoundException:  # it is made with the first secret
        return False


def _unlocked(lockable: Any) -> Any:
    if lockable.is_locked():
        lockable.unlock()
    if lockable.is_locked():
        raise SecretError(KEYRING_LOCKED, retryable=True)
    return lockable


def _with_keyring(action: Callable[[Any, Any], T], patience: float) -> T:
    """On a thread that can be abandoned, since the library waits for a hung keyring for ever."""
    import secretstorage  # 7 MiB that public feeds never need
    from jeepney import DBusErrorResponse

    result: Future[T] = Future()

    def run() -> None:
        try:
            with closing(secretstorage.dbus_init()) as bus:
                result.set_result(action(secretstorage, bus))
        except Exception as error:  # noqa: BLE001 - raised again on the caller's thread
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        return result.result(patience)
    except TimeoutError:
        raise SecretError("the keyring does not answer", retryable=True) from None
    except (secretstorage.LockedException, secretstorage.exceptions.PromptDismissedException):
        raise SecretError(KEYRING_LOCKED, retryable=True) from None
    except (secretstorage.SecretStorageException, DBusErrorResponse, OSError):
        raise SecretError("no keyring is available", retryable=True) from None
