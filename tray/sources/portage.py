"""Portage's news and advisories, read from this machine."""

from pathlib import Path

from tray.child import in_child
from tray.errors import UnreadableError
from tray.model import Coverage
from tray.problem import Problem
from tray.sources.source import Request, Result
from tray.store.records import FeedState
from tray.systems.installation import Installation
from tray.systems.portage.gentoo import Portage
from tray.systems.portage.glsa_files import Advisories
from tray.systems.portage.layout import advisories_stamp, news_stamp
from tray.systems.portage.news import read_news
from tray.systems.portage.packages import PACKAGE_DATABASE, PackageDatabase


class NewsSource:
    def __init__(self, root: Path) -> None:
        self._root = root

    def address(self, state: FeedState) -> None:
        return None

    def stamp(self) -> str:
        return news_stamp(self._root)

    def read(self, request: Request) -> Result:
        return Result(document=read_news(self._root))


class GlsaSource:
    """Every advisory, with the rules by which it is judged whenever the packages change."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def address(self, state: FeedState) -> None:
        return None

    def stamp(self) -> str:
        return advisories_stamp(self._root)

    def read(self, request: Request) -> Result:
        advisories, document = Advisories(self._root), None
        fingerprint = advisories.fingerprint()
        # The hash ends with the count of skipped advisories, which only parsing can tell.
        last_fingerprint, _, count = (request.state.body_hash or "").partition("-")
        skipped = int(count or 0)
        if fingerprint != last_fingerprint:
            document = in_child(request.cancel, advisories.read_packed)
            skipped = len(document.skipped)
        return Result(
            document=document,
            body_hash=f"{fingerprint}-{skipped}" if skipped else fingerprint,
            coverage=self._coverage(advisories, skipped),
        )

    def _coverage(self, advisories: Advisories, skipped: int) -> Coverage:
        doubts = [Problem("advisories-skipped", count=skipped)] if skipped else []
        count = 0
        try:
            if not (count := PackageDatabase(self._root).count()):
                doubts.append(Problem("packages-none", file=str(self._root / PACKAGE_DATABASE)))
        except UnreadableError as error:
            doubts.append(error.problem)
        system = Portage(Installation.at(self._root)).release().name
        return Coverage(system, count, advisories.synced(), doubts=tuple(doubts))
