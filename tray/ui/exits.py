"""The ways that the tray's process ends."""

import os
import sys
from typing import NoReturn

EXIT_NO_BUS = 2
START_AGAIN = -1  # no exit code: the upgraded program takes this one's place


def refuse(reason: str, code: int = 1) -> int:
    print(f"notice-tray: {reason}", file=sys.stderr)
    return code


def exit_at_once(code: int) -> NoReturn:
    """Ends the process without Python's clean-up. Nothing is left unsaved at this point.

    A normal exit would abort, or wait, if a thread is still blocked.
    """
    sys.stderr.flush()
    os._exit(code)
