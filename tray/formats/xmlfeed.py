"""RSS 0.9x, 1.0 and 2.0, and Atom."""

import re
from dataclasses import replace
from xml.etree.ElementTree import Element
from xml.parsers.expat import ExpatError

from tray.base.errors import UnreadableError
from tray.base.text import one_line
from tray.formats import xmltree
from tray.formats.decoding import decode
from tray.formats.discovery import WebPageError, linked_feeds
from tray.formats.incidents import cstate_incidents
from tray.formats.notice_builder import NoticeBuilder
from tray.formats.xmlentries import EntryReader
from tray.formats.xmlmappings import ATOM, BY_ROOT
from tray.formats.xmlrecovery import balanced, with_sections_closed
from tray.i18n.problem import Problem
from tray.model.notices import Document, FeedGenre

_ROOT = re.compile(r"<((?:[\w.-]{1,40}:)?(?a:(rss|feed|rdf)))(?=[\s>/])[^<>]*+>", re.IGNORECASE)
_PAGE_START = re.compile(r"<(?:!doctype\s++html|html|head|body)\b", re.IGNORECASE)
_PAGE_PART = re.compile(r"<(?:!doctype\s++html|html|head|body|meta|title|script|h1|div|p)\b", re.I)
_ENTRY_END = re.compile(r"</(?:item|entry)\s*+>", re.IGNORECASE)


def parse_xml_feed(body: bytes, url: str, content_type: str | None) -> Document:
    decoded = decode(body, content_type)
    prolog, markup = xmltree.split_prolog(xmltree.without_forbidden(decoded.text))
    start = _ROOT.match(markup) or _root_after_other_text(prolog, markup)
    if start is None:
        if _PAGE_PART.search(prolog + markup[:2000]):
            raise WebPageError(linked_feeds(markup, url))
        raise UnreadableError(Problem("unknown-format"))
    whole = _whole_element(start, markup)
    markup = with_sections_closed(whole)
    root, is_well_formed = _tree(prolog, markup)
    is_well_formed &= len(markup) == len(whole)
    mapping, builder = BY_ROOT[start[2].lower()], NoticeBuilder(url)
    reader = EntryReader(root, mapping, builder)
    channel = root if mapping is ATOM else reader.channel
    if channel is None:
        raise UnreadableError(Problem("no-channel"))
    incidents = cstate_incidents(channel)
    notices = reader.notices()
    if incidents:
        notices = [each and replace(each, incident=incidents.get(each.guid)) for each in notices]
    warnings = decoded.warnings + builder.warnings
    if start.start():
        warnings += (Problem("text-before-feed"),)
    if not is_well_formed:
        # Broken markup can hide the entries after it, which must never happen silently.
        if (written := len(_ENTRY_END.findall(markup))) > len(notices):
            raise UnreadableError(Problem("xml-entries-lost", readable=len(notices), count=written))
        warnings += (Problem("xml-read-leniently"),)
    title = one_line(reader.title_of(channel))
    # All that Uptime Kuma's feed says while nothing is down.
    is_status = reader.description_of(channel).lower().startswith("current status:")
    genre = FeedGenre.STATUS if is_status else FeedGenre.OTHER
    return Document(title, tuple(filter(None, notices)), warnings, genre=genre)


def _root_after_other_text(prolog: str, markup: str) -> re.Match[str] | None:
    """Finds the root tag of a feed that other text precedes, such as a script's warnings.

    Returns None for a web page, or for a document that only quotes a feed.
    """
    root = _ROOT.search(markup)
    if root is None or _PAGE_START.search(prolog + markup[: root.start()]):
        return None
    is_declared = "<?xml" in markup[: root.start()]
    return root if is_declared or markup.rstrip().endswith(f"</{root[1]}>") else None


def _whole_element(start: re.Match[str], markup: str) -> str:
    """Returns the markup of the root element, without whatever follows it."""
    if start[0].endswith("/>"):
        return start[0]
    ends = re.compile(rf"</{re.escape(start[1])}\s*+>", re.IGNORECASE).finditer(markup, start.end())
    end = max((found.end() for found in ends), default=None)
    if end is None:
        raise UnreadableError(Problem("feed-cut-short"))
    return markup[start.start() : end]


def _tree(prolog: str, markup: str) -> tuple[Element, bool]:
    """Parses the markup, and returns its root and whether its tags were balanced."""
    try:
        return xmltree.read_tree(prolog, markup), True
    except xmltree.NotWellFormedError as error:
        rewritten = balanced(error.mended)
    try:
        return xmltree.parse(rewritten), False
    except ExpatError:
        raise UnreadableError(Problem("xml-too-damaged")) from None
