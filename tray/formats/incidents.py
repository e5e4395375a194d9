"""Tells the state of an incident, however its status page words it.

Each provider has one function. It asks for more than a word, so that a post which happens to say
"resolved" has no state.
"""

import re
from dataclasses import replace
from xml.etree.ElementTree import Element

from tray.base.text import one_line
from tray.formats.incident_updates import STATES, dated_updates
from tray.model.notices import WHILE_LISTED, Incident, IncidentState, Notice

_OPEN, _RESOLVED = IncidentState.OPEN, IncidentState.RESOLVED
_STATUS_LINE = re.compile(rf"Status: (?:Maintenance )?({'|'.join(STATES)})$", re.I | re.M | re.A)
_AWS_TITLE = re.compile(
    r"(?:Informational message|Performance issues|Service (?:impact|degradation|disruption)"
    r"|(?P<normal>Service is operating normally)): *(?:(?P<over>\[RESOLVED\]) *)?"
)
_AWS_ID = re.compile(r"(.*#.+?)(?:_resolved)?_\d+")
_GOOGLE_TITLE = re.compile(r"(UPDATE|RESOLVED): ")
_BETTER_STACK_TITLE = re.compile(r"(.+) (?:went down|(recovered))")
_AZURE_OVER = re.compile(r"(?i)(?:resolved|mitigated|RCA|(?:preliminary )?post incident review)\b")
_RESOLVED_TITLE = re.compile(r"(?i)(?:\[resolved\]|\(resolved\)|resolved ?[-–:]) +")


def _incident_io(notice: Notice, _feed_title: str) -> Incident | None:
    """Reads the state from the "Status:" line that incident.io puts first.

    Checkly words it alike, with an entry for each update under the incident's id.
    """
    found = _STATUS_LINE.match(notice.text)
    return Incident(STATES[found[1].lower()], notice.guid or None) if found else None


def _google(notice: Notice, _feed_title: str) -> Incident | None:
    found = _GOOGLE_TITLE.match(notice.title)
    has_own_page = "/incidents/" in (notice.url or "")
    if not (found and (has_own_page or notice.text.startswith("Incident began at"))):
        return None
    key = notice.url if has_own_page else notice.title[found.end() :]
    return Incident(_OPEN if found[1] == "UPDATE" else _RESOLVED, key)


def _aws(notice: Notice, _feed_title: str) -> Incident | None:
    """Reads the state from the title of an AWS entry.

    The entry's id names the service, the region and the time of the update.
    """
    if not (found := _AWS_TITLE.match(notice.title)):
        return None
    service = _AWS_ID.fullmatch(notice.guid)
    if not (service or "status" in (notice.url or notice.guid) or found["over"]):
        return None
    key = service[1] if service else notice.title[found.end() :]
    return Incident(_RESOLVED if found["normal"] or found["over"] else _OPEN, key)


def _uptime_kuma(notice: Notice, _feed_title: str) -> Incident | None:
    name = notice.title.removesuffix(" is down")
    if name == notice.title or not notice.text.startswith(f"{name} has been down since "):
        return None
    return Incident(_OPEN, WHILE_LISTED + name, is_probe=True)


def _better_stack(notice: Notice, feed_title: str) -> Incident | None:
    """Reads the state from a Better Stack monitor's entry. A person's report has no state."""
    found = _BETTER_STACK_TITLE.fullmatch(notice.title)
    if found and (feed_title.startswith("Status updates") or notice.text.rstrip(".") == found[0]):
        return Incident(_RESOLVED if found[2] else _OPEN, found[1])
    return None


def _azure(notice: Notice, feed_title: str) -> Incident | None:
    if feed_title != "Azure Status":
        return None
    state = _RESOLVED if _AZURE_OVER.match(notice.title) else _OPEN
    return Incident(state, WHILE_LISTED + (notice.guid or notice.title))


def _any_status_page(notice: Notice, feed_title: str) -> Incident | None:
    """Recognises a resolved incident by a word such as "[Resolved]" in front of its title.

    Some pages tell only the end of an incident, in this way.
    """
    is_over = "status" in feed_title.lower() and _RESOLVED_TITLE.match(notice.title)
    return Incident(_RESOLVED) if is_over else None


def cstate_incidents(channel: Element) -> dict[str, Incident]:
    """Returns the incidents of a cState feed by guid, and nothing for any other feed.

    cState translates its "[Resolved]", but always gives the end time as a category.
    """
    if "cstate" not in channel.findtext("generator", "").lower():
        return {}
    incidents = {}
    for item in channel.iterfind("item"):
        guid, title, end = (item.findtext(tag, "").strip() for tag in ("guid", "title", "category"))
        state = _RESOLVED if end or _RESOLVED_TITLE.match(title) else _OPEN
        # A key other than the guid lets an informational post, which never ends, be abandoned.
        incidents[guid] = Incident(state, f"cstate {guid}")
    return incidents


_PROVIDERS = (
    dated_updates,
    _incident_io,
    _google,
    _aws,
    _uptime_kuma,
    _better_stack,
    _azure,
    _any_status_page,
)


def with_incident(notice: Notice, feed_title: str) -> Notice:
    for provider in () if notice.incident else _PROVIDERS:
        if incident := provider(notice, feed_title):
            summary = one_line(incident.latest) or notice.summary
            return replace(notice, incident=incident, summary=summary)
    return notice


def without_state(title: str) -> str:
    """Returns the title without a prefix like "[Resolved]", for callers that name the state."""
    found = _GOOGLE_TITLE.match(title) or _AWS_TITLE.match(title) or _RESOLVED_TITLE.match(title)
    return title[found.end() :] if found else title
