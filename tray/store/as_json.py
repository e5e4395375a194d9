"""A notice as JSON. The shape is a contract: add keys, and never change one."""

from datetime import UTC, datetime
from typing import Any

from tray.model.notices import Notice, NoticeType, Severity
from tray.store.records import StoredNotice

Json = dict[str, Any]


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
        "cves": notice.cves,
        "state": notice.state,
        "snoozed_until": None,
    }


def stored_json(notice: StoredNotice) -> Json:
    return notice_json(notice.id, notice) | {
        "snoozed_until": timestamp(notice.snoozed_until),
        "ref": str(notice.ref),
        "feed": notice.feed,
        "source": notice.source,
        "read": notice.read,
        "applies": notice.applies,
        "exploited": notice.exploited,
        "reason": str(notice.reason) if notice.reason else None,
    }
