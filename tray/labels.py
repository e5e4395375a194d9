"""What the shared values, and moments, are called in the user's language."""

from datetime import datetime
from enum import StrEnum

from tray.findings import Obstacle
from tray.language import N_, _, short_day, time_of_day
from tray.model import Health, IncidentState, NoticeType, Severity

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
    Obstacle.HELD: N_("held"),
    Obstacle.NEEDS_PRO: N_("needs Ubuntu Pro"),
    Obstacle.NEEDS_RESTART: N_("restart to finish"),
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


def at_time(moment: datetime, now: datetime) -> str:
    """Reads after a verb: "at 14:32", "tomorrow at 08:00", "on 3 Jan at 09:10"."""
    nearby = {0: _("at {time}"), 1: _("tomorrow at {time}"), -1: _("yesterday at {time}")}
    return _local(moment, now, nearby, _("on {day} at {time}"))


def until_time(moment: datetime, now: datetime) -> str:
    nearby = {0: _("until {time}"), 1: _("until tomorrow at {time}")}
    return _local(moment, now, nearby, _("until {day} at {time}"))


def _local(moment: datetime, now: datetime, nearby: dict[int, str], otherwise: str) -> str:
    day = moment.astimezone().date()
    pattern = nearby.get((day - now.astimezone().date()).days, otherwise)
    return pattern.format(day=short_day(day), time=time_of_day(moment))
