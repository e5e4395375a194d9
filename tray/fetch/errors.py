"""The errors that a fetch raises."""

from tray.fetch.urls import redact
from tray.fetch.values import Trail
from tray.problem import Problem


class FetchError(Trail, Exception):
    """`url` has no secret in it, `reason` is plain words, and `retry_after` is in seconds."""

    def __init__(self, url: str, reason: str, *, retry_after: float = 0) -> None:
        self.url = redact(url)
        self.problem = Problem("other", text=reason)
        self.reason = reason
        self.retry_after = retry_after
        self.attempts = 0
        self.responses = ()
        super().__init__(self.url, reason)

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


def too_large(url: str, limit: int) -> TooLargeError:
    if limit % 2**20 == 0:
        size = f"{limit >> 20} MiB"
    else:
        size = f"{limit >> 10} KiB" if limit % 2**10 == 0 else f"{limit} bytes"
    return TooLargeError(url, f"larger than the limit of {size}")
