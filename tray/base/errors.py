"""The exceptions that carry a `Problem` to whoever will show it."""

from tray.i18n.problem import Problem


class UserError(Exception):
    """An error to show to the user. `retryable` says that trying again later may help."""

    def __init__(self, problem: Problem, retryable: bool = False) -> None:
        super().__init__(problem, retryable)
        self.problem = problem
        self.retryable = retryable

    def __str__(self) -> str:
        return str(self.problem)


class UnreadableError(UserError):
    """A source can't be turned into notices."""


class ConfigError(UserError):
    pass


class BadValueError(ConfigError):
    """A setting has a value that is not allowed.

    The message is worded to follow the key's name. It never repeats the value, which might be a
    secret.
    """


class StoreError(UserError):
    pass


class DamagedStoreError(StoreError):
    """The store's file is damaged. Opening it with `repair` keeps all that can still be read."""


class SecretError(UserError):
    """The keyring is locked, absent, or lacks the secret."""
