"""The user's settings, as values."""

import os
from dataclasses import dataclass, field, replace
from datetime import timedelta
from enum import Enum, StrEnum
from pathlib import Path
from typing import Self

from tray.fetch.urls import local_path
from tray.model import NoticeType, Severity


class Auth(StrEnum):
    NONE = "none"
    BEARER = "bearer"
    BASIC = "basic"


class LocalSource(Enum):
    """Portage's files, read as feeds. The value is the feed's name."""

    NEWS = "portage-news"
    GLSA = "glsa"


@dataclass(frozen=True)
class Feed:
    name: str
    url: str
    interval: timedelta | None = None
    severity: Severity = Severity.INFO
    type: NoticeType = NoticeType.NEWS
    announce_updates: bool = False
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    max_size: int = 2**20
    auth: Auth = Auth.NONE
    username: str = ""
    notify: bool = True
    enabled: bool = True

    def resolved_in(self, folder: Path) -> Self:
        """With an address that is a relative path, or starts with ~, made absolute."""
        if self.url.lower().startswith("file:") or local_path(self.url) is None:
            return self
        return replace(self, url=str(folder / os.path.expanduser(self.url)))

    @property
    def local_source(self) -> LocalSource | None:
        return next((source for source in LocalSource if source.value == self.name), None)


DEFAULT_FEED = Feed("bentoo", "https://obentoo.org/notices.json")


@dataclass(frozen=True)
class Settings:
    interval: timedelta = timedelta(hours=6)
    mute: tuple[NoticeType, ...] = ()
    downgrade_critical: bool = False
    skip_metered: bool = True
    system_root: Path = Path("/")
    gentoo_news: bool = True
    gentoo_glsa: bool = True
    feeds: tuple[Feed, ...] = (DEFAULT_FEED,)
    warnings: tuple[str, ...] = field(default=(), compare=False)

    def interval_of(self, feed: Feed) -> timedelta:
        return feed.interval or self.interval
