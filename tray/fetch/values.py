"""What goes into a fetch and what comes out."""

import base64
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self


class Outcome(StrEnum):
    """Whether a successful fetch brought a body, word that nothing changed, or no content."""

    OK = "ok"
    NOT_MODIFIED = "not-modified"
    NO_CONTENT = "no-content"


@dataclass(frozen=True)
class Validators:
    """The ETag and Last-Modified of an earlier response, exactly as the server sent them."""

    etag: str | None = None
    last_modified: str | None = None


@dataclass(frozen=True)
class Credentials:
    """An Authorization header, sent only to the scheme, host and port of `url`."""

    url: str
    authorization: str = field(repr=False)

    @classmethod
    def bearer(cls, url: str, token: str) -> Self:
        return cls(url, f"Bearer {token}")

    @classmethod
    def basic(cls, url: str, username: str, password: str) -> Self:
        pair = f"{username}:{password}".encode(errors="replace")
        return cls(url, f"Basic {base64.b64encode(pair).decode()}")


@dataclass(frozen=True)
class ResponseRecord:
    """One response: its URL less any secret, its status, and the decoded bytes read of it."""

    url: str
    status: int | None
    size: int


class Trail:
    """The responses that led to a result or an error, oldest first."""

    responses: tuple[ResponseRecord, ...]

    @property
    def status(self) -> int | None:
        """The last HTTP status; None for a file, or when no server answered."""
        return self.responses[-1].status if self.responses else None

    @property
    def size(self) -> int:
        """The decoded bytes read of the last response."""
        return self.responses[-1].size if self.responses else 0


@dataclass(frozen=True)
class Fetched(Trail):
    """The result of a successful fetch.

    `url` is where the body came from, and `moved_to` is the target of a permanent redirect.
    """

    outcome: Outcome
    url: str
    body: bytes = field(repr=False)
    validators: Validators = Validators()
    content_type: str | None = None
    max_age: int | None = None
    moved_to: str | None = None
    attempts: int = 1
    responses: tuple[ResponseRecord, ...] = ()
