"""What each HTTP status makes us do, and what we tell the user about it."""

from enum import Enum

from tray.i18n.problem import Problem


class Action(Enum):
    PROCEED = "proceed"
    FOLLOW = "follow"
    RETRY = "retry"
    FAIL = "fail"


STATUS_TABLE: dict[int, tuple[Action, Problem | None]] = {
    100: (Action.FAIL, Problem("http-100")),
    101: (Action.FAIL, Problem("http-101")),
    102: (Action.FAIL, Problem("http-102")),
    103: (Action.FAIL, Problem("http-103")),
    200: (Action.PROCEED, None),
    201: (Action.PROCEED, None),
    202: (Action.PROCEED, None),
    203: (Action.PROCEED, None),
    204: (Action.PROCEED, None),
    205: (Action.FAIL, Problem("http-205")),
    206: (Action.FAIL, Problem("http-206")),
    207: (Action.FAIL, Problem("http-207")),
    208: (Action.FAIL, Problem("http-208")),
    226: (Action.FAIL, Problem("http-226")),
    300: (Action.FOLLOW, None),
    301: (Action.FOLLOW, None),
    302: (Action.PROCEED, None),
    303: (Action.FOLLOW, None),
    304: (Action.PROCEED, None),
    307: (Action.FOLLOW, None),
    308: (Action.FOLLOW, None),
    400: (Action.FAIL, Problem("http-400")),
    401: (Action.FAIL, Problem("http-401")),
    402: (Action.FAIL, Problem("http-402")),
    403: (Action.FAIL, Problem("http-403")),
    404: (Action.FAIL, Problem("http-404")),
    405: (Action.FAIL, Problem("http-405")),
    406: (Action.FAIL, Problem("http-406")),
    407: (Action.FAIL, Problem("http-407")),
    408: (Action.RETRY, Problem("http-408")),
    409: (Action.RETRY, Problem("http-409")),
    410: (Action.FAIL, Problem("http-410")),
    411: (Action.FAIL, Problem("http-411")),
    412: (Action.FAIL, Problem("http-412")),
    413: (Action.FAIL, Problem("http-413")),
    414: (Action.FAIL, Problem("http-414")),
    415: (Action.FAIL, Problem("http-415")),
    416: (Action.FAIL, Problem("http-416")),
    417: (Action.FAIL, Problem("http-417")),
    418: (Action.FAIL, Problem("http-418")),
    421: (Action.FAIL, Problem("http-421")),
    422: (Action.FAIL, Problem("http-422")),
    423: (Action.FAIL, Problem("http-423")),
    424: (Action.FAIL, Problem("http-424")),
    425: (Action.FAIL, Problem("http-425")),
    426: (Action.FAIL, Problem("http-426")),
    428: (Action.FAIL, Problem("http-428")),
    429: (Action.RETRY, Problem("http-429")),
    431: (Action.FAIL, Problem("http-431")),
    451: (Action.FAIL, Problem("http-451")),
    500: (Action.RETRY, Problem("http-500")),
    501: (Action.FAIL, Problem("http-501")),
    502: (Action.RETRY, Problem("http-502")),
    503: (Action.RETRY, Problem("http-503")),
    504: (Action.RETRY, Problem("http-504")),
    505: (Action.FAIL, Problem("http-505")),
    506: (Action.FAIL, Problem("http-506")),
    507: (Action.RETRY, Problem("http-507")),
    508: (Action.FAIL, Problem("http-508")),
    510: (Action.FAIL, Problem("http-510")),
    511: (Action.FAIL, Problem("http-511")),
}


def action_for(status: int) -> Action:
    """An unlisted code acts as the x00 of its class; one outside every class fails."""
    row = STATUS_TABLE.get(status) or STATUS_TABLE.get(status // 100 * 100)
    return row[0] if row else Action.FAIL


def status_problem(status: int) -> Problem:
    meaning = STATUS_TABLE[status][1] if status in STATUS_TABLE else None
    return Problem("http-status", status=status, meaning=meaning or Problem("http-unexpected"))
