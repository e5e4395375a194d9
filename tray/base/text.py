"""Makes foreign text safe to store and show, and finds the CVE ids in it."""

import re
import unicodedata

# Controls (but tab and newline), lone surrogates, non-characters and direction overrides: they
# break D-Bus, SQLite and XML, or let text disguise itself in a terminal or a menu.
_UNSAFE = re.compile("[\0-\b\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]")
_WEB_LINK = re.compile(r"https?://[^/\s]", re.IGNORECASE)


def printable(text: str) -> str:
    return _UNSAFE.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def one_line(text: str, limit: int = 300) -> str:
    """Folds white space, and shortens to `limit` characters at the end of a word if it can."""
    line = " ".join(printable(text).split(maxsplit=limit))
    if len(line) <= limit:
        return line
    cut = line.rfind(" ", limit * 2 // 3, limit)
    return line[: cut if cut > 0 else limit - 1] + "…"


def is_web_link(url: str | None) -> bool:
    return bool(url and _WEB_LINK.match(url))


# Word processors turn the hyphens into dashes.
_CVE = re.compile(r"cve(?<![a-z0-9]cve)[-‐‑–]([0-9]{4})[-‐‑–]([0-9]{4,19})(?![0-9])")


def cves_in(*texts: str) -> tuple[str, ...]:
    """Returns the CVE ids in the texts, each once, in upper case, in order of first mention."""
    mentions = _CVE.findall(" ".join(texts).lower())
    return tuple(dict.fromkeys(f"CVE-{year}-{number}" for year, number in mentions))


def invisible_in(text: str) -> str | None:
    """Returns the code and name of the first character that is invisible or passes for a space."""
    for character in re.findall(r"[^\t\n\r -~]", text):
        if not character.isprintable():
            return f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
    return None
