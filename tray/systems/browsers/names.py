"""Recognises well-known browsers by package name, which tells their engine and their publisher.

A browser that is not listed here still counts if its files say so: see `declarations.py`.
"""

import re
from functools import lru_cache
from typing import NamedTuple

CHROMIUM, FIREFOX, THUNDERBIRD = "chromium", "firefox", "thunderbird"


class KnownBrowser(NamedTuple):
    """A known browser, or Thunderbird. `engine` is the program whose flaws it shares."""

    title: str
    engine: str

    @property
    def is_mozillas(self) -> bool:
        return self.title.lower() in (FIREFOX, THUNDERBIRD)


_CHANNEL = (
    r"(?:[-_.]?(?:stable|beta|dev|unstable|developer|snapshot|canary|nightly|devedition|trunk|next"
    r"|daily|release|esr\d*|bin|browser|freeworld|mozilla-build))*"
)
_PRODUCTS = {
    r"(?:mozilla|org\.mozilla\.)?firefox": KnownBrowser("Firefox", FIREFOX),
    r"(?:mozilla|org\.mozilla\.|net\.thunderbird\.)?thunderbird": KnownBrowser(
        "Thunderbird", THUNDERBIRD
    ),
    r"google-chrome|com\.google\.chrome": KnownBrowser("Google Chrome", CHROMIUM),
    r"(?:org\.chromium\.|(?:io\.github\.ungoogled_software\.)?ungoogled[-_])?"
    r"chromium": KnownBrowser("Chromium", CHROMIUM),
    r"microsoft-edge|com\.microsoft\.edge": KnownBrowser("Microsoft Edge", CHROMIUM),
    r"(?:com\.)?brave": KnownBrowser("Brave", CHROMIUM),
    r"(?:com\.vivaldi\.)?vivaldi": KnownBrowser("Vivaldi", CHROMIUM),
    r"(?:com\.opera\.)?opera": KnownBrowser("Opera", CHROMIUM),
    r"(?:io\.gitlab\.)?librewolf(?:-community)?": KnownBrowser("LibreWolf", FIREFOX),
}
# A category may come before the name, and the name of a Snap's instance after it.
_NAME = re.compile(
    rf"(?i)(?:[\w-]+/)?(?:{'|'.join(f'({name})' for name in _PRODUCTS)}){_CHANNEL}(?:_[a-z0-9]+)?"
)


@lru_cache(maxsize=64)
def product_of(package: str) -> KnownBrowser | None:
    found = _NAME.fullmatch(package)
    return list(_PRODUCTS.values())[found.lastindex - 1] if found and found.lastindex else None


def title_of(package: str, kind: str, name: str = "") -> str:
    """Returns a title such as "Firefox (Snap)". `name` is what the program calls itself."""
    product = product_of(package)
    return f"{product.title if product else name or package} ({kind})"


def program_of(package: str) -> str:
    """Returns the name that a program has in any package manager: vlc for org.videolan.VLC."""
    if product := product_of(package):
        return product.title.lower().replace(" ", "-")
    name = package.rpartition("/")[2].lower()
    is_application_id = re.fullmatch(r"[a-z]+(?:\.[a-z_][\w-]*){2,}", name)
    return name.rpartition(".")[2] if is_application_id else name


def may_share_flaws(browser: str, program: str) -> bool:
    """Whether the browser may be built on the program, and so share its flaws.

    A browser that we don't know may be built on either Chromium or Firefox.
    """
    product = product_of(browser)
    return program in ((product.engine,) if product else (CHROMIUM, FIREFOX))


def is_mozillas(package: str) -> bool:
    product = product_of(package)
    return bool(product and product.is_mozillas)
