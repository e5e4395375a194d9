"""An entry that lists the dated updates of its incident, as these providers write it:

    Statuspage              Instatus                    status.io
    Jul 9, 06:01 UTC        Type: Incident              July 9, 2026 06:01 PDT
    Monitoring - Words.     Jul 9, 06:01:00 GMT+0       Monitoring - Words.
                            Monitoring - Words.

Statuspage puts the newest first. The others may not, so their dates are compared.
"""

import re

from tray.model.notices import Incident, IncidentState, Notice

STATES = {
    **dict.fromkeys(("investigating", "identified", "monitoring"), IncidentState.OPEN),
    **dict.fromkeys(("in progress", "verifying", "active"), IncidentState.OPEN),
    **dict.fromkeys(("resolved", "completed", "complete", "postmortem"), IncidentState.RESOLVED),
    "scheduled": IncidentState.SCHEDULED,
}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_BANNER = "THIS IS A SCHEDULED EVENT"
_HEADER = re.compile(r"Type: (Incident|Maintenance)\b")
_UPDATE = re.compile(
    r"^(?P<month>[a-z]{3,9}) (?P<day>\d\d?),? (?:(?P<year>\d{4}),? (?P<dash>- )?)?"
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?(?: ?(?P<half>[ap])m\b)?"
    rf"(?: [\w+:-]{{1,10}}){{0,2}}\n{{1,2}}(?P<word>update|{'|'.join(STATES)}) ?[-–—]",
    re.IGNORECASE | re.MULTILINE | re.ASCII,
)


def dated_updates(notice: Notice, _feed_title: str) -> Incident | None:
    """Returns the incident's state from its list of dated updates, or None.

    The text must start as such a list, so a post that only quotes an update has no state.
    """
    text = notice.text
    is_planned, header, first = text.startswith(_BANNER), _HEADER.match(text), _UPDATE.match(text)
    if not (is_planned or header or first):
        return None
    updates, latest = list(_UPDATE.finditer(text)), ""
    if updates and (
        header or (first and (first["second"] or (first["year"] and not first["dash"])))
    ):
        spans_new_year = {_month(each) for each in updates} >= {0, 11}
        updates.sort(key=lambda each: (_moment(each, spans_new_year), each.start()), reverse=True)
        following = _UPDATE.search(text, updates[0].end())
        latest = text[updates[0].start("word") : following.start() if following else None]
    # A plain "Update" keeps the state before it.
    words = [word for each in updates if (word := each["word"].lower()) in STATES]
    if header and header[1] == "Maintenance" and words[:1] == ["identified"]:
        return Incident(IncidentState.SCHEDULED, latest=latest)
    if words:
        return Incident(STATES[words[0]], latest=latest)
    return Incident(IncidentState.SCHEDULED) if is_planned else None


def _month(update: re.Match[str]) -> int:
    name = update["month"][:3].lower()
    return _MONTHS.index(name) if name in _MONTHS else 0


def _moment(update: re.Match[str], spans_new_year: bool) -> tuple[int, ...]:
    month, hour = _month(update), int(update["hour"])
    year = int(update["year"] or (spans_new_year and month < 6))
    if half := update["half"]:
        hour = hour % 12 + 12 * (half.lower() == "p")
    return year, month, int(update["day"]), hour, int(update["minute"]), int(update["second"] or 0)
