"""What each HTTP status makes us do, and what we tell the user about it."""

from enum import Enum

from tray.i18n.problem import Problem


class StatusAction(Enum):
    """What a fetch does next on receiving an HTTP status."""

    PROCEED = "proceed"
    FOLLOW = "follow"
    RETRY = "retry"
    FAIL = "fail"


STATUS_TABLE: dict[int, tuple[StatusAction, Problem | None]] = {
    100: (StatusAction.FAIL, Problem("http-100")),
    101: (StatusAction.FAIL, Problem("http-101")),
    102: (StatusAction.FAIL, Problem("http-102")),
    103: (StatusAction.FAIL, Problem("http-103")),
    200: (StatusAction.PROCEED, None),
    201: (StatusAction.PROCEED, None),
    202: (StatusAction.PROCEED, None),
    203: (StatusAction.PROCEED, None),
    204: (StatusAction.PROCEED, None),
    205: (StatusAction.FAIL, Problem("http-205")),
    206: (StatusAction.FAIL, Problem("http-206")),
    207: (StatusAction.FAIL, Problem("http-207")),
    208: (StatusAction.FAIL, Problem("http-208")),
    226: (StatusAction.FAIL, Problem("http-226")),
    300: (StatusAction.FOLLOW, None),
    301: (StatusAction.FOLLOW, None),
    302: (StatusAction.PROCEED, None),
    303: (StatusAction.FOLLOW, None),
    304: (StatusAction.PROCEED, None),
    307: (StatusAction.FOLLOW, None),
    308: (StatusAction.FOLLOW, None),
    400: (StatusAction.FAIL, Problem("http-400")),
    401: (StatusAction.FAIL, Problem("http-401")),
    402: (StatusAction.FAIL, Problem("http-402")),
    403: (StatusAction.FAIL, Problem("http-403")),
    404: (StatusAction.FAIL, Problem("http-404")),
    405: (StatusAction.FAIL, Problem("http-405")),
    406: (StatusAction.FAIL, Problem("http-406")),
    407: (StatusAction.FAIL, Problem("http-407")),
    408: (StatusAction.RETRY, Problem("http-408")),
    409: (StatusAction.RETRY, Problem("http-409")),
    410: (StatusAction.FAIL, Problem("http-410")),
    411: (StatusAction.FAIL, Problem("http-411")),
    412: (StatusAction.FAIL, Problem("http-412")),
    413: (StatusAction.FAIL, Problem("http-413")),
    414: (StatusAction.FAIL, Problem("http-414")),
    415: (StatusAction.FAIL, Problem("http-415")),
    416: (StatusAction.FAIL, Problem("http-416")),
    417: (StatusAction.FAIL, Problem("http-417")),
    418: (StatusAction.FAIL, Problem("http-418")),
    421: (StatusAction.FAIL, Problem("http-421")),
    422: (StatusAction.FAIL, Problem("http-422")),
    423: (StatusAction.FAIL, Problem("http-423")),
    424: (StatusAction.FAIL, Problem("http-424")),
    425: (StatusAction.FAIL, Problem("http-425")),
    426: (StatusAction.FAIL, Problem("http-426")),
    428: (StatusAction.FAIL, Problem("http-428")),
    429: (StatusAction.RETRY, Problem("http-429")),
    431: (StatusAction.FAIL, Problem("http-431")),
    451: (StatusAction.FAIL, Problem("http-451")),
    500: (StatusAction.RETRY, Problem("http-500")),
    501: (StatusAction.FAIL, Problem("http-501")),
    502: (StatusAction.RETRY, Problem("http-502")),
    503: (StatusAction.RETRY, Problem("http-503")),
    504: (StatusAction.RETRY, Problem("http-504")),
    505: (StatusAction.FAIL, Problem("http-505")),
    506: (StatusAction.FAIL, Problem("http-506")),
    507: (StatusAction.RETRY, Problem("http-507")),
    508: (StatusAction.FAIL, Problem("http-508")),
    510: (StatusAction.FAIL, Problem("http-510")),
    511: (StatusAction.FAIL, Problem("http-511")),
}


def action_for(status: int) -> StatusAction:
    """Returns what to do about an HTTP status.

    An unlisted code acts as the x00 of its class, and a code outside every class fails.
    """
    row = STATUS_TABLE.get(status) or STATUS_TABLE.get(status // 100 * 100)
    return row[0] if row else StatusAction.FAIL


def status_problem(status: int) -> Problem:
    meaning = STATUS_TABLE[status][1] if status in STATUS_TABLE else None
    return Problem("http-status", status=status, meaning=meaning or Problem("http-unexpected"))
