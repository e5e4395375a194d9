"""Portage's news, read from this machine."""

from pathlib import Path

from tray.feeds.results import FeedResult
from tray.model.checks import Request, Result
from tray.systems.portage.layout import news_stamp
from tray.systems.portage.news import read_news


class NewsSource:
    def __init__(self, root: Path) -> None:
        self._root = root

    def address(self) -> None:
        return None

    def stamp(self) -> str:
        return news_stamp(self._root)

    def read(self, request: Request) -> Result:
        return FeedResult(document=read_news(self._root))
