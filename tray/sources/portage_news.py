"""Portage's news, read from this machine."""

from pathlib import Path

from tray.sources.source import Request, Result
from tray.store.records import FeedState
from tray.systems.portage.layout import news_stamp
from tray.systems.portage.news import read_news


class NewsSource:
    def __init__(self, root: Path) -> None:
        self._root = root

    def address(self, state: FeedState) -> None:
        return None

    def stamp(self) -> str:
        return news_stamp(self._root)

    def read(self, request: Request) -> Result:
        return Result(document=read_news(self._root))
