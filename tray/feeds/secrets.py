"""The seam to wherever private feeds' secrets are kept."""

from typing import Protocol

from tray.config.settings import Auth, Feed
from tray.fetch import Credentials
from tray.fetch.urls import as_https


class SecretStore(Protocol):
    """A secret belongs to a feed's name and origin. Every method blocks, and raises SecretError."""

    def get(self, feed: Feed) -> str:
        """Never prompts. The others act on the user's word, and may."""

    def set(self, feed: Feed, secret: str) -> None: ...

    def delete(self, feed: Feed, *, keep: Feed | None = None) -> None:
        """Deletes the secrets under the feed's name, but for the one that `keep` uses."""

    def unlock(self) -> None: ...


def credentials_for(feed: Feed, secret: str) -> Credentials:
    if feed.auth is Auth.BASIC:
        return Credentials.basic(as_https(feed.url), feed.username, secret)
    return Credentials.bearer(as_https(feed.url), secret)
