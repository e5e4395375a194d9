"""The exceptions that carry a `Problem` to whoever will show it."""

from tray.i18n.problem import Problem


class UserError(Exception):
    """`retryable` says that trying again later may help."""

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
    """Its words follow a key's name. They never repeat the value, which might be a secret."""


class StoreError(UserError):
    pass


class DamagedStoreError(StoreError):
    """Opening the store again with `repair` keeps all that can still be read."""


class SecretError(UserError):
    """The keyring is locked, absent, or lacks the secret."""
