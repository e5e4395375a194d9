"""What every format does with the fields of an entry."""

from datetime import datetime
from urllib.parse import urljoin

from tray.fetch.urls import redact
from tray.formats.dates import parse_date
from tray.model import Notice
from tray.problem import Problem
from tray.text import one_line, printable

_LONGEST_LINK = 4096
_MOST_WARNINGS = 50


class EntryReader:
    """Builds the notices of one document, and gathers its warnings."""

    def __init__(self, url: str) -> None:
        # A relative link inherits from the feed's address, but must not inherit a secret.
        self._base = redact(url)
        self._warnings: list[str] = []

    @property
    def warnings(self) -> tuple[Problem, ...]:
        unshown = len(self._warnings) - _MOST_WARNINGS
        more = [f"and {unshown} more warnings"] if unshown > 0 else []
        return tuple(Problem("other", text=w) for w in (*self._warnings[:_MOST_WARNINGS], *more))

    def warn(self, item: str, problem: str) -> None:
        self._warnings.append(f"item {one_line(item, 80)}: {one_line(problem)}")

    def notice(
        self,
        *,
        position: int,
        guid: str,
        title: str,
        link: str,
        summary: str,
        text: str,
        published: str,
        updated: str,
    ) -> Notice | None:
        """None, with a warning, for an entry with nothing to show."""
        guid, title, url = printable(guid).strip(), one_line(title), self._link(link)
        text = printable(text).strip("\n").rstrip() or printable(summary).strip()
        name = guid or title or str(position)
        if not (title or text or url):
            self.warn(name, "skipped, as it has no title, text or link")
            return None
        modified = self._date(name, updated)
        return Notice(
            guid=guid,
            title=title or one_line(text or url or "", 80),
            titled=bool(title),
            url=url,
            summary=one_line(summary) or one_line(text),
            text=text,
            published=self._date(name, published) if published not in ("", updated) else modified,
            updated=modified,
        )

    def _link(self, link: str) -> str | None:
        link = "".join(printable(link).strip().replace(" ", "%20").split())
        try:
            return urljoin(self._base, link) if 0 < len(link) <= _LONGEST_LINK else None
        except ValueError:
            return None

    def _date(self, item: str, text: str) -> datetime | None:
        if not text.strip():
            return None
        moment = parse_date(text)
        if moment is None:
            self.warn(item, f"ignored the unclear date {one_line(text, 40)!r}")
        return moment
