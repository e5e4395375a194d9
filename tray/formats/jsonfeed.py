"""JSON Feed 1.0 and 1.1."""

import json
from collections import Counter
from typing import Any

from tray.errors import UnreadableError
from tray.formats import bentoo
from tray.formats.html import decode_entities, html_to_text
from tray.formats.notice_builder import EntryReader
from tray.model import Document, Notice
from tray.text import one_line


def parse_json_feed(body: bytes, url: str) -> Document:
    feed = _load(body)
    reader = EntryReader(url)
    read = _bentoo_notice if "_bentoo" in feed else _blog_notice
    notices, skipped = [], set()
    for position, item in enumerate(feed["items"], 1):
        if not isinstance(item, dict):
            reader.warn(str(position), "skipped, as it is not an object")
        elif notice := read(position, item, reader):
            notices.append(notice)
        else:
            skipped.add(_string(item, "id").strip())
    if "_bentoo" in feed:
        for guid, count in Counter(notice.guid for notice in notices).items():
            if count > 1:
                reader.warn(guid, "its id is used again, and only the first is kept")
    title = one_line(decode_entities(_string(feed, "title")))
    document = Document(title, tuple(notices), reader.warnings, skipped=frozenset(skipped))
    if "_bentoo" in feed:
        return bentoo.extend_document(document, feed["_bentoo"])
    if feed["items"] and not notices:
        raise UnreadableError("JSON, but not a feed: none of its items can be read")
    return document


def _load(body: bytes) -> dict[str, Any]:
    try:
        feed = json.loads(body, strict=False)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise UnreadableError(f"not a feed: the JSON is damaged or cut short at {where}") from None
    except UnicodeDecodeError:
        raise UnreadableError("not a feed: the JSON is not in UTF-8") from None
    except (RecursionError, ValueError):
        raise UnreadableError("not a feed: the JSON is too deep, or a number too long") from None
    if not isinstance(feed, dict) or not isinstance(feed.get("items"), list):
        raise UnreadableError("JSON, but not a feed: it has no list of items")
    if "jsonfeed.org" not in _string(feed, "version").lower() and "_bentoo" not in feed:
        raise UnreadableError("JSON, but not a feed: it names no JSON Feed version")
    return feed


def _bentoo_notice(position: int, item: dict[str, Any], reader: EntryReader) -> Notice | None:
    if not _string(item, "id").strip():
        reader.warn(_string(item, "title") or str(position), "skipped, as it has no id")
        return None
    notice = _notice(position, item, reader)
    return notice and bentoo.extend_notice(notice, item.get("_bentoo"), reader)


def _blog_notice(position: int, item: dict[str, Any], reader: EntryReader) -> Notice | None:
    """Titles and summaries should be plain text, yet blog engines leave entities in them."""
    decoded = {key: decode_entities(_string(item, key)) for key in ("title", "summary")}
    return _notice(position, item | decoded, reader)


def _notice(position: int, item: dict[str, Any], reader: EntryReader) -> Notice | None:
    return reader.notice(
        position=position,
        guid=_string(item, "id"),
        title=_string(item, "title"),
        link=_string(item, "url") or _string(item, "external_url"),
        summary=_string(item, "summary"),
        text=_string(item, "content_text") or html_to_text(_string(item, "content_html")),
        published=_string(item, "date_published"),
        updated=_string(item, "date_modified"),
    )


def _string(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    return str(value) if type(value) in (str, int, float) else ""
