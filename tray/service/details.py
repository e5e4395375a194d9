"""Puts one notice's details into words, for the window and the `show` command."""

from datetime import datetime, time

from tray.base.text import one_line
from tray.i18n.language import _, day, time_of_day
from tray.model.labels import label, until_time
from tray.store.records import StoredNotice


def facts(notice: StoredNotice, now: datetime) -> str:
    moment = notice.published or notice.dated
    is_bare_date = moment.time() == time()  # which a local zone would move to the day before
    date = day(moment) if is_bare_date else f"{day(moment.astimezone())}, {time_of_day(moment)}"
    parts = [label(notice.severity), label(notice.state or notice.type), notice.shown_source, date]
    if notice.snoozed_until:
        parts.append(_("snoozed {until}").format(until=until_time(notice.snoozed_until, now)))
    return " · ".join(parts)


def relevance(notice: StoredNotice) -> str | None:
    """Returns why the notice does or does not apply, or None for a feed that can't tell."""
    if notice.reason is None:
        return None
    pattern = _("Applies: {reason}") if notice.applies else _("Does not apply: {reason}")
    return pattern.format(reason=notice.reason.words)


def with_summary(notice: StoredNotice, text: str) -> str:
    """Returns the full text, with the summary above it unless that only repeats its start."""
    repeats = one_line(text).startswith(notice.summary.removesuffix("…"))
    return text if repeats else f"{notice.summary}\n\n{text}".strip()
