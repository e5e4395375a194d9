"""Which notifications to show, and what they say. Pure."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from tray.check.status import FeedStatus, health_words
from tray.config.settings import Feed, Settings
from tray.model import NoticeType, Severity
from tray.store.records import Cause, StoredNotice
from tray.text import counted, one_line

MOST_ORDINARY = 3
MOST_CRITICAL = 5
_SUMMARY_LINES = 5


@dataclass(frozen=True)
class Popup:
    """A notification, in plain text, about `notices`, troubled `feeds`, or a stored `message`."""

    title: str
    body: str
    urgency: Severity = Severity.WARNING
    notices: tuple[StoredNotice, ...] = ()
    feeds: tuple[str, ...] = ()
    message: str | None = None


@dataclass(frozen=True)
class Plan:
    """`silenced` notices stay unread, but will never pop up."""

    popups: list[Popup]
    silenced: list[StoredNotice]


def plan_announcements(
    pending: Sequence[StoredNotice], settings: Settings, feeds: Mapping[str, Feed], *, paused: bool
) -> Plan:
    """`pending` is newest first."""
    critical: list[StoredNotice] = []
    ordinary: list[StoredNotice] = []
    silenced = []
    for notice in pending:
        feed = feeds.get(notice.feed)
        is_critical = notice.severity is Severity.CRITICAL
        if feed is None or not feed.enabled:
            continue
        if not feed.notify or notice.type in settings.mute:
            silenced.append(notice)
        elif not paused or (is_critical and notice.type is NoticeType.SECURITY):
            (critical if is_critical else ordinary).append(notice)
    groups = [[notice] for notice in critical[:MOST_CRITICAL]] + [critical[MOST_CRITICAL:]]
    groups += [ordinary] if len(ordinary) > MOST_ORDINARY else [[notice] for notice in ordinary]
    return Plan([_popup(group, settings) for group in groups if group], silenced)


def trouble_popup(feeds: Sequence[FeedStatus], now: datetime) -> Popup:
    names = tuple(feed.name for feed in feeds)
    subject = f"{names[0]} is" if len(names) == 1 else f"{len(names)} feeds are"
    lines = [f"{feed.name}: {health_words(feed, now)}" for feed in feeds]
    return Popup(f"{subject} not working", _first_lines(lines), feeds=names)


def tomorrow_morning(now: datetime) -> datetime:
    return datetime.combine(now.astimezone().date() + timedelta(days=1), time(8)).astimezone()


def _popup(notices: list[StoredNotice], settings: Settings) -> Popup:
    urgency = max((notice.severity for notice in notices), key=lambda severity: severity.rank)
    if len(notices) == 1:
        (notice,) = notices
        source = f"{notice.feed}: {notice.reason}" if notice.reason else notice.feed
        title, body = _headline(notice), f"{notice.summary}\n{one_line(source)}".strip()
    else:
        kind = "more critical notice" if urgency is Severity.CRITICAL else "new notice"
        (feed, count), *_ = Counter(notice.feed for notice in notices).most_common()
        title = counted(len(notices), kind) + (f" from {feed}" if count == len(notices) else "")
        body = _first_lines([one_line(_headline(notice), 80) for notice in notices])
    if urgency is Severity.CRITICAL and settings.downgrade_critical:
        urgency = Severity.WARNING
    return Popup(title, body, urgency, tuple(notices))


def _headline(notice: StoredNotice) -> str:
    prefixes = {Cause.UPDATED: "Updated: ", Cause.ESCALATED: f"Now {notice.severity}: "}
    return prefixes.get(notice.cause, "") + notice.title


def _first_lines(lines: list[str]) -> str:
    more = [f"and {len(lines) - _SUMMARY_LINES:,} more"] if len(lines) > _SUMMARY_LINES else []
    return "\n".join(lines[:_SUMMARY_LINES] + more)
