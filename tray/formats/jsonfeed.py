"""JSON Feed 1.0 and 1.1."""

import json
from collections import Counter
from typing import Any

from tray.base.errors import UnreadableError
from tray.base.text import one_line
from tray.formats import bentoo
from tray.formats.html import decode_entities, html_to_text
from tray.formats.notice_builder import NoticeBuilder, item_name
from tray.i18n.problem import Problem
from tray.model.notices import Document, Notice


def parse_json_feed(body: bytes, url: str) -> Document:
    feed = _load(body)
    builder = NoticeBuilder(url)
    if feed.get("expired") is True:
        builder.warn(Problem("feed-ended"))
    read = _bentoo_notice if "_bentoo" in feed else _blog_notice
    notices, skipped = [], set()
    for position, item in enumerate(feed["items"], 1):
        if not isinstance(item, dict):
            builder.warn(Problem("item-not-object", item=item_name(position)))
        elif notice := read(position, item, builder):
            notices.append(notice)
        else:
            skipped.add(_string(item, "id").strip())
    if "_bentoo" in feed:
        for guid, count in Counter(notice.guid for notice in notices).items():
            if count > 1:
                builder.warn(Problem("item-id-repeated", item=item_name(guid)))
    title = one_line(decode_entities(_string(feed, "title")))
    document = Document(title, tuple(notices), builder.warnings, skipped=frozenset(skipped))
    if "_bentoo" in feed:
        return bentoo.extend_document(document, feed["_bentoo"])
    if feed["items"] and not notices:
        raise UnreadableError(Problem("json-items-unreadable"))
    return document


def _load(body: bytes) -> dict[str, Any]:
    try:
        feed = json.loads(body, strict=False)
    except json.JSONDecodeError as error:
        problem = Problem("json-damaged", line=error.lineno, column=error.colno)
        raise UnreadableError(problem) from None
    except UnicodeDecodeError:
        raise UnreadableError(Problem("json-not-utf8")) from None
    except (RecursionError, ValueError):
        raise UnreadableError(Problem("json-too-deep")) from None
    if not isinstance(feed, dict) or not isinstance(feed.get("items"), list):
        raise UnreadableError(Problem("json-no-items"))
    if "jsonfeed.org" not in _string(feed, "version").lower() and "_bentoo" not in feed:
        raise UnreadableError(Problem("json-no-version"))
    return feed


def _bentoo_notice(position: int, item: dict[str, Any], builder: NoticeBuilder) -> Notice | None:
    if not _string(item, "id").strip():
        builder.warn(Problem("item-no-id", item=item_name(_string(item, "title") or position)))
        return None
    notice = _notice(position, item, builder)
    return notice and bentoo.extend_notice(notice, item.get("_bentoo"), builder)


def _blog_notice(position: int, item: dict[str, Any], builder: NoticeBuilder) -> Notice | None:
    """Titles and summaries should be plain text, yet blog engines leave entities in them."""
    decoded = {key: decode_entities(_string(item, key)) for key in ("title", "summary")}
    return _notice(position, item | decoded, builder)


def _notice(position: int, item: dict[str, Any], builder: NoticeBuilder) -> Notice | None:
    return builder.notice(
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
