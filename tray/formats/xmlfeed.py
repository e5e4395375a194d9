"""RSS 0.9x, 1.0 and 2.0, and Atom."""

import io
import re
from typing import Any

import feedparser

from tray.errors import UnreadableError
from tray.formats import xmltext
from tray.formats.discovery import WebPageError, linked_feeds
from tray.formats.html import html_to_text
from tray.formats.notice_builder import EntryReader
from tray.model import Document, Notice
from tray.problem import Problem
from tray.text import is_web_link, one_line

_ROOT = re.compile(r"<((?:[\w.-]+:)?(rss|feed|rdf))(?=[\s>/])[^<>]*+>", re.IGNORECASE)
_WEB_PAGE = re.compile(r"<(?:!doctype\s+html|html|head|body|meta|title|script|h1|div|p)\b", re.I)


def parse_xml_feed(body: bytes, url: str, content_type: str | None) -> Document:
    text = xmltext.decode(body, content_type)
    prolog, markup = xmltext.split_prolog(text)
    root = _ROOT.match(markup)
    if root is None:
        if _WEB_PAGE.search(text, 0, len(prolog) + 2000):
            raise WebPageError(linked_feeds(markup, url))
        raise UnreadableError("not a feed: neither RSS, Atom nor JSON Feed")
    parsed = _run_feedparser(xmltext.repair(prolog, _whole_element(root, markup)))
    if root[2].lower() != "feed" and not re.search(r"<(?:[\w.-]+:)?channel\b", markup, re.I):
        raise UnreadableError("not a feed: it has no channel")
    reader = EntryReader(url)
    notices = [_notice(position, entry, reader) for position, entry in enumerate(parsed.entries, 1)]
    warnings = reader.warnings
    if parsed.bozo:
        warnings += _check_recovery(markup, len(notices))
    title = one_line(_plain(parsed.feed.get("title_detail")))
    return Document(title, tuple(filter(None, notices)), warnings)


def _whole_element(root: re.Match[str], markup: str) -> str:
    """feedparser would read a cut document silently, and its last entry with it."""
    if root[0].endswith("/>"):
        return root[0]
    ends = [end.end() for end in re.finditer(rf"</{re.escape(root[1])}\s*>", markup, re.I)]
    if not ends:
        raise UnreadableError("the feed is cut short")
    return markup[: ends[-1]]


def _run_feedparser(markup: str) -> Any:
    try:
        # Given bytes or text instead of a stream, it would open them as a file or a URL.
        stream = io.BytesIO(markup.encode())
        return feedparser.parse(stream, sanitize_html=False, resolve_relative_uris=False)
    except Exception as error:  # its lenient mode fails in many ways on broken markup
        raise UnreadableError(xmltext.TOO_DAMAGED) from error


def _check_recovery(markup: str, entries: int) -> tuple[Problem, ...]:
    """The lenient parser can swallow entries after a slip, and a silent miss is the worst fault."""
    written = len(re.findall(r"</(?:item|entry)\s*>", markup, re.IGNORECASE))
    if entries < written:
        raise UnreadableError(
            f"the XML is damaged: only {entries} of {written} entries can be read"
        )
    return (Problem("other", text="the XML is not well-formed, and was read leniently"),)


def _notice(position: int, entry: Any, reader: EntryReader) -> Notice | None:
    fields = dict(entry)  # without the aliases and deprecation warnings of feedparser's own dict
    guid = fields.get("id", "")
    links = (link.get("href") for link in fields.get("links", []) if link.get("rel") == "alternate")
    summary = _plain(fields.get("summary_detail"))
    return reader.notice(
        position=position,
        guid=guid,
        title=_plain(fields.get("title_detail")),
        link=next(filter(None, links), guid if fields.get("link") and is_web_link(guid) else ""),
        summary=summary,
        text=max(map(_plain, fields.get("content", [])), key=len, default=""),
        published=fields.get("published", ""),
        updated=fields.get("updated", ""),
    )


def _plain(detail: Any) -> str:
    if not detail:
        return ""
    value = str(detail.get("value", ""))
    return html_to_text(value) if "html" in str(detail.get("type")) else value
