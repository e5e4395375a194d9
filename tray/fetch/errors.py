"""The errors that a fetch raises."""

from tray.fetch.urls import redact
from tray.fetch.values import Trail
from tray.i18n.problem import Problem


class FetchError(Trail, Exception):
    """The base of every error that a fetch raises.

    `url` has no secret in it, `reason` is `problem` in English, and `retry_after` is in seconds.
    """

    def __init__(self, url: str, reason: Problem | str, *, retry_after: float = 0) -> None:
        self.url = redact(url)
        self.problem = Problem("other", text=reason) if isinstance(reason, str) else reason
        self.reason = str(reason)
        self.retry_after = retry_after
        self.attempts = 0
        self.responses = ()
        super().__init__(self.url, self.reason)

    def __str__(self) -> str:
        return f"{self.url}: {self.reason}"


class RetryableError(FetchError):
    """Trying again later may help."""


class FatalError(FetchError):
    """Trying again won't help until something is changed."""


class TooLargeError(FatalError):
    """The decoded body is over the limit."""


class CancelledError(RetryableError):
    """The caller cancelled the fetch."""
