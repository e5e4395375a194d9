"""Reads a source again and again, as the runner does, with no store."""

from dataclasses import replace
from datetime import UTC, datetime

from tray.fetch import CancelToken, Session
from tray.sources.source import Request
from tray.store.records import FeedState


class Checks:
    def __init__(self, source):
        self.source = source
        self.state = FeedState("advisories", "", failures=1)  # a failing feed makes no quick retry
        self.now = datetime.now(UTC)
        self.notices = {}

    def read(self, *, local_only=False, store=True):
        with Session() as session:
            request = Request(self.state, self.now, session, CancelToken(), local_only)
            result = self.source.read(request)
        if store and result.document:
            self.state = replace(self.state, body_hash=result.body_hash)
            self.notices = {notice.guid: notice for notice in result.document.notices}
        return result

    def exposures(self, **how):
        """By advisory, after one more reading."""
        self.read(**how)
        return {id: list(notice.relevance.exposures) for id, notice in self.notices.items()}

    def hits(self, **how):
        return {id for id, exposures in self.exposures(**how).items() if exposures}
