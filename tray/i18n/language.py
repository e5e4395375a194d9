"""Puts words, numbers and dates into the user's language.

`_` and `counted` translate now. `N_` and `Nn_` only mark words for the catalogs, where they are
declared before they are shown. Numbers and dates follow the locale. Where that is "C" or is not
installed, they follow patterns in the catalog, so that they still suit the words around them.
"""

import gettext
import locale
import os
from datetime import date, datetime
from functools import cache

from tray import RESOURCES

DOMAIN = "notice-tray"
_CATALOGS = RESOURCES / "locale"
_NO_CATALOGS = os.devnull

_is_english = False


def use_english() -> None:
    """Switches to English and the C locale, for a run whose output is JSON."""
    global _is_english
    _is_english = True
    choose_again()


def choose_again() -> None:
    """Forgets the cached language and locale, so that the environment is read again."""
    for answer in (chosen, _catalog, _follows_locale):
        answer.cache_clear()
    gettext.bindtextdomain(DOMAIN, _NO_CATALOGS)


@cache
def chosen() -> str:
    """Returns the name of the catalog in use, such as "pt_BR", or "en" for none.

    English in the list of languages ends the search, or LANGUAGE=en:de would give German.
    """
    if _is_english or os.environ.get("LC_ALL") in ("C", "POSIX"):
        return "en"
    wishes = filter(None, map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")))
    for wish in next(wishes, "").split(":"):
        if wish.partition(".")[0].partition("_")[0] in ("en", "C", "POSIX"):
            break
        if path := gettext.find(DOMAIN, _CATALOGS, [wish]):
            return path.split(os.sep)[-3]
    return "en"


@cache
def _catalog() -> gettext.NullTranslations:
    if chosen() == "en":
        return gettext.NullTranslations()
    # click looks its own words up in the global domain.
    gettext.bindtextdomain(DOMAIN, _CATALOGS)
    gettext.textdomain(DOMAIN)
    return gettext.translation(DOMAIN, _CATALOGS, [chosen()])


def keep_system_errors_in_english() -> None:
    """Stops the C library from translating its error texts, which we log and store.

    It would start to translate them when Qt turns the locale on.
    """
    if hasattr(locale, "bindtextdomain"):
        locale.bindtextdomain("libc", _NO_CATALOGS)


def _(message: str) -> str:
    return _catalog().gettext(message) if message else ""  # "" would give the catalog's header


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalog().ngettext(singular, plural, count)


def counted(singular: str, plural: str, count: int, **values: object) -> str:
    """Returns the translated singular or plural for `count`, with it and `values` filled in."""
    return ngettext(singular, plural, count).format(count=number(count), **values)


def N_(message: str) -> str:
    return message


def Nn_(singular: str, plural: str) -> tuple[str, str]:
    return singular, plural


@cache
def _follows_locale(category: int) -> bool:
    """Turns on one category of the user's locale, and returns whether it is other than "C"."""
    try:
        name = locale.setlocale(category, "C" if _is_english else "")
    except locale.Error:  # not installed
        name = locale.setlocale(category, "C")
    return name.partition(".")[0] not in ("C", "POSIX")


def number(value: float) -> str:
    if _follows_locale(locale.LC_NUMERIC):
        return f"{value:n}"
    # Translators: this very number, with one character between thousands and one before the 5.
    sample = _("1,234.5")
    english = f"{value:,}" if isinstance(value, int) else f"{value:,g}"
    return english.translate({ord(","): sample[1], ord("."): sample[-2]})


def day(moment: date) -> str:
    # Translators: a strftime pattern for a date. Use digits only: month names would be English.
    return _date(moment, _("%-d %B %Y"))


def short_day(moment: date) -> str:
    # Translators: a strftime pattern for a day and month, in digits.
    return _date(moment, _("%-d %b"))


def day_in_digits(moment: date) -> str:
    # Translators: a strftime pattern for a date in a table, in digits.
    return _date(moment, _("%Y-%m-%d"))


def _date(moment: date, without_locale: str) -> str:
    return moment.strftime("%x" if _follows_locale(locale.LC_TIME) else without_locale)


def time_of_day(moment: datetime) -> str:
    # Translators: a strftime pattern for a time of day.
    pattern = _("%H:%M")
    if _follows_locale(locale.LC_TIME):  # its pattern has seconds, so only take 12 or 24 hours
        is_twelve_hour = any(
            code in locale.nl_langinfo(locale.T_FMT) for code in ("%r", "%I", "%l")
        )
        pattern = "%-I:%M %p" if is_twelve_hour else "%H:%M"
    return moment.astimezone().strftime(pattern)
