"""Logs to standard error, one event a line."""

import logging
import os
import traceback

from tray.base.text import one_line
from tray.i18n.problem import Problem

_LEVELS = {"debug": 10, "info": 20, "warn": 30, "warning": 30, "error": 40}


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return one_line(super().format(record), 4000)


def start_logging(default_level: str) -> None:
    wanted = os.environ.get("NOTICE_TRAY_LOG_LEVEL") or os.environ.get("BENTOO_TRAY_LOG_LEVEL")
    level = (wanted or default_level).strip().lower()
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S"))
    logger = logging.getLogger("tray")
    logger.handlers = [handler]
    logger.setLevel(_LEVELS.get(level, _LEVELS[default_level]))
    if level not in _LEVELS:
        logger.error("unknown log level %r: use debug, info, warning or error", wanted)


def log_fault(activity: str, error: BaseException) -> Problem:
    """Logs where an unexpected exception arose, and returns the problem to show.

    Neither has the exception's own text, which might hold a secret.
    """
    frames = traceback.extract_tb(error.__traceback__)[-6:]
    trail = " < ".join(f"{os.path.basename(f.filename)}:{f.lineno}" for f in reversed(frames))
    logging.getLogger("tray").error(
        "%s: unexpected %s at %s", activity, type(error).__name__, trail
    )
    return Problem("fault", kind=type(error).__name__)
