"""Picks the keyring backend, and turns its errors into problems. For one thread at a time."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from keyring import core, errors
from keyring.backend import KeyringBackend
from keyring.backends import SecretService

from tray.base.errors import SecretError
from tray.config.settings import Feed
from tray.desktop.secret_service import APPLICATION, UNAVAILABLE, QuietSecretService
from tray.fetch.urls import as_https, https_origin
from tray.i18n.problem import Problem

T = TypeVar("T")


class Backends:
    """Reads and writes secrets in the user's chosen backend, or else in the Secret Service.

    The keyring package's own detection is not used: it remembers a failure until the process ends.
    """

    def __init__(self) -> None:
        self._service: Any = QuietSecretService()  # keyring gives its methods no types
        self._chosen: KeyringBackend | None = None

    def guarded(self, action: "Callable[[Backends], T]") -> T:
        try:
            self._chosen = self._chosen or _users_choice()
            try:
                return action(self)
            except UNAVAILABLE:  # it may have restarted since the last call
                self._service.start_afresh()
                return action(self)
        except SecretError:
            raise
        except errors.KeyringLocked:
            problem = Problem("keyring-locked")
        except UNAVAILABLE as error:
            is_own = self._chosen is None
            problem = Problem("keyring-absent") if is_own else _backend_problem(error)
        except Exception as error:  # noqa: BLE001 - a backend may raise anything, with any text
            problem = _backend_problem(error)
        raise SecretError(problem, retryable=True)

    def get(self, feed: Feed) -> str:
        if self._chosen is None:
            secret = self._service.get_password(_origin(feed), feed.name)
        elif (secret := self._chosen.get_password(_service_name(feed), feed.name)) is None:
            with suppress(*UNAVAILABLE):  # where 0.1.0 put it, whatever the user's choice
                secret = self._service.get_password(_origin(feed), feed.name)
        if secret is None:
            raise SecretError(
                Problem("secret-missing", host=_origin(feed).removeprefix("https://"))
            )
        return str(secret)

    def set(self, feed: Feed, secret: str) -> None:
        if self._chosen is None:
            with self._service.prompting():
                self._service.set_password(_origin(feed), feed.name, secret)
            return
        self._chosen.set_password(_service_name(feed), feed.name, secret)
        if self._chosen.get_password(_service_name(feed), feed.name) != secret:
            raise errors.PasswordSetError  # the null backend drops it without a word

    def delete(self, feed: Feed, keep: Feed | None) -> None:
        kept = _origin(keep) if keep else None
        if self._chosen and _origin(feed) != kept:
            with suppress(errors.PasswordDeleteError):
                self._chosen.delete_password(_service_name(feed), feed.name)
        with suppress(*(UNAVAILABLE if self._chosen else ())), self._service.prompting():
            for origin in self._service.origins_of(feed.name):
                if origin != kept:
                    self._service.delete_password(origin, feed.name)

    def unlock(self) -> None:
        """Prompts to unlock the Secret Service. Another backend prompts when it is next read."""
        with suppress(*(UNAVAILABLE if self._chosen else ())), self._service.prompting():
            self._service.unlock_ours()

    def is_locked(self) -> bool:
        return self._chosen is None and self._service.is_locked()

    def close(self) -> None:
        self._service.disconnect()


def _users_choice() -> KeyringBackend | None:
    """Returns the backend that the user has configured, or None to use the Secret Service.

    Choosing the plain Secret Service also gives None, as our backend for it never prompts unasked.
    """
    try:
        chosen = core.load_env() or core.load_config()
    except Exception as error:
        raise SecretError(_backend_problem(error), retryable=True) from error
    is_plain_service = type(chosen) is SecretService.Keyring and not vars(chosen)
    return None if is_plain_service else chosen


def _backend_problem(error: Exception) -> Problem:
    return Problem("keyring-backend", kind=type(error).__name__)


def _origin(feed: Feed) -> str:
    return f"https://{https_origin(as_https(feed.url))}"


def _service_name(feed: Feed) -> str:
    """Returns the name that a feed's secret has in a backend other than the Secret Service.

    The name includes the application, for which such backends have no attribute. It leaves out
    "https://", since some make a path of the name.
    """
    return f"{APPLICATION}/{_origin(feed).removeprefix('https://')}"
