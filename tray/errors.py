"""The exceptions that carry a `Problem` to whoever will show it."""

from tray.problem import Problem

KEYRING_LOCKED = "the keyring is locked"


class UserError(Exception):
    """`retryable` says that trying again later may help."""

    def __init__(self, problem: Problem | str, retryable: bool = False) -> None:
        self.problem = Problem("other", text=problem) if isinstance(problem, str) else problem
        self.retryable = retryable
        super().__init__(self.problem, retryable)

    def __str__(self) -> str:
        return str(self.problem)


class UnreadableError(UserError):
    """A source can't be turned into notices."""


class ConfigError(UserError):
    pass


class StoreError(UserError):
    pass


class SecretError(UserError):
    """The keyring is locked, absent, or lacks the secret."""
