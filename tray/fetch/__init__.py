"""Turns an https URL, a `file:` URL or a path into bytes, or into a classified error.

`fetch` returns a `Fetched`, or raises `RetryableError` (trying later may help) or `FatalError`
(it won't). It logs nothing, keeps no cookie past one fetch and reads no .netrc.
See docs/fetching.md.
"""

from tray.fetch.cancel import CancelToken
from tray.fetch.client import fetch
from tray.fetch.errors import CancelledError, FatalError, FetchError, RetryableError, TooLargeError
from tray.fetch.session import Session
from tray.fetch.timing import ALWAYS_RETRY, NEVER_RETRY, RetryPolicy
from tray.fetch.values import Credentials, Fetched, Outcome, ResponseRecord, Validators

__all__ = [
    "ALWAYS_RETRY",
    "NEVER_RETRY",
    "CancelToken",
    "CancelledError",
    "Credentials",
    "FatalError",
    "FetchError",
    "Fetched",
    "Outcome",
    "ResponseRecord",
    "RetryPolicy",
    "RetryableError",
    "Session",
    "TooLargeError",
    "Validators",
    "fetch",
]
