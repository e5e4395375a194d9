"""Names new feeds."""

import re
from collections.abc import Set
from itertools import count
from pathlib import PurePath

from tray.config.settings import LocalSource
from tray.fetch.urls import https_origin, redact

_LONGEST = 40


def free_name(title: str, url: str, taken: Set[str]) -> str:
    """A name that is easy to type, from the title or else the address. `taken` is case-folded."""
    origin = https_origin(url)
    fallback = origin.host.removeprefix("www.") if origin else PurePath(redact(url)).stem
    base = _slug(title) or _slug(fallback) or "feed"
    reserved = {source.value for source in LocalSource}
    names = (base if number == 1 else f"{base}-{number}" for number in count(1))
    return next(name for name in names if name.casefold() not in taken and name not in reserved)


def _slug(text: str) -> str:
    slug = "-".join(re.findall(r"\w+(?:\.\w+)*", text.lower()))
    return slug if len(slug) <= _LONGEST else slug[:_LONGEST].rsplit("-", 1)[0]
