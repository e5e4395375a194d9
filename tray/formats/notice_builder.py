"""Cleans the fields of an entry and builds its notice, in the same way for every format."""

import re
from datetime import datetime
from html import unescape
from urllib.parse import urljoin

from tray.base.text import cves_in, one_line, printable
from tray.fetch.urls import redact
from tray.formats.dates import parse_date
from tray.i18n.problem import Problem
from tray.model.notices import Notice

TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")

_LONGEST_LINE = 300
_LONGEST_LINK = 4096
_MOST_WARNINGS = 50
_PLAIN_LINK = re.compile(r"https?://[a-zA-Z0-9][!-Z^-~]*")  # absolute, with nothing to tidy
# Publishers write &#146; for the quotation mark that Windows has at that number.
_WINDOWS_PUNCTUATION = re.compile("[\x80-\x9f]")


class NoticeBuilder:
    """Builds the notices of one document, and gathers its warnings."""

    def __init__(self, url: str) -> None:
        # A relative link inherits from the feed's address, but must not inherit a secret.
        self.base = redact(url)
        self._warnings: list[Problem] = []
        self._unshown = 0

    @property
    def warnings(self) -> tuple[Problem, ...]:
        more = [Problem("more-warnings", count=self._unshown)] if self._unshown else []
        return (*self._warnings, *more)

    def warn(self, problem: Problem) -> None:
        if len(self._warnings) < _MOST_WARNINGS:
            self._warnings.append(problem)
        else:
            self._unshown += 1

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
        """Builds an entry's notice, or warns and returns None if the entry has nothing to show."""
        guid = (guid if guid.isprintable() else printable(guid)).strip()
        whole_title, summary = _clean(title), _clean(summary).strip()
        title, url = _as_line(whole_title), absolute(link, self.base)
        text = _clean(text).strip("\n").rstrip() or summary
        name = guid or title or position
        if not (title or text or url):
            self.warn(Problem("item-empty", item=item_name(name)))
            return None
        modified = self._date(name, updated)
        return Notice(
            guid=guid,
            title=title or one_line(text or url or "", 80),
            titled=bool(title),
            url=url,
            summary=_as_line(summary or text),
            text=text,
            published=self._date(name, published) if published not in ("", updated) else modified,
            updated=modified,
            cves=cves_in(whole_title, text, "" if summary is text else summary),
        )

    def _date(self, item: str | int, text: str) -> datetime | None:
        if not text.strip():
            return None
        moment = parse_date(text)
        if moment is None:
            self.warn(Problem("item-date-unclear", item=item_name(item), date=one_line(text, 40)))
        return moment


def item_name(name: str | int) -> str:
    """Returns how a warning refers to an entry, given the entry's id, title or position."""
    return one_line(str(name), 80)


def absolute(link: str, base: str) -> str | None:
    """Resolves a link against `base`. Returns None if the link is empty, malformed or too long."""
    if len(link) <= _LONGEST_LINK and _PLAIN_LINK.fullmatch(link):
        return link
    link = "".join(printable(link).strip().replace(" ", "%20").split())
    try:
        return urljoin(base, link) if 0 < len(link) <= _LONGEST_LINK else None
    except ValueError:
        return None


def _clean(text: str) -> str:
    if not text or text.replace("\n", "").isprintable():
        return text
    text = _WINDOWS_PUNCTUATION.sub(lambda found: unescape(f"&#{ord(found[0])};"), text)
    return printable(TERMINAL_CODE.sub("", text))


def _as_line(text: str) -> str:
    """Gives what `one_line` does, but quickly for text that is long or has nothing to fold."""
    start = text[: _LONGEST_LINE + 30].replace("\n\n", " ").replace("\n", " ").strip(" ")
    if "  " not in start and start.isprintable():
        if len(text) <= _LONGEST_LINE:
            return start
        cut = start.rfind(" ", _LONGEST_LINE * 2 // 3, _LONGEST_LINE)
        if cut > 0 and len(start) > _LONGEST_LINE:
            return start[:cut] + "…"
    return one_line(text, _LONGEST_LINE)
