"""Tells from a package's own files whether it is a browser, and when it was built."""

import os
import re
import stat
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from tray.systems.installation import optional_text

_DESCRIBES_PROGRAM = re.compile(
    r"/(?:applications|gui)/.*\.desktop$|/(?:metainfo|appdata)/[^/]*\.xml$"
)
_CATEGORY = re.compile(r"(?m)^[ \t]*Categories[ \t]*=(?:.*;)? *WebBrowser\b|<category>WebBrowser<")
_EARLIEST_BUILD = datetime(2000, 1, 1, tzinfo=UTC)  # a reproducible build may say 1970


def declares_browser(root: Path, files: Iterable[str]) -> bool:
    """Whether a desktop entry or an AppStream file among these has the category WebBrowser."""
    described = (name for name in files if _DESCRIBES_PROGRAM.search(name))
    return any(has_browser_category(optional_text(root, name.lstrip("/"))) for name in described)


def has_browser_category(text: str) -> bool:
    return bool(_CATEGORY.search(text))


def build_date(root: Path, files: Iterable[str]) -> datetime | None:
    """Returns when a package was built, taken as the date of its newest file.

    A package's files keep the dates of its build.
    """
    seconds = 0.0
    for name in files:
        with suppress(OSError, ValueError):
            found = os.lstat(root / name.lstrip("/"))
            seconds = max(seconds, found.st_mtime if stat.S_ISREG(found.st_mode) else 0)
    return plausible_build(seconds)


def plausible_build(seconds: float) -> datetime | None:
    with suppress(ValueError, OverflowError, OSError):
        if (date := datetime.fromtimestamp(seconds, UTC)) > _EARLIEST_BUILD:
            return date
    return None
