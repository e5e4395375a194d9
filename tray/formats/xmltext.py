"""Prepares untrusted XML for a parser: repairs the usual slips, and bounds what it may cost."""

import re
from functools import partial
from html.entities import html5
from itertools import count

from feedparser.encodings import convert_to_utf8

from tray.errors import UnreadableError
from tray.formats.html import TAG

MAX_DEPTH = 200
MAX_EXPANSION = 2**20
MAX_SLIPS = 20_000
TOO_DAMAGED = "not a feed: the XML is too damaged to read"

_FORBIDDEN = re.compile("[\0-\b\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_PROLOG = re.compile(
    r"<!--.*?(?:-->|\Z)|<!ENTITY(?:\"[^\"]*+\"|'[^']*+'|[^>])*+|<(?=[^\W\d])", re.S
)
_ENTITY = re.compile(r"""<!ENTITY\s+([\w.-]+)\s+(?:"([^"]*)"|'([^']*)')""")
_LITERAL = r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)"
_LITERALS = re.compile(_LITERAL, re.DOTALL)
_SLIP = re.compile(
    rf"(?P<literal>{_LITERAL})"
    r"|&(?!(?:amp|lt|gt|quot|apos);)(?:(?P<name>#?[\w.-]{1,40});)?"
    r"|<(?![^\W\d][^<>]*+>|/[^\W\d][^<>]*+>|\?[^<>]*+>)"
    # A tag after all, if its other "<" is inside an attribute.
    r"(?P<tag>[\w:-]++(?:\s++[\w:-]++=(?:\"[^\"]{0,4096}+\"|'[^']{0,4096}+'))++\s*+/?>)?",
    re.DOTALL,
)


def decode(body: bytes, content_type: str | None = None) -> str:
    charset = re.search(r"charset=\"?([\w-]{1,40})", content_type or "", re.IGNORECASE | re.ASCII)
    # A server's charset is often just its default, so the document's own word comes first.
    declared = body.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")) or re.match(
        rb"\s*<\?xml[^>]*encoding", body
    )
    headers = {"content-type": f"application/xml; charset={charset[1]}"} if charset else {}
    try:
        converted = convert_to_utf8({} if declared else headers, body.lstrip(), {})
    except ValueError:
        raise UnreadableError("not a feed: its text encoding can't be read") from None
    return _FORBIDDEN.sub("", converted.decode(errors="replace"))


def split_prolog(text: str) -> tuple[str, str]:
    """What comes before the root element, and the rest."""
    root = next((found for found in _PROLOG.finditer(text) if found[0] == "<"), None)
    return (text[: root.start()], text[root.start() :]) if root else (text, "")


def repair(prolog: str, markup: str) -> str:
    """Expands entities here, within a budget, so that the parser never sees a DTD."""
    entities = {found[1]: found[2] or found[3] or "" for found in _ENTITY.finditer(prolog)}
    budget, slips = MAX_EXPANSION, count(1)

    def mend(slip: re.Match[str], nested: bool = False) -> str:
        nonlocal budget
        name = slip["name"]
        if slip["literal"]:
            return slip[0]
        if not name:
            if next(slips) > MAX_SLIPS:
                raise UnreadableError(TOO_DAMAGED)
            if slip["tag"]:
                return "<" + _SLIP.sub(
                    partial(mend, nested=nested), slip["tag"].replace("<", "&lt;")
                )
            return f"&#{ord(slip[0])};"
        if name not in entities:
            return _reference(name)
        budget -= len(entities[name]) + 32
        if nested or budget < 0:
            raise UnreadableError("refused: its XML entities are nested or expand too far")
        return _SLIP.sub(partial(mend, nested=True), entities[name])

    mended = _SLIP.sub(mend, markup)
    _check_depth(mended)
    return mended


def _reference(name: str) -> str:
    if number := re.fullmatch(r"#(?:([0-9]+)|[xX]([0-9a-fA-F]+))", name):
        code = int(number[1]) if number[1] else int(number[2], 16)
        allowed = code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF
        return f"&#{code};" if allowed and not _FORBIDDEN.match(chr(code)) else ""
    characters = html5.get(f"{name};")
    return "".join(f"&#{ord(c)};" for c in characters) if characters else f"&amp;{name};"


def _check_depth(markup: str) -> None:
    """A closing tag also closes whatever unescaped HTML was left open inside its element."""
    open_tags: list[str] = []
    strays = count(1)
    for tag in TAG.finditer(_LITERALS.sub("", markup)):
        name = tag["name"]
        if not tag["end"]:
            if not tag[0].endswith("/>"):
                open_tags.append(name)
        elif name in open_tags:
            while open_tags.pop() != name:
                pass
        elif next(strays) > MAX_SLIPS:
            raise UnreadableError(TOO_DAMAGED)
        if len(open_tags) > MAX_DEPTH:
            raise UnreadableError(f"refused: its elements nest more than {MAX_DEPTH} deep")
