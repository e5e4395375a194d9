"""Names the shared values, and words dates and times, in the user's language."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum

from tray.i18n.language import N_, _, counted, day, short_day, time_of_day
from tray.model.notices import Health, IncidentState, NoticeType, Severity, SourceKind

_LABELS: dict[str, str] = {
    Severity.INFO: N_("Info"),
    Severity.WARNING: N_("Warning"),
    Severity.CRITICAL: N_("Critical"),
    NoticeType.SECURITY: N_("Security"),
    NoticeType.RELEASE: N_("Release"),
    NoticeType.NEWS: N_("News"),
    NoticeType.ANNOUNCEMENT: N_("Announcement"),
    Health.OK: N_("OK"),
    Health.PENDING: N_("Pending"),
    Health.WAITING: N_("Waiting"),
    Health.RETRYING: N_("Retrying"),
    Health.FAILED: N_("Failed"),
    IncidentState.OPEN: N_("Ongoing"),
    IncidentState.RESOLVED: N_("Resolved"),
    IncidentState.SCHEDULED: N_("Scheduled"),
}

# Spelled out, since lowering a translation would be wrong for a German noun.
_LOWER_CASE_LABELS: dict[str, str] = {
    Severity.INFO: N_("info"),
    Severity.WARNING: N_("warning"),
    Severity.CRITICAL: N_("critical"),
    Health.OK: N_("ok"),
    Health.PENDING: N_("pending"),
    Health.WAITING: N_("waiting"),
    Health.RETRYING: N_("retrying"),
    Health.FAILED: N_("failed"),
    IncidentState.OPEN: N_("ongoing"),
    IncidentState.RESOLVED: N_("resolved"),
    IncidentState.SCHEDULED: N_("scheduled"),
}


def label(value: StrEnum) -> str:
    return _(_LABELS[value])


def lower_case_label(value: Severity | Health | IncidentState) -> str:
    return _(_LOWER_CASE_LABELS[value])


def english_label(value: StrEnum) -> str:
    return _LABELS[value]


def feed_label(kind: SourceKind, title: str) -> str:
    """Returns the name to show for a feed. Its name in the config and JSON is never translated."""
    if kind is SourceKind.EXPLOITED:
        return _("Exploited flaws")
    return _("This machine") if kind.lists_advisories else title


def listed(names: Sequence[str], most: int = 3) -> str:
    shown, more = ", ".join(names[:most]), len(names) - most
    return f"{shown} {and_more(more)}" if more > 0 else shown


def and_more(count: int) -> str:
    return counted("and {count} more", "and {count} more", count)


def at_time(moment: datetime, now: datetime) -> str:
    """Returns a time to follow a verb: "at 14:32", "tomorrow at 08:00", "on 3 Jan at 09:10"."""
    nearby = {0: _("at {time}"), 1: _("tomorrow at {time}"), -1: _("yesterday at {time}")}
    return _local(moment, now, nearby, _("on {day} at {time}"))


def day_words(moment: datetime, now: datetime) -> str:
    """Returns a day to follow a verb: "today", "yesterday", "on 3 January 2026"."""
    local = moment.astimezone().date()
    nearby = {0: _("today"), 1: _("yesterday")}.get((now.astimezone().date() - local).days)
    return nearby or _("on {day}").format(day=day(local))


def on_day(moment: datetime) -> str:
    return _("on {day} at {time}").format(day=day(moment.astimezone()), time=time_of_day(moment))


def until_time(moment: datetime, now: datetime) -> str:
    nearby = {0: _("until {time}"), 1: _("until tomorrow at {time}")}
    return _local(moment, now, nearby, _("until {day} at {time}"))


def _local(moment: datetime, now: datetime, nearby: dict[int, str], otherwise: str) -> str:
    date = moment.astimezone().date()
    pattern = nearby.get((date - now.astimezone().date()).days, otherwise)
    return pattern.format(day=short_day(date), time=time_of_day(moment))
