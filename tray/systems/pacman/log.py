"""Reads from pacman's log when the whole system was last upgraded."""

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


class LastUpgrade(NamedTuple):
    """With `has_last_word`, the package lists have not been refreshed since."""

    ended: datetime
    has_last_word: bool


def last_upgrade(log: Path) -> LastUpgrade | None:
    """An upgrade that was declined has no transaction, and the next command's is not its own."""
    found, is_upgrading = None, False
    for date, event in _EVENT.findall(_tail(log)):
        kind = event.lower().split()[0]
        if kind == "transaction" and is_upgrading:
            with suppress(ValueError):  # an old pacman wrote local time, with no zone
                found = LastUpgrade(datetime.fromisoformat(date).astimezone(), True)
        elif kind == "synchronizing" and found:
            found = found._replace(has_last_word=False)
        is_upgrading = kind == "starting"
    return found


def _tail(log: Path) -> str:
    try:
        with log.open("rb") as file:
            file.seek(max(os.fstat(file.fileno()).st_size - _TAIL, 0))
            return file.read().decode(errors="replace")
    except OSError:
        return ""
