"""Reads from pacman's log when its lists were last refreshed, and the system last upgraded."""

import os
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

_TAIL = 2**20  # bytes, which hold several months
_EVENT = re.compile(
    r"(?mi)^\[([^]\n]+)\] \[\w+\] "
    r"(synchronizing package lists|starting full system upgrade|transaction completed|running ')"
)


class LastRuns(NamedTuple):
    """When pacman last refreshed its lists, and when it last upgraded the system.

    `is_finished` says that a whole upgrade has followed the last refresh.
    """

    refreshed: datetime | None = None
    upgraded: datetime | None = None
    is_finished: bool = False


def last_runs(log: Path) -> LastRuns:
    """Reads the last refresh and the last completed upgrade from the end of the log.

    A declined upgrade has no transaction, and the next command's must not be taken for it.
    """
    found, is_upgrading = LastRuns(), False
    for date, event in _EVENT.findall(_tail(log)):
        kind = event.lower().split()[0]
        if kind == "transaction" and is_upgrading:
            found = found._replace(upgraded=_moment(date), is_finished=True)
        elif kind == "synchronizing":
            found = found._replace(refreshed=_moment(date), is_finished=False)
        is_upgrading = kind == "starting"
    return found


def _moment(date: str) -> datetime | None:
    with suppress(ValueError):  # an old pacman wrote local time, with no zone
        return datetime.fromisoformat(date).astimezone()
    return None


def _tail(log: Path) -> str:
    try:
        with log.open("rb") as file:
            file.seek(max(os.fstat(file.fileno()).st_size - _TAIL, 0))
            return file.read().decode(errors="replace")
    except OSError:
        return ""
