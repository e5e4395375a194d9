"""Turns plain text into passages to show: finds its links, and cuts what is too long. Pure."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tray.base.text import is_web_link
from tray.i18n.language import counted

LONGEST_TEXT = 60_000
MOST_LINKS = 600  # a kernel's advisory can name thousands of CVEs
_MOST_LINES = 2000
# Qt's time to wrap a word grows with the square of its length.
_LONGEST_WORD = 500
_LONGEST_LINK = 4096
_LONG_WORD = re.compile(rf"(?<![^ \n])([^ \n]{{{_LONGEST_WORD}}})[^ \n]+")
_LINK_OR_CVE = re.compile(r"""https?://[^\s<>"“”`]+|\bCVE-[0-9]{4}-[0-9]{4,19}\b""", re.IGNORECASE)
_BRACKETS = {")": "(", "]": "[", "}": "{"}


class Passage(NamedTuple):
    """A run of text, which may be a link or be bold."""

    text: str
    link: str | None = None
    is_bold: bool = False


class Excerpt(NamedTuple):
    """The passages of a text, and whether any of the text was left out."""

    passages: list[Passage]
    is_cut: bool


def link_to(url: str | None, text: str | None = None) -> Passage:
    """Returns a passage for `url`, which is a link only if `url` is a web address."""
    text = (url or "") if text is None else text
    shown = text if len(text) <= _LONGEST_WORD else f"{text[:_LONGEST_WORD]}…"
    return Passage(shown, url if url and is_web_link(url) and len(url) <= _LONGEST_LINK else None)


def cve_link(cve: str) -> Passage:
    return Passage(cve, f"https://www.cve.org/CVERecord?id={cve.upper()}")


def listed(passages: Iterable[Passage]) -> Iterator[Passage]:
    for position, passage in enumerate(passages):
        yield from (Passage(", "), passage) if position else (passage,)


def more(count: int) -> Passage:
    if count <= 0:
        return Passage("")
    words = counted("({count} more is not shown)", "({count} more are not shown)", count)
    return Passage(f" {words}")


def excerpt(text: str) -> Excerpt:
    start = "\n".join(text[:LONGEST_TEXT].split("\n")[:_MOST_LINES])
    passages, end = [], 0
    for found in _LINK_OR_CVE.finditer(start):
        if found.end() == len(start) and len(start) < len(text):
            break  # half an address would lead somewhere else
        word = _without_closing_punctuation(found[0])
        passages.append(_plain(start[end : found.start()]))
        passages.append(link_to(word) if "://" in word else cve_link(word))
        end = found.start() + len(word)
    passages.append(_plain(start[end:]))
    return Excerpt(passages, len(start) < len(text) or bool(_LONG_WORD.search(start)))


def _plain(text: str) -> Passage:
    return Passage(_LONG_WORD.sub(r"\1…", text))


def _without_closing_punctuation(address: str) -> str:
    """Strips the punctuation after an address, but keeps a bracket that the address opened."""
    surplus = {end: address.count(end) - address.count(start) for end, start in _BRACKETS.items()}
    length = len(address)
    while (last := address[length - 1]) in ".,;:!?'’…" or surplus.get(last, 0) > 0:
        surplus[last] = surplus.get(last, 0) - 1
        length -= 1
    return address[:length]
