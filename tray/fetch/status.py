"""What each HTTP status makes us do, and what we tell the user about it."""

from enum import Enum


class Action(Enum):
    PROCEED = "proceed"
    FOLLOW = "follow"
    RETRY = "retry"
    FAIL = "fail"


STATUS_TABLE: dict[int, tuple[Action, str]] = {
    100: (Action.FAIL, "continue"),
    101: (Action.FAIL, "switching protocols"),
    102: (Action.FAIL, "processing"),
    103: (Action.FAIL, "early hints"),
    200: (Action.PROCEED, "OK"),
    201: (Action.PROCEED, "created"),
    202: (Action.PROCEED, "accepted"),
    203: (Action.PROCEED, "non-authoritative information"),
    204: (Action.PROCEED, "no content"),
    205: (Action.FAIL, "reset content"),
    206: (Action.FAIL, "partial content"),
    207: (Action.FAIL, "multi-status"),
    208: (Action.FAIL, "already reported"),
    226: (Action.FAIL, "IM used"),
    300: (Action.FOLLOW, "multiple choices"),
    301: (Action.FOLLOW, "moved permanently"),
    302: (Action.PROCEED, "found"),
    303: (Action.FOLLOW, "see other"),
    304: (Action.PROCEED, "not modified"),
    307: (Action.FOLLOW, "temporary redirect"),
    308: (Action.FOLLOW, "permanent redirect"),
    400: (Action.FAIL, "bad request"),
    401: (Action.FAIL, "the server wants credentials"),
    402: (Action.FAIL, "payment required"),
    403: (Action.FAIL, "access denied"),
    404: (Action.FAIL, "feed not found"),
    405: (Action.FAIL, "method not allowed"),
    406: (Action.FAIL, "not acceptable"),
    407: (Action.FAIL, "the proxy wants credentials"),
    408: (Action.RETRY, "the server timed out"),
    409: (Action.RETRY, "conflict"),
    410: (Action.FAIL, "the feed is gone for good"),
    411: (Action.FAIL, "length required"),
    412: (Action.FAIL, "precondition failed"),
    413: (Action.FAIL, "content too large"),
    414: (Action.FAIL, "URI too long"),
    415: (Action.FAIL, "unsupported media type"),
    416: (Action.FAIL, "range not satisfiable"),
    417: (Action.FAIL, "expectation failed"),
    418: (Action.FAIL, "I'm a teapot"),
    421: (Action.FAIL, "misdirected request"),
    422: (Action.FAIL, "unprocessable content"),
    423: (Action.FAIL, "locked"),
    424: (Action.FAIL, "failed dependency"),
    425: (Action.FAIL, "too early"),
    426: (Action.FAIL, "upgrade required"),
    428: (Action.FAIL, "precondition required"),
    429: (Action.RETRY, "too many requests"),
    431: (Action.FAIL, "request header fields too large"),
    451: (Action.FAIL, "unavailable for legal reasons"),
    500: (Action.RETRY, "server error"),
    501: (Action.FAIL, "not implemented"),
    502: (Action.RETRY, "bad gateway"),
    503: (Action.RETRY, "server unavailable"),
    504: (Action.RETRY, "gateway timed out"),
    505: (Action.FAIL, "HTTP version not supported"),
    506: (Action.FAIL, "variant also negotiates"),
    507: (Action.RETRY, "insufficient storage"),
    508: (Action.FAIL, "loop detected"),
    510: (Action.FAIL, "not extended"),
    511: (Action.FAIL, "the network wants you to sign in"),
}


def action_for(status: int) -> Action:
    """An unlisted code acts as the x00 of its class; one outside every class fails."""
    row = STATUS_TABLE.get(status) or STATUS_TABLE.get(status // 100 * 100)
    return row[0] if row else Action.FAIL


def describe(status: int) -> str:
    words = STATUS_TABLE[status][1] if status in STATUS_TABLE else "unexpected answer"
    return f"{words} ({status})"
