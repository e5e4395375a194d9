"""Failures whose message is plain words, ready to show to the user."""

KEYRING_LOCKED = "the keyring is locked"


class UserError(Exception):
    """`retryable` says that trying again later may help."""

    def __init__(self, message: str, *, retryable: bool = False) -> None:
        super().__init__(message)
        self.retryable = retryable


class ConfigError(UserError):
    pass


class StoreError(UserError):
    pass


class SecretError(UserError):
    """The keyring is locked, absent, or lacks the secret."""
