"""Words, numbers and dates in the user's language.

`_` and `ngettext` translate now. `N_` and `Nn_` only mark words for the catalogs, where they are
declared before they are shown.
"""

import gettext
from datetime import date, datetime
from functools import cache

from tray.bundled import RESOURCES

DOMAIN = "notice-tray"


_is_english = False


def use_english() -> None:
    """For a run whose output is JSON, which is never translated."""
    global _is_english
    _is_english = True
    _catalog.cache_clear()


@cache
def _catalog() -> gettext.NullTranslations:
    if _is_english:
        return gettext.NullTranslations()
    return gettext.translation(DOMAIN, RESOURCES / "locale", fallback=True)


def _(message: str) -> str:
    return _catalog().gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalog().ngettext(singular, plural, count)


def N_(message: str) -> str:
    return message


def Nn_(singular: str, plural: str) -> tuple[str, str]:
    return singular, plural


def number(value: float) -> str:
    return f"{value:,}"


def day(moment: date) -> str:
    return f"{moment:%-d %B %Y}"


def short_day(moment: date) -> str:
    return f"{moment:%-d %b}"


def time_of_day(moment: datetime) -> str:
    return f"{moment.astimezone():%H:%M}"
