"""What the commands print. The JSON shapes are a contract: add keys, never change one."""

import json
import sys
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

import click

from tray.check.status import FeedStatus, Overview
from tray.model import Notice, NoticeType, Severity
from tray.store.records import StoredNotice
from tray.text import printable

EXIT_FAILED = 1
EXIT_RETRY = 75
Json = dict[str, Any]


def say(text: str, *, err: bool = False) -> None:
    """Feed text can't carry escape sequences to the terminal, or fail on its encoding."""
    encoding = (sys.stderr if err else sys.stdout).encoding or "utf-8"
    click.echo(printable(text).encode(encoding, "replace").decode(encoding), err=err)


def complain(text: str) -> None:
    say(f"notice-tray: {text}", err=True)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, [*widths[:-1], 0])) for row in rows)
    say("\n".join(lines))


def print_json(document: object) -> None:
    click.echo(json.dumps(document, indent=2))


def timestamp(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if moment else None


def notice_json(notice_id: str, notice: Notice | StoredNotice) -> Json:
    return {
        "id": notice_id,
        "title": notice.title,
        "url": notice.url,
        "summary": notice.summary or None,
        "type": notice.type or NoticeType.NEWS,
        "severity": notice.severity or Severity.INFO,
        "published": timestamp(notice.published),
        "updated": timestamp(notice.updated),
    }


def stored_json(notice: StoredNotice) -> Json:
    return notice_json(notice.id, notice) | {
        "ref": str(notice.ref),
        "feed": notice.feed,
        "read": notice.read,
        "applies": notice.applies,
        "reason": notice.reason,
    }


def feed_json(feed: FeedStatus) -> Json:
    return {
        "name": feed.name,
        "url": feed.url,
        "enabled": feed.enabled,
        "health": feed.health,
        "error": feed.error,
        "warnings": feed.warnings,
        "last_success": timestamp(feed.last_success),
        "next_check": timestamp(feed.next_check),
    }


def status_json(overview: Overview, feeds: Iterable[Json]) -> Json:
    paused_until = timestamp(overview.paused_until)
    return {"unread": overview.unread, "paused_until": paused_until, "feeds": list(feeds)}
