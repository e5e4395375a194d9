"""Adapts keyring's Secret Service backend to keep one connection and prompt only when told to.

KeePassXC grants access to a bus connection, so a client that connects for each call never gets in.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import secretstorage
from jeepney import DBusErrorResponse
from keyring import errors
from keyring.backends import SecretService

APPLICATION = "notice-tray"
UNAVAILABLE = (secretstorage.SecretStorageException, DBusErrorResponse, OSError)


class QuietSecretService(SecretService.Keyring):
    """A Secret Service backend that prompts only inside `prompting`.

    keyring's "service" is a feed's origin, and its "username" the feed's name. Secrets that are
    already stored have these attributes.
    """

    appid = APPLICATION
    scheme = APPLICATION
    schemes = {APPLICATION: {"service": "origin", "username": "feed"}}  # noqa: RUF012

    def __init__(self) -> None:  # the base class would take a scheme from the environment
        self._connection: Any = None
        self._session: Any = None
        self._may_prompt = False

    @contextmanager
    def prompting(self) -> Iterator[None]:
        self._may_prompt = True
        try:
            yield
        except secretstorage.exceptions.PromptDismissedException:
            raise errors.KeyringLocked from None
        finally:
            self._may_prompt = False

    def get_preferred_collection(self) -> "_EveryCollection":
        return _EveryCollection(self)

    def unlock(self, item: Any) -> None:
        if self._may_prompt and item.is_locked():
            item.unlock()
        if item.is_locked():
            raise errors.KeyringLocked

    def unlock_ours(self) -> None:
        for locked in self.items({}) or [secretstorage.get_default_collection(self.bus)]:
            self.unlock(locked)

    def is_locked(self) -> bool:
        try:
            return bool(secretstorage.Collection(self.bus).is_locked())
        except secretstorage.ItemNotFoundException:  # it is made with the first secret
            return False

    def origins_of(self, feed: str) -> list[str]:
        items = self.items({"feed": feed})
        for item in items:
            self.unlock(item)
        return [item.get_attributes().get("origin", "") for item in items]

    def items(self, attributes: dict[str, str]) -> list[Any]:
        items = list(
            secretstorage.search_items(self.bus, attributes | {"application": APPLICATION})
        )
        for item in items:
            item.session = self.session
        return items

    @property
    def bus(self) -> Any:
        self._connection = self._connection or secretstorage.dbus_init()
        return self._connection

    @property
    def session(self) -> Any:
        """The one session for all calls, as the service keeps each until the connection closes."""
        self._session = self._session or secretstorage.util.open_session(self.bus)
        return self._session

    def start_afresh(self) -> None:
        """Forgets the session, which dies with the service. The connection is kept."""
        self._session = None

    def disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = self._session = None


class _KeptOpen:
    def close(self) -> None:
        """Does nothing, since keyring would otherwise close our connection after each call."""


class _EveryCollection:
    """Stands in for a collection: finds our secrets in any, and creates them in the default one."""

    connection = _KeptOpen()

    def __init__(self, backend: QuietSecretService) -> None:
        self._backend = backend

    def search_items(self, attributes: dict[str, str]) -> list[Any]:
        items = self._backend.items(attributes)
        if not items and self._backend.is_locked():  # some can't be searched while locked
            raise errors.KeyringLocked
        return items

    def create_item(
        self, _label: str, attributes: dict[str, str], secret: str, replace: bool
    ) -> None:
        backend = self._backend
        collection = secretstorage.get_default_collection(backend.bus, backend.session)
        backend.unlock(collection)
        label = f"{APPLICATION}: {attributes['feed']}"
        collection.create_item(label, attributes, secret.encode(), replace)
