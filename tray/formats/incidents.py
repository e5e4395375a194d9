"""The state of an incident on a Statuspage site, whose entries list updates, newest first:

Jul 9, 06:01 UTC
Monitoring - A fix is in place.
"""

import re

from tray.model import IncidentState

_STATES = {
    "investigating": IncidentState.OPEN,
    "identified": IncidentState.OPEN,
    "monitoring": IncidentState.OPEN,
    "in progress": IncidentState.OPEN,
    "verifying": IncidentState.OPEN,
    "resolved": IncidentState.RESOLVED,
    "completed": IncidentState.RESOLVED,
    "postmortem": IncidentState.RESOLVED,
    "scheduled": IncidentState.SCHEDULED,
}
_BANNER = "THIS IS A SCHEDULED EVENT"
_UPDATE = re.compile(
    r"^[a-z]{3,9} \d\d?,? (?:\d{4},? (?:- )?)?\d\d?:\d\d(?::\d\d)?(?: [\w+:-]{1,10}){0,2}\n{1,2}"
    rf"(update|{'|'.join(_STATES)}) ?[-–—]",
    re.IGNORECASE | re.MULTILINE | re.ASCII,
)


def incident_state(text: str) -> IncidentState | None:
    """None unless the text starts as such a list, so a post that quotes an update has no state."""
    is_planned = text.startswith(_BANNER)
    if not (is_planned or _UPDATE.match(text)):
        return None
    for update in _UPDATE.finditer(text):
        if state := _STATES.get(update[1].lower()):  # a plain "Update" keeps the state before it
            return state
    return IncidentState.SCHEDULED if is_planned else None
